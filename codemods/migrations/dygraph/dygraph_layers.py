"""The layers of `fluid.dygraph`. Their `state_dict` keys and parameter names stay."""

import ast

from ....analysis.names import qualified_name
from ....analysis.origins import literal
from ..engine import UNKNOWN, Call, Decline, Example, Script, api, manual, mapping
from ..training.training_examples import eager

_ATTRS = "weight_attr=param_attr, bias_attr=bias_attr"
_CONVOLUTION = "num_channels, num_filters, filter_size, stride=stride, padding=padding, dilation=dilation"
_CONVOLUTION += ", groups=groups or 1, weight_attr=param_attr"
_PLAIN_ACTIVATIONS = ("relu", "relu6", "sigmoid", "tanh", "softmax", "gelu", "elu", "swish", "softplus")
_HALF = "fluid.ParamAttr(initializer=fluid.initializer.Constant(0.5))"


def _layer(call: str, inputs: str = "x", gradients: bool = True) -> Example:
    return eager(f"layer = fluid.dygraph.{call}\n[layer({inputs}), list(layer.state_dict())]", gradients)


def _subclass(name: str, arguments: str, inputs: str = "x") -> Example:
    return eager(f"""
        class Doubled(fluid.dygraph.{name}):
            def __init__(self):
                super(Doubled, self).__init__({arguments})

            def forward(self, input):
                return super(Doubled, self).forward(input) * 2

        Doubled()({inputs})
    """)


def _typed(call: Call, layer: str) -> str:
    return layer if call.constant("dtype") == "float32" else f"{layer}.to(dtype=dtype)"


def _refuse_name_scope(call: Call) -> None:
    first = next(iter(getattr(call.node, "args", ())), None)
    if first and (isinstance(literal(first), str) or ast.unparse(first).endswith((".full_name()", "name_scope"))):
        raise Decline(
            "this is the form of Paddle 1.6, which took a name first and found the input's size by itself. Drop the "
            "name, pass the sizes that 1.8.5 asks for, and migrate again."
        )


def _activated(call: Call, layer: str) -> str:
    _refuse_name_scope(call)
    act = call.literal("act")
    if act in _PLAIN_ACTIVATIONS:
        return f"helpers.with_activation({layer}, F.{act})"
    return layer if act is None else f"helpers.with_named_activation({layer}, act)"


@mapping(
    "dygraph.Linear",
    _layer("Linear(6, 40)", "seq"),
    _layer(f"Linear(input_dim=6, output_dim=3, param_attr={_HALF}, bias_attr=False, act='softmax')"),
    _layer("Linear(6, 3, act='leaky_relu')"),
    eager("[" + ", ".join(f"fluid.dygraph.Linear(6, 3, act={act!r})(seq * 9)" for act in _PLAIN_ACTIVATIONS) + "]"),
    Script(f"""
        with fluid.dygraph.guard(fluid.CPUPlace()):
            layer = fluid.dygraph.Linear(2, 3, {_HALF}, dtype="float64")
            result = layer(fluid.dygraph.to_variable(np.ones((1, 2)))).numpy()
    """),
    _subclass("Linear", "6, output_dim=3, act='tanh'"),
    as_class="paddle.nn.Linear",
    as_base="helpers.LinearBase",
)
def linear(call: Call) -> str:
    """`nn.Linear`. A forward hook applies `act`, so the class, `.weight` and the `state_dict` keys stay."""
    return _activated(call, _typed(call, f"paddle.nn.Linear(input_dim, output_dim, {_ATTRS})"))


