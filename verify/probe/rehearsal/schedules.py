"""Each optimizer's learning rates in the steps that were cut, found by moving its schedule without training."""

from __future__ import annotations

import contextlib
import itertools
import math
import numbers
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Callable, Iterator, NamedTuple

import numpy as np

from ..events import ScheduleEvent
from ..frames import user_stack
from ..paddle_names import base, core, dygraph_mode, overwrite, read
from ..session import Session
from ..static.programs import stored_in, view
from .loops import Loops

if TYPE_CHECKING:
    from ..journal import Stack
    from ..static.programs import Program

#: Where a schedule object counts: fluid's by step and by epoch, and modern Paddle's.
_POSITIONS = ("step_num", "epoch_num", "last_epoch")
#: How far to look where the length of the training is not known, and at most.
_USUAL_LENGTH, _LONGEST = 1_000_000, 10**10
_SPREAD_POINTS, _MAX_LANDMARKS = 40, 40


class GraphRate(NamedTuple):
    program: Program
    value: Any
    scope: Any


@dataclass
class _Watched:
    optimizer: Any
    graph: GraphRate | None
    stack: Stack
    #: At each update: the schedule's position, or the rate itself where that is a number.
    history: list[float] = field(default_factory=list)


class _Course(NamedTuple):
    #: "update" or "epoch": what moves the schedule on.
    unit: str
    #: The rate so many units after the last update.
    rate_after: Callable[[int], float]
    #: How far ahead the numbers in its definition lie, where its boundaries are to be expected.
    landmarks: list[float]
    #: Whether it divides its counter in float32, and rounds the result down.
    divides: bool = False


class Schedules:
    def __init__(self, session: Session, loops: Loops) -> None:
        self._session, self._loops = session, loops
        self._watched: dict[int, _Watched] = {}
        self._run_plainly = base.Executor.run

    def watch(self, number: int, optimizer: Any, graph: GraphRate | None = None) -> None:
        """Call it before each update."""
        if optimizer is None or not (self._session.plan.compare and self._session.plan.rehearse):
            return
        if number not in self._watched:
            self._watched[number] = _Watched(optimizer, graph, user_stack())
        schedule, history = getattr(optimizer, "_learning_rate", None), self._watched[number].history
        position = _position_name(schedule)
        with contextlib.suppress(AttributeError, TypeError, ValueError):  # a rate of a kind that is not known here
            if position:
                history.append(_as_float(getattr(schedule, position)))
            elif graph is None or isinstance(schedule, float):
                history.append(_plain_rate(optimizer, graph))

    def record(self) -> None:
        session, leader = self._session, self._session.leader
        was_cut = self._loops.skipped_steps or session.is_unfinished
        for number, watched in self._watched.items() if was_cut else ():
            leaders = {each.optimizer: each for each in leader.all(ScheduleEvent)}.get(number) if leader else None
            event = ScheduleEvent(watched.stack, number, session.updates[number])
            mode = base.framework._dygraph_guard(None) if watched.graph else dygraph_mode()
            # A schedule of the user's own may fail in any way when it is moved by a leap.
            with contextlib.suppress(Exception), mode:
                course = self._course(watched)
                if course is not None:
                    points = leaders.points if leaders else self._points(course)
                    event.rates = list(map(course.rate_after, points))
                    event.unit, event.points, event.divides = course.unit, points, course.divides
            session.write(event)

    def _points(self, course: _Course) -> list[int]:
        skipped = self._loops.skipped_steps if course.unit == "update" else self._loops.skipped_passes
        if not 0 < skipped < math.inf:
            skipped = max(
                [_USUAL_LENGTH if course.unit == "update" else 1000, *(2 * x for x in course.landmarks if x < _LONGEST)]
            )
        length = max(1, int(min(skipped, _LONGEST)) - 2)
        spread = [*np.geomspace(1, length, _SPREAD_POINTS), *np.linspace(1, length, _SPREAD_POINTS)]
        landmarks = sorted({round(each) for each in course.landmarks if 1 <= each <= length})[:_MAX_LANDMARKS]
        near = [landmark + offset for landmark in landmarks for offset in range(-2, 4)]
        return sorted({int(point) for point in spread + near if 1 <= point <= length})

    def _course(self, watched: _Watched) -> _Course | None:
        """None for a rate that the program sets itself, or that depends on its results."""
        schedule, history = watched.optimizer._learning_rate, watched.history
        if "Plateau" in type(schedule).__name__:
            return None
        if _position_name(schedule):
            return _course_of_object(schedule, history)
        if history:
            return _Course("update", lambda _: history[-1], []) if len(set(history)) == 1 else None
        return self._course_in_graph(watched.graph) if watched.graph else None

    def _course_in_graph(self, graph: GraphRate) -> _Course | None:
        part = graph.program.computing_only(graph.value, self._session.parameters.by_label)
        if part is None:
            return None
        program, rate, names = part
        executor = base.Executor(core.CPUPlace())

        def run() -> float:
            return _as_float(self._run_plainly(executor, program, None, [rate], scope=graph.scope)[0])

        def numbers_stored() -> dict[str, Any]:
            arrays = {name: read(stored_in(graph.scope, name)) for name in names}
            return {name: array for name, array in arrays.items() if array is not None and array.size == 1}

        # A counter is whatever two runs move equally far.
        start, _, once, _, twice = numbers_stored(), run(), numbers_stored(), run(), numbers_stored()
        strides = {name: once[name] - start[name] for name in start}
        counters = {name: by for name, by in strides.items() if by.item() >= 1 and twice[name] - once[name] == by}

        def rate_after(updates: int) -> float:
            for name, stride in counters.items():
                overwrite(stored_in(graph.scope, name), start[name] + stride * (updates - 1))
            return run()

        counted = max((start[name].item() for name in counters), default=0)
        landmarks = [number - counted for number in view(program).constants()]
        return _Course("update", rate_after, landmarks, "floor" in str(program))


