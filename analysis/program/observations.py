"""What a run of the original showed about its operators. A verification supplies it."""

from pathlib import Path
from typing import NamedTuple


class SeenTensor(NamedTuple):
    dtype: str
    shape: tuple[int | None, ...]


class SeenOperation(NamedTuple):
    path: Path
    line: int
    """Any line of its statement, since old Pythons do not say which."""
    symbol: str
    left: SeenTensor | None
    """None for a number."""
    right: SeenTensor | None
