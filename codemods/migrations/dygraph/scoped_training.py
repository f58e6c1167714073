"""Training in the dygraph mode of Paddle 1.6: optimizers, clipping in `minimize`, checkpoints and several processes."""

import ast
from dataclasses import replace

from ....analysis.program.calls import is_method_call
from ....analysis.usage.backward_order import starts_before_previous_pass
from ....analysis.usage.methods import method_owner
from ..engine import Call, Decline, Example, Script, Site, api, manual, mapping, method, syntax
from ..training.optimizer_forms import optimizer_form
from .scoped_layers import is_scoped, on_1_6

_STEPS = """
first, second = fluid.dygraph.FC("a", 3, act="tanh"), fluid.dygraph.FC("a", 1)
optimizer = fluid.optimizer.{optimizer}
for step in range(4):
    hidden = first(x)
    loss = layers.reduce_mean(layers.square(second(hidden) if step else hidden))
    loss.backward()
    optimizer.minimize(loss{options})
    {then}
loss.numpy()
"""


def _steps(optimizer: str = "SGD(0.1)", options: str = "", then: str = "pass") -> Example:
    """Training in which one layer makes its parameters only in the second step."""
    return on_1_6(_STEPS.format(optimizer=optimizer, options=options, then=then), gradients=False)


def _clipped(clip: str) -> Example:
    return _steps(options=f", grad_clip=fluid.dygraph_grad_clip.{clip}")


@method(
    "optimizer.Optimizer.minimize(loss, startup_program=None, parameter_list=None, no_grad_set=None, grad_clip=None)",
    _steps(),
    _steps("Adam(0.1)", then="first.clear_gradients()"),
    _steps("Momentum(layers.piecewise_decay([2], [0.1, 0.01]), 0.9, regularization=fluid.regularizer.L2Decay(0.1))"),
    _steps("Adamax(0.1)", ", parameter_list=first.parameters()"),
    _steps("RMSProp(0.01)", ", None, second.parameters()"),
    when=is_scoped,
)
def minimize_with_clip(call: Call) -> None:
    """Stays as it is in dygraph mode, where the optimizer takes `grad_clip` and finds every parameter by itself."""
    if "grad_clip" in call.supplied and call.mode == "static" and method_owner(call.module, call.node) != "project":
        raise Decline("in a static graph 1.6 ignored `grad_clip`. Remove it, and migrate again.")


@mapping(
    "optimizer.Adagrad",
    _steps("Adagrad(0.1)"),
    _steps("Adagrad(0.1, initial_accumulator_value=0.3)"),
    as_class="paddle.optimizer.Adagrad",
    when=is_scoped,
)
def adagrad(call: Call) -> str:
    """For dygraph mode, a subclass that keeps 1.6's fault of resetting the sum of squares at each step."""
    settings = "epsilon=epsilon, initial_accumulator_value=initial_accumulator_value"
    if call.mode == "static":
        return optimizer_form(call, "paddle.optimizer.Adagrad", settings)
    call.note(
        "in dygraph mode 1.6 reset its sum of squares at each step, and so does this. `paddle.optimizer.Adagrad` in "
        "the place of `ForgetfulAdagrad` is real Adagrad."
    )
    return optimizer_form(call, "support.ForgetfulAdagrad", settings)


_TWO_LOSSES = """
net = fluid.dygraph.FC("a", 1)
first, second = layers.reduce_sum(net(x)), layers.reduce_sum(net(y))
first.backward()
second.backward()
first.numpy()
"""


@syntax(
    "backward-after-backward",
    [ast.Call],
    lambda node: is_method_call(node, "backward"),
    replace(on_1_6(_TWO_LOSSES), left_on=("2.6", "3")),
    when=is_scoped,
)
def second_pass(site: Site) -> None:
    """Leaves a TODO on a `backward()` that did nothing in 1.6, where each pass wiped the whole record."""
    if starts_before_previous_pass(site.module, site.node):
        raise Decline(
            "in 1.6 the `backward()` before this one wiped the record of this loss, so this gave no gradients; now it "
            "does. Delete it to train as before, or add the losses up and call `backward()` once."
        )


