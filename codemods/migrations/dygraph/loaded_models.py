"""`jit.save` and `jit.load`. A loaded layer passes no gradient on Paddle 2.6, and Paddle 3 reads no older export."""

import ast

from ....analysis.program.calls import called_name, callee_of
from ....analysis.program.outline import mentions, outline_of
from ....analysis.usage.loaded_layers import is_seen_trained, may_be_in_training
from ..engine import DYGRAPH, Call, Decline, Example, Script, Site, api, mapping, syntax

_EXPORT = """
net = paddle.nn.Linear(6, 2, weight_attr=paddle.nn.initializer.Constant(0.5))
{0}.save(net, 'net', input_spec=[paddle.static.InputSpec([None, 6])])
"""
_FINE_TUNE = """
loaded = paddle.jit.load('net')
loaded.train()
loaded(paddle.ones([3, 6])).mean().backward()
result = sorted(float(each.grad.sum()) for each in loaded.parameters())
"""
_ROUND_TRIP = Example(
    _EXPORT.format("fluid.dygraph.jit") + "fluid.dygraph.jit.load('net')(x.detach()).numpy()",
    modes=DYGRAPH,
    gradients=False,
    reference="2.4.2",
)

api("dygraph.save", "paddle.jit.save", _ROUND_TRIP)


@mapping(
    "dygraph.load(path, model_filename=None, params_filename=None)",
    _ROUND_TRIP,
)
def load(call: Call) -> str:
    """`paddle.jit.load`, with the same TODOs as that."""
    _check_use(call)
    return f"paddle.jit.load({call.same_arguments()})"


@syntax(
    "loaded-model",
    [ast.Call],
    lambda node: called_name(node) == "load",
    Script(_EXPORT.format("paddle.jit") + _FINE_TUNE, left_on=("2.6",), reference="2.4.2"),
)
def loaded_model(site: Site) -> None:
    """A TODO where the layer of `paddle.jit.load` is trained on 2.6, or may come from an export of fluid on 3."""
    if callee_of(site.module, site.node) == "paddle.jit.load":
        _check_use(site)


def _check_use(site: Site) -> None:
    if site.target == "3":
        advice = "Paddle 3's `jit.load` reads only the `.json` models that Paddle 3 exports, by their prefix."
        is_left_from_before = isinstance(site, Call) and mentions(site.module, "save_inference_folder(")
        if is_left_from_before or "fluid.io.save_inference_model" in outline_of(site.module).fluid_names:
            raise Decline(f"{advice} Give it `model` inside the folder of `save_inference_model`.")
        site.note(f"{advice} Export an older one again.")
        return
    advice = "on Paddle 2.6 no gradient passes through a layer from `jit.load`, and nothing raises."
    if is_seen_trained(site.module, site.node):
        raise Decline(f"{advice} Build the model and load its `state_dict`, or use --target 3.")
    if may_be_in_training(site.module):
        site.note(f"{advice} That matters only if it, or what computes its input, is trained.")
