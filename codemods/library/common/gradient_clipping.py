"""Clipping gradients by value."""

from __future__ import annotations

from typing import Any

import paddle


class ClipGradByValue(paddle.nn.ClipGradByValue):  # type: ignore[misc]
    """Clipping by value. Paddle's own crashes on a sparse gradient, and is missing in the graphs of Paddle 3."""

    def _dygraph_clip(self, params_grads: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
        clipped = []
        for weight, gradient in params_grads:
            if gradient is None or not gradient.is_selected_rows():
                clipped += super()._dygraph_clip([(weight, gradient)])
                continue
            merged = paddle.nn.clip.merge_selected_rows(gradient)
            paddle.Tensor(merged.get_selected_rows().get_tensor()).clip_(self.min, self.max)
            clipped.append((weight, merged))
        return clipped

    def _static_clip(self, params_grads: list[tuple[Any, Any]]) -> Any:
        return super()._static_clip([(weight, self._dense(weight, gradient)) for weight, gradient in params_grads])

    def _create_operators(self, param: Any, grad: Any) -> Any:
        return super()._create_operators(param, self._dense(param, grad))

    def _pir_clip(self, params_grads: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
        return [(weight, paddle.clip(gradient, self.min, self.max)) for weight, gradient in params_grads]

    def _dense(self, weight: Any, gradient: Any) -> Any:
        if gradient is None or gradient.type.name != "SELECTED_ROWS":
            return gradient
        with weight.block.program._optimized_guard([weight, gradient]):
            return paddle.add_n([paddle.zeros_like(weight), gradient])
