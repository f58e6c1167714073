"""Backward passes and updates, marked so that evaluation clones can leave them out."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import paddle

from .control_flow import check_gradient_path
from .loop_gradients import streamlining_loops
from .operations import all_ops, inner_ops, inserting_before, values_read_by
from .parameters import all_parameters
from .programs import TRAINING_ROLE, adopt_inherited_values, clone_history, lookup, named_values, program_or_default
from .sparse_tables import keep_sparse_steps


@contextlib.contextmanager
def training_only() -> Iterator[None]:
    """What is built inside belongs to training: `clone(for_test=True)` drops it."""
    role = paddle.pir.get_op_role()
    paddle.pir.set_op_role(TRAINING_ROLE)
    try:
        yield
    finally:
        paddle.pir.set_op_role(role)


def values_named(keys: Any, program: Any = None) -> list[Any]:
    """The values that these names, or values, stand for in the program."""
    program = program_or_default(program)
    return [lookup(program, key) for key in keys or ()]


def seed_dropout_in_loops(program: Any) -> None:
    """Give each dropout in a loop a fresh seed at every step. Without that input, Paddle cannot differentiate it."""
    loops = [op for op in program.global_block().ops if op.name() == "pd_op.while"]
    dropouts = [op for loop in loops for op in inner_ops(loop) if op.name() == "pd_op.dropout"]
    for dropout in dropouts:
        seed = dropout.operand(1)
        if not seed.source().initialized():
            with paddle.static.program_guard(program), inserting_before(dropout):
                seed.set_source(paddle.randint(1, 2**31 - 1, [1], "int32"))


def is_among(value: Any, values: Any) -> bool:
    """`value in values`, without the `==` that would add a comparison to the graph."""
    return any(value.is_same(other) for other in values)


@contextlib.contextmanager
def past_stopped_gradients(targets: Any) -> Iterator[None]:
    """Let a backward pass ignore an earlier one whose results reach its targets only through stopped values."""
    ops = targets[0].block.ops
    live = {target.id for target in targets}
    idle = []
    for op in reversed(ops):
        written = [op.operand_source(1)] if op.name() == "pd_op.assign_out_" else []
        results = [result for result in op.results() if result.initialized()]
        if any(value.id in live and not value.stop_gradient for value in results + written):
            live.update(source.id for source in values_read_by(op))
        elif op.name().endswith("_grad"):
            idle += [result for result in results if not result.stop_gradient]
    for value in idle:
        value.stop_gradient = True
    try:
        yield
    finally:
        for value in idle:
            value.stop_gradient = False


@contextlib.contextmanager
def keeping_counters(program: Any) -> Iterator[None]:
    """With a loop or an array in the graph, Paddle's backward pass undoes every increment, even that of a schedule."""

    def increments() -> list[Any]:
        return [op for op in all_ops(program) if op.name() == "pd_op.increment_" and op.operand_source(0).persistable]

    forward = {op.id() for op in increments()}
    yield
    for op in increments():
        if op.id() not in forward and op.result(0).use_empty():
            op.erase()


@contextlib.contextmanager
def backward_pass(program: Any, targets: Any) -> Iterator[None]:
    with paddle.static.program_guard(program), past_stopped_gradients(targets), keeping_counters(program):
        yield


def append_backward(loss: Any, parameter_list: Any = None, no_grad_set: Any = None) -> list[tuple[Any, Any]]:
    """Each trained parameter with its gradient, which can also be fetched as `name@GRAD`."""
    program = loss.block.program
    adopt_inherited_values(program)
    check_gradient_path(loss)
    seed_dropout_in_loops(program)
    stopped = values_named(no_grad_set, program)
    trained = [
        weight
        for weight in values_named(parameter_list, program) or all_parameters(program)
        if getattr(weight, "trainable", True) and not weight.stop_gradient and not is_among(weight, stopped)
    ]
    inputs = [op.result(0) for op in program.global_block().ops if op.name() == "pd_op.data"]
    sources = trained + [value for value in inputs if not (value.stop_gradient or value.persistable)]
    with backward_pass(program, [loss]), training_only(), streamlining_loops(program):
        found = paddle.static.gradients([loss], sources, no_grad_set=stopped) if sources else []
    named = {f"{value.name}@GRAD": gradient for value, gradient in zip(sources, found) if gradient is not None}
    named_values(program).update(named)
    return [(weight, gradient) for weight, gradient in zip(trained, found) if gradient is not None]


