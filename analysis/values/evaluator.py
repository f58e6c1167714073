"""Working out facts once for each node, however long the chains and loops between them."""

import ast
from collections.abc import Callable, Hashable, Iterable, Sized
from enum import IntEnum, auto
from functools import partial
from typing import NamedTuple

from ..program.module import Module
from ..program.reaching import MOST_BINDINGS
from .facts import ANYTHING, Facts, either, evidence
from .origins import Origin

# Each level takes about ten Python frames.
_DEEPEST = 30


class Basis(IntEnum):
    """Why facts are believed, from the weakest reason to the strongest."""

    GAVE_UP = auto()
    """A limit was hit."""
    GUESSED = auto()
    """Names and habits, only some of the callers, or those of a library's public interface."""
    SEEN_CALLERS = auto()
    """What the project passes and stores. Unseen code could do otherwise."""
    PROVED = auto()
    """The code that made the value."""


class Trail(NamedTuple):
    """What was met on the way to an answer."""

    gave_up: bool = False
    lost_in: frozenset[Module] = frozenset()
    """The files in which it was lost at something that interpreting them may follow."""
    is_provisional: bool = False
    has_cycle: bool = False
    """Then the answer may depend on where the cycle was entered."""
    modern_in: frozenset[Module] = frozenset()
    """The files whose modern calls it passed. Each of these gets another answer than the rest."""

    def joined(self, other: "Trail") -> "Trail":
        return Trail(
            self.gave_up or other.gave_up,
            self.lost_in | other.lost_in,
            self.is_provisional or other.is_provisional,
            self.has_cycle or other.has_cycle,
            self.modern_in | other.modern_in,
        )


_CLEAR, _IN_CYCLE = Trail(), Trail(has_cycle=True)


class Answer(NamedTuple):
    facts: Facts | None
    """None while it waits for a cycle that it is part of."""
    trail: Trail = _CLEAR


class _TooDeep(Exception):
    """Carries the question to answer first, from an empty stack."""


class _Waiting(Exception):
    """An operand has no facts yet."""


Question = tuple[Hashable, Callable[[], Facts]]
Rule = Callable[["Evaluator", Module, ast.AST], Facts]