@mapping(
    "dygraph.Conv2D",
    _layer("Conv2D(4, 8, 3)", "img"),
    _layer("Conv2D(4, 8, [2, 3], 2, [1, 0], 2, 2, bias_attr=False, act='relu')", "img"),
    _layer("Conv2D(4, 4, 3, groups=4, use_cudnn=False)", "img"),
    _subclass("Conv2D", "4, num_filters=2, filter_size=3, act='sigmoid'", "img"),
    drop="use_cudnn",
    as_class="paddle.nn.Conv2D",
    as_base="helpers.Conv2DBase",
)
def conv2d(call: Call) -> str:
    """`nn.Conv2D`; a forward hook applies `act`."""
    return _activated(call, _typed(call, f"paddle.nn.Conv2D({_CONVOLUTION}, bias_attr=bias_attr)"))


@mapping(
    "dygraph.Conv3D",
    _layer("Conv3D(2, 6, 3)", "vol"),
    _layer("Conv3D(2, 4, 2, 2, 1, groups=2, act='tanh')", "vol"),
    drop="use_cudnn",
    as_class="paddle.nn.Conv3D",
)
def conv3d(call: Call) -> str:
    """`nn.Conv3D`; a forward hook applies `act`."""
    return _activated(call, _typed(call, f"paddle.nn.Conv3D({_CONVOLUTION}, bias_attr=bias_attr)"))


@mapping(
    "dygraph.Conv2DTranspose",
    _layer("Conv2DTranspose(4, 8, 3)", "img"),
    _layer("Conv2DTranspose(4, 2, 3, None, 1, 2, groups=2, act='tanh')", "img"),
    _layer("Conv2DTranspose(4, 2, 3, output_size=[14, 18], padding=1, stride=2)", "img"),
    _subclass("Conv2DTranspose", "4, 2, 3, [14, 18], 1, 2, act='relu'", "img"),
    drop="use_cudnn",
    as_class="paddle.nn.Conv2DTranspose",
    as_base="helpers.Conv2DTransposeBase",
)
def conv2d_transpose(call: Call) -> str:
    """`nn.Conv2DTranspose`, where stride and padding have changed places; hooks apply `act` and `output_size`."""
    layer = _typed(call, f"paddle.nn.Conv2DTranspose({_CONVOLUTION}, bias_attr=bias_attr)")
    is_sized = call.literal("output_size") is not None
    return _activated(call, f"helpers.with_output_size({layer}, output_size)" if is_sized else layer)


@mapping(
    "dygraph.Conv3DTranspose",
    eager("layer = fluid.dygraph.Conv3DTranspose(2, 3, 2)\nlayer.bias.set_value(np.zeros(3, 'float32'))\nlayer(vol)"),
    _layer(f"Conv3DTranspose(2, 3, 3, 1, 2, bias_attr={_HALF}, act='tanh')", "vol"),
    drop="use_cudnn",
    as_class="paddle.nn.Conv3DTranspose",
)
def conv3d_transpose(call: Call) -> str:
    """`nn.Conv3DTranspose`. Without `bias_attr`, 1.8.5 made a bias and never used it, so it stays frozen at zero."""
    bias = "paddle.ParamAttr(trainable=False) if bias_attr is None else bias_attr"
    if (
        isinstance(given := call["bias_attr"], ast.Call)
        and qualified_name(call.module, given.func) == "fluid.ParamAttr"
    ):
        bias = "bias_attr"
    return _activated(call, _typed(call, f"paddle.nn.Conv3DTranspose({_CONVOLUTION}, bias_attr={bias})"))


@mapping(
    "dygraph.Embedding",
    _layer("Embedding([10, 30])", "ids"),
    _layer("Embedding(size=[10, 4], padding_idx=2, is_sparse=True)", "ids"),
    _layer(f"Embedding([10, 4], padding_idx=-1, param_attr={_HALF})", "label + 4"),
    _subclass("Embedding", "[10, 3], padding_idx=0", "ids"),
    drop="is_distributed",
    as_class="paddle.nn.Embedding",
    as_base="helpers.EmbeddingBase",
)
def embedding(call: Call) -> str:
    """`nn.Embedding`. A helper sets `padding_idx`, because the constructor would wipe that row of the weight."""
    layer = _typed(call, "paddle.nn.Embedding(size[0], size[1], sparse=is_sparse, weight_attr=param_attr)")
    return layer if call.literal("padding_idx") is None else f"helpers.with_padding_index({layer}, padding_idx)"


