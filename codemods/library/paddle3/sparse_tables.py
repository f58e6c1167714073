"""Adam's steps on sparse embedding tables, whose gradient Paddle 3 always makes dense."""

from __future__ import annotations

from typing import Any

import paddle

from .operations import inserting_after, inserting_before


def is_sparse_table(weight: Any) -> bool:
    """Whether the model only looks rows up in this parameter, each time with `is_sparse`."""
    readers = [op for op in weight.all_used_ops() if op.op_role <= 0]  # Training has the roles above.
    return bool(readers) and all(op.name() == "pd_op.embedding" and op.attrs()["sparse"] for op in readers)


def operand_named(op: Any, name: str) -> Any:
    return op.operand(op.get_input_names().index(name))


def advance_bias_correction(update: Any, beta1: Any, beta2: Any) -> None:
    """Make an Adam update correct its bias as if it were one step further."""
    for name, beta in (("beta1_pow", beta1), ("beta2_pow", beta2)):
        operand = operand_named(update, name)
        stored = operand.source()
        with inserting_before(update):
            advanced = stored * beta
            paddle.assign(advanced, stored)
            operand.set_source(paddle.assign(advanced))  # A copy, since the update advances what it is given.


def spare_unused_rows(update: Any) -> None:
    """Undo an Adam update in the rows whose gradient is zero."""
    states = [operand_named(update, name).source() for name in ("param", "moment1", "moment2")]
    with inserting_before(update):
        is_used = paddle.any(operand_named(update, "grad").source() != 0, axis=1, keepdim=True)
        before = [paddle.assign(state) for state in states]
    with inserting_after(update):
        for state, old in zip(states, before):
            paddle.assign(paddle.where(is_used, state, old), state)


def keep_sparse_steps(optimizer: Any, params_grads: Any) -> None:
    """Make Adam's updates of sparse tables, once built, those of Paddle 1.x on the CPU.

    Its bias correction ran a step ahead, and `lazy_mode` left unused rows alone. Weight decay made a gradient dense.
    """
    if not isinstance(optimizer, paddle.optimizer.Adam) or optimizer.regularization is not None:
        return
    for weight, gradient in params_grads:
        if gradient is None or getattr(weight, "regularizer", None) is not None or not is_sparse_table(weight):
            continue
        moment = optimizer._get_accumulator_master("moment1", weight)
        for update in [op for op in moment.all_used_ops() if op.name() == "pd_op.adam_"]:
            advance_bias_correction(update, optimizer._beta1, optimizer._beta2)
            if optimizer._lazy_mode:
                spare_unused_rows(update)
