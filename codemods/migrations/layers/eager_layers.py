"""`fc` and the like in dygraph mode, where they made new parameters at each call. Paddle 2.6 refuses them there."""

from ....analysis.program.modes import own_modes
from ..engine import Call, Script, Site, amendment


def _may_be_eager(site: Site) -> bool:
    return "dygraph" in own_modes(site.module) and site.mode != "static"


@amendment(
    "graph-layer-in-dygraph",
    ["layers.fc", "embedding", "layers.embedding", "layers.prelu"],
    _may_be_eager,
    Script("""
        def head(ids):
            half = fluid.initializer.Constant(0.5)
            rows = layers.prelu(layers.embedding(ids, [3, 2], param_attr=half) - 1, "all")
            return layers.fc(rows, 2, param_attr=half, act="tanh")

        fluid.enable_dygraph(fluid.CPUPlace())
        result = head(fluid.dygraph.to_variable(np.int64([[1], [2]]))).numpy()
        fluid.disable_dygraph()
    """),
)
def graph_layer_in_dygraph(call: Call) -> str | None:
    """On 2.6, the same function without its test for static mode."""
    if call.mode == "dygraph":
        call.note("in dygraph mode each call makes new parameters, as it always did, so they are never trained.")
    function, _, arguments = call.usual_template.partition("(")
    return f"support.in_either_mode({function})({arguments}" if function.startswith("paddle.static.") else None
