"""Makes conditions on a counter come true in the last passes of a loop that was cut, as they would have later.

`if step % 5000 == 0: evaluate()` comes due in the loop's next pass, and `if step >= 10**6: export(); break` in its
last. Each is forced once, and only if its counter has never fallen and the condition has not come true by itself.
"""

from __future__ import annotations

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..events import ForcedEvent
from ..frames import user_stack
from ..session import Session
from .loops import Loops, Stage

#: Each comparison, with how far past its right side the counter is when the result changes.
COMPARISONS = {
    "Eq": (operator.eq, 0),
    "GtE": (operator.ge, 0),
    "Gt": (operator.gt, 1),
    "Lt": (operator.lt, 0),
    "LtE": (operator.le, 1),
}
_INTEGERS = (int, np.int32, np.int64)


@dataclass
class _Condition:
    count: int
    #: The period or the bound, which must stay the same.
    goal: int
    is_waiting: bool = True
    #: What its counter would be at the end, if that is the one that a `while` loop limits.
    final_count: int | None = None


class Counters:
    def __init__(self, session: Session, loops: Loops) -> None:
        self._session, self._loops = session, loops
        self._conditions: dict[str, _Condition] = {}

    def remainder(self, site: str, count: Any, period: Any, wanted: Any) -> Any:
        result = count % period
        if type(count) in _INTEGERS and type(period) in _INTEGERS and type(wanted) in _INTEGERS:
            has_risen = self._has_risen(site, count, period, is_due=result == wanted and count > wanted)
            if has_risen and result != wanted and self._force(site, "periodic", count, (wanted - count) % period):
                return wanted
            final_count = self._conditions[site].final_count
            if final_count is not None and self._is_time_for("final") and self._loops.running[-1].is_in_last_pass:
                return final_count % period  # as the real last pass has it, which may save the final checkpoint
        return result

    def compare(self, site: str, comparison: str, count: Any, right: Any) -> Any:
        compute, past = COMPARISONS[comparison]
        if type(count) in _INTEGERS and type(right) in _INTEGERS:
            bound, earlier = right + past, self._conditions.get(site)
            is_ahead = earlier is not None and earlier.count < bound
            is_due = count == bound if comparison == "Eq" else count >= bound
            has_risen = self._has_risen(site, count, bound, is_due)
            if has_risen and is_ahead and self._force(site, "final", count, bound - count):
                return compute(bound, right)
        return compute(count, right)

    def limit(self, comparison: str, count: Any, right: Any) -> Any:
        """The test of a `while` loop, which tells how many passes it has left."""
        compute, past = COMPARISONS[comparison]
        if type(count) in _INTEGERS and type(right) in _INTEGERS:
            loop = self._loops.running[-1]
            if loop.first_count is None:
                loop.first_count = count
            elif count > loop.first_count:
                loop.left = float((right + past - count) * loop.passes / (count - loop.first_count))
                for condition in self._conditions.values() if self._loops.trains(loop) else ():
                    condition.final_count = right + past if condition.count == count else None
        return compute(count, right)

    def _has_risen(self, site: str, count: int, goal: int, is_due: bool) -> bool:
        condition = self._conditions.get(site)
        if condition is None:
            self._conditions[site] = _Condition(count, goal, not is_due)
            return False
        earlier, condition.count = condition.count, count
        condition.is_waiting &= bool(not is_due and count >= earlier and goal == condition.goal)
        return condition.is_waiting and count > earlier

    def _force(self, site: str, kind: str, count: int, distance: int) -> bool:
        session = self._session
        if session.pace.budget is None or session.finishing or not self._is_time_for(kind):
            return False
        if self._lies_beyond_the_loop(count, distance):
            return False
        if session.pace.follows and session.leader:
            forced = {(each.kind, each.after_steps) for each in session.leader.all(ForcedEvent)}
            if (kind, session.steps) not in forced:
                return False
        self._conditions[site].is_waiting = False
        session.write(ForcedEvent(user_stack(), kind, int(distance)))
        return True

    def _is_time_for(self, kind: str) -> bool:
        running = self._loops.running
        training = [loop for loop in running if self._loops.trains(loop)]
        if not any(loop.stage for loop in training) or running[-1] is not training[-1]:
            return False
        if kind == "periodic":
            return True
        outermost = next(position for position, loop in enumerate(training) if loop.stage)
        return all(loop.is_in_last_pass for loop in training[: outermost + 1])

    def _lies_beyond_the_loop(self, count: int, distance: int) -> bool:
        """Whether the counter is that of a `range`, or one more, and the whole range would not get there."""
        for loop in self._loops.running:
            if isinstance(loop.sequence, range) and 0 <= count - loop.item <= 1 and loop.stage >= Stage.NEXT_PASS:
                return bool(loop.item + distance > loop.sequence[-1])
        return False
