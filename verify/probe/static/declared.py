"""An input as a static program declares it."""

from __future__ import annotations

from typing import NamedTuple


class DeclaredInput(NamedTuple):
    name: str
    dtype: str
    #: A size that is not known is -1.
    shape: list[int]
    lod_level: int = 0
