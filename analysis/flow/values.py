"""The interpreter's values. Constants stand for themselves, and tensors are `graph.Tensor`."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..program.module import Module
from ..program.scopes import Function as FunctionNode
from ..program.scopes import Scope
from .graph import ALWAYS, BlockKind, Guard, LayerRecord, Location, Tensor

AbstractValue = object
CONSTANTS = (type(None), bool, int, float, str)
MISSING = object()
ATTRIBUTE_DICTS = frozenset(
    {"easydict.EasyDict", "addict.Dict", "attrdict.AttrDict", "munch.Munch", "box.Box", "yacs.config.CfgNode"}
)
"""The libraries' dicts whose keys are attributes too."""


@dataclass(eq=False, slots=True)
class Unknown:
    """Anything at all. It keeps its identity, so that two tests of it agree and a flag set on it is found again."""

    is_plain: bool = False
    """It is known to be no tensor: a size, an option, a numpy array."""
    make: Callable[[], Tensor] | None = None
    """Records how it was computed, should it turn out to be a tensor."""
    is_batch: bool = False
    """Its items are tensors that `make` gives."""
    depth: int = 0
    """How many operators `make` would record, one after another."""
    dtype: str | None = None
    tensor: Tensor | None = None
    """What it became when it was first used as a tensor."""
    condition: int = 0
    """The number of the condition that it is true, once it has been tested."""
    parts: dict[object, AbstractValue] = field(default_factory=dict)
    candidates: Callable[[], list[AbstractValue]] | None = None
    """What it may be, if it was looked up by a name that is not known. They are tried only if it is called."""

    def part(self, key: object) -> AbstractValue:
        """An attribute, an item or the result of a comparison."""
        if key not in self.parts:
            self.parts[key] = self.item()
        return self.parts[key]

    def item(self) -> "Unknown":
        if self.is_batch:
            return Unknown(make=self.make, is_batch=True)
        return Unknown(self.is_plain, dtype=self.dtype if self.is_plain else None)


def plain() -> Unknown:
    """Some value that is no tensor."""
    return Unknown(is_plain=True)


@dataclass(eq=False, slots=True)
class Choice:
    """One of several values, each with the conditions under which it holds."""

    options: list[tuple[Guard, AbstractValue]]


@dataclass(eq=False, slots=True)
class Items:
    """A list, tuple, set or generator. Unless `is_exact`, `values` are only samples of what it holds."""

    values: list[AbstractValue]
    is_exact: bool = True
    sites: list[Location | None] | None = None
    """Where each value was written, until the list changes."""


@dataclass(eq=False, slots=True)
class Table:
    """A dict. An unknown key is its own `Unknown`."""

    entries: dict[object, AbstractValue] = field(default_factory=dict)
    is_exact: bool = True
    sites: dict[object, Location | None] = field(default_factory=dict)
    cls: "Class | None" = None
    """The project's subclass of `dict` that it is an object of."""
    attributes: dict[object, AbstractValue] | None = None
    """Only a subclass has any. In an attribute-style dict they are `entries` itself."""
    nests: bool = False
    """It is a `defaultdict` of dicts."""
    is_overridden: bool = False
    """It is a configuration whose defaults were forgotten."""
    home: Module | None = None
    """The module that has it as a global, if other modules may register something in it."""


@dataclass(eq=False, slots=True)
class Frame:
    module: Module
    scope: Scope
    parent: "Frame | None"
    journal: object = None
    """The undecided branch in which it was made."""
    function: "Function | None" = None
    variables: dict[object, AbstractValue] = field(default_factory=dict)
    returns: list[tuple[Guard, AbstractValue]] = field(default_factory=list)
    yields: list[AbstractValue] | None = None


@dataclass(eq=False, slots=True)
class Class:
    node: ast.ClassDef
    frame: Frame
    attributes: dict[object, AbstractValue] = field(default_factory=dict)
    lineage: "list[Class | str] | None" = None


@dataclass(eq=False, slots=True)
class Function:
    node: FunctionNode | ast.Lambda
    frame: Frame
    owner: Class | None = None
    receiver: AbstractValue = MISSING
    defaults: dict[ast.expr, AbstractValue] = field(default_factory=dict)
    is_untraced: bool = False


