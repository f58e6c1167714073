"""Functions that are known by their dotted path."""

from __future__ import annotations

from typing import Any


def dotted_path(function: Any) -> str:
    """The module and name under which a function can be imported."""
    return f"{function.__module__}.{function.__name__}"
