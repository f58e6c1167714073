"""Collective training on Paddle 3."""

from __future__ import annotations

from typing import Any

import paddle

from ..common.collective import CollectiveFleet
from .checkpoints import save_persistables
from .inference import save_inference_model
from .operations import inserting_before
from .training import apply_gradients, optimizer_backward, training_only


class GraphFleet(CollectiveFleet):
    """Paddle 1.x's collective `fleet`, on the operations of `paddle.distributed`."""

    def gradients(self, optimizer: Any, loss: Any, startup: Any, parameter_list: Any, no_grad_set: Any) -> Any:
        return optimizer_backward(optimizer, loss, parameter_list=parameter_list, no_grad_set=no_grad_set)

    def averaged(self, weight: Any, gradient: Any) -> Any:
        if not gradient.is_dense_tensor_type():
            raise NotImplementedError(f"the sparse gradient of {weight.name} cannot be averaged: set is_sparse=False")
        with training_only():
            return paddle._C_ops.all_reduce(gradient, 0, int(paddle.distributed.ReduceOp.SUM)) / self.worker_num()

    def share_first_weights(self, startup: Any) -> None:
        with paddle.static.program_guard(startup):
            for op in [op for op in startup.global_block().ops if op.name() == "builtin.set_parameter"]:
                own = op.operand_source(0)
                with inserting_before(op):
                    shared = paddle._C_ops.broadcast(own, 0, 0)
                own.persistable, shared.persistable = False, True
                op.operand(0).set_source(shared)

    def update(self, optimizer: Any, pairs: Any, startup: Any) -> Any:
        return apply_gradients(optimizer, pairs, startup)

    def save_inference_model(
        self, executor: Any, dirname: str, feeded_var_names: Any, target_vars: Any, main_program: Any = None
    ) -> None:
        save_inference_model(dirname, feeded_var_names, target_vars, executor, main_program or self.main_program)

    def save_persistables(
        self, executor: Any, dirname: str, main_program: Any = None, filename: str | None = None
    ) -> None:
        save_persistables(executor, dirname, main_program or self.main_program, filename)


# The one fleet of a process.
fleet = GraphFleet()
