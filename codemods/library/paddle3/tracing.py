"""Exporting a dygraph layer on Paddle 3."""

from __future__ import annotations

from typing import Any

from ..common.tracing import LayerProgram
from .execution import Executor
from .inference import save_inference_model
from .programs import clone


class TracedLayer(LayerProgram):
    """A dygraph layer as a program. It exports a folder that `load_inference_model` reads."""

    executor_class = Executor

    def for_test(self, program: Any) -> Any:
        return clone(program, for_test=True)

    def named_weights(self, parameters: Any) -> list[tuple[str, Any]]:
        return [(value.name, tensor) for tensor, value in zip(*parameters)]

    def save(self, dirname: str, feed_names: list[str], targets: list[Any]) -> None:
        save_inference_model(dirname, feed_names, targets, self.executor, self.program)