class Evaluator:
    """One for each asking file, so that its answers do not depend on which files came before.

    It rests on nothing weaker than its basis. What every asker would find at a parameter, a function or an attribute
    is worked out once for all.
    """

    def __init__(self, home: Module, rule: Rule, basis: Basis, proved: "Evaluator | None" = None) -> None:
        self._home, self._rule, self._proved = home, rule, proved
        self.follows_callers, self.guesses = basis <= Basis.SEEN_CALLERS, basis <= Basis.GUESSED
        self.join = evidence if self.guesses else either
        self._answers: dict[Hashable, Answer] = {}
        self._shared: dict[Hashable, Answer] = home.project.facts_of_modules.setdefault(basis, {})
        self._open: set[Hashable] = set()
        self._first_round: dict[Hashable, Answer] | None = None
        """In the second round of a question, what its cycles gave in the first."""
        self._provisional: list[Hashable] = []
        self._depth = 0
        self._trail = _CLEAR

    def answer(self, module: Module, node: ast.AST) -> Answer:
        """A cycle is first taken to add nothing, and then to add what that gave."""
        if node in self._answers:
            return self._answers[node]
        question = node, partial(self._rule, self, module, node)
        self._trail = _CLEAR
        self._settle(question)
        if self._provisional:
            self._first_round = {key: self._answers.pop(key) for key in self._provisional}
            self._settle(question)
            self._first_round, self._provisional = None, []
        return self._answers[node]

    def facts(self, module: Module, node: ast.AST) -> Facts:
        return self.once(node, partial(self._rule, self, module, node))

    def proved_facts(self, module: Module, node: ast.AST) -> Facts:
        """For operands that matter too little to follow them to their callers."""
        if not self._proved:
            return self.facts(module, node)
        facts, trail = self._proved.answer(module, node)  # It must settle its own deep questions.
        if trail.has_cycle or trail.modern_in:
            self._meet(Trail(has_cycle=trail.has_cycle, modern_in=trail.modern_in))
        return facts or ANYTHING

    def is_modern_at_home(self, module: Module) -> bool:
        """For a modern call in this file: whether that is the one that asks."""
        self._meet(Trail(modern_in=frozenset({module})))
        return module is self._home

    def once(self, key: Hashable, compute: Callable[[], Facts]) -> Facts:
        """For facts that many nodes share, such as those of an attribute."""
        facts = self._ask(key, compute)
        if facts is None:
            raise _Waiting
        return facts

    def any_of(self, candidates: Iterable[Origin | Facts]) -> Facts:
        """The facts of a value that is one of these. Without any, it is unknown."""
        asked = [
            self._ask(each.node, partial(self._rule, self, *each)) if isinstance(each, Origin) else each
            for each in candidates
        ]
        known = [facts for facts in asked if facts is not None]
        if asked and not known:
            raise _Waiting
        return self.join(known or [ANYTHING])

    def any_of_few(self, candidates: list[Origin]) -> Facts:
        """As `any_of`, where many questions each have candidates of their own: those must be few."""
        return self.lost(candidates[0].module) if self.is_too_many(candidates) else self.any_of(candidates)

    def is_too_many(self, candidates: Sized) -> bool:
        """If so, the answer is marked as given up."""
        if len(candidates) >= MOST_BINDINGS:
            self._meet(Trail(gave_up=True))
        return len(candidates) >= MOST_BINDINGS

    def lost(self, module: Module) -> Facts:
        """The facts of a value whose trail ends at something dynamic."""
        self._meet(Trail(lost_in=frozenset({module})))
        return ANYTHING

    def _meet(self, trail: Trail) -> None:
        if trail != self._trail:
            self._trail = trail if self._trail is _CLEAR else self._trail.joined(trail)

    def _settle(self, question: Question) -> None:
        pending = [question]
        while pending:
            key, compute = pending[-1]
            self._open.discard(key)
            try:
                self._ask(key, compute)
                pending.pop()
            except _TooDeep as deeper:
                self._open.add(key)
                pending.append((deeper.args[0], deeper.args[1]))

    def _ask(self, key: Hashable, compute: Callable[[], Facts]) -> Facts | None:
        answer = self._answers.get(key)
        if answer is None:
            answer = self._in_cycle(key) if key in self._open else self._worked_out(key, compute)
        if answer.trail is not _CLEAR:
            self._meet(answer.trail)
        return answer.facts

    def _in_cycle(self, key: Hashable) -> Answer:
        if not self.guesses:
            return Answer(ANYTHING, _IN_CYCLE)
        if self._first_round is None:
            return Answer(None, _IN_CYCLE._replace(is_provisional=True))
        facts, trail = self._first_round.get(key, Answer(None))
        return Answer(facts or ANYTHING, trail._replace(is_provisional=False, has_cycle=True))

    def _worked_out(self, key: Hashable, compute: Callable[[], Facts]) -> Answer:
        if (shared := self._shared.get(key)) and self._home not in shared.trail.modern_in:
            self._answers[key] = shared
            return shared
        if self._depth >= _DEEPEST:
            raise _TooDeep(key, compute)
        outer, self._trail = self._trail, _CLEAR
        self._depth += 1
        self._open.add(key)
        try:
            facts: Facts | None = compute()
        except _Waiting:
            facts = None
        finally:
            trail, self._trail = self._trail, outer
            self._depth -= 1
            self._open.discard(key)
        if (trail.gave_up or trail.lost_in) and facts and facts.is_complete and not facts.nesting:
            trail = trail._replace(gave_up=False, lost_in=frozenset())  # What was missed made no difference.
        answer = self._answers[key] = Answer(facts, trail)
        if trail.is_provisional:
            self._provisional.append(key)
        elif not (isinstance(key, ast.expr) or trail.has_cycle or self._home in trail.modern_in):
            self._shared[key] = answer
        return answer