api(
    "dygraph_grad_clip.GradClipByGlobalNorm(max_global_norm)",
    "paddle.nn.ClipGradByGlobalNorm(max_global_norm)",
    _clipped("GradClipByGlobalNorm(0.05)"),
    when=is_scoped,
)
api(
    "dygraph_grad_clip.GradClipByNorm(clip_norm)",
    "paddle.nn.ClipGradByNorm(clip_norm)",
    _clipped("GradClipByNorm(0.05)"),
    when=is_scoped,
)
api(
    "dygraph_grad_clip.GradClipByValue(min_value, max_value=None)",
    "support.ClipGradByValue(max_value, min_value)",
    _clipped("GradClipByValue(-0.01, 0.05)"),
    _clipped("GradClipByValue(None, 0.05)"),
    when=is_scoped,
)

_TRAINING = """
class Net(fluid.dygraph.Layer):
    def __init__(self, name_scope):
        super(Net, self).__init__(name_scope)
        start = fluid.initializer.NumpyArrayInitializer(np.cos(np.arange(400, dtype="float32")).reshape(2, 200))
        self.fc = fluid.dygraph.FC(self.full_name(), 200, param_attr=fluid.ParamAttr(initializer=start), act="tanh")
        self.norm = fluid.dygraph.BatchNorm(self.full_name(), 200)

    def forward(self, value):
        return self.norm(self.fc(value))

def train(resume=None, save=None):
    with fluid.dygraph.guard(fluid.CPUPlace()):
        net = Net("net")
        optimizer = fluid.optimizer.Adam(layers.exponential_decay(0.1, 1, 0.7))
        if resume:
            weights, state = fluid.dygraph.load_dygraph(resume)
            net.set_dict(weights)
            optimizer.set_dict(state)
        for step in range(3):
            inputs = np.sin(np.arange(8, dtype="float32") + step).reshape(4, 2)
            loss = layers.reduce_sum(layers.exp(net(fluid.dygraph.to_variable(inputs))))
            loss.backward()
            optimizer.minimize(loss)
            net.clear_gradients()
        if save:
            fluid.dygraph.save_dygraph(net.state_dict(), save)
            fluid.dygraph.save_dygraph(optimizer.state_dict(), save)
        return loss.numpy()
"""
_SAVE, _RESUME = "train(save='./run')\n", "result = train(resume='./run')\n"

api(
    "dygraph.load_dygraph",
    "support.load_any_states(model_path)",
    Script(_TRAINING + _RESUME, prepare=_TRAINING + _SAVE, reference="1.6.1"),
    Script(_TRAINING + _SAVE + _RESUME, reference="1.6.1"),
    when=is_scoped,
)
manual(
    "dygraph.save_persistables dygraph.load_persistables",
    "this is 1.5's checkpoint, a folder that nothing reads now. Use `paddle.save(model.state_dict(), path)` and "
    "`model.set_dict(paddle.load(path))`; convert an old one on 1.5, to a pickled dict of arrays by parameter name.",
    when=is_scoped,
)


@mapping(
    "dygraph.DataParallel",
    on_1_6("""
        strategy = fluid.dygraph.parallel.prepare_context()
        fluid.dygraph.parallel.DataParallel(fluid.dygraph.FC("a", 2), strategy)(x)
    """),
    drop="strategy",
    as_class="paddle.DataParallel",
    when=is_scoped,
)
def data_parallel(call: Call) -> str:
    """`paddle.DataParallel`, with a note: it keeps in step only the parameters that exist when it is made."""
    call.note(
        "with several processes, call the model once before this line: parameters that a first call makes later are "
        "no longer kept in step. `backward()` now averages the gradients, and `scale_loss` does nothing."
    )
    return "paddle.DataParallel(layers, find_unused_parameters=True)"
