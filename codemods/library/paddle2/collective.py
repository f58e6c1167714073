"""Collective training on Paddle 2.6."""

from __future__ import annotations

from typing import Any

import paddle

from ..common.collective import CollectiveFleet
from ..common.raw_operators import run_operator
from .inference import export_inference_model


class OperatorFleet(CollectiveFleet):
    """Paddle 1.x's collective `fleet`, on the operators of `paddle.distributed`."""

    def gradients(self, optimizer: Any, loss: Any, startup: Any, parameter_list: Any, no_grad_set: Any) -> Any:
        return optimizer.backward(loss, startup, parameter_list, no_grad_set)

    def averaged(self, weight: Any, gradient: Any) -> Any:
        if gradient.type == paddle.base.core.VarDesc.VarType.SELECTED_ROWS:
            raise NotImplementedError(f"the sparse gradient of {weight.name} cannot be averaged: set is_sparse=False")
        with weight.block.program._optimized_guard([weight, gradient]):
            reduction = int(paddle.distributed.ReduceOp.SUM)
            (total,) = run_operator("all_reduce", {"x": gradient}, {"out": gradient.dtype}, reduce_type=reduction)
            return total / self.worker_num()

    def share_first_weights(self, startup: Any) -> None:
        with paddle.static.program_guard(startup):
            for weight in startup.all_parameters():
                paddle.distributed.broadcast(weight, 0)

    def update(self, optimizer: Any, pairs: Any, startup: Any) -> Any:
        return optimizer.apply_gradients(pairs)

    def save_inference_model(
        self, executor: Any, dirname: str, feeded_var_names: Any, target_vars: Any, main_program: Any = None
    ) -> None:
        export_inference_model(dirname, feeded_var_names, target_vars, executor, main_program or self.main_program)

    def save_persistables(
        self, executor: Any, dirname: str, main_program: Any = None, filename: str | None = None
    ) -> None:
        program = main_program or self.main_program
        paddle.static.save_vars(
            executor, dirname, program, predicate=paddle.framework.is_persistable, filename=filename
        )


# The one fleet of a process.
collective_fleet = OperatorFleet()
