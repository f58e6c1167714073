"""Adam's steps on sparse embedding tables, whose gradient Paddle 3 always makes dense."""

from __future__ import annotations

from typing import Any

import paddle


def is_sparse_table(weight: Any) -> bool:
    """Whether the model only looks rows up in this parameter, each time with `is_sparse`."""
    readers = [op for op in weight.all_used_ops() if op.op_role <= 0]
    return bool(readers) and all(op.name() == "pd_op.embedding" and op.attrs()["sparse"] for op in readers)


def keep_sparse_steps(optimizer: Any, params_grads: Any) -> None:
    """Make Adam's updates of sparse tables, once built, those of Paddle 1.x on the CPU.

    Its bias correction ran a step ahead, and `lazy_mode` left unused rows alone. Weight decay made a gradient dense.
    """
    if not isinstance(optimizer, paddle.optimizer.Adam) or optimizer.regularization is not None:
        return
    place = paddle.pir.get_current_insertion_point()
    for weight, gradient in params_grads:
        if gradient is None or getattr(weight, "regularizer", None) is not None or not is_sparse_table(weight):
            continue
        moment = optimizer._get_accumulator_master("moment1", weight)
        for update in [op for op in moment.all_used_ops() if op.name() == "pd_op.adam_"]:
            names = update.get_input_names()
            paddle.pir.set_insertion_point(update)
            for name, beta in (("beta1_pow", optimizer._beta1), ("beta2_pow", optimizer._beta2)):
                power = update.operand_source(names.index(name))
                advanced = power * beta
                paddle.assign(advanced, power)
                update.operand(names.index(name)).set_source(paddle.assign(advanced))
            if optimizer._lazy_mode:
                states = [update.operand_source(names.index(name)) for name in ("param", "moment1", "moment2")]
                is_used = paddle.any(update.operand_source(names.index("grad")) != 0, axis=1, keepdim=True)
                before = [paddle.assign(state) for state in states]
                paddle.pir.set_insertion_point_after(update)
                for state, old in zip(states, before):
                    paddle.assign(paddle.where(is_used, state, old), state)
    paddle.pir.set_insertion_point(place)
