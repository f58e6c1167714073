"""The layers of `fluid.dygraph` that have no parameters: pooling and losses."""

from dataclasses import replace

from ..engine import UNKNOWN, Call, Example, api, mapping
from .examples import layer_run, subclass_run
from .layer_forms import refuse_name_scope


@mapping(
    "dygraph.Pool2D",
    layer_run("Pool2D(2)", "img"),
    layer_run("Pool2D(3, 'avg', 2, 1)", "img"),
    layer_run("Pool2D([2, 3], 'max', 2, ceil_mode=True, use_cudnn=False)", "img"),
    layer_run("Pool2D(2, 'avg', 2, ceil_mode=True, exclusive=False)", "img"),
    layer_run("Pool2D(7, 'avg', global_pooling=True)", "img"),
    layer_run("Pool2D(global_pooling=True)", "img"),
    replace(layer_run("Pool2D(2, 'avg', 2, data_format='NHWC')", "img"), reference="2.2.2"),
    replace(layer_run("Pool2D(global_pooling=True, data_format='nhwc')", "img"), reference="2.2.2"),
    subclass_run("Pool2D", "2, 'avg'", "img"),
    drop="use_cudnn",
    as_base="support.PoolLayer",
)
def pool2d(call: Call) -> str:
    """`nn.MaxPool2D` or `nn.AvgPool2D` with the stride spelled out; for global pooling, the adaptive layers."""
    refuse_name_scope(call)
    return pooling_layer(call)


def pooling_layer(call: Call) -> str:
    """The template of a `Pool2D` of any release."""
    kind, is_global = call.literal("pool_type"), call.literal("global_pooling")
    is_channels_first = "data_format" not in call.operands or call.literal("data_format") == "NCHW"
    if kind in ("max", "avg") and is_global is not UNKNOWN and is_channels_first:
        if is_global:
            call.ignore("pool_size", "pool_stride", "pool_padding", "ceil_mode", "exclusive")
            return f"paddle.nn.Adaptive{kind.title()}Pool2D(1)"
        if kind == "max" or call.literal("exclusive") is True:
            call.ignore("exclusive")
            window = "pool_size, stride=pool_stride, padding=pool_padding, ceil_mode=ceil_mode"
            return f"paddle.nn.{kind.title()}Pool2D({window})"
    names = "pool_size pool_type pool_stride pool_padding global_pooling ceil_mode exclusive".split()
    names += [] if is_channels_first else ["data_format"]
    return f"support.PoolLayer({', '.join(f'{name}={name}' for name in names)})"


def _loss(name: str, arguments: str, *examples: Example) -> None:
    def rule(call: Call) -> str:
        layer = f"paddle.nn.{name}({arguments})"
        return layer if call.literal("reduction") == "none" else f"support.with_one_axis({layer})"

    rule.__doc__ = f"`nn.{name}`; a forward hook keeps a reduced loss in the shape [1]."
    api(f"dygraph.{name}", rule, *examples, as_class=f"paddle.nn.{name}")


_loss("MSELoss", "reduction=reduction", layer_run("MSELoss()", "x, y"), layer_run("MSELoss('none')", "x, y"))
_loss("L1Loss", "reduction=reduction", layer_run("L1Loss()", "x, y"), layer_run("L1Loss('sum')", "x, y"))
_loss("BCELoss", "weight=weight, reduction=reduction", layer_run("BCELoss(v.detach(), 'sum')", "pos, prob.detach()"))
_loss(
    "NLLLoss",
    "weight=weight, ignore_index=ignore_index, reduction=reduction",
    layer_run("NLLLoss(None, 'mean', 2)", "x, layers.reshape(label, [-1])"),
)