def gradients(targets: Any, inputs: Any, target_gradients: Any = None, no_grad_set: Any = None) -> Any:
    """`paddle.static.gradients`, which also takes names, and variables that the program inherited as a clone."""
    program = paddle.utils.flatten(targets)[0].block.program
    adopt_inherited_values(program)
    sources = values_named(paddle.utils.flatten(inputs), program)
    # Stopping a parameter changes no other gradient, and would make a second backward pass fail.
    stopped = [value for value in values_named(no_grad_set, program) if not is_among(value, all_parameters(program))]
    with backward_pass(program, paddle.utils.flatten(targets)):
        return paddle.static.gradients(targets, sources, target_gradients, stopped)


def set_gradient_clip(clip: Any, param_list: Any = None, program: Any = None) -> None:
    """Have later updates clip the gradients of these parameters; by default, of all that the program has so far."""
    program = program_or_default(program)
    parameters = all_parameters(program) if param_list is None else values_named(param_list, program)
    vars(program).setdefault("gradient_clips", {}).update((parameter.name, clip) for parameter in parameters)


def clip_as_set(param_grads: list[tuple[Any, Any]]) -> Any:
    """Apply `set_gradient_clip`. As in Paddle 1.x, it must cover every parameter, and the last one's clip is used."""
    trained = [weight for weight, gradient in param_grads if gradient is not None]
    if not trained:
        return param_grads
    clips = {}
    for program in clone_history(trained[0].block.program):
        clips.update(vars(program).get("gradient_clips", {}))
    if not all(weight.name in clips for weight in trained):
        return param_grads
    with training_only():
        return clips[trained[-1].name](param_grads)


def is_paddles_method(optimizer: Any, name: str) -> bool:
    """Whether the optimizer is one of Paddle's, and leaves this method as it is."""
    if not isinstance(optimizer, paddle.optimizer.Optimizer):
        return False
    defined_in: str = getattr(optimizer, name).__module__
    return defined_in.startswith("paddle.")


def optimizer_backward(optimizer: Any, loss: Any, **options: Any) -> Any:
    """The first half of `minimize`: the parameters with their gradients."""
    if not is_paddles_method(optimizer, "backward"):
        return optimizer.backward(loss, **options)
    if paddle.in_dynamic_mode():
        return optimizer.backward(loss)
    optimizer._dtype = loss.dtype
    return append_backward(loss, options.get("parameter_list") or optimizer._parameter_list, options.get("no_grad_set"))


def apply_gradients(optimizer: Any, params_grads: Any, startup_program: Any = None) -> Any:
    """The second half of `minimize`: clipping, weight decay and the updates."""
    if not is_paddles_method(optimizer, "apply_gradients"):
        return optimizer.apply_gradients(params_grads)
    pairs = sorted(((weight, gradient) for weight, gradient in params_grads), key=lambda pair: pair[0].name)
    if paddle.in_dynamic_mode():
        return optimizer._apply_optimize(loss=None, startup_program=None, params_grads=pairs)
    if not pairs:
        return []
    first_weight, _ = pairs[0]
    with paddle.static.program_guard(first_weight.block.program, startup_program), training_only():
        clipped = pairs if optimizer._grad_clip else clip_as_set(pairs)
        updates = optimizer._apply_optimize(loss=None, startup_program=None, params_grads=clipped)
        keep_sparse_steps(optimizer, pairs)
    return updates


def minimize(optimizer: Any, loss: Any, **options: Any) -> Any:
    """`optimizer.minimize`, which also takes parameters by name and obeys `set_gradient_clip`."""
    if not is_paddles_method(optimizer, "minimize"):
        return optimizer.minimize(loss, **options)
    if paddle.in_dynamic_mode():
        return optimizer.minimize(loss)
    pairs = optimizer_backward(optimizer, loss, **options)
    return apply_gradients(optimizer, pairs, options.get("startup_program")), pairs
