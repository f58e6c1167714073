"""Saving and loading in dygraph mode."""

from ....analysis.program.calls import is_method_call, is_on_super, receiver_of
from ....analysis.program.uses import assigned_target, is_result_unused
from ....analysis.usage.caught_errors import may_be_caught
from ....analysis.usage.checkpoint_reads import (
    is_always_restored,
    is_only_restored,
    lacks_suffix,
    loaded_pair,
    may_have_schedule,
)
from ....analysis.usage.methods import method_owner
from ....analysis.values import Kind
from ..engine import Call, Script, mapping, method
from .examples import eager

_TRAINING = """
def train(schedule, after_step=lambda schedule: None, resume=None, save=None):
    with fluid.dygraph.guard(fluid.CPUPlace()):
        start = fluid.initializer.NumpyArrayInitializer(np.float32([[0.3, -0.5, 0.9], [0.7, 0.2, -0.4]]))
        net = fluid.dygraph.Sequential(fluid.dygraph.Linear(2, 3, start, act="tanh"), fluid.dygraph.InstanceNorm(2))
        schedule = schedule()
        optimizer = fluid.optimizer.Adam(schedule, parameter_list=net.parameters())
        if resume:
            weights, state = fluid.dygraph.load_dygraph(resume)
            net.set_dict(weights)
            optimizer.set_dict(state)
        for step in range(3):
            inputs = fluid.dygraph.to_variable(np.sin(np.arange(8, dtype="float32") + step).reshape(2, 2, 2))
            out = net(inputs) * inputs[:, :, :1] + net[0](inputs)
            loss = layers.reduce_mean(out * out)
            loss.backward()
            optimizer.minimize(loss)
            net.clear_gradients()
            after_step(schedule)
        if save:
            fluid.dygraph.save_dygraph(net.state_dict(), save)
            fluid.dygraph.save_dygraph(optimizer.state_dict(), save)
        return [weight.numpy() for weight in net.parameters()]

def next_epoch(schedule):
    schedule.epoch()

by_step = lambda: layers.exponential_decay(0.1, 1, 0.7)
by_epoch = lambda: fluid.dygraph.StepDecay(0.1, 2, 0.5)
"""
_SAVE_BOTH = "train(by_step, save='run/steps')\ntrain(by_epoch, next_epoch, save='run/epochs')\n"
_RESUME_BOTH = "result = [train(by_step, resume='run/steps'), train(by_epoch, next_epoch, 'run/epochs.pdparams')]\n"
_FAILURES = """
net, failures = fluid.dygraph.Linear(6, 2), 0
for state in ({}, {"weight": np.zeros((6, 2), "float32")}, {"weight": np.zeros((2, 6)), "bias": np.zeros(2)}):
    try:
        net.set_dict(state)
    except (RuntimeError, AssertionError, ValueError):
        failures += 1
try:
    fluid.dygraph.load_dygraph("nothing")
except RuntimeError:
    failures += 1
net.set_dict({"weight": np.zeros((6, 2), "float32"), "bias": np.ones(2, "float32")})
failures
"""

_AT_ONE_RATE = """
with fluid.dygraph.guard(fluid.CPUPlace()):
    net = fluid.dygraph.Linear(2, 3, fluid.initializer.Constant(0.5))
    optimizer = fluid.optimizer.Adam(0.1, parameter_list=net.parameters())
    {before}
    for _ in range(2):
        loss = layers.reduce_mean(layers.square(net(fluid.dygraph.to_variable(np.eye(2, dtype="float32")))))
        loss.backward()
        optimizer.minimize(loss)
        net.clear_gradients()
    fluid.dygraph.save_dygraph(net.state_dict(), "model")
    fluid.dygraph.save_dygraph(optimizer.state_dict(), "model")
    result = net.weight.numpy()
"""


def _resumed(lines: str) -> Script:
    return Script(_AT_ONE_RATE.format(before=lines.replace("\n", "\n    ")), prepare=_AT_ONE_RATE.format(before=""))


