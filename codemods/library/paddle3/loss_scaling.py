"""The loss scaling of mixed precision. Paddle 3 cannot cast a program that is already built."""

from __future__ import annotations

from typing import Any

import paddle

from .parameters import global_var
from .training import apply_gradients, optimizer_backward, training_only


class LossScalingOptimizer:
    """Scales the loss for the backward pass. With dynamic scaling, gradients that overflow count as zero."""

    def __init__(
        self,
        optimizer: Any,
        amp_lists: Any = None,
        init_loss_scaling: float = 2**15,
        incr_every_n_steps: int = 1000,
        decr_every_n_nan_or_inf: int = 2,
        incr_ratio: float = 2.0,
        decr_ratio: float = 0.8,
        use_dynamic_loss_scaling: bool = True,
    ) -> None:
        self._optimizer, self.is_dynamic = optimizer, use_dynamic_loss_scaling
        self.rule = (incr_every_n_steps, decr_every_n_nan_or_inf, incr_ratio, decr_ratio)
        self.scale = global_var([1], init_loss_scaling, "float32", paddle.utils.unique_name.generate("loss_scaling"))
        self.scaled_loss: Any = None

    def get_loss_scaling(self) -> Any:
        return self.scale

    def get_scaled_loss(self) -> Any:
        return self.scaled_loss

    def backward(
        self, loss: Any, startup_program: Any = None, parameter_list: Any = None, no_grad_set: Any = None
    ) -> list[tuple[Any, Any]]:
        with paddle.static.program_guard(loss.block.program, startup_program), training_only():
            scale = paddle.assign(self.scale)  # The update of the scale must not overtake these reads.
            self.scaled_loss = loss.astype("float32") * scale
            pairs = optimizer_backward(
                self._optimizer, self.scaled_loss, parameter_list=parameter_list, no_grad_set=no_grad_set
            )
            return [(weight, (gradient.astype("float32") / scale).astype(weight.dtype)) for weight, gradient in pairs]

    def apply_gradients(self, params_grads: Any, startup_program: Any = None) -> Any:
        if self.is_dynamic and params_grads:
            with paddle.static.program_guard(self.scale.block.program, startup_program), training_only():
                params_grads = self.adapt_scale(params_grads)
        return apply_gradients(self._optimizer, params_grads, startup_program)

    def adapt_scale(self, pairs: Any) -> list[tuple[Any, Any]]:
        is_finite = paddle.isfinite(paddle.add_n([gradient.astype("float32").sum() for _, gradient in pairs]))
        names = map(paddle.utils.unique_name.generate, ("num_good_steps", "num_bad_steps"))
        good, bad = (global_var([1], 0, "int32", name) for name in names)
        gradients = [gradient for _, gradient in pairs]
        overflows = paddle.logical_not(is_finite).reshape([1])
        kept, *_ = paddle._C_ops.update_loss_scaling_(gradients, overflows, self.scale, good, bad, *self.rule, False)
        return [(weight, gradient) for (weight, _), gradient in zip(pairs, kept)]

    def minimize(
        self, loss: Any, startup_program: Any = None, parameter_list: Any = None, no_grad_set: Any = None
    ) -> tuple[Any, Any]:
        pairs = self.backward(loss, startup_program, parameter_list, no_grad_set)
        return self.apply_gradients(pairs, startup_program), pairs
