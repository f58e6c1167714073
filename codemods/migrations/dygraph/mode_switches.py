"""Entering and leaving dygraph mode, and the classes of its tensors."""

from ..engine import Call, Script, api, manual
from .examples import eager

api(
    "dygraph.guard",
    "paddle.base.dygraph.guard",
    Script("""
        result = []
        for _ in range(2):
            with fluid.dygraph.guard(fluid.CPUPlace()):
                result += [fluid.in_dygraph_mode(), fluid.dygraph.Linear(2, 3).weight.name]
    """),
)
_SWITCHING = """
fluid.dygraph.enable_{0}({1})
result = [fluid.dygraph.enabled(), fluid.dygraph.to_variable(np.ones(2)).numpy()]
fluid.dygraph.disable_{0}()
result.append(fluid.in_dygraph_mode())
"""


def enable(call: Call) -> str:
    """`paddle.disable_static()`; with a place, a helper that also sets the device."""
    return "paddle.disable_static()" if call.literal("place") is None else "support.use_dygraph(place)"


for _name, _place in (("dygraph", "fluid.CPUPlace()"), ("imperative", "")):
    api(f"dygraph.enable_{_name}", enable, Script(_SWITCHING.format(_name, _place)))
    api(f"dygraph.disable_{_name}", "paddle.enable_static", Script(_SWITCHING.format(_name, "")))
api("in_dygraph_mode", "paddle.in_dynamic_mode", "fluid.in_dygraph_mode()")
api("dygraph.enabled", "paddle.in_dynamic_mode", "fluid.dygraph.enabled()")
api("core.VarBase", "paddle.Tensor", eager("isinstance(x, fluid.core.VarBase)"))
api(
    "framework.ParamBase",
    "paddle.base.framework.EagerParamBase",
    eager("isinstance(fluid.dygraph.Linear(2, 3).weight, fluid.framework.ParamBase)"),
)
api("framework.dygraph_only", "paddle.base.framework.dygraph_only", eager("fluid.framework.dygraph_only(lambda: x)()"))
manual(
    "framework._dygraph_tracer",
    "its mode no longer stops gradients or dropout. Use `layer.train()`, `layer.eval()` and `paddle.no_grad()`.",
)


manual("dygraph.profiler", "use `paddle.profiler.Profiler`.")
