"""Calls on optimizers."""

import ast

from ....analysis.origins import origins
from ..engine import Call, method
from .training_evidence import calls_own_method, is_optimizer, method_calls, receiver_of, training_mode
from .training_examples import dygraph_run, static_run

_SGD = "optimizer = fluid.optimizer.SGD(0.1)\n"
_SELECTION = ("startup_program", "parameter_list", "no_grad_set")
_RENAMED = {"parameter_list": "parameters"}


def _keywords(call: Call, names: tuple[str, ...], renamed: dict[str, str] = _RENAMED) -> str:
    return "".join(f", {renamed.get(name, name)}={name}" for name in names if name in call.supplied)


def _names_parameter_list(call: Call) -> bool:
    return isinstance(call.node, ast.Call) and any(
        keyword.arg in ("parameter_list", None) for keyword in call.node.keywords
    )


def _note_fetched_gradients(call: Call) -> None:
    if isinstance(call.module.parent(call.node), ast.Assign) or "@GRAD" in call.module.text:
        call.note("the updates are the same, but a fetched gradient may differ in whether it shows decay and clipping.")


def _minimize_on_3(call: Call) -> str | None:
    """A static graph goes through the support module, which takes names, applies `set_gradient_clip`, and marks the
    updates so that evaluation clones leave them out."""
    if training_mode(call) == "dygraph" or calls_own_method(call.module, call.node, "minimize"):
        return minimize(call)
    if call.module.code(receiver_of(call.node)).startswith("super("):
        return minimize(call)
    _note_fetched_gradients(call)
    return f"support.minimize(self, loss{_keywords(call, _SELECTION, {})})"


@method(
    "optimizer.Optimizer.minimize(loss, startup_program=None, parameter_list=None, no_grad_set=None)",
    static_run(f"{_SGD}optimizer.minimize(loss, parameter_list=['q'])"),
    static_run(f"{_SGD}optimizer.minimize(loss, startup, [p])"),
    static_run(f"{_SGD}optimizer.minimize(loss=loss, no_grad_set={{'p'}})"),
    static_run(
        f"v = fluid.data('v', [3])\nv.stop_gradient = False\n{_SGD}optimizer.minimize(loss + layers.reduce_sum(v * p))",
        steps=0,
        then="exe.run(main, {'v': np.ones(3, 'float32')}, ['v@GRAD'])",
    ),
    static_run(f"{_SGD}p.trainable = False\noptimizer.minimize(loss)"),
    static_run(f"{_SGD}_, pairs = optimizer.minimize(loss)", fetch="'q@GRAD', pairs[0][1]"),
    static_run(
        f"{_SGD}optimizer.minimize(loss)\ntest = main.clone(for_test=True)",
        then="[exe.run(test, fetch_list=[loss]) for _ in range(2)]",
    ),
    dygraph_run(
        "optimizer = fluid.optimizer.SGD(0.1, weights)",
        "layers.reduce_sum(net(x)).backward(); optimizer.minimize(loss, parameter_list=[net.bias])",
    ),
    on3=_minimize_on_3,
)
def minimize(call: Call) -> str | None:
    """`parameter_list` becomes `parameters`. In dygraph mode it is dropped, as 1.8.5 ignored it there."""
    is_own = calls_own_method(call.module, call.node, "minimize")
    if not is_own and training_mode(call) != "dygraph":
        _note_fetched_gradients(call)
    if is_own or "parameter_list" not in call.supplied:
        return None
    mode = training_mode(call)
    if mode == "dygraph" and is_own is False:
        call.ignore(*_SELECTION)
        call.note("1.8.5 ignored `parameter_list` here and updated all the optimizer's parameters, so it is dropped.")
        return "self.minimize(loss)"
    if is_own is None or "RecomputeOptimizer" in call.module.text:
        # A wrapper may have kept the old keyword.
        by_position = f"self.minimize(loss, startup_program, parameter_list{_keywords(call, ('no_grad_set',))})"
        return by_position if _names_parameter_list(call) else None
    chosen = "parameter_list" if mode == "static" else "None if paddle.in_dynamic_mode() else parameter_list"
    return f"self.minimize(loss{_keywords(call, ('startup_program', 'no_grad_set'))}, parameters={chosen})"


def _is_optimizer_backward(call: Call) -> bool:
    if calls_own_method(call.module, call.node, "backward"):
        return False
    return not call.is_statement or is_optimizer(call.module, receiver_of(call.node))


def _backward_on_3(call: Call) -> str | None:
    """A static graph goes through the support module, as `minimize` does."""
    if training_mode(call) == "dygraph" or not _is_optimizer_backward(call):
        return optimizer_backward(call)
    return f"support.optimizer_backward(self, loss{_keywords(call, _SELECTION, {})})"


@method(
    "optimizer.Optimizer.backward(loss, startup_program=None, parameter_list=None, no_grad_set=None, callbacks=None)",
    static_run(f"{_SGD}pairs = optimizer.backward(loss, parameter_list=['p'])\noptimizer.apply_gradients(pairs)"),
    on3=_backward_on_3,
)
def optimizer_backward(call: Call) -> str | None:
    """`parameter_list` becomes `parameters`."""
    if not _names_parameter_list(call) or not _is_optimizer_backward(call):
        return None
    return f"self.backward(loss{_keywords(call, (*_SELECTION, 'callbacks'))})"


