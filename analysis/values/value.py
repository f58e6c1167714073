"""The one question about a value, and which provider answers it."""

import ast
from collections.abc import Callable
from functools import cached_property
from typing import Any

from ..program.module import Module, per_module
from ..program.outline import outline_of
from ..program.reaching import MOST_BINDINGS
from . import guesses
from .callers import constants
from .evaluator import Answer, Basis, Evaluator
from .expressions import facts_of
from .facts import ANYTHING, Facts, Kind, evidence
from .interpreted import interpret
from .objects import bases_of
from .origins import Origin, constant, containers_of, origins

Report = Callable[[str], None]


def value_of(module: Module, node: ast.AST | None, report: Report = lambda doubt: None) -> "Value":
    """What is known of an expression. `report` is told when a limit or a name decides an answer."""
    return Value(module, node or ast.Name("argument", ast.Load()), report)


class Value:
    """Each answer is worked out when it is first asked for. What is proved outranks callers, and those a guess."""

    def __init__(self, module: Module, node: ast.AST, report: Report) -> None:
        self.module, self.node, self._report = module, node, report

    @property
    def proved(self) -> Facts:
        """From the code that made it. Good for anything."""
        return self._facts(Basis.PROVED)

    @property
    def reliable(self) -> Facts:
        """Also from its callers, if all are seen and they are not those of a library. Good for leaving out a guard."""
        return self._facts(Basis.SEEN_CALLERS)

    @property
    def likely(self) -> Facts:
        """On any basis. Good for choosing a guard that is right either way, or a note."""
        return self._followed.facts or ANYTHING

    @cached_property
    def interpreted(self) -> Facts:
        """As `likely`; but where the trail is lost at something dynamic, the program is interpreted, which is slow."""
        lost_in, known = self._followed.trail.lost_in, _evaluator(self.module, Basis.GUESSED)
        if not outline_of(self.module).apis:  # A file without Paddle is rarely worth running its callers.
            lost_in &= {self.module}
        if self.likely.is_complete or not lost_in:
            return self.likely
        seen = interpret(self.module, self.node, lost_in, lambda made: known.answer(*made).facts or ANYTHING)
        return _completed(self.likely, seen) if seen else self.likely

    @property
    def basis(self) -> Basis:
        """The strongest on which the kind, class, dtype and rank of `likely` are known."""
        if self._followed.trail.gave_up and not self.likely.is_complete:
            return Basis.GAVE_UP
        bases = (Basis.PROVED, Basis.SEEN_CALLERS)
        return next((basis for basis in bases if _gist(self._facts(basis)) == _gist(self.likely)), Basis.GUESSED)

    @property
    def constant(self) -> Any:
        """The one literal that it always is, or UNKNOWN."""
        return constant(self.module, self.node)

    @property
    def constants(self) -> list[Any]:
        """All the literals that it may be, also by its callers if all are seen. UNKNOWN stands for anything else."""
        return constants(self.module, self.node)

    @property
    def classes(self) -> set[str]:
        """The outside classes and functions that may have made it, with the bases of the project's classes."""
        return {base for maker in self.likely.makers for base in bases_of(maker)}

    @property
    def may_have_any_class(self) -> bool:
        return None in self.likely.makers or not self.likely.makers

    def origins(self, *, follows_callers: bool = False) -> list[Origin]:
        """The expressions that may have produced it: for questions about identity, or about how it is written."""
        return origins(self.module, self.node, follows_callers=follows_callers)

    def containers(self) -> list["Value"]:
        """What it may be one item of: by a single subscript, or as a loop's variable."""
        return [Value(*origin, self._report) for origin in containers_of(self.module, self.node)]

    @cached_property
    def kind_by_use(self) -> Kind | None:
        """What an unknown value must be for all that is done with it; OBJECT if that only shows it is no tensor."""
        return guesses.kind_by_use(self.module, self.node) if Kind.UNKNOWN in self.likely.kinds else None

    def seems(self, kind: Kind) -> bool:
        """By what made it; where that is out of sight, by its uses; and last by its name, which is reported."""
        kinds = self.interpreted.kinds
        if kind in kinds or Kind.UNKNOWN not in kinds:
            return kind in kinds
        if self.kind_by_use not in (None, Kind.OBJECT):
            return self.kind_by_use is kind
        return self._is_named_like(kind)

    def seems_setting(self) -> bool:
        """Whether it is a number or is worked out from plain data, as `args.rate * 2` is."""
        if self.likely.is_tensor is not None:
            return self.likely.is_a(Kind.NUMBER, Kind.DATA)
        holders = [Value(*origin, self._report) for origin in guesses.read_from(self.module, self.node)]
        return bool(holders) and all(
            holder.likely.is_a(Kind.NUMBER, Kind.DATA) or holder._is_named_like(Kind.DATA) for holder in holders
        )

    def looks_like_setting(self) -> bool:
        """As `seems_setting`, where so little rests on it that a name needs no note."""
        return value_of(self.module, self.node).seems_setting()

    def seems_one_for_each_row(self) -> bool:
        """Whether its rank is unseen, and it is named like what scales each row of a batch."""
        return guesses.looks_like_normalizer(self.node) and self.likely.rank is None and self.likely.least_rank < 2

    def seems_labels(self) -> bool:
        """Whether it is an array of unseen rank that is named like labels, and so may be a column."""
        facts = self.likely
        may_be_array = Kind.ARRAY in facts.kinds or (
            Kind.UNKNOWN in facts.kinds and guesses.is_given_to_numpy(self.module, self.node)
        )
        return may_be_array and facts.rank is None and guesses.looks_like_labels(self.module, self.node)

    def _is_named_like(self, kind: Kind) -> bool:
        if name := guesses.name_like(self.module, self.node, kind):
            self._report(f"`{name}` is taken for {kind.value} by its name alone. If it is none, check this line.")
        return bool(name)

    def _facts(self, basis: Basis) -> Facts:
        return _evaluator(self.module, basis).answer(self.module, self.node).facts or ANYTHING

    @cached_property
    def _followed(self) -> Answer:
        answer = _evaluator(self.module, Basis.GUESSED).answer(self.module, self.node)
        if answer.trail.gave_up and not (answer.facts and answer.facts.is_complete):
            self._report(
                f"`{ast.unparse(self.node)[:40]}` may come from {MOST_BINDINGS} or more assignments or calls, and "
                "unfluid gave up on what it is. If it is a tensor or a fetched array, `--verify` shows whether this "
                "line still computes the same."
            )
        return answer


def _gist(facts: Facts) -> object:
    return facts.kinds, facts.makers, facts.dtype, facts.family, facts.rank


def _completed(followed: Facts, seen: Facts) -> Facts:
    """The interpreter's findings take the place of what was unknown."""
    if followed.is_tensor:
        return followed.typed(seen.dtype, seen.family)
    known = followed._replace(kinds=followed.kinds - {Kind.UNKNOWN}, makers=followed.makers - {None})
    return evidence([known, seen])


def forget_values(module: Module) -> None:
    """Free the answers to a file's own questions. They are most of its memory, and other files seldom ask them."""
    _evaluators(module).clear()


def _evaluator(module: Module, basis: Basis) -> Evaluator:
    made = _evaluators(module)
    if basis not in made:
        proved = None if basis is Basis.PROVED else _evaluator(module, Basis.PROVED)
        made[basis] = Evaluator(module, facts_of, basis, proved)
    return made[basis]


@per_module
def _evaluators(module: Module) -> dict[Basis, Evaluator]:
    return {}
