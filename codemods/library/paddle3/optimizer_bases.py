"""Static graphs for optimizers whose subclasses take part in `minimize`."""

from __future__ import annotations

import functools
from typing import Any

import paddle

from .sparse_tables import keep_sparse_steps
from .training import append_backward, clip_as_set, training_only


@functools.cache
def with_graph_updates(kind: Any) -> Any:
    """A subclass of the optimizer class `kind` whose own methods build a graph as this module's `minimize` does."""

    class GraphOptimizer(kind):  # type: ignore[misc]
        def backward(
            self, loss: Any, startup_program: Any, parameters: Any, no_grad_set: Any, callbacks: Any = None
        ) -> Any:
            if paddle.in_dynamic_mode():
                return super().backward(loss)
            self._dtype = loss.dtype
            return append_backward(loss, parameters or self._parameter_list, no_grad_set)

        def _apply_optimize(self, loss: Any, startup_program: Any, params_grads: Any, **options: Any) -> Any:
            if paddle.in_dynamic_mode():
                return super()._apply_optimize(loss, startup_program, params_grads, **options)
            with paddle.static.program_guard(loss.block.program, startup_program):
                return self.apply_gradients(params_grads)

        def apply_gradients(self, params_grads: Any) -> Any:
            pairs = sorted(((weight, gradient) for weight, gradient in params_grads), key=lambda pair: pair[0].name)
            if paddle.in_dynamic_mode():
                return super()._apply_optimize(None, None, pairs)
            with training_only():
                updates = super()._apply_optimize(None, None, pairs if self._grad_clip else clip_as_set(pairs))
                keep_sparse_steps(self, pairs)
            return updates

    return GraphOptimizer