def _apply_gradients_on_3(call: Call) -> str | None:
    """A static graph goes through the support module, as `minimize` does."""
    if training_mode(call) == "dygraph" or calls_own_method(call.module, call.node, "apply_gradients"):
        return None
    return "support.apply_gradients(self, params_grads)"


@method(
    "optimizer.Optimizer.apply_gradients(params_grads)",
    static_run(
        f"{_SGD}optimizer.apply_gradients(optimizer.backward(loss)[:1])\ntest = main.clone(for_test=True)",
        then="[exe.run(test, fetch_list=[loss]) for _ in range(2)]",
    ),
    on3=_apply_gradients_on_3,
)
def apply_gradients(call: Call) -> None:
    """Stays as it is."""


@method(
    "optimizer.Optimizer.apply_optimize(loss, startup_program, params_grads)",
    static_run(f"{_SGD}optimizer.apply_optimize(loss, startup, optimizer.backward(loss))"),
)
def apply_optimize(call: Call) -> str | None:
    """`_apply_optimize`; on Paddle 3, the support module's `apply_gradients`."""
    if calls_own_method(call.module, call.node, "apply_optimize") is not False:
        return None
    if call.target == "3" and training_mode(call) != "dygraph":
        call.ignore("loss")
        return "support.apply_gradients(self, params_grads, startup_program)"
    return "self._apply_optimize(loss, startup_program, params_grads)"


@method(
    "optimizer.Optimizer.current_step_lr()",
    dygraph_run(
        "optimizer = fluid.optimizer.SGD(fluid.dygraph.NoamDecay(4, 2), weights)\n"
        "seen.append(float(optimizer.current_step_lr()))",
        watch="float(optimizer.current_step_lr())",
    ),
)
def current_step_lr(call: Call) -> str | None:
    """A helper that gives the rate of the latest step; `get_lr()` would give that of the next."""
    return None if calls_own_method(call.module, call.node, "current_step_lr") else "helpers.last_learning_rate(self)"


@method(
    "optimizer.Optimizer._global_learning_rate()",
    static_run(f"{_SGD}optimizer.minimize(loss)\nrate = optimizer._global_learning_rate()", fetch="rate"),
    dygraph_run("optimizer = fluid.optimizer.SGD(0.1, weights)", watch="optimizer._global_learning_rate().numpy()"),
    dygraph_run(
        "optimizer = fluid.optimizer.SGD(0.1, weights)",
        "optimizer._global_learning_rate().set_value(np.float32([0.5]))",
    ),
    static_run(
        f"{_SGD}optimizer.minimize(loss)\nrate = optimizer._global_learning_rate()",
        then="[fluid.global_scope().find_var(rate.name).get_tensor().set(np.float32([0.3]), fluid.CPUPlace())]"
        " + [exe.run(main, fetch_list=[loss]) for _ in range(2)]",
    ),
)
def global_learning_rate(call: Call) -> str | None:
    """A helper that keeps the shape [1]; Paddle's rate now has no axis."""
    function = getattr(call.module.scope(call.node).node, "name", "")
    is_in_helper = function.lstrip("_").startswith(("learning_rate_tensor", "last_learning_rate"))
    return None if is_in_helper or _is_written_by_name(call) else "helpers.learning_rate_tensor(self)"


def _is_written_by_name(call: Call) -> bool:
    """Whether the rate's name is fed or looked up in a scope, which a reshaped copy would not follow."""
    module = call.module
    for name in module.nodes(ast.Attribute):
        user = module.parent(name)
        is_key = (isinstance(user, ast.Dict) and name in user.keys) or isinstance(user, ast.Subscript)
        is_looked_up = name.attr == "name" and (is_key or user in method_calls(module, "find_var", "var"))
        if is_looked_up and any(origin.node is call.node for origin in origins(module, name.value, guess=True)):
            return True
    return False


_DECAY_BY_HAND = f"""{_SGD}for weight, gradient in optimizer.minimize(loss)[1]:
    with weight.block.program._optimized_guard([weight, gradient]):
        layers.assign(weight * 0.9, weight)
with main._lr_schedule_guard():
    count = layers.autoincreased_step_counter()
test = main.clone(for_test=True)"""


def marks_training(call: Call) -> str | None:
    """Paddle 3's guard marks nothing, so the support module's takes its place: evaluation clones skip its block."""
    call.ignore(*call.supplied)
    return "support.training_only()" if call.target == "3" else None


for _guard in ("_optimized_guard(param_and_grads)", "_lr_schedule_guard(is_with_opt=False)"):
    _then = "[exe.run(test, fetch_list=[loss]) for _ in range(2)] + exe.run(main, fetch_list=[count])"
    method(f"Program.{_guard}", static_run(_DECAY_BY_HAND, then=_then))(marks_training)
