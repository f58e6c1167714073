"""The interpreter's state, and how it explores both sides of a condition that it cannot decide."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from operator import neg
from typing import TypeVar

from ..program.modes import Mode
from ..program.module import Module, per_module
from ..program.scopes import Scope
from .graph import (
    ALWAYS,
    Activation,
    ControlBlock,
    Guard,
    LayerRecord,
    Location,
    PlainHolder,
    Tensor,
    Trace,
    are_compatible,
)
from .values import (
    CONSTANTS,
    MISSING,
    AbstractValue,
    Choice,
    Class,
    Frame,
    Function,
    Instance,
    Items,
    Library,
    Table,
    Unknown,
    is_code,
    options_of,
    plain,
    tensors_in,
)

T = TypeVar("T")
Store = dict[object, AbstractValue]
_Journal = dict[tuple[int, object], tuple[Store, object, AbstractValue]]
"""The slots that a branch wrote: (identity of the store, key) to (store, key, value)."""

# These limits keep the work in proportion to the file's length.
_DEEPEST = 600
_MOST_OPTIONS = 8
MOST_CALLEES = 64
"""A choice may be among so many functions, classes or objects, as a registry holds."""
_LONGEST_GUARD = 16
_STEPS_FOR_TRAINING = 2500
_STEPS_FOR_OTHERS = 200
_STEPS_A_LINE = 3
_SPARE_ITEMS = 100_000
_TRAINS = re.compile(r"\b(minimize|backward|append_backward)\(")


class Interpretation:
    """One interpretation of a file and of all that it calls."""

    def __init__(self, module: Module) -> None:
        self.trace = Trace(module)
        self.globals: dict[Module, Frame] = {}
        self.executed: set[Module] = set()
        self.symbols: dict[tuple[Scope, str], AbstractValue] = {}
        self.settings: dict[Library, Unknown] = {}
        self.classes: dict[ast.AST, Class] = {}
        self.decorated: set[ast.AST] = set()
        self.is_decorating = False
        self.registries: dict[Module, list[Table]] = {}
        """Each module's global dicts, until what other modules register has been added to them."""
        self.entered: set[ast.AST] = set()
        self.closures: list[Function] = []
        self.parameters: list[Tensor] = []
        self.named: dict[str, Tensor] = {}
        self.activation: Activation | None = None
        self.calls_deep = 0
        self.depth = 0
        self.mode: Mode = "static"
        self.is_mode_known = True
        self.switches: Store = {"eval": None}
        """Global state on which branches may differ: the `eval()` call that is in force."""
        self.block: ControlBlock | None = None
        self.layers: tuple[LayerRecord, ...] = ()
        """Those that are being called."""
        self.plain_holders: list[tuple[PlainHolder, AbstractValue]] = []
        """Each with the collection that it was given."""
        self.startup: AbstractValue = Instance(None, "fluid.Program")
        """What `default_startup_program()` gives."""
        self.startups: set[object] = {self.startup}
        self.untraced = 0
        """How many `no_grad` blocks are open."""
        self.escaped: list[Tensor] = []
        """What went out of sight, and could come back in the current entry or training step."""
        self.optimizers = 0
        self.executions = 0
        """How often an `Executor` has run or a model has been saved for inference."""
        self.guard: Guard = ALWAYS
        self.journal: _Journal | None = None
        """The old values of what the current undecided branch has overwritten; None outside such branches."""
        self.sampling = 0
        """How many loops are open of which only some rounds are run."""
        self.choosing = 0
        """How many choices are open of which each option is tried in turn."""
        self.trains = False
        self.has_skimmed = False
        """It left out code of other files, as no training was in sight yet."""
        self.flag_setters: set[ast.AST] = set()
        """The functions during whose calls the flag of an older tensor was set."""
        self.steps_left = _STEPS_FOR_OTHERS
        """Once they are spent, each function is entered and each loop's body is run only once more."""
        self.spare_items = _SPARE_ITEMS
        """What `long_collections` and `lookups` may still spend."""
        self.evaluated: list[tuple[Location, AbstractValue]] | None = None
        """If it is watched: each expression that was evaluated, with what it gave."""
        self.tick = count(1).__next__
        """Numbers both events and conditions."""
        self.notice(module)

    @property
    def is_certain(self) -> bool:
        """Whether the current code runs just as it is being run: in no undecided branch and no sampled loop."""
        return self.journal is None and not self.sampling

    @property
    def looks_for_faults(self) -> bool:
        """Only then does it run code that the program merely may run. What is watched must be so."""
        return self.evaluated is None

    def notice(self, module: Module) -> None:
        if not self.trains and may_train(module):
            self.expect_training()

    def expect_training(self) -> None:
        """Code that reaches an optimizer deserves a longer look."""
        self.steps_left += 0 if self.trains else _STEPS_FOR_TRAINING
        self.trains = True

    def frame_of(self, module: Module) -> Frame:
        if module not in self.globals:
            self.globals[module] = Frame(module, module.index.globals, None)
        return self.globals[module]

    def allow_steps_for(self, lines: int) -> None:
        self.steps_left = max(self.steps_left, 0) + _STEPS_A_LINE * lines

    def descend(self) -> bool:
        """Go one block or expression deeper, if Python's stack has room. The caller lowers `depth` again."""
        if self.depth >= _DEEPEST:
            return False
        self.depth += 1
        return True

    @contextmanager
    def importing(self) -> Iterator[None]:
        """For a module's top level, which runs outside every branch, loop and call of the code that needs it."""
        saved = self.journal, self.guard, self.sampling, self.activation
        self.journal, self.guard, self.sampling, self.activation = None, ALWAYS, 0, None
        yield
        self.journal, self.guard, self.sampling, self.activation = saved

    def store(self, store: Store, key: object, value: AbstractValue) -> None:
        if self.journal is not None and (id(store), key) not in self.journal:
            self.journal[id(store), key] = store, key, store.get(key, MISSING)
        store[key] = value

    def decide(self, value: AbstractValue) -> bool | int:
        """The truth of a value, or else the number of the condition that it is."""
        if isinstance(value, CONSTANTS):
            return bool(value)
        value = self.as_setting(value)
        if isinstance(value, Unknown):
            condition = value.condition = value.condition or self.tick()
            if condition in self.guard:
                return True
            return False if -condition in self.guard else condition
        if isinstance(value, Choice):
            truths = [self.decide(option) for _, option in value.options]
            is_agreed = all(truth is truths[0] for truth in truths)
            return truths[0] if is_agreed else self.tick()
        if isinstance(value, Items | Table):
            is_filled = bool(value.values if isinstance(value, Items) else value.entries)
            return is_filled if value.is_exact else self.tick()
        is_opaque = isinstance(value, Tensor) or (isinstance(value, Instance) and not value.cls)
        return self.tick() if is_opaque else True

    def as_setting(self, value: AbstractValue) -> AbstractValue:
        """For what may be a library's setting, the unknown that stands for it in every test; else the value."""
        if isinstance(value, Library) and value.may_be_setting:
            return self.settings.setdefault(value, plain())
        return value

    def assume(self, *conditions: int) -> None:
        self.guard = _joined(self.guard, conditions)

    def either(self, condition: int, if_true: Callable[[], T], if_false: Callable[[], T]) -> tuple[T, T]:
        """Run both sides from the same state, and leave each variable holding the choice between their values."""
        journal, guard = self.journal, self.guard
        first, first_writes = self._tentatively(condition, if_true)
        self.guard = guard
        second, second_writes = self._tentatively(-condition, if_false)
        self.journal, self.guard = journal, guard
        for slot, (store, key, _) in (first_writes | second_writes).items():
            old = store.get(key, MISSING)
            one, other = (writes[slot][2] if slot in writes else old for writes in (first_writes, second_writes))
            self.store(store, key, self.choose(condition, one, other))
        return first, second

    def choose(self, condition: int, if_true: AbstractValue, if_false: AbstractValue) -> AbstractValue:
        if if_true is MISSING:
            return Unknown() if if_false is MISSING else if_false
        if if_false is MISSING or if_false is if_true:
            return if_true
        if _is_featureless(if_true) and _is_featureless(if_false):
            return plain()
        return self.join([(frozenset({condition}), if_true), (frozenset({-condition}), if_false)])

    def join(self, options: Iterable[tuple[Guard, AbstractValue]]) -> AbstractValue:
        """The choice between these values, without repeats and with nested choices flattened."""
        distinct: dict[object, tuple[Guard, AbstractValue]] = {}
        for outer, value in options:
            for inner, option in options_of(value):
                if option is not MISSING and are_compatible(outer, inner):
                    key = (type(option), option) if isinstance(option, CONSTANTS) else id(option)
                    guard = _joined(outer, inner)
                    distinct[key] = (guard & distinct[key][0] if key in distinct else guard), option
        kept = list(distinct.values())
        most = _MOST_OPTIONS
        if len(kept) > most and self.looks_for_faults:
            most = min(most + sum(is_code(option) for _, option in kept), MOST_CALLEES)
        if len(kept) > most:
            self.escape((option for _, option in kept[most - 1 :]), blur=True)
            kept[most - 1 :] = [(ALWAYS, Unknown())]
        return _one_of(kept) if kept else Unknown()

    def any_of(self, values: Iterable[AbstractValue]) -> AbstractValue:
        return self.join((ALWAYS, value) for value in values)

    def guess(self, values: Sequence[AbstractValue]) -> AbstractValue:
        """The choice of exactly one of these. The conditions of each spell its position in binary."""
        digits = [self.tick() for _ in range((len(values) - 1).bit_length())]
        self.trace.guesses.update(digits, map(neg, digits))
        return self.join(
            (frozenset(digit if position >> place & 1 else -digit for place, digit in enumerate(digits)), value)
            for position, value in enumerate(values)
        )

    def narrow(self, value: AbstractValue) -> AbstractValue:
        """The value without the options that the current branch rules out."""
        if not (isinstance(value, Choice) and self.guard):
            return value
        kept = [option for option in value.options if are_compatible(option[0], self.guard)]
        return _one_of(kept) if kept else value

    def each(self, choice: Choice, action: Callable[[AbstractValue], AbstractValue]) -> AbstractValue:
        """Do something with every option, under that option's conditions."""
        outer, results = self.guard, []
        self.choosing += 1
        for guard, option in choice.options:
            if option is not None and are_compatible(guard, outer):
                self.guard = _joined(outer, guard)
                results.append((guard, action(option)))
        self.choosing -= 1
        self.guard = outer
        return self.join(results)

    def escape(self, values: Iterable[AbstractValue], *, blur: bool = False) -> None:
        """Note that these tensors go out of sight; with `blur`, into code of the project that is skipped."""
        for tensor in tensors_in(values):
            tensor.is_blurred |= blur and any(map(_sets_flags, self.globals))
            if not tensor.escapes:
                tensor.escapes = True
                self.escaped.append(tensor)

    def _tentatively(self, condition: int, action: Callable[[], T]) -> tuple[T, _Journal]:
        """Run one side of a branch and undo its writes. Returns its result, and the values that it wrote."""
        journal: _Journal = {}
        self.journal = journal
        self.assume(condition)
        result = action()
        writes = {slot: (store, key, store.get(key, MISSING)) for slot, (store, key, _) in journal.items()}
        for store, key, old in journal.values():
            if old is MISSING:
                store.pop(key, None)
            else:
                store[key] = old
        return result, writes


def _joined(guard: Guard, conditions: Iterable[int]) -> Guard:
    return guard.union(conditions) if len(guard) < _LONGEST_GUARD else guard


def _one_of(options: list[tuple[Guard, AbstractValue]]) -> AbstractValue:
    return Choice(options) if len(options) > 1 else options[0][1]


@per_module
def may_train(module: Module) -> bool:
    return bool(_TRAINS.search(module.text))


@per_module
def _sets_flags(module: Module) -> bool:
    return "stop_gradient" in module.text


def _is_featureless(value: AbstractValue) -> bool:
    """Whether it is a number or the like, of which a choice would tell nothing that matters."""
    return type(value) in (int, float) or (isinstance(value, Unknown) and value.is_plain and not value.dtype)