def _course_of_object(schedule: Any, history: list[float]) -> _Course:
    strides = {later - earlier for earlier, later in zip(history, history[1:]) if later >= earlier}
    unit, stride = ("update", max(strides, default=1)) if len(strides) <= 1 else ("epoch", 1)
    name = _position_name(schedule)
    # One of fluid's may hold others, each with a counter of its own that has gone one stride past the last update.
    family = {each: each.step_num for each in _family(schedule) if name == "step_num" and hasattr(each, "step_num")}

    def rate_after(units: int) -> float:
        for member, position in family.items():
            member.step_num = position + int(stride) * (units - 1)
        if not family:
            (schedule.epoch if name == "epoch_num" else schedule.step)(int(history[-1] + stride * units))
        return _as_float(schedule())

    settings = [value for member in _family(schedule) for value in vars(member).values()]
    flat = itertools.chain.from_iterable(each if isinstance(each, (list, tuple)) else [each] for each in settings)
    landmarks = [(float(each) - history[-1]) / (stride or 1) for each in flat if isinstance(each, numbers.Real)]
    return _Course(unit, rate_after, landmarks, bool(getattr(schedule, "staircase", False)))


def _family(schedule: Any) -> Iterator[Any]:
    yield schedule
    for value in vars(schedule).values():
        if _position_name(value):
            yield from _family(value)


def _position_name(schedule: Any) -> str | None:
    return next((name for name in _POSITIONS if name in getattr(schedule, "__dict__", ())), None)


def _plain_rate(optimizer: Any, graph: GraphRate | None) -> float:
    if graph is None:  # the tensor, which a program may change in place, is made at the first update
        tensor = optimizer._global_learning_rate()
        return _as_float(optimizer._learning_rate if tensor is None else tensor)
    stored = read(stored_in(graph.scope, graph.value.name)) if getattr(graph.value, "persistable", False) else None
    return _as_float(optimizer._learning_rate if stored is None else stored)


def _as_float(value: Any) -> float:
    """As a float32, in which Paddle keeps a rate."""
    return float(np.asarray(value.numpy() if hasattr(value, "numpy") else value, "float32").ravel()[0])
