"""Calls on optimizers."""

import ast

from ....analysis.program.calls import is_on_super, receiver_of
from ....analysis.program.outline import mentions
from ....analysis.usage.feeds import values_written_by_name
from ....analysis.usage.methods import method_owner
from ....analysis.usage.updates import stock_optimizers, update_before
from ....analysis.values import Kind
from ...editing.hoisting import is_repeatable
from ..engine import Call, method
from .examples import EVALUATE_TWICE, MAKE_SGD, dygraph_run, static_run

_SELECTION = ("startup_program", "parameter_list", "no_grad_set")
_WRAPPERS = ("RecomputeOptimizer", "mixed_precision", "distributed_optimizer")


def _keywords(call: Call, names: tuple[str, ...], *, parameters_as: str = "parameters") -> str:
    """The end of a template that passes on those of these arguments that the call has."""
    supplied = (name for name in names if name in call.supplied)
    return "".join(f", {parameters_as if name == 'parameter_list' else name}={name}" for name in supplied)


def _may_name_parameter_list(call: Call) -> bool:
    """Whether the call has `parameter_list=` or `**`."""
    keywords = call.node.keywords if isinstance(call.node, ast.Call) else []
    return any(keyword.arg in ("parameter_list", None) for keyword in keywords)


def _note_fetched_gradients(call: Call) -> None:
    if isinstance(call.module.parent(call.node), ast.Assign) or mentions(call.module, "@GRAD"):
        call.note("the updates are the same, but a fetched gradient may differ in whether it shows decay and clipping.")


def _minimize_by_position(call: Call) -> str | None:
    by_position = f"self.minimize(loss, startup_program, parameter_list{_keywords(call, ('no_grad_set',))})"
    return by_position if _may_name_parameter_list(call) else None


def _may_update_graph(call: Call) -> bool:
    """Whether it may be Paddle's method in a static graph. A call on `super()` cannot be handed to a helper."""
    module, node = call.module, call.node
    return call.mode != "dygraph" and method_owner(module, node) != "project" and not is_on_super(module, node)


def _minimize_on_3(call: Call) -> str | None:
    """A static graph goes through the support module, which takes names, applies `set_gradient_clip`, and marks the
    updates so that evaluation clones leave them out."""
    if not _may_update_graph(call):
        return minimize(call)
    _note_fetched_gradients(call)
    return f"support.minimize(self, loss{_keywords(call, _SELECTION, parameters_as='parameter_list')})"


@method(
    "optimizer.Optimizer.minimize(loss, startup_program=None, parameter_list=None, no_grad_set=None)",
    static_run(f"{MAKE_SGD}optimizer.minimize(loss, parameter_list=['q'])"),
    static_run(f"{MAKE_SGD}optimizer.minimize(loss, startup, [p])"),
    static_run(f"{MAKE_SGD}optimizer.minimize(loss=loss, no_grad_set={{'p'}})"),
    static_run(
        "v = fluid.data('v', [3])\nv.stop_gradient = False\n"
        f"{MAKE_SGD}optimizer.minimize(loss + layers.reduce_sum(v * p))",
        steps=0,
        then="exe.run(main, {'v': np.ones(3, 'float32')}, ['v@GRAD'])",
    ),
    static_run(f"{MAKE_SGD}p.trainable = False\noptimizer.minimize(loss)"),
    static_run(f"{MAKE_SGD}_, pairs = optimizer.minimize(loss)", fetch="'q@GRAD', pairs[0][1]"),
    static_run(
        f"{MAKE_SGD}optimizer.minimize(loss)\ntest = main.clone(for_test=True)",
        then=EVALUATE_TWICE,
    ),
    dygraph_run(
        "optimizer = fluid.optimizer.SGD(0.1, weights)",
        "layers.reduce_sum(net(x)).backward(); optimizer.minimize(loss, parameter_list=[net.bias])",
    ),
    on3=_minimize_on_3,
)
def minimize(call: Call) -> str | None:
    """`parameter_list` becomes `parameters`. In dygraph mode it is dropped, as 1.8.5 ignored it there, and an
    optimizer that the file makes itself takes a `step()`."""
    owner, mode = method_owner(call.module, call.node), call.mode
    if owner == "project":
        return None
    if mode != "dygraph":
        _note_fetched_gradients(call)
    if set(call.supplied) == {"self", "loss"} and _is_eager_statement(call):
        call.ignore("loss")
        return "self.step()"
    if "parameter_list" not in call.supplied:
        return None
    if mode != "static" and not call.dialect.has_newer_dygraph:
        return _minimize_by_position(call)  # 1.6 obeyed it in dygraph mode too.
    if mode == "dygraph" and owner == "paddle":
        call.ignore(*_SELECTION)
        call.note("1.8.5 ignored `parameter_list` here and updated all the optimizer's parameters, so it is dropped.")
        return "self.minimize(loss)"
    if owner == "either" or any(mentions(call.module, word) for word in _WRAPPERS):
        # A wrapper may have kept the old keyword.
        return _minimize_by_position(call)
    chosen = "parameter_list" if mode == "static" else "None if paddle.in_dynamic_mode() else parameter_list"
    return f"self.minimize(loss{_keywords(call, ('startup_program', 'no_grad_set'))}, parameters={chosen})"


def _is_eager_statement(call: Call) -> bool:
    """Whether a stock optimizer of this file is called in dygraph mode, for no result."""
    is_eager = call.mode == "dygraph" and call.dialect.has_newer_dygraph and call.is_statement
    return is_eager and bool(stock_optimizers(call.module, receiver_of(call.node)))


