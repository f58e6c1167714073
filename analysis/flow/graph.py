"""What the interpreter records: operators, the tensors between them, and backward passes."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from operator import neg
from typing import Literal, NamedTuple

from ..dialects.operators import Role
from ..program.modes import Mode
from ..program.module import Module

Guard = frozenset[int]
"""Undecided conditions taken to hold. Each has a number, and its negation has the negative."""
ALWAYS: Guard = frozenset()


def are_compatible(first: Guard, second: Guard) -> bool:
    return not (first and second) or second.isdisjoint(map(neg, first))


class Location(NamedTuple):
    module: Module
    node: ast.AST


@dataclass(eq=False, slots=True)
class Activation:
    """One call of a project function. An entry, whose callers are out of sight, has no `site`."""

    function: Location
    site: Location | None
    caller: "Activation | None"


def call_stack(activation: Activation | None) -> Iterator[Activation]:
    """This call, then its caller, and so on."""
    while activation:
        yield activation
        activation = activation.caller


def entry_call(activation: Activation | None) -> Activation | None:
    """The call that led here and whose caller is out of sight. None if a module's top level led here."""
    return next((each for each in call_stack(activation) if not each.site), None)


BlockKind = Literal["While", "cond", "Switch", "IfElse", "StaticRNN", "DynamicRNN"]
"""`while_loop` opens a `While` block, and `case` and `switch_case` open `cond` blocks."""


@dataclass(eq=False, slots=True)
class ControlBlock:
    """The body of a loop or a branch in a static graph. `site` is the call that opens it."""

    kind: BlockKind
    site: Location
    outer: "ControlBlock | None"
    ops: list["Op"] = field(default_factory=list)
    """Those directly in it."""

    def holds(self, other: "ControlBlock | None") -> bool:
        while other and other is not self:
            other = other.outer
        return other is self


@dataclass(eq=False, slots=True)
class LayerRecord:
    """One dygraph Layer, of Paddle's class or the project's. `site` is the call that made it."""

    name: str
    site: Location
    owners: list["LayerRecord"] = field(default_factory=list)
    """The Layers that have it as a sublayer: as an attribute, by `add_sublayer`, or in a `LayerList` or the like."""
    may_be_registered: bool = False
    """It was given to code out of sight, which may have made it a sublayer."""
    plain_holder: "PlainHolder | None" = None
    gave_parameters: bool = False
    """Its own `parameters()` was called, so an optimizer may have them although no owner lists them."""

    @property
    def is_unregistered(self) -> bool:
        """Whether another Layer holds it in a plain list, tuple or dict, and in no way that Paddle knows of."""
        return self.plain_holder is not None and not (self.owners or self.may_be_registered)

    def is_within(self, other: "LayerRecord") -> bool:
        """Whether it is that Layer, or a sublayer of it at any depth."""
        found = {self}
        pending = [self]
        while pending:
            new = set(pending.pop().owners) - found
            found |= new
            pending += new
        return other in found


class PlainHolder(NamedTuple):
    """An attribute of a Layer that is a list, tuple or dict. `site` is the target of its assignment."""

    layer: LayerRecord
    site: Location


@dataclass(eq=False, slots=True)
class EvalCall:
    """A call of `eval()`. `layer` is None if the receiver is unknown."""

    site: Location
    activation: Activation | None
    layer: LayerRecord | None


@dataclass(eq=False, slots=True)
class StartupRun:
    """A call of `Executor.run` on a startup program."""

    site: Location
    time: int
    guard: Guard
    activation: Activation | None
    program: object
    """To be compared by identity with `Backward.startup`. None if it is unknown, and only may be a startup program."""


class FlagWrite(NamedTuple):
    """An assignment to `stop_gradient`; `value` is None when it is not a known constant."""

    time: int
    value: bool | None
    guard: Guard
    site: Location


@dataclass(eq=False, slots=True)
class Tensor:
    op: "Op"
    dtype: str | None
    born_stopped: bool | None
    """None when unknown. In dygraph, an output that is born free is still stopped if all inputs are."""
    name: str | None = None
    writes: list[FlagWrite] = field(default_factory=list)
    uses: list["Operand"] = field(default_factory=list)
    writers: list["Op"] = field(default_factory=list)
    """The later operators that write into it, as `assign(source, tensor)` does. It is their output too."""
    escapes: bool = False
    """Code out of sight may use it."""
    is_read: bool = False
    """Its value was taken out of the graph, as by `numpy()`."""
    is_blurred: bool = False
    """Code that was skipped may have set its flag."""
    is_interchangeable: bool = False
    """It was in a list that was read by position while its order was unknown, so another may be in its place."""

    @property
    def is_integer(self) -> bool:
        return self.dtype is not None and "int" in self.dtype

    @property
    def is_discrete(self) -> bool:
        return self.dtype == "bool" or self.is_integer


