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
_FRESH: tuple[bool, frozenset[Module], bool] = False, frozenset(), False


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


class Answer(NamedTuple):
    facts: Facts | None
    """None while it waits for a cycle that it is part of."""
    gave_up: bool = False
    lost_in: frozenset[Module] = frozenset()
    """The files in which the trail was lost at something that interpreting them may follow."""
    is_provisional: bool = False


class _TooDeep(Exception):
    """Carries the question to answer first, from an empty stack."""


class _Waiting(Exception):
    """An operand has no facts yet."""


Question = tuple[Hashable, Callable[[], Facts]]
Rule = Callable[["Evaluator", Module, ast.AST], Facts]


class Evaluator:
    """One for each asking file, so that its answers do not depend on which files came before.

    It rests on nothing weaker than its basis.
    """

    def __init__(self, home: Module, rule: Rule, basis: Basis, proved: "Evaluator | None" = None) -> None:
        self.home, self._rule, self._proved = home, rule, proved
        self.follows_callers, self.guesses = basis <= Basis.SEEN_CALLERS, basis <= Basis.GUESSED
        self.join = evidence if self.guesses else either
        self._answers: dict[Hashable, Answer] = {}
        self._open: set[Hashable] = set()
        self._first_round: dict[Hashable, Answer] | None = None
        """In the second round of a question, what its cycles gave in the first."""
        self._provisional: list[Hashable] = []
        self._depth = 0
        self._gave_up, self._lost_in, self._is_provisional = _FRESH

    def answer(self, module: Module, node: ast.AST) -> Answer:
        """A cycle is first taken to add nothing, and then to add what that gave."""
        question = node, partial(self._rule, self, module, node)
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
        # The other evaluator must settle its own deep questions.
        return (self._proved.answer(module, node).facts or ANYTHING) if self._proved else self.facts(module, node)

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
        self._gave_up |= len(candidates) >= MOST_BINDINGS
        return len(candidates) >= MOST_BINDINGS

    def lost(self, module: Module) -> Facts:
        """The facts of a value whose trail ends at something dynamic."""
        self._lost_in |= {module}
        return ANYTHING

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
        facts, gave_up, lost_in, is_provisional = answer
        self._gave_up |= gave_up
        if lost_in:
            self._lost_in |= lost_in
        self._is_provisional |= is_provisional
        return facts

    def _in_cycle(self, key: Hashable) -> Answer:
        if not self.guesses:
            return Answer(ANYTHING)
        if self._first_round is None:
            return Answer(None, is_provisional=True)
        earlier = self._first_round.get(key, Answer(None))
        return Answer(earlier.facts or ANYTHING, earlier.gave_up, earlier.lost_in)

    def _worked_out(self, key: Hashable, compute: Callable[[], Facts]) -> Answer:
        if self._depth >= _DEEPEST:
            raise _TooDeep(key, compute)
        outer = self._gave_up, self._lost_in, self._is_provisional
        self._gave_up, self._lost_in, self._is_provisional = _FRESH
        self._depth += 1
        self._open.add(key)
        try:
            facts: Facts | None = compute()
        except _Waiting:
            facts = None
        finally:
            found = self._gave_up, self._lost_in, self._is_provisional
            self._gave_up, self._lost_in, self._is_provisional = outer
            self._depth -= 1
            self._open.discard(key)
        if facts and facts.is_complete and not facts.nesting:  # What was missed on the way made no difference.
            found = False, frozenset(), found[-1]
        answer = self._answers[key] = Answer(facts, *found)
        if answer.is_provisional:
            self._provisional.append(key)
        return answer
