"""`while_loop`, whose variables are overwritten at each step."""

from __future__ import annotations

from typing import Any

import paddle

from .control_flow import copy_if_dense, is_dense_value, order_writes


def while_loop(cond: Any, body: Any, loop_vars: Any, is_test: bool = False, name: str | None = None) -> Any:
    """Paddle's `while_loop`, after which, and in whose body, the given variables hold the loop's latest values.

    Paddle 3 leaves them at their first values, or takes their memory away.
    """
    if paddle.in_dynamic_mode():
        return paddle.static.nn.while_loop(cond, body, loop_vars, is_test, name)
    block = paddle.pir.get_current_insertion_point().block()
    given = paddle.utils.flatten(loop_vars)
    firsts = {index: value._clone() for index, value in enumerate(given) if is_dense_value(value)}

    def step(*values: Any) -> Any:
        latest = paddle.utils.flatten(values)
        for index in firsts:
            given[index].value_assign(latest[index])
            latest[index] = given[index]
        return body(*paddle.utils.pack_sequence_as(values, latest))

    copies = paddle.utils.map_structure(copy_if_dense, loop_vars)
    results = paddle.static.nn.while_loop(cond, step, copies, is_test, name)
    order_writes([op for op in block.ops if op.name() == "pd_op.while"][-1])
    lasts, local = paddle.utils.flatten(results), {op.id() for op in block.ops}
    for index, first in firsts.items():
        maker = first.get_defining_op()
        is_stored = first.persistable or (maker is not None and maker.name() in ("pd_op.data", "builtin.parameter"))
        is_local = maker.id() in local if maker else any(first.is_same(argument) for argument in block.args())
        if is_local and not is_stored:
            given[index].value_assign(lasts[index])
            lasts[index] = given[index]
            continue
        given[index].value_assign(first)
        if first.persistable or lasts[index].stop_gradient:  # Through a write, a gradient would come out wrong.
            paddle.assign(lasts[index].detach(), first)
    return paddle.utils.pack_sequence_as(results, lasts)
