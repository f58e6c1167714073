"""Exporting a dygraph layer on Paddle 2.6."""

from __future__ import annotations

from typing import Any

from ..common.tracing import LayerProgram
from .inference import export_inference_model


class TracedProgram(LayerProgram):
    """Paddle 1.x's `TracedLayer`. It exports a folder with the file names of Paddle 1.x."""

    def save(self, dirname: str, feed_names: list[str], targets: list[Any]) -> None:
        export_inference_model(dirname, feed_names, targets, self.executor, self.program)
