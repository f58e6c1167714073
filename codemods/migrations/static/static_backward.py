"""`fluid.backward`: gradients of static graphs."""

from ....analysis.usage.gradient_reads import computed_bindings
from ..engine import STATIC, Call, Example, Script, api, mapping
from ..training.examples import static_run

_SGD = "optimizer = fluid.optimizer.SGD(0.1)\n"
_ARGUMENTS = "targets, inputs, target_gradients=target_gradients, no_grad_set=no_grad_set"
_GRADIENT_PENALTY = f"""waves = np.sin(np.arange(18)).astype("float32")
weights = [
    fluid.ParamAttr(name, fluid.initializer.NumpyArrayInitializer(waves.reshape(shape)))
    for name, shape in (("first", [2, 1, 3, 3]), ("second", [1, 2, 3, 3]))
]
image = layers.assign(np.cos(np.arange(16)).astype("float32").reshape(1, 1, 4, 4)) * loss
features = layers.leaky_relu(layers.conv2d(image, 2, 3, padding=1, param_attr=weights[0]))
score = layers.conv2d(features, 1, 3, param_attr=weights[1], bias_attr=False)
[slope] = fluid.gradients(score, image, no_grad_set=["first", "second"])
{_SGD}optimizer.minimize(layers.reduce_mean(slope * slope) * 0.01, parameter_list=["first", "second"])"""
_DROPOUT_IN_A_LOOP = """
class Thinning(layers.RNNCell):
    def call(self, step, state):
        return layers.dropout(step * gain, 0.5, dropout_implementation="upscale_in_train"), state + step

steps = fluid.data("steps", [None, 3, 64])
gain = layers.create_parameter([64], "float32", "gain", default_initializer=fluid.initializer.Constant(1.0))
kept, _ = layers.rnn(Thinning(), steps, steps[:, 0] * gain)
[(_, gradient)] = fluid.backward.append_backward(layers.reduce_sum(kept))
exe, feed = fluid.Executor(fluid.CPUPlace()), {"steps": np.ones((1, 3, 64), "float32")}
exe.run(fluid.default_startup_program())
(first, slope), (second, _) = (exe.run(feed=feed, fetch_list=[kept, gradient]) for _ in range(2))
result = [np.allclose(first.sum((0, 1)), slope), (first != second).any(), (first[0, 0] != first[0, 1]).any()]
result = [bool(each) for each in result]
"""
_ADVERSARIAL_STEP = """
ids = fluid.data("ids", [None, 1], "int64")

def loss_of():
    start = fluid.initializer.NumpyArrayInitializer(np.arange(8, dtype="float32").reshape(4, 2) / 8)
    rows = layers.embedding(ids, [4, 2], param_attr=fluid.ParamAttr("table", start))
    return layers.reduce_mean(layers.square(rows - 1.0))

clean = loss_of()
table = fluid.default_main_program().global_block().var("table")
push = fluid.gradients(clean, table)[0] * 0.5
push.stop_gradient = True
layers.assign(table + push, table)
loss = loss_of()
layers.assign(table - push, table)
fluid.optimizer.SGD(0.5).minimize(loss)
exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
result = [exe.run(feed={"ids": np.int64([[0], [2]])}, fetch_list=[loss]) for _ in range(3)]
"""

api(
    "backward.append_backward",
    "paddle.static.append_backward",
    static_run("pairs = fluid.backward.append_backward(loss)", fetch="pairs[0][1], 'q@GRAD'", steps=1),
    static_run("[(_, gradient)] = fluid.backward.append_backward(loss, ['q'])", fetch="gradient", steps=1),
    Script(_DROPOUT_IN_A_LOOP),
    on3="support.append_backward",
)


def _gradients_on_3(call: Call) -> str:
    """The support module's `gradients`, which looks up the names in `no_grad_set`."""
    _ask_for_gradients(call)
    return f"support.gradients({_ARGUMENTS})"


@mapping(
    "backward.gradients",
    Example("fluid.gradients(layers.tanh(x) * y, [x, y])", gradients=False),
    Example("fluid.gradients([x * x], x, [y * 2.0])", gradients=False),
    Example("fluid.gradients(x * y + x, x, no_grad_set={'y'})", gradients=False),
    static_run(
        f"[slope] = fluid.gradients(loss, p)\n{_SGD}optimizer.minimize(loss + layers.reduce_sum(slope * slope))"
    ),
    Example(
        "fed = layers.assign(np.float32([[1, 2], [3, 5]]))\nfed.stop_gradient = True\nmixed = fed * 0.5\n"
        "fluid.gradients(layers.fc(layers.tanh(mixed), 1), mixed)",
        gradients=False,
    ),
    static_run(_GRADIENT_PENALTY),
    Script(_ADVERSARIAL_STEP),
    Script("paddle.enable_static()" + _ADVERSARIAL_STEP, reference="2.4.2"),
    on3=_gradients_on_3,
    modes=STATIC,
)
def gradients(call: Call) -> str:
    """`paddle.static.gradients`. An input that may be computed from fed data alone gets `stop_gradient = False`."""
    _ask_for_gradients(call)
    if call.is_default("no_grad_set"):
        return f"paddle.static.gradients({_ARGUMENTS})"
    stopped = "support.without_parameters(no_grad_set)"
    return f"paddle.static.gradients(targets, inputs, target_gradients=target_gradients, no_grad_set={stopped})"


def _ask_for_gradients(call: Call) -> None:
    """Set `stop_gradient = False` on each computed input, unless the code sets it itself.

    In 1.8.5 every computed variable took a gradient. Now one does only if it depends on another that does.
    """
    module, inputs = call.module, call["inputs"]
    done = call.namespace.memory.setdefault("asked for gradients", set())
    for tensor in getattr(inputs, "elts", [inputs]):
        for binding in computed_bindings(module, tensor):
            if binding not in done:
                done.add(binding)
                call.editor.insert_after(module.statement(binding), f"{tensor.id}.stop_gradient = False")
