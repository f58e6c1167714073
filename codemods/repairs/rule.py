"""How a rule is declared, and the facts that it may ask for."""

import inspect
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from textwrap import dedent, indent
from weakref import WeakKeyDictionary

from ...analysis.dialects import versions
from ...analysis.dialects.context import Context
from ...analysis.dialects.dialect import DIALECTS, Dialect
from ...analysis.dialects.operators import COMPARISON
from ...analysis.flow.gradients import BackwardPass
from ...analysis.flow.graph import ALWAYS, Activation, Backward, Location, Op, Operand, Tensor, Trace
from .faults import Repair

EXAMPLE_HEADER = "import paddle.fluid as fluid\nfrom paddle.fluid import layers\n\n"
_STAND_INS: WeakKeyDictionary[Trace, dict[Location, Op]] = WeakKeyDictionary()


@dataclass(frozen=True)
class PassFacts:
    """One backward pass of the user's code, as one release of Paddle would run it.

    Rules also get one pass without roots, for faults that need no training to show.
    """

    backward: BackwardPass
    context: Context
    is_release_named: bool
    """The user or a pin chose it; otherwise every release is being tried."""

    @property
    def start(self) -> Backward:
        return self.backward.start

    @property
    def dialect(self) -> Dialect:
        return self.context.dialect

    @property
    def trace(self) -> Trace:
        return self.backward.flags.trace

    def stand_in(self, name: str, site: Location, activation: Activation | None) -> Op:
        """A stand-in for the operator, where a fault lies in other code. It is the same one in every pass."""
        return _STAND_INS.setdefault(self.trace, {}).setdefault(site, Op(name, site, 0, ALWAYS, "static", activation))

    def reached(self, names: Collection[str]) -> list[Op]:
        """The operators with these names whose output gets a gradient."""
        return [op for op in self.backward.reached if op.name in names]

    def built(self, names: Collection[str]) -> list[Op]:
        """Those of a static graph that the loss depends on, if only through an index."""
        return [op for op in self.backward.built if op.name in names and op.mode == "static"]

    def is_bool(self, tensor: Tensor) -> bool:
        return tensor.dtype == "bool" and not (tensor.op.name == COMPARISON and self.dialect.comparison_keeps_dtype)

    def is_stopped(self, operand: Operand) -> bool:
        return self.backward.is_stopped(operand) is True

    def is_free(self, operand: Operand) -> bool:
        return self.backward.is_stopped(operand) is False


@dataclass(frozen=True, slots=True)
class Symptom:
    """A fault at an argument of an operator, or at its result if `operand` is None."""

    op: Op
    operand: Operand | None
    message: str
    error: str | None
    """What Paddle would say."""
    repairs: tuple[Repair, ...]
    """Best first."""
    advice: str
    """What to do if none of them can be made."""


@dataclass(frozen=True)
class RuleExample:
    """Code after `EXAMPLE_HEADER`. It is sound if `after` is None, and cannot be repaired if `after` is the same."""

    title: str
    before: str
    after: str | None = None
    paddle: str | None = None

    def __post_init__(self) -> None:
        for name in ("before", "after"):
            if text := getattr(self, name):
                object.__setattr__(self, name, dedent(text).lstrip("\n"))

    def parts(self) -> list[tuple[str, str]]:
        """Each piece of code with its caption."""
        if self.after is None:
            return [(f"Left alone: {self.title}", self.before)]
        if self.after == self.before:
            return [(f"Reported only: {self.title}", self.before)]
        return [(f"Before: {self.title}", self.before), ("After", self.after)]


Finder = Callable[[PassFacts], Iterator[Symptom]]


@dataclass(frozen=True)
class Rule:
    name: str
    applies: Callable[[Dialect], bool]
    """Whether a release can have the fault."""
    find: Finder
    examples: tuple[RuleExample, ...]
    table: tuple[str, ...] = ()
    """The operators and arguments that it covers, one a line."""
    is_unsafe: bool = False
    """Its repair changes what a running model learns."""

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @property
    def description(self) -> str:
        return inspect.getdoc(self.find) or ""

    @property
    def affected(self) -> str:
        return versions.releases_in_words([dialect.version for dialect in DIALECTS if self.applies(dialect)])

    def explain(self) -> str:
        examples = [f"{caption}\n\n{indent(code, '    ')}" for caption, code in self.captioned_code()]
        return "\n\n".join([self.name, *self.paragraphs(), *examples])

    def paragraphs(self) -> list[str]:
        paragraphs = [self.description, f"Affects Paddle: {self.affected}."]
        if self.is_unsafe:
            paragraphs[-1] += " The repair changes what the model learns, so it needs `--unsafe-fixes`."
        if self.table:
            paragraphs.append("\n".join(f"- {row}" for row in self.table))
        return paragraphs

    def captioned_code(self) -> list[tuple[str, str]]:
        return [(caption, code.rstrip()) for example in self.examples for caption, code in example.parts()]


def repair(
    name: str,
    *,
    examples: Collection[RuleExample],
    applies: Callable[[Dialect], bool] = lambda dialect: True,
    table: Collection[str] = (),
    is_unsafe: bool = False,
) -> Callable[[Finder], Rule]:
    """Declare a rule. The function's docstring is its explanation, and starts with a summary of one line."""
    return lambda find: Rule(name, applies, find, tuple(examples), tuple(table), is_unsafe)
