"""What a verification found: plain data, the same for the terminal, JSON and the HTML report."""

import math
from dataclasses import asdict, dataclass
from enum import Enum
from pathlib import Path
from typing import Any, Literal

from ..analysis.program.observations import SeenOperation

Mode = Literal["static", "dygraph"]
Action = Literal["stop", "free", "stop-output"]
#: What keeps a program from the user's files, strongest first.
Isolation = Literal["overlay", "landlock", "none"]


class Outcome(Enum):
    PASSED = "passed"
    FAILED = "failed"
    COULD_NOT_VERIFY = "could not verify"
    KNOWN_DIFFERENCE = "differs for a known reason"


@dataclass(frozen=True)
class Place:
    """A line of the user's code. In a notebook, `line` counts in the Python text of all its cells."""

    path: Path
    line: int
    text: str = ""
    #: For a notebook, the place as a person finds it, such as "cell 3:2".
    in_notebook: str | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.in_notebook or self.line}"


@dataclass(frozen=True)
class Suspect:
    """An argument of a call in the real graph that makes its backward pass fail."""

    rule: str
    #: The consuming operator, such as "gather", and its input slot, such as "Index".
    op: str
    slot: str
    #: The fluid argument that fills the slot, such as "index", and the item meant if that is a list.
    argument: str
    item: int | None
    #: "stop" the argument, "free" it, or "stop-output" of the consuming call.
    action: Action
    #: The consuming call. On Python 3.7 this can be any line of a call that spans several.
    place: Place | None
    #: The call that made the argument.
    origin: Place | None = None
    dtype: str = ""
    mode: Mode = "static"
    stopped_on_purpose: bool = False
    parameter_fed: bool = False
    #: Whether the tensor has other uses that its flag would affect, so that only a copy may be changed.
    used_differentiably: bool = False


@dataclass(frozen=True)
class Failure:
    """A crash or a lost gradient, in the user's terms."""

    error: str
    op: str | None = None
    place: Place | None = None
    rule: str | None = None
    advice: str = ""
    suspects: tuple[Suspect, ...] = ()

    @property
    def summary(self) -> str:
        where = f" at {self.place}" if self.place else ""
        return f"{self.op or 'the program'} fails{where}: {self.error}"


@dataclass(frozen=True)
class LostGradient:
    """Parameters that feed the loss and are not trained by it, or only by a part of it."""

    cause: str
    parameters: tuple[str, ...]
    place: Place | None
    description: str
    #: False for what the program chose, or may well mean. That is only a warning.
    is_fault: bool
    advice: str = ""
    rule: str | None = None

    def __str__(self) -> str:
        return f"{self.place}: {self.description}" if self.place else self.description

    def as_failure(self) -> Failure:
        return Failure(self.description, None, self.place, self.rule, self.advice)


@dataclass(frozen=True)
class Run:
    """One program on one runtime."""

    #: "before" and "after" a repair, "original" and "new" in a comparison, else "script".
    label: str
    script: Path
    paddle: str
    outcome: Outcome
    summary: str
    mode: Mode | None = None
    losses: tuple[float, ...] = ()
    with_gradient: tuple[str, ...] = ()
    without_gradient: tuple[str, ...] = ()
    synthetic_data: bool = False
    failure: Failure | None = None
    #: Faults first. The first is also the `failure`.
    lost_gradients: tuple[LostGradient, ...] = ()

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASSED

    @property
    def failures(self) -> list[Failure]:
        lost = [each.as_failure() for each in self.lost_gradients if each.is_fault]
        return lost or ([self.failure] if self.failure else [])


Quantity = Literal["loss", "gradient", "update", "evaluation", "output", "printed", "saved", "learning rate", "loop"]


@dataclass(frozen=True)
class Measurement:
    """One value compared between two runs. Gradients and updates are named after their parameter."""

    quantity: Quantity
    step: int
    name: str
    new_name: str
    #: The root mean square of the difference over that of the value; infinite where one side lacks the value.
    error: float
    tolerance: float
    remark: str = ""

    @property
    def agrees(self) -> bool:
        return self.error <= self.tolerance


