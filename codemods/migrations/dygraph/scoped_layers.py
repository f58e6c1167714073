"""The layers of Paddle 1.6, which took a name scope first and found their input's size on the first call.

Their parameters are named after that scope. Checkpoints are keyed by those names and programs pick parameters by them,
so a layer with parameters becomes a class of the support module even where its size is known.
"""

from ....analysis.dialects.dialect import Dialect
from ..engine import DYGRAPH, STATIC, Call, Example, api, mapping
from .examples import HALF
from .weightless_layers import pooling_layer


def is_scoped(dialect: Dialect) -> bool:
    return not dialect.has_newer_dygraph


def on_1_6(code: str, *, gradients: bool = True) -> Example:
    return Example(code, modes=DYGRAPH, gradients=gradients, reference="1.6.1")


def _run(call: str, inputs: str = "x", then: str = "None", *, gradients: bool = True) -> Example:
    """The output and the `state_dict` keys of `fluid.dygraph.<call>`, and then one more value."""
    code = f"layer = fluid.dygraph.{call}\n[layer({inputs}), list(layer.state_dict()), {then}]"
    return on_1_6(code, gradients=gradients)


def _scoped(name: str, *examples: Example, kind: str = "") -> None:
    api(f"dygraph.{name}", f"support.Scoped{kind or name}", *examples, when=is_scoped)


_NET = """
class Gate(fluid.dygraph.Layer):
    def _build_once(self, value):
        self.scale = self.create_parameter(fluid.ParamAttr(name="scale"), value.shape[1:], "float32")

    def forward(self, value):
        return value * self.scale

class Net(fluid.dygraph.Layer):
    def __init__(self, name_scope):
        fluid.dygraph.Layer.__init__(self, name_scope)
        self.gates = [self.add_sublayer("gate%d" % i, Gate(self.full_name())) for i in range(2)]
        self.last = fluid.dygraph.FC(self.full_name(), 2)

    def forward(self, value):
        return self.last(self.gates[0](self.gates[1](self.gates[0](value))))

net = Net("net")
"""


@mapping(
    "dygraph.Layer",
    on_1_6(_NET + "[len(net.parameters()), net(x), net.full_name(), list(net.state_dict())]"),
    on_1_6(_NET + "[[each.full_name() for each in net.sublayers(False)], isinstance(net, fluid.dygraph.Layer)]"),
    on_1_6("fluid.dygraph.Layer('bare').full_name()"),
    Example(
        "fluid.dygraph.FC('a', 3)(fluid.dygraph.BatchNorm('a', 2)(fluid.dygraph.Conv2D('a', 2, 3)(img)))",
        modes=STATIC,
        reference="1.6.1",
    ),
    as_class="paddle.nn.Layer",
    as_base="support.ScopedLayer",
    when=is_scoped,
)
def scoped_layer(call: Call) -> str:
    """A base class with 1.6's names, `_build_once`, `create_parameter` and `state_dict`."""
    return f"support.ScopedLayer({call.same_arguments()})"


_scoped(
    "FC",
    _run("FC('a', 40)", "img", "layer._w.shape"),
    _run(f"FC('a', size=3, num_flatten_dims=2, param_attr={HALF}, bias_attr=False, act='softmax')", "seq"),
    _run("FC('a', 3, bias_attr='shift', act='tanh')", "[x, seq]", "layer._b * 2"),
)
_scoped(
    "Conv2D",
    _run("Conv2D('a', 8, 3)", "img", "layer._filter_param.shape"),
    _run("Conv2D('a', 8, [2, 3], 2, [1, 0], 2, 2, bias_attr=False, act='relu')", "img"),
)
_scoped("Conv3D", _run("Conv3D('a', 4, 2, 2, 1, groups=2, act='tanh')", "vol"))
_scoped(
    "Conv2DTranspose",
    _run("Conv2DTranspose('a', 2, None, 3, 1, 2, groups=2, act='tanh')", "img"),
    _run("Conv2DTranspose('a', 2, output_size=[14, 18], padding=1, stride=2)", "img"),
    _run("Conv2DTranspose('a', 2, [14, 18], 3, 1, 2)", "img"),
)
_scoped(
    "Conv3DTranspose",
    _run("Conv3DTranspose('a', 3, filter_size=2)", "vol"),
    _run(f"Conv3DTranspose('a', 3, [8, 10, 12], stride=2, bias_attr={HALF})", "vol"),
)
_scoped(
    "Embedding",
    _run("Embedding('a', [10, 30])", "label", "layer._w * 2"),
    _run("Embedding('a', size=[10, 4], padding_idx=-8)", "layers.reshape(ids, [4, 5, 1])"),
    on_1_6("""
        table, rows = fluid.dygraph.Embedding("a", [10, 3]), layers.reshape(ids, [20, 1])
        [layers.matmul(table(rows), w[:3]), layers.flatten(table(rows)), table(rows)[0][1]]
    """),
    on_1_6("""
        first, second = fluid.dygraph.Embedding("a", [10, 3]), fluid.dygraph.Embedding("a", [10, 3])
        second._w = first._w
        [first(label) + second(label), list(second.state_dict())]
    """),
)
_scoped("GRUUnit", on_1_6("fluid.dygraph.GRUUnit('a', 6, origin_mode=True)(x, y[:, :2])[0]"))
_scoped("PRelu", *(_run(f"PRelu('a', {mode!r})", "img") for mode in ("all", "channel", "element")))
_scoped("BilinearTensorProduct", _run("BilinearTensorProduct('a', 3, act='tanh')", "x, y"), kind="Bilinear")
_scoped(
    "BatchNorm",
    _run("BatchNorm('a', 4, 'leaky_relu', momentum=0.5)", "img"),
    _run("BatchNorm('a', 6, is_test=True)", gradients=False),
    _run(f"BatchNorm('a', 9, param_attr={HALF}, data_layout='NHWC', use_global_stats=True)", "img"),
    on_1_6("""
        plain, trained = fluid.dygraph.BatchNorm("a", 4), fluid.dygraph.BatchNorm("a", 4, trainable_statistics=True)
        fluid.dygraph.FC("other", 1).eval()
        [plain(img).numpy(), trained(img).numpy()]
    """),
)
_scoped(
    "LayerNorm",
    _run("LayerNorm('a')", "seq"),
    _run("LayerNorm('a', begin_norm_axis=2, epsilon=0.001, act='relu')", "seq"),
)
_scoped(
    "GroupNorm",
    _run("GroupNorm('a', 2)", "img", gradients=False),
    _run(f"GroupNorm('a', 2, 0.01, {HALF}, {HALF}, 'relu')", "img", gradients=False),
)
_scoped("SpectralNorm", _run("SpectralNorm('a', 1, 3)", "w"))


@mapping(
    "dygraph.Pool2D",
    _run("Pool2D('a', 3, 'avg', 2, 1)", "img"),
    _run("Pool2D('a', global_pooling=True)", "img"),
    on_1_6("""
        class Halving(fluid.dygraph.Pool2D):
            def __init__(self, name_scope):
                super(Halving, self).__init__(name_scope, 2, pool_stride=2)

        Halving("a")(img)
    """),
    drop="name_scope use_cudnn dtype",
    as_base="support.ScopedPool2D",
    when=is_scoped,
)
def scoped_pool2d(call: Call) -> str:
    """The modern pooling layer, without the name scope."""
    return pooling_layer(call)
