"""Options of Paddle 1.x that can only be refused while the program runs."""

from __future__ import annotations

from typing import Any


def without_option(value: Any, is_given: Any, option: str) -> Any:
    """The value, unless it was asked for with an option that Paddle no longer has."""
    if is_given:
        raise NotImplementedError(f"Paddle no longer has `{option}`")
    return value
