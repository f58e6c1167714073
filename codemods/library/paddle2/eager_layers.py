"""The layers of graphs in dygraph mode."""

from __future__ import annotations

from typing import Any


def in_either_mode(layer: Any) -> Any:
    """A function of `paddle.static.nn` without its test for static mode. Each call makes new parameters."""
    return layer.__wrapped__
