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
manual("dygraph.StaticModelRunner", "use `paddle.jit.load`, which gives a Layer that runs a saved inference model.")

_TRACED = Script("""
    class Net(fluid.dygraph.Layer):
        def __init__(self):
            super().__init__()
            self.linear = fluid.dygraph.Linear(3, 2, fluid.initializer.Constant(0.3))
            self.norm = fluid.dygraph.BatchNorm(2)

        def forward(self, x, offset):
            hidden = self.norm(self.linear(x))
            return layers.dropout(hidden, 0.25), hidden + offset

    def batch(size):
        return np.arange(size * 3, dtype="float32").reshape(size, 3), np.ones([size, 2], "float32")

    with fluid.dygraph.guard(fluid.CPUPlace()):
        net, tensors = Net(), [fluid.dygraph.to_variable(array) for array in batch(2)]
        net(*tensors)
        net.eval()
        outputs, traced = fluid.dygraph.TracedLayer.trace(net, inputs=tensors)
        traced.set_strategy(fluid.BuildStrategy())
        net.train()
        result = [[out.numpy() for out in outputs], traced([fluid.dygraph.to_variable(array) for array in batch(3)])]
        traced.save_inference_model("whole")
        traced.save_inference_model(dirname="part", feed=[0], fetch=[0])
    exe = fluid.Executor(fluid.CPUPlace())
    for folder in ("whole", "part"):
        program, names, targets = fluid.io.load_inference_model(folder, exe)
        result += [names, exe.run(program, dict(zip(names, batch(4))), targets)]
""")
_TRACED_WITH_DECORATOR = Script("""
    def documented(function):
        function.__doc__ += " More."
        return function

    class Net(fluid.dygraph.Layer):
        def __init__(self):
            super().__init__()
            self.linear = fluid.dygraph.Linear(3, 2, fluid.initializer.Constant(0.3))

        @documented
        def forward(self, x):
            "Scores."
            return self.linear(x)

    with fluid.dygraph.guard(fluid.CPUPlace()):
        net, rows = Net(), fluid.dygraph.to_variable(np.eye(3, dtype="float32"))
        _, traced = fluid.dygraph.TracedLayer.trace(net, [rows[:2]])
        result = [traced([rows]), net(rows).numpy()]
""")
_CONVERTED = (
    "the layer is now converted by `paddle.jit.to_static`, so a branch on a tensor is kept where tracing froze it. "
    "Only the first axis of an input may differ from the traced one."
)
api(
    "dygraph.TracedLayer.trace(layer, inputs)",
    "support.TracedProgram.trace(layer, inputs)",
    _TRACED,
    _TRACED_WITH_DECORATOR,
    on3="support.TracedLayer.trace(layer, inputs)",
    note=_CONVERTED,
)
manual(
    "dygraph.TracedLayer",
    "only `TracedLayer.trace` makes one now. Export with `paddle.jit.save(layer, path, input_spec=[...])`.",
)
