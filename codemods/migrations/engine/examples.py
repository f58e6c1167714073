"""The examples of a declaration, from which its differential tests are made."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ....analysis.dialects.context import Target
from ....analysis.program.modes import Mode


@dataclass(frozen=True)
class Example:
    """Fluid code whose last line is an expression: a tensor, a plain value, or a nest of them.

    It sees `np`, `paddle`, `fluid`, `layers`, and as tensors the standard inputs of `tests/kit/differential/inputs.py`
    or its own `inputs`. Values, shapes, dtypes, parameters and gradients must agree with 1.8.5's.
    """

    code: str
    inputs: Mapping[str, str] = field(default_factory=dict)
    modes: tuple[Mode, ...] | None = None
    """None for the declaration's modes."""
    gradients: bool = True
    is_random: bool = False
    """Compare the mean and deviation instead of each value."""
    left_on: tuple[Target, ...] = ()
    """The targets for which the code must be left with a TODO."""
    reference: str = "1.8.5"
    """The Paddle that runs the original, and that it is migrated from."""


@dataclass(frozen=True)
class Script:
    """A whole program, run in an empty folder, that sets `result`. It sees `np`, `paddle`, `fluid` and `layers`."""

    code: str
    prepare: str = ""
    """A program that the real `reference` runs in the folder first, to write a checkpoint, say."""
    left_on: tuple[Target, ...] = ()
    reference: str = "1.8.5"


Case = str | Example | Script
