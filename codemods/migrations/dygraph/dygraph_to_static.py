"""Turning dygraph code into a static graph."""

from ..engine import Script, api, manual

api(
    "dygraph.declarative",
    "paddle.jit.to_static",
    Script("""
        @fluid.dygraph.declarative
        def halved_if_large(value):
            if layers.reduce_mean(value) > 2:
                value = value * 0.5
            return value + 1

        with fluid.dygraph.guard(fluid.CPUPlace()):
            tensors = [fluid.dygraph.to_variable(np.full(3, size, "float32")) for size in (1, 6)]
            result = [halved_if_large(tensor).numpy() for tensor in tensors]
    """),
    note="its arguments must now be tensors, where 1.8.5 also took arrays.",
)
manual("dygraph.dygraph_to_static_func", "decorate with `paddle.jit.to_static`, and call the function in dygraph mode.")
manual(
    "dygraph.ProgramTranslator dygraph.dygraph_to_static",
    "the converter was rewritten. Use `paddle.jit.to_static`, `paddle.jit.enable_to_static` and `paddle.jit.save`.",
)
manual(
    "dygraph.TracedLayer",
    "tracing is gone. Export with `paddle.jit.save(layer, path, input_spec=[...])`, and load with `paddle.jit.load`.",
)
manual("dygraph.StaticModelRunner", "use `paddle.jit.load`, which gives a Layer that runs a saved inference model.")