_BATCH_NORM = (
    "momentum epsilon param_attr bias_attr dtype data_layout in_place moving_mean_name moving_variance_name "
    "do_model_average_for_mean_and_var use_global_stats trainable_statistics"
)


@mapping(
    "dygraph.BatchNorm",
    _layer("BatchNorm(4)", "img"),
    _layer("BatchNorm(6, 'relu', True, 0.5, 0.001, moving_mean_name='mean')"),
    _layer("BatchNorm(9, act='leaky_relu', data_layout='NHWC')", "img"),
    _layer(f"BatchNorm(4, param_attr={_HALF}, use_global_stats=True)", "img"),
    eager("layer = fluid.dygraph.BatchNorm(4, 'tanh')\nlayer(img)\nlayer.eval()\nlayer(img).numpy()"),
    _subclass("BatchNorm", "4, 'leaky_relu', is_test=True", "img"),
    as_class="paddle.nn.BatchNorm",
    as_base="helpers.BatchNormBase",
)
def batch_norm(call: Call) -> str:
    """`nn.BatchNorm`. For Paddle 3 `is_test` is dropped: 1.8.5 ignored it in dygraph mode, and Paddle 3 obeys it."""
    _refuse_name_scope(call)
    keywords = [f"{name}={name}" for name in _BATCH_NORM.split() if name in call.supplied]
    if call.target == "3" and call.mode == "dygraph":
        call.ignore("is_test")
    elif not call.is_default("is_test"):
        keywords.insert(0, "is_test=is_test" + " and not paddle.in_dynamic_mode()" * (call.target == "3"))
    if call.constant("act") in (None, "relu", "sigmoid", "tanh"):
        return f"paddle.nn.BatchNorm({', '.join(['num_channels', 'act=act', *keywords])})"
    return _activated(call, f"paddle.nn.BatchNorm({', '.join(['num_channels', *keywords])})")


@mapping(
    "dygraph.LayerNorm",
    _layer("LayerNorm(6)", "seq"),
    _layer(f"LayerNorm([5, 6], shift=False, epsilon=0.001, param_attr={_HALF}, act='relu')", "seq"),
    _layer("LayerNorm(6, scale=False)"),
    _subclass("LayerNorm", "6, act='tanh'"),
    as_class="paddle.nn.LayerNorm",
    as_base="helpers.LayerNormBase",
)
def layer_norm(call: Call) -> str:
    """`nn.LayerNorm`, with False for the attribute of a scale or shift that is off."""
    attrs = "weight_attr=param_attr if scale else False, bias_attr=bias_attr if shift else False"
    return _activated(call, _typed(call, f"paddle.nn.LayerNorm(normalized_shape, epsilon=epsilon, {attrs})"))


api(
    "dygraph.InstanceNorm",
    "helpers.InstanceNormLayer(num_channels, epsilon=epsilon, param_attr=param_attr, bias_attr=bias_attr, dtype=dtype)",
    _layer("InstanceNorm(4)", "img"),
    _layer(f"InstanceNorm(5, 0.001, {_HALF})", "seq"),
    as_base="helpers.InstanceNormLayer",
)


@mapping(
    "dygraph.GroupNorm",
    _layer("GroupNorm(4, 2)", "img", gradients=False),
    _layer(f"GroupNorm(4, 2, 0.01, {_HALF}, {_HALF}, 'relu')", "img", gradients=False),
    note="1.8.5's gradient for the input was wrong; the new one agrees with finite differences.",
)
def group_norm(call: Call) -> str:
    """A small layer: 1.8.5 made a scale and a bias only where their attributes were given, unlike `nn.GroupNorm`."""
    options = "epsilon=epsilon, param_attr=param_attr, bias_attr=bias_attr, dtype=dtype"
    call.ignore("data_layout")
    return _activated(call, f"helpers.GroupNormLayer(channels, groups, {options})")


