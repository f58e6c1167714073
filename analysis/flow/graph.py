"""What the interpreter records: operators, the tensors between them, and backward passes."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import neg
from typing import NamedTuple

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
    is_test: bool = False
    operands: list[Operand] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)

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


@dataclass(eq=False)
class Trace:
    module: Module
    ops: list[Op] = field(default_factory=list)
    """In the order of their making, so each comes after its inputs."""
    backwards: list[Backward] = field(default_factory=list)
    other_calls: set[ast.AST] = field(default_factory=set)
    """Calls that at least once called something other than a Paddle operator."""
    skipped: set[Location] = field(default_factory=set)
    """Code that was at times not run: `except` blocks, and functions and loops that would have cost too much."""
    unresolved: set[str] = field(default_factory=set)
    """The names of methods called on unknown objects, and of functions handed to unknown code."""
    has_gaps: bool = False
    """Tensors or functions in a long collection were not followed, so any code may have callers that are unseen."""
    uses_fluid: bool = False
    uses_newer_dygraph: bool = False
    """The code uses a dygraph API that older versions lack."""
