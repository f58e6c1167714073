"""What a journal can hold. An array is named by its key, or by "" in a run that is not compared and keeps none."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Callable, Iterator

from .graph import Graph

if TYPE_CHECKING:
    from typing import Literal

    from .journal import Stack

    Mode = Literal["static", "dygraph"]
    #: "L1" or "L2", and the coefficient.
    Decay = tuple[str, float]


@dataclass
class Event:
    """The journal fills in these two."""

    process: int = field(default=0, init=False)
    #: The steps that the run had made before.
    after_steps: int = field(default=0, init=False)


@dataclass
class PlacedEvent(Event):
    stack: Stack


# What two runs are compared on.


@dataclass
class ObservationEvent(PlacedEvent):
    """Values that can be traced to the line that computed them."""

    #: None for a fetched value that is the program's state, and no result.
    outputs: list[str | None]
    #: With a sketch of each value, in a run that traces.
    graph: Graph | None


@dataclass
class Gradient:
    array: str
    zero: bool
    finite: bool


@dataclass
class StepEvent(ObservationEvent):
    """An update, or a backward pass of a program that has no optimizer at work. Each dict is by parameter label."""

    mode: Mode
    optimizer: int
    losses: list[str]
    gradients: dict[str, Gradient]
    update_stack: Stack = field(default_factory=list)
    before: dict[str, str] = field(default_factory=dict)
    after: dict[str, str] = field(default_factory=dict)
    #: Adam's second moments, in fluid.
    moments: dict[str, str] = field(default_factory=dict)
    #: Those that made an update in the same run of a static program.
    other_optimizers: list[int] = field(default_factory=list)
    #: Among the updates of its optimizer, from 1. The session counts it.
    number: int = 0
    #: The LoD of each output of a static run.
    lods: list[Any] = field(default_factory=list)

    @property
    def optimizers(self) -> list[int]:
        return [self.optimizer, *self.other_optimizers]


@dataclass
class OutputEvent(ObservationEvent):
    mode: Mode
    #: A static run; in dygraph, the call of a layer or a value taken out, or the call of a model that is trained.
    source: Literal["run", "layer", "value", "model"]
    #: For the call of a model: its identity as in `AttributesEvent`, its class, and whether it was not training.
    model: str = ""
    name: str = ""
    is_testing: bool = False
    #: The LoD of each output of a static run.
    lods: list[Any] = field(default_factory=list)


@dataclass
class EvaluationEvent(ObservationEvent):
    """A part of the last of the first steps, replayed in evaluation mode."""

    name: str
    #: Whether it is a test program that the user's code built.
    is_own: bool = False
    #: Of a layer's result in training, which identifies the same call in another run.
    training_sketch: list[float] | None = None
    error: CaughtError | None = None


@dataclass
class PrintedEvent(PlacedEvent):
    text: str
    #: Printed by a worker, in an order that chance decides.
    in_background: bool = False


@dataclass
class SavedEvent(PlacedEvent):
    path: str
    arrays: dict[str, str]
    text: str | None
    #: Whether Paddle wrote the file, and not the program or another library.
    by_paddle: bool = False


@dataclass
class ExportedEvent(PlacedEvent):
    """The outputs of an inference model."""

    #: Among the program's exports.
    position: int
    #: Each with its LoD.
    inputs: list[tuple[str, Any]]
    arrays: dict[str, str]


# The model and its training.


@dataclass
class ParameterEvent(PlacedEvent):
    label: str
    shape: list[int]
    trainable: bool
    is_random: bool | None
    initial: str
    #: The label of its counterpart among the leader's parameters, and the position.
    partner: str | None
    partner_position: int | None
    #: Whether it was given the partner's initial value.
    borrowed: bool


@dataclass
class AttributesEvent(Event):
    model: str
    #: The label of the parameter at each path of attributes.
    paths: dict[str, str]


@dataclass
class OptimizerEvent(Event):
    number: int


@dataclass
class DecayEvent(Event):
    """The weight decay that an optimizer declares for each parameter."""

    declared: dict[str, Decay | None]


@dataclass
class ScheduleEvent(PlacedEvent):
    """An optimizer's learning rates in the steps that were cut."""

    optimizer: int
    updates: int
    #: "update" or "epoch": what moves it on. None if its rates could not be found.
    unit: str | None = None
    #: So many units after the last update, and the rate there.
    points: list[int] = field(default_factory=list)
    rates: list[float] = field(default_factory=list)
    #: Whether it divides its counter in float32, and rounds the result down.
    divides: bool = False


@dataclass
class GlobalClippingEvent(Event):
    """From now on one gradient scales every update."""


@dataclass
class GraphEvent(PlacedEvent):
    """What a backward pass starts from."""

    mode: Mode
    graph: Graph
    #: False where the program only asks for the gradient of some tensors.
    is_of_a_loss: bool = True
    #: In fluid's dygraph: the pass before this one if no update came between, the parameters that still hold a
    #: gradient, and whether the program has read a gradient since.
    earlier_pass: Stack = field(default_factory=list)
    held: list[str] = field(default_factory=list)
    was_read: bool = False


@dataclass
class OptimizedEvent(PlacedEvent):
    """The parameters that an optimizer is given; None for all."""

    labels: list[str] | None