api(
    "dygraph.SpectralNorm",
    "paddle.nn.SpectralNorm",
    _layer("SpectralNorm([6, 5])", "w"),
    _layer("SpectralNorm([6, 5], 1, 3)", "w"),
)
api(
    "dygraph.PRelu",
    "helpers.PReluLayer(mode, channel=channel, input_shape=input_shape, param_attr=param_attr)",
    _layer("PRelu('all')"),
    _layer(f"PRelu('channel', 4, param_attr={_HALF})", "img"),
    _layer("PRelu('element', input_shape=[4, 5, 6])", "seq"),
    drop="dtype",
)


@mapping("dygraph.BilinearTensorProduct", _layer("BilinearTensorProduct(6, 6, 3, act='tanh')", "x, y"), drop="name")
def bilinear_tensor_product(call: Call) -> str:
    """A small layer around `F.bilinear`; `nn.Bilinear` names its parameters otherwise."""
    options = "param_attr=param_attr, bias_attr=bias_attr, dtype=dtype"
    return _activated(call, f"helpers.BilinearLayer(input1_dim, input2_dim, output_dim, {options})")


@mapping(
    "dygraph.GRUUnit",
    eager("fluid.dygraph.GRUUnit(6)(x, y[:, :2])[0]"),
    _layer("GRUUnit(6, None, None, 'relu', 'tanh', True)", "x, y[:, :2]", gradients=False),
)
def gru_unit(call: Call) -> str:
    """A small layer with the same weight layout and results; `nn.GRUCell` has others."""
    if not call.is_default("origin_mode"):
        call.note("1.8.5 ignored `origin_mode` in dygraph mode, so it is dropped.")
    call.ignore("origin_mode")
    options = "activation=activation, gate_activation=gate_activation, dtype=dtype"
    return f"helpers.GRUUnitLayer(size, param_attr=param_attr, bias_attr=bias_attr, {options})"


@mapping(
    "dygraph.Pool2D",
    _layer("Pool2D(2)", "img"),
    _layer("Pool2D(3, 'avg', 2, 1)", "img"),
    _layer("Pool2D([2, 3], 'max', 2, ceil_mode=True, use_cudnn=False)", "img"),
    _layer("Pool2D(2, 'avg', 2, ceil_mode=True, exclusive=False)", "img"),
    _layer("Pool2D(7, 'avg', global_pooling=True)", "img"),
    _layer("Pool2D(global_pooling=True)", "img"),
    _subclass("Pool2D", "2, 'avg'", "img"),
    drop="use_cudnn",
    as_base="helpers.PoolLayer",
)
def pool2d(call: Call) -> str:
    """`nn.MaxPool2D` or `nn.AvgPool2D` with the stride spelled out; for global pooling, their adaptive kin."""
    _refuse_name_scope(call)
    kind, is_global = call.literal("pool_type"), call.literal("global_pooling")
    if kind in ("max", "avg") and is_global is not UNKNOWN:
        if is_global:
            call.ignore("pool_size", "pool_stride", "pool_padding", "ceil_mode", "exclusive")
            return f"paddle.nn.Adaptive{kind.title()}Pool2D(1)"
        if kind == "max" or call.literal("exclusive") is True:
            call.ignore("exclusive")
            window = "pool_size, stride=pool_stride, padding=pool_padding, ceil_mode=ceil_mode"
            return f"paddle.nn.{kind.title()}Pool2D({window})"
    names = "pool_size pool_type pool_stride pool_padding global_pooling ceil_mode exclusive".split()
    return f"helpers.PoolLayer({', '.join(f'{name}={name}' for name in names)})"


