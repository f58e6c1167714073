"""The layers of `fluid.dygraph` that have weights, other than the normalizations."""

import ast

from ....analysis.program.names import qualified_name
from ..engine import Call, Script, api, manual, mapping
from .examples import HALF, eager, layer_run, subclass_run
from .layer_forms import PLAIN_ACTIVATIONS, with_act, with_dtype

_CONVOLUTION = (
    "num_channels, num_filters, filter_size, stride=stride, padding=padding, dilation=dilation, groups=groups or 1, "
    "weight_attr=param_attr"
)


@mapping(
    "dygraph.Linear",
    layer_run("Linear(6, 40)", "seq"),
    layer_run(f"Linear(input_dim=6, output_dim=3, param_attr={HALF}, bias_attr=False, act='softmax')"),
    layer_run("Linear(6, 3, act='leaky_relu')"),
    eager("[" + ", ".join(f"fluid.dygraph.Linear(6, 3, act={act!r})(seq * 9)" for act in PLAIN_ACTIVATIONS) + "]"),
    Script(f"""
        with fluid.dygraph.guard(fluid.CPUPlace()):
            layer = fluid.dygraph.Linear(2, 3, {HALF}, dtype="float64")
            result = layer(fluid.dygraph.to_variable(np.ones((1, 2)))).numpy()
    """),
    subclass_run("Linear", "6, output_dim=3, act='tanh'"),
    as_class="paddle.nn.Linear",
    as_base="support.LinearBase",
)
def linear(call: Call) -> str:
    """`nn.Linear`. A forward hook applies `act`, so the class, `.weight` and the `state_dict` keys stay."""
    layer = "paddle.nn.Linear(input_dim, output_dim, weight_attr=param_attr, bias_attr=bias_attr)"
    return with_act(call, with_dtype(call, layer))


@mapping(
    "dygraph.Conv2D",
    layer_run("Conv2D(4, 8, 3)", "img"),
    layer_run("Conv2D(4, 8, [2, 3], 2, [1, 0], 2, 2, bias_attr=False, act='relu')", "img"),
    layer_run("Conv2D(4, 4, 3, groups=4, use_cudnn=False)", "img"),
    subclass_run("Conv2D", "4, num_filters=2, filter_size=3, act='sigmoid'", "img"),
    drop="use_cudnn",
    as_class="paddle.nn.Conv2D",
    as_base="support.Conv2DBase",
)
def conv2d(call: Call) -> str:
    """`nn.Conv2D`; a forward hook applies `act`."""
    return with_act(call, with_dtype(call, f"paddle.nn.Conv2D({_CONVOLUTION}, bias_attr=bias_attr)"))


@mapping(
    "dygraph.Conv3D",
    layer_run("Conv3D(2, 6, 3)", "vol"),
    layer_run("Conv3D(2, 4, 2, 2, 1, groups=2, act='tanh')", "vol"),
    drop="use_cudnn",
    as_class="paddle.nn.Conv3D",
)
def conv3d(call: Call) -> str:
    """`nn.Conv3D`; a forward hook applies `act`."""
    return with_act(call, with_dtype(call, f"paddle.nn.Conv3D({_CONVOLUTION}, bias_attr=bias_attr)"))


@mapping(
    "dygraph.Conv2DTranspose",
    layer_run("Conv2DTranspose(4, 8, 3)", "img"),
    layer_run("Conv2DTranspose(4, 2, 3, None, 1, 2, groups=2, act='tanh')", "img"),
    layer_run("Conv2DTranspose(4, 2, 3, output_size=[14, 18], padding=1, stride=2)", "img"),
    subclass_run("Conv2DTranspose", "4, 2, 3, [14, 18], 1, 2, act='relu'", "img"),
    drop="use_cudnn",
    as_class="paddle.nn.Conv2DTranspose",
    as_base="support.Conv2DTransposeBase",
)
def conv2d_transpose(call: Call) -> str:
    """`nn.Conv2DTranspose`, where stride and padding have changed places; hooks apply `act` and `output_size`."""
    layer = with_dtype(call, f"paddle.nn.Conv2DTranspose({_CONVOLUTION}, bias_attr=bias_attr)")
    if call.literal("output_size") is not None:
        layer = f"support.with_output_size({layer}, output_size)"
    return with_act(call, layer)


