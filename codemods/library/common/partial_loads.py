"""Checkpoints that fit a program only in part."""

from __future__ import annotations

import warnings
from typing import Any


def check_partial_load(parameter_names: list[str], found: Any, source: str) -> None:
    """Fail if a checkpoint holds none of these parameters, and warn if it holds only some."""
    absent = [name for name in parameter_names if name not in found]
    if absent and len(absent) == len(parameter_names):
        raise ValueError(f"{source} holds none of the program's parameters")
    if absent:
        warnings.warn(f"{source} lacks {absent}, which keep their values", stacklevel=3)