@method(
    "optimizer.Optimizer.clear_gradients()",
    dygraph_run("optimizer = fluid.optimizer.SGD(0.1, net.parameters())", watch="net.weight.gradient()"),
    dygraph_run("optimizer = fluid.optimizer.SGD(0.1, [net.bias])", "optimizer.clear_gradients()"),
)
def clear_gradients(call: Call) -> str | None:
    """`clear_grad()`; also for the layer whose optimizer has just taken its `step()`."""
    if _is_eager_statement(call):
        return "self.clear_grad()"
    update = update_before(call.module, call.node) if call.is_statement else None
    if not update or not call.editor.is_replaced(update) or not is_repeatable(receiver_of(update)):
        return None
    if call.mode != "dygraph" or method_owner(call.module, call.node) != "paddle":
        return None
    call.bind_variable("optimizer", ast.unparse(receiver_of(update)))
    return "optimizer.clear_grad()"


def _is_optimizer_backward(call: Call) -> bool:
    if method_owner(call.module, call.node) == "project":
        return False
    return not call.is_statement or call.value("self").likely.is_a(Kind.OPTIMIZER)


def _backward_on_3(call: Call) -> str | None:
    """A static graph goes through the support module, as `minimize` does."""
    if not (_may_update_graph(call) and _is_optimizer_backward(call)):
        return optimizer_backward(call)
    return f"support.optimizer_backward(self, loss{_keywords(call, _SELECTION, parameters_as='parameter_list')})"


@method(
    "optimizer.Optimizer.backward(loss, startup_program=None, parameter_list=None, no_grad_set=None, callbacks=None)",
    static_run(f"{MAKE_SGD}pairs = optimizer.backward(loss, parameter_list=['p'])\noptimizer.apply_gradients(pairs)"),
    on3=_backward_on_3,
)
def optimizer_backward(call: Call) -> str | None:
    """`parameter_list` becomes `parameters`."""
    if not _may_name_parameter_list(call) or not _is_optimizer_backward(call):
        return None
    return f"self.backward(loss{_keywords(call, (*_SELECTION, 'callbacks'))})"


def _apply_gradients_on_3(call: Call) -> str | None:
    """A static graph goes through the support module, as `minimize` does."""
    return "support.apply_gradients(self, params_grads)" if _may_update_graph(call) else None


@method(
    "optimizer.Optimizer.apply_gradients(params_grads)",
    static_run(
        f"{MAKE_SGD}optimizer.apply_gradients(optimizer.backward(loss)[:1])\ntest = main.clone(for_test=True)",
        then=EVALUATE_TWICE,
    ),
    on3=_apply_gradients_on_3,
)
def apply_gradients(call: Call) -> None:
    """Stays as it is."""


@method(
    "optimizer.Optimizer.apply_optimize(loss, startup_program, params_grads)",
    static_run(f"{MAKE_SGD}optimizer.apply_optimize(loss, startup, optimizer.backward(loss))"),
)
def apply_optimize(call: Call) -> str | None:
    """`_apply_optimize`; on Paddle 3, the support module's `apply_gradients`."""
    if method_owner(call.module, call.node) != "paddle" or is_on_super(call.module, call.node):
        return None
    if call.target == "3" and call.mode != "dygraph":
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
    return None if method_owner(call.module, call.node) == "project" else "support.last_learning_rate(self)"


@method(
    "optimizer.Optimizer._global_learning_rate()",
    static_run(f"{MAKE_SGD}optimizer.minimize(loss)\nrate = optimizer._global_learning_rate()", fetch="rate"),
    dygraph_run("optimizer = fluid.optimizer.SGD(0.1, weights)", watch="optimizer._global_learning_rate().numpy()"),
    dygraph_run(
        "optimizer = fluid.optimizer.SGD(0.1, weights)",
        "optimizer._global_learning_rate().set_value(np.float32([0.5]))",
    ),
    static_run(
        f"{MAKE_SGD}optimizer.minimize(loss)\nrate = optimizer._global_learning_rate()",
        then="[fluid.global_scope().find_var(rate.name).get_tensor().set(np.float32([0.3]), fluid.CPUPlace())]"
        " + [exe.run(main, fetch_list=[loss]) for _ in range(2)]",
    ),
)
def global_learning_rate(call: Call) -> str | None:
    """A helper that keeps the shape [1]; Paddle's rate now has no axis."""
    return None if call.node in values_written_by_name(call.module) else "support.learning_rate_tensor(self)"


_DECAY_BY_HAND = f"""{MAKE_SGD}for weight, gradient in optimizer.minimize(loss)[1]:
    with weight.block.program._optimized_guard([weight, gradient]):
        layers.assign(weight * 0.9, weight)
with main._lr_schedule_guard():
    count = layers.autoincreased_step_counter()
test = main.clone(for_test=True)"""
_DECAY_BY_HAND_RUN = static_run(_DECAY_BY_HAND, then=f"{EVALUATE_TWICE} + exe.run(main, fetch_list=[count])")


@method("Program._optimized_guard(param_and_grads)", _DECAY_BY_HAND_RUN)
@method("Program._lr_schedule_guard(is_with_opt=False)", _DECAY_BY_HAND_RUN)
def marks_training(call: Call) -> str | None:
    """Paddle 3's guard marks nothing, so the support module's takes its place: evaluation clones skip its block."""
    call.ignore(*call.supplied)
    return "support.training_only()" if call.target == "3" else None