@dataclass(eq=False, slots=True)
class Operand:
    """A tensor as an argument. Where branches give an argument several values, each is an operand."""

    op: "Op"
    tensor: Tensor
    parameter: str
    item: int | None
    """Its position, if the argument is a list."""
    role: Role
    guard: Guard
    site: Location | None
    """The expression that gives the tensor, or the whole list if `is_in_list`."""
    is_in_list: bool = False
    is_relayed: bool = False
    """The expression reaches the operator through `*args`, `**kwargs` or earlier layers of a `Sequential`."""

    @property
    def is_from_outside(self) -> bool:
        """Whether the operator is in a control-flow block, and the tensor was made outside it."""
        return self.op.block is not None and not self.op.block.holds(self.tensor.op.block)


@dataclass(eq=False, slots=True)
class Op:
    name: str
    site: Location
    time: int
    """Orders it among the other operators, the writes to flags and the backward passes."""
    guard: Guard
    mode: Mode
    activation: Activation | None
    is_traced: bool = True
    """False under `no_grad` and in evaluation mode."""
    untraced_by: EvalCall | None = None
    """The `eval()` call that is the only reason why it is not traced."""
    block: ControlBlock | None = None
    """The innermost one that it is in."""
    layers: tuple[LayerRecord, ...] = ()
    """The Layers that were being called as it ran, outermost first."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """The arguments that are known constants, defaults included. For one of Paddle's Layers, its constructor's."""
    operands: list[Operand] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)

    @property
    def is_test(self) -> bool:
        return self.settings.get("is_test") is True

    def given(self, *parameters: str) -> list[Operand]:
        return [operand for operand in self.operands if operand.parameter in parameters]

    @property
    def inputs(self) -> list[Operand]:
        """The operands that it computes from: all but shapes and the like."""
        return [operand for operand in self.operands if operand.role is not Role.SETTING]

    @property
    def gradient_inputs(self) -> list[Operand]:
        """The operands to which it gives a gradient, unless they are stopped."""
        return [operand for operand in self.operands if operand.role is Role.GRADIENT]


@dataclass(eq=False)
class Backward:
    """A call that differentiates `roots`, or else what unseen callers may do with an entry's results."""

    site: Location
    time: int
    roots: list[Tensor]
    is_seen: bool = True
    """False if it is only assumed."""
    has_optimizer: bool = True
    sources: list[Tensor] | None = None
    """The inputs of `gradients` or `dygraph.grad`."""
    excluded: frozenset[Tensor] = frozenset()
    """Its `no_grad_set`."""
    escaped: tuple[Tensor, ...] = ()
    """The tensors that went out of sight before it."""
    api: str = ""
    """The name of the function that starts it, such as `minimize`."""
    activation: Activation | None = None
    guard: Guard = ALWAYS
    optimizer: str | None = None
    """The canonical name of the class whose `minimize` this is, if that is known."""
    startup: object = None
    """The startup program that was current, to which the optimizer adds its state. None if it is unknown."""


@dataclass(eq=False)
class Trace:
    module: Module
    ops: list[Op] = field(default_factory=list)
    """In the order of their making, so each comes after its inputs."""
    backwards: list[Backward] = field(default_factory=list)
    startup_runs: list[StartupRun] = field(default_factory=list)
    layers: list[LayerRecord] = field(default_factory=list)
    called: set[Location] = field(default_factory=set)
    """The functions that were entered from a call."""
    other_calls: set[ast.AST] = field(default_factory=set)
    """Calls that at least once called something other than a Paddle operator."""
    skipped: set[Location] = field(default_factory=set)
    """Code that was at times not run: `except` blocks, and functions and loops that would have cost too much."""
    unresolved: set[str] = field(default_factory=set)
    """The names of methods called on unknown objects, and of functions handed to unknown code."""
    guesses: set[int] = field(default_factory=set)
    """The conditions that choose among the callees which a name that is not known may stand for."""
    assumed_imports: dict[str, Location] = field(default_factory=dict)
    """The first use of each name that is bound nowhere, and was taken for Paddle's."""
    has_gaps: bool = False
    """Tensors or functions in a long collection were not followed, so any code may have callers that are unseen."""
    uses_fluid: bool = False
    spans_needed: set[str] = field(default_factory=set)
    """The versions that have the APIs which the file calls, or is sure to have called, such as `>=1.8`."""
    spans_needed_in: dict[Module, set[str]] = field(default_factory=dict)
    """The same for each file that ran, since one that only some settings lead to says nothing of the others."""
    executes: bool = False
    """It runs a graph, or saves one for inference."""

    @cached_property
    def trains(self) -> bool:
        """Whether some backward pass was seen. To be asked when the trace is complete."""
        return any(backward.is_seen for backward in self.backwards)

    @property
    def uses_newer_dygraph(self) -> bool:
        """Whether it calls something that 1.6 lacks."""
        return bool(self.spans_needed_in)