@mapping(
    "dygraph.Dropout",
    Example("fluid.dygraph.Dropout(0.3, is_test=True)(img * 0 + 1)", modes=("dygraph",), is_random=True),
    eager("layer = fluid.dygraph.Dropout(0.3)\nlayer.eval()\nlayer(x).numpy()"),
    eager("layer = fluid.dygraph.Dropout(0.3, 1, 'upscale_in_train')\nlayer.eval()\nlayer(x).numpy()"),
    as_class="paddle.nn.Dropout",
)
def dropout(call: Call) -> str:
    """`nn.Dropout` in fluid's mode, `downscale_in_infer`. In dygraph mode 1.8.5 ignored `is_test`."""
    if call.constant("seed") is not None:
        call.note(
            "a `seed` made 1.8.5 drop the same elements at every step. Now they vary; `paddle.seed` repeats runs."
        )
    call.ignore("seed", *["is_test"] * (call.mode == "dygraph"))
    written = call.literal("dropout_implementation")
    if written is UNKNOWN:
        return "paddle.nn.Dropout(p, mode=dropout_implementation.replace('downgrade', 'downscale'))"
    return f"paddle.nn.Dropout(p, mode={written.replace('downgrade', 'downscale')!r})"


def _loss(name: str, arguments: str, *examples: Example) -> None:
    def rule(call: Call) -> str:
        layer = f"paddle.nn.{name}({arguments})"
        return layer if call.literal("reduction") == "none" else f"helpers.with_one_axis({layer})"

    rule.__doc__ = f"`nn.{name}`; a forward hook keeps a reduced loss in the shape [1]."
    api(f"dygraph.{name}", rule, *examples, as_class=f"paddle.nn.{name}")


_loss("MSELoss", "reduction=reduction", _layer("MSELoss()", "x, y"), _layer("MSELoss('none')", "x, y"))
_loss("L1Loss", "reduction=reduction", _layer("L1Loss()", "x, y"), _layer("L1Loss('sum')", "x, y"))
_loss("BCELoss", "weight=weight, reduction=reduction", _layer("BCELoss(v.detach(), 'sum')", "pos, prob.detach()"))
_loss(
    "NLLLoss",
    "weight=weight, ignore_index=ignore_index, reduction=reduction",
    _layer("NLLLoss(None, 'mean', 2)", "x, layers.reshape(label, [-1])"),
)

api(
    "dygraph.Sequential",
    "paddle.nn.Sequential",
    _layer("Sequential(fluid.dygraph.Linear(6, 3, act='relu'), fluid.dygraph.Linear(3, 2))"),
    eager("fluid.dygraph.Sequential(('first', fluid.dygraph.Linear(6, 3)))['first'](x)"),
)
api("dygraph.LayerList", "paddle.nn.LayerList", eager("fluid.dygraph.LayerList([fluid.dygraph.Linear(6, 3)])[0](x)"))
api(
    "dygraph.ParameterList",
    "paddle.nn.ParameterList",
    eager("fluid.dygraph.ParameterList(fluid.dygraph.Linear(6, 3).parameters())[1] * 2"),
)

manual(
    "dygraph.FC",
    "1.8.5 no longer has it, and its successor needs the input's size. Write `paddle.nn.Linear(input_size, size)`, and "
    "flatten the input first.",
)
manual(
    "dygraph.NCE",
    "Paddle has no such layer now. Sample negatives yourself, and score them with `nn.Embedding` and "
    "`F.binary_cross_entropy_with_logits`; static graphs on 2.6 have `paddle.static.nn.nce`.",
)
manual("dygraph.TreeConv", "its operator is gone. Write the tree convolution with `paddle.gather` and `paddle.matmul`.")
manual(
    "dygraph.nn.SequenceConv dygraph.nn.RowConv",
    "it ran in static graphs only. On 2.6 use `paddle.static.nn.sequence_conv` or `row_conv`.",
)