@mapping(
    "dygraph.Conv3DTranspose",
    eager("layer = fluid.dygraph.Conv3DTranspose(2, 3, 2)\nlayer.bias.set_value(np.zeros(3, 'float32'))\nlayer(vol)"),
    layer_run(f"Conv3DTranspose(2, 3, 3, 1, 2, bias_attr={HALF}, act='tanh')", "vol"),
    drop="use_cudnn",
    as_class="paddle.nn.Conv3DTranspose",
)
def conv3d_transpose(call: Call) -> str:
    """`nn.Conv3DTranspose`. Without `bias_attr`, 1.8.5 made a bias and never used it, so it stays frozen at zero."""
    given = call["bias_attr"]
    is_attribute = isinstance(given, ast.Call) and qualified_name(call.module, given.func) == "fluid.ParamAttr"
    bias = "bias_attr" if is_attribute else "paddle.ParamAttr(trainable=False) if bias_attr is None else bias_attr"
    return with_act(call, with_dtype(call, f"paddle.nn.Conv3DTranspose({_CONVOLUTION}, bias_attr={bias})"))


@mapping(
    "dygraph.Embedding",
    layer_run("Embedding([10, 30])", "ids"),
    layer_run("Embedding(size=[10, 4], padding_idx=2, is_sparse=True)", "ids"),
    layer_run(f"Embedding([10, 4], padding_idx=-1, param_attr={HALF})", "label + 4"),
    subclass_run("Embedding", "[10, 3], padding_idx=0", "ids"),
    drop="is_distributed",
    as_class="paddle.nn.Embedding",
    as_base="support.EmbeddingBase",
)
def embedding(call: Call) -> str:
    """`nn.Embedding`. A helper sets `padding_idx`, because the constructor would wipe that row of the weight."""
    layer = with_dtype(call, "paddle.nn.Embedding(size[0], size[1], sparse=is_sparse, weight_attr=param_attr)")
    return layer if call.literal("padding_idx") is None else f"support.with_padding_index({layer}, padding_idx)"


api(
    "dygraph.PRelu",
    "support.PReluLayer(mode, channel=channel, input_shape=input_shape, param_attr=param_attr)",
    layer_run("PRelu('all')"),
    layer_run(f"PRelu('channel', 4, param_attr={HALF})", "img"),
    layer_run("PRelu('element', input_shape=[4, 5, 6])", "seq"),
    drop="dtype",
)


@mapping("dygraph.BilinearTensorProduct", layer_run("BilinearTensorProduct(6, 6, 3, act='tanh')", "x, y"), drop="name")
def bilinear_tensor_product(call: Call) -> str:
    """A small layer around `F.bilinear`; `nn.Bilinear` names its parameters otherwise."""
    options = "param_attr=param_attr, bias_attr=bias_attr, dtype=dtype"
    return with_act(call, f"support.BilinearLayer(input1_dim, input2_dim, output_dim, {options})")


@mapping(
    "dygraph.GRUUnit",
    eager("fluid.dygraph.GRUUnit(6)(x, y[:, :2])[0]"),
    layer_run("GRUUnit(6, None, None, 'relu', 'tanh', True)", "x, y[:, :2]", gradients=False),
)
def gru_unit(call: Call) -> str:
    """A small layer with the same weight layout and results; `nn.GRUCell` has others."""
    if not call.is_default("origin_mode"):
        call.note("1.8.5 ignored `origin_mode` in dygraph mode, so it is dropped.")
    call.ignore("origin_mode")
    options = "activation=activation, gate_activation=gate_activation, dtype=dtype"
    return f"support.GRUUnitLayer(size, param_attr=param_attr, bias_attr=bias_attr, {options})"


manual(
    "dygraph.FC",
    "1.7 no longer has it. Migrate the original with `--paddle 1.6`; or write `paddle.nn.Linear(input_size, size)`, "
    "and flatten the input first.",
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
