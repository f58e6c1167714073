"""What a mapping or a repair rule is told about the versions at hand."""

from dataclasses import dataclass
from typing import Literal

from .dialect import Dialect

Target = Literal["2.6", "3"]
TARGETS: tuple[Target, ...] = ("2.6", "3")


@dataclass(frozen=True)
class Context:
    dialect: Dialect
    """What the code means now."""
    target: Target | None = None
    """The Paddle that it moves to. None for a repair, which leaves the code on its own Paddle."""
    other_dialects: tuple[Dialect, ...] = ()
    """Those that the code fits too, where its version was inferred."""