@mapping(
    "dygraph.load_dygraph",
    Script(_TRAINING + _RESUME_BOTH, prepare=_TRAINING + _SAVE_BOTH),
    _resumed("weights, _ = fluid.dygraph.load_dygraph('model')\nnet.set_dict(weights)"),
    _resumed("weights, state = fluid.load_dygraph('model')\nnet.set_dict(weights)\noptimizer.set_dict(state)"),
)
def load_dygraph(call: Call) -> str:
    """`paddle.load` of each file that is needed. A helper where the path may have a suffix, the optimizer's file may
    be absent or hold a schedule, or an error is caught."""
    module, node = call.module, call.node
    pair, path = loaded_pair(module, node), call["model_path"]
    is_plain = call.is_default("keep_name_table") and not may_be_caught(module, node)
    if pair and path and is_plain and is_only_restored(module, pair[0]):
        if is_result_unused(module, node, 1) and (lacks_suffix(module, path) or call.goes_plain("load_states")):
            call.editor.replace(assigned_target(module, node) or pair[0], call.editor.code(pair[0]))
            return "paddle.load(model_path + '.pdparams')"
        if lacks_suffix(module, path) and is_always_restored(module, pair[1]) and not may_have_schedule(module):
            return "paddle.load(model_path + '.pdparams'), paddle.load(model_path + '.pdopt')"
    return "support.load_states(model_path, keep_name_table=keep_name_table)"


@mapping("dygraph.save_dygraph", Script(_TRAINING + _SAVE_BOTH + _RESUME_BOTH))
def save_dygraph(call: Call) -> str:
    """`paddle.save`, with the suffix that fluid added: `.pdparams` for a layer, `.pdopt` for an optimizer."""
    state = call["state_dict"]
    if is_method_call(state, "state_dict"):
        owner = call.value_at(receiver_of(state)).reliable
        if owner.is_a(Kind.LAYER):
            return "paddle.save(state_dict, model_path + '.pdparams')"
        if owner.is_a(Kind.OPTIMIZER):
            return "paddle.save(state_dict, model_path + '.pdopt')"
    return "support.save_state(state_dict, model_path)"


def _restore(call: Call, *, may_be_unknown: bool) -> str | None:
    """The template of a load into a layer or an optimizer; with `may_be_unknown`, also into an unknown receiver."""
    module, receiver = call.module, call.value("self")
    owner = method_owner(module, call.node)
    # A layer called its argument `stat_dict`, and an optimizer `state_dict`.
    states = [name for name in ("stat_dict", "state_dict") if not call.is_default(name)]
    if owner == "project" or not call.is_statement or len(states) != 1:
        return None
    [state] = states
    call.ignore("include_sublayers")
    if receiver.likely.is_a(Kind.OPTIMIZER):
        return f"self.set_state_dict({state})"
    if not (receiver.likely.is_a(Kind.LAYER) or (may_be_unknown and receiver.may_have_any_class)):
        return None
    if not call.depends_on(lambda dialect: dialect.refuses_partial_state, "a missing parameter raised an error"):
        return None
    if owner == "either" or is_on_super(module, call.node):
        call.note("if this is a Layer's own method, a missing parameter or a wrong shape now only gives a warning.")
        return None
    if call.is_default("use_structured_name") and not may_be_caught(module, call.node):
        call.note("a missing parameter or a wrong shape now gives a warning, where it raised an error.")
        return f"self.set_state_dict({state})"
    return f"support.restore_state(self, {state}, use_structured_name=use_structured_name)"


_LOADING = "(stat_dict=None, include_sublayers=True, use_structured_name=True, *, state_dict=None)"


@method(f"dygraph.Layer.set_dict{_LOADING}", eager(_FAILURES))
def set_dict(call: Call) -> str | None:
    """`set_state_dict`. Where an error may be caught, a helper first checks what Paddle would only warn of: missing
    parameters and wrong shapes."""
    return _restore(call, may_be_unknown=True)


@method(
    f"dygraph.Layer.load_dict{_LOADING}",
    eager("""
        net = fluid.dygraph.Linear(6, 2)
        net.load_dict({each.name: each.numpy() * 2 for each in net.parameters()}, use_structured_name=False)
        net(x)
    """),
)
def load_dict(call: Call) -> str | None:
    """As `set_dict`."""
    return _restore(call, may_be_unknown=call.mode != "static")