@dataclass(eq=False, slots=True)
class Instance:
    """An object of a project class, of the library class `base`, or of both."""

    cls: Class | None
    base: str = ""
    attributes: dict[object, AbstractValue] = field(default_factory=dict)
    children: Items = field(default_factory=lambda: Items([]))
    """The layers of a `Sequential`, or the fields of a named tuple."""
    layer: LayerRecord | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    """The constants that one of Paddle's Layers was made with."""


@dataclass(frozen=True, slots=True)
class Library:
    """Something outside the project, by its canonical name."""

    name: str

    @property
    def may_be_setting(self) -> bool:
        """Whether it may be a value such as `FLAGS.use_norm`, rather than a function, class or dtype."""
        return not self.name.startswith(("fluid.", "paddle.", "numpy.", "builtins."))


@dataclass(eq=False, slots=True)
class Method:
    """A method that is not the project's code."""

    receiver: AbstractValue
    name: str


@dataclass(eq=False, slots=True)
class ModuleMembers:
    """`globals()`, or a module's `__dict__`."""

    owner: AbstractValue


@dataclass(eq=False, slots=True)
class Super:
    receiver: AbstractValue
    after: Class


@dataclass(eq=False, slots=True)
class BlockOpener:
    """What `loop.block()` and the like give to a `with` statement."""

    kind: BlockKind
    site: Location


@dataclass(eq=False, slots=True)
class NameOf:
    """`tensor.name`, by which a `no_grad_set` may refer to the tensor."""

    tensor: Tensor


class Passed(NamedTuple):
    value: AbstractValue
    site: Location | None = None
    is_relayed: bool = False


@dataclass(eq=False, slots=True)
class EvaluatedCall:
    site: Location
    positional: list[Passed]
    keywords: dict[str, Passed] = field(default_factory=dict)
    is_exact: bool = True
    """False when `*` or `**` unpacked something unknown."""

    def get(self, position: int, keyword: str = "", default: AbstractValue = None) -> AbstractValue:
        if position < len(self.positional):
            return self.positional[position].value
        return self.named(keyword, default)

    def named(self, keyword: str, default: AbstractValue = None) -> AbstractValue:
        return self.keywords[keyword].value if keyword in self.keywords else default

    def values(self) -> list[AbstractValue]:
        return [argument.value for argument in (*self.positional, *self.keywords.values())]

    def without_first(self) -> "EvaluatedCall":
        return EvaluatedCall(self.site, self.positional[1:], self.keywords, self.is_exact)


@dataclass(eq=False, slots=True)
class Partial:
    function: AbstractValue
    call: EvaluatedCall


@dataclass(eq=False, slots=True)
class RecordType:
    """What `namedtuple` returns."""

    fields: list[str]


def values_of(arguments: Mapping[str, Passed]) -> dict[str, AbstractValue]:
    return {name: argument.value for name, argument in arguments.items()}


def is_code(value: AbstractValue) -> bool:
    """Whether it is a function, a class or an object of the project."""
    return isinstance(value, Function | Class | Partial) or (isinstance(value, Instance) and value.cls is not None)


def options_of(value: AbstractValue) -> list[tuple[Guard, AbstractValue]]:
    return value.options if isinstance(value, Choice) else [(ALWAYS, value)]


def tensors_in(values: Iterable[AbstractValue], *, through_objects: bool = False) -> Iterator[Tensor]:
    """Every tensor that these values are or hold."""
    return (value for value in all_within(values, through_objects=through_objects) if isinstance(value, Tensor))


def all_within(values: Iterable[AbstractValue], *, through_objects: bool = False) -> Iterator[AbstractValue]:
    """These values and all that they hold, but constants. A collection is given before its members are read."""
    pending, seen = list(values)[::-1], set()
    while pending:
        value = pending.pop()
        if isinstance(value, CONSTANTS) or id(value) in seen:
            continue
        seen.add(id(value))
        yield value
        if isinstance(value, Unknown):
            pending.append(value.tensor)
        elif isinstance(value, Choice):
            pending += [option for _, option in value.options]
        elif isinstance(value, Items):
            pending += reversed(value.values)
        elif isinstance(value, Table):
            pending += reversed(value.entries.values())
        elif isinstance(value, Instance) and through_objects:
            pending += [value.children, *reversed(value.attributes.values())]