@dataclass
class OmittedEvent(PlacedEvent):
    """A parameter of a model that the model's `parameters()` did not give."""

    label: str
    #: The plain list or dict that holds it. None if it was made after that call.
    container: str | None
    #: The trainable ones that the call gave.
    given: list[str]


@dataclass
class RepeatedIndexEvent(PlacedEvent):
    """One of fluid's `gather` operators was given an index twice."""


@dataclass
class OperationEvent(PlacedEvent):
    """One of Python's operators, on operands that modern Paddle may treat otherwise."""

    symbol: str
    #: A tensor's dtype and shape, or None for a number.
    left: tuple[str, list[int | None]] | None
    right: tuple[str, list[int | None]] | None


@dataclass
class LatentFaultEvent(PlacedEvent):
    """A gradient operator that Paddle 1.5 would fail on."""

    op: str


# Data and chance.


@dataclass
class BatchEvent(PlacedEvent):
    """An input that the program fed."""

    key: str
    array: str
    lod: Any
    generator_state: int


@dataclass
class SyntheticEvent(Event):
    """The change to made-up batches."""

    cause: CaughtError | None


@dataclass
class SeedEvent(PlacedEvent):
    #: Among the seeds that the program sets.
    position: str
    value: int


@dataclass
class ShuffledEvent(Event):
    """The program's first shuffle."""


@dataclass
class UncontrolledEvent(PlacedEvent):
    """A random operator that cannot be made to agree."""

    op: str


@dataclass
class MendedEvent(PlacedEvent):
    """An operator that fluid computes wrongly, and whose right result the program was given."""

    op: str


# The stages of a rehearsal.


@dataclass
class FirstStepsOverEvent(Event):
    """The steps that are compared in depth have ended."""


@dataclass
class BudgetSpentEvent(Event):
    """The steps that run uncut have ended."""


@dataclass
class ShortcutEvent(PlacedEvent):
    """Something that a rehearsal does to get to the program's end sooner."""


@dataclass
class CutEvent(ShortcutEvent):
    """A loop was cut short."""

    passes: int
    #: A float if it is told from how fast a counter has risen; None if nothing tells.
    remaining: float | None
    trains: bool
    #: For a loop that only predicts: its passes, and how many loops had made as many. A follower knows it by these.
    arrival: list[int] | None


@dataclass
class CutLoopOverEvent(ShortcutEvent):
    by_itself: bool


@dataclass
class ForcedEvent(ShortcutEvent):
    """A condition on a counter was made to come true."""

    kind: str
    distance: int


# Errors and endings.


@dataclass
class PhaseEvent(PlacedEvent):
    """The start of a call into Paddle that can kill the process, or with no name, its end."""

    name: str | None


@dataclass
class CaughtError:
    type: str
    text: str
    #: The phase that it left.
    phase: str | None
    stack: Stack
    #: Where the failing operator was built, as Paddle's message gives it.
    operator_stack: Stack
    in_paddle: bool
    missing_module: str | None


@dataclass
class ErrorEvent(Event):
    error: CaughtError


@dataclass
class RaisedEvent(ErrorEvent):
    """An exception left a phase. The program may catch it."""


@dataclass
class CrashEvent(ErrorEvent):
    """An exception ended a process or a thread."""


@dataclass
class ReplayFailedEvent(ErrorEvent):
    """An exception ended the replay in evaluation mode."""


@dataclass
class RefusedEvent(PlacedEvent):
    """A command was not started, for lack of isolation."""

    command: str


@dataclass
class AskedForCudaEvent(Event):
    """The program asked whether there is a GPU."""


@dataclass
class NoteEvent(Event):
    """A remark for the user."""

    text: str


@dataclass
class LimitEvent(PlacedEvent):
    """A recording has reached one of its limits, so that something goes uncompared."""

    #: "evaluation", or another name for what is no longer recorded.
    kind: str
    text: str


@dataclass
class ImportEvent(Event):
    """A module of a library was imported, unless it raised or its process ended: by a signal, or 0 for an exit."""

    module: str
    error: CaughtError | None = None
    ended_by: int | None = None


@dataclass
class EndEvent(Event):
    """The last event of a process, absent if it was killed."""

    #: Whether the probe ended the program, and if a rehearsal thus did not get to its end, why.
    was_stopped: bool = False
    reason: str | None = None


def _subclasses(kind: type[Event]) -> Iterator[type[Event]]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


_KINDS = {kind.__name__: kind for kind in _subclasses(Event)}
#: How to read the fields that hold objects.
_READERS: dict[str, Callable[[Any], object]] = {
    "graph": Graph.from_json,
    "error": lambda fields: CaughtError(**fields),
    "cause": lambda fields: CaughtError(**fields),
    "gradients": lambda gradients: {label: Gradient(**fields) for label, fields in gradients.items()},
}


def event_from_json(fields: dict[str, Any]) -> Event:
    """Tuples come back as lists."""
    process, after_steps, kind = fields.pop("process"), fields.pop("after_steps"), _KINDS[fields.pop("event")]
    fields.update({name: read(fields[name]) for name, read in _READERS.items() if fields.get(name) is not None})
    event = kind(**fields)
    event.process, event.after_steps = process, after_steps
    return event
