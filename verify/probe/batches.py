"""Records the data that a program feeds, and lends the leader's where seeding does not make them agree."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import TYPE_CHECKING, Any, NamedTuple

from .events import BatchEvent
from .frames import user_stack
from .seeding import generator_state
from .session import Session

if TYPE_CHECKING:
    from .journal import Array

_MAX_BYTES = 512 << 20


class LentInput(NamedTuple):
    array: Array
    lod: Any


class Batches:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._bytes = 0
        self._on_loan: dict[tuple[int, str], deque[BatchEvent]] | None = None

    def exchange(self, key: str, array: Array, lod: Any = None) -> LentInput | None:
        """Records one input. Returns the leader's input with this key, if that is to be used instead."""
        session = self._session
        if not (session.plan.compare and session.is_observed) or session.finishing or array.dtype.kind not in "biuf":
            return None
        self._bytes += array.nbytes
        if self._bytes < _MAX_BYTES:
            session.write(BatchEvent(user_stack(), key, session.journal.save(array), lod, generator_state()))
        if not session.plan.borrow_batches or session.leader is None:
            return None
        if self._on_loan is None:
            self._on_loan = defaultdict(deque)
            for batch in session.leader.all(BatchEvent):
                self._on_loan[batch.after_steps, batch.key].append(batch)
        waiting = self._on_loan[session.steps, key]
        if not waiting:
            return None
        batch = waiting.popleft()
        lent = session.leader.array(batch.array).astype(array.dtype)
        return LentInput(lent.reshape(array.shape) if lent.size == array.size else lent, batch.lod)