@dataclass(frozen=True)
class Divergence:
    """The first value on which two runs disagree."""

    description: str
    original: Place | None = None
    new: Place | None = None
    #: In dygraph, where the layer that computed the value was constructed.
    original_layer: Place | None = None
    new_layer: Place | None = None


@dataclass(frozen=True)
class KnownReason:
    """A gradient or a value that fluid itself computes oddly. `name` is what `--accept` takes."""

    name: str
    op: str
    explanation: str
    place: Place | None = None
    accepted: bool = False


@dataclass(frozen=True)
class Agreement:
    """All the comparisons of one quantity in a rehearsal."""

    compared: int
    agreeing: int
    #: The first that disagrees, else the one with the largest error.
    worst: Measurement


@dataclass(frozen=True)
class Rehearsal:
    """How far the run went beyond its first steps, and what was compared there."""

    steps: int
    #: Why the program did not get to its end; None if it did.
    ended_early: str | None = None
    #: The loops that were cut short.
    cuts: tuple[Place, ...] = ()
    agreements: tuple[Agreement, ...] = ()


@dataclass(frozen=True)
class UnimportedModule:
    """A module of a library that does not import on the target."""

    module: str
    #: What it makes of the verdict. None if it was not rewritten and fails in the original too.
    outcome: Outcome | None
    failure: Failure
    original: Failure | None = None


@dataclass(frozen=True)
class Verdict:
    kind: Literal["backward", "repair", "comparison", "imports"]
    outcome: Outcome
    #: One sentence: what was proved, what failed, or why nothing could be run.
    summary: str
    runs: tuple[Run, ...] = ()
    #: Of the first steps, and of the replay in evaluation mode.
    measurements: tuple[Measurement, ...] = ()
    divergence: Divergence | None = None
    known_reasons: tuple[KnownReason, ...] = ()
    warnings: tuple[str, ...] = ()
    #: What qualifies the proof, such as synthetic data.
    notes: tuple[str, ...] = ()
    #: Rewritten lines that the run never reached.
    unreached: tuple[Place, ...] = ()
    #: How many lines begin a rewritten statement, over the whole project.
    rewritten_lines: int = 0
    #: Lines of the new code that name fluid, and never ran.
    fluid_left: tuple[Place, ...] = ()
    unimported: tuple[UnimportedModule, ...] = ()
    rehearsal: Rehearsal | None = None
    #: None if nothing was run.
    isolation: Isolation | None = None
    #: Arguments on which only Paddle 1.5 and older fail, where those versions may be in use.
    latent_suspects: tuple[Suspect, ...] = ()
    #: For a migration to learn from: the original's operators that modern Paddle may treat otherwise. Not in the JSON.
    observed: tuple[SeenOperation, ...] = ()

    @property
    def exit_code(self) -> int:
        return {Outcome.PASSED: 0, Outcome.COULD_NOT_VERIFY: 2}.get(self.outcome, 1)

    @property
    def largest_error(self) -> float | None:
        return max((measurement.error for measurement in self.measurements), default=None)

    @property
    def suspects(self) -> tuple[Suspect, ...]:
        """The faults still in the graph of the script, or of the rewritten code."""
        failures = [run.failure for run in self.runs if run.label not in ("before", "original") and run.failure]
        return (failures[0].suspects if failures else ()) or self.latent_suspects

    def to_json(self) -> dict[str, Any]:
        """Plain JSON values; a number that is not finite becomes null."""
        fields: dict[str, Any] = asdict(self) | {"exit_code": self.exit_code, "largest_error": self.largest_error}
        for row, measurement in zip(fields["measurements"], self.measurements, strict=True):
            row["agrees"] = measurement.agrees
        return {name: _plain(value) for name, value in fields.items() if name != "observed"}


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, (tuple, list)):
        return [_plain(item) for item in value]
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Path):
        return value.as_posix()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
