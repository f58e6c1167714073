"""Finds the parameters that feed a loss and are not trained by it, with the line at which that happens.

The graph says where a gradient ends, and the gradients of the run say whether a parameter is left with none.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ...analysis.dialects.dialect import dialect_of
from ...analysis.dialects.versions import fluid_release, has_fluid
from ...sources.wording import first_few
from ..probe.events import (
    GraphEvent,
    OmittedEvent,
    OptimizedEvent,
    ParameterEvent,
    RepeatedIndexEvent,
    StepEvent,
)
from ..probe.graph import TakeOut
from ..running.trial_runner import TrialRunner
from ..running.trials import Trial
from ..verdict import LostGradient
from .gradient_paths import Barrier, Blockage, GradientPaths, Stack
from .lost_wording import WORDINGS

#: Few who write these mean to end a gradient, so they are named even where the parameters get one by another path.
_SELDOM_MEANT = (Barrier.SORTED_VALUES, Barrier.STOPPED_TARGET, Barrier.LOOP_VARIABLE, Barrier.COPY)
#: Each costs another run of the first steps.
_MOST_TAKE_OUTS_TRIED = 6
_ALL, _PART, _NO_UPDATE = "no gradient reaches {}", "a part of the gradient of {} is lost", "nothing updates {}"


def find_lost_gradients(runner: TrialRunner, trial: Trial) -> tuple[LostGradient, ...]:
    """Faults first, and one entry for each line and cause."""
    merged: dict[tuple[object, ...], tuple[_Shortfall, set[str]]] = {}
    for loss, labels in _Search(runner, trial).losses():
        if labels:
            key = (loss.cause, trial.place(loss.stack), loss.effect, loss.is_fault)
            merged.setdefault(key, (loss, set()))[1].update(labels)
    order = {each.label: position for position, each in enumerate(trial.recording.all(ParameterEvent))}
    found = [
        _worded(trial, loss, sorted(labels, key=lambda each: order.get(each, 0))) for loss, labels in merged.values()
    ]
    first_of_line: dict[tuple[object, ...], LostGradient] = {}
    for each in sorted(found, key=lambda each: not each.is_fault):
        first_of_line.setdefault((each.cause, each.place), each)
    return tuple(first_of_line.values())


class _Shortfall(NamedTuple):
    cause: str
    stack: Stack
    effect: str
    is_fault: bool
    what: str = ""


def _at(blockage: Blockage, effect: str, is_fault: bool) -> _Shortfall:
    return _Shortfall(blockage.barrier.value, blockage.stack, effect, is_fault, blockage.op.replace("top_k", "topk"))


def _worded(trial: Trial, loss: _Shortfall, labels: list[str]) -> LostGradient:
    why, advice, rule = WORDINGS[loss.cause]
    description = f"{loss.effect.format(first_few(labels))}: {why.format(what=loss.what)}"
    rule = rule if fluid_release(trial.paddle) else None
    return LostGradient(loss.cause, tuple(labels), trial.place(loss.stack), description, loss.is_fault, advice, rule)


_Found = Iterator[tuple[_Shortfall, Collection[str]]]


class _Search:
    def __init__(self, runner: TrialRunner, trial: Trial) -> None:
        self._runner, self._trial, self._recording = runner, trial, trial.recording
        events = [each for each in self._recording.all(GraphEvent) if each.is_of_a_loss]
        self._passes = [
            (
                each,
                GradientPaths(
                    each.graph, is_old_fluid=bool(fluid_release(trial.paddle)), is_static=each.mode == "static"
                ),
            )
            for each in events
        ]
        feeding = {label for _, paths in self._passes for label in paths.labels(paths.loss.feeding)}
        self._carried = {label for _, paths in self._passes for label in paths.labels(paths.loss.carried)}
        self._optimizers = self._recording.all(OptimizedEvent)
        every = feeding | {each.label for each in self._recording.all(ParameterEvent)}
        given = [every if each.labels is None else set(each.labels) for each in self._optimizers]
        self._optimized = set().union(*given) if given else every
        #: Those that no path gives a gradient.
        self._cut_off = every - set(self._recording.trained) - self._carried

    def losses(self) -> _Found:
        explained: set[str] = set()
        for find in (self._omitted, self._cut_by_accident, self._through_numpy, self._cut_by_choice, self._unexplained):
            for loss, labels in find():
                if loss.effect == _PART:
                    yield loss, labels
                else:
                    yield loss, set(labels) - explained
                    explained.update(labels)
        yield from self._overwritten()
        yield from self._gathered_twice()

    def _omitted(self) -> _Found:
        """A parameter that no optimizer has is a teacher's or was left out on purpose, unless something shows more."""
        left_out = self._carried - self._optimized
        for each in self._recording.all(OmittedEvent):
            if each.label in left_out and self._optimized.issuperset(each.given):
                cause = "plain container" if each.container else "made too late"
                yield _Shortfall(cause, each.stack, _NO_UPDATE, True, each.container or ""), [each.label]
        by_line: dict[str, list[ParameterEvent]] = defaultdict(list)
        for parameter in self._recording.all(ParameterEvent):
            by_line[repr(parameter.stack)].append(parameter)
        for made in by_line.values():
            steps = {each.after_steps for each in made if each.is_random and each.label not in self._optimized}
            if len(steps) > 1:
                yield (
                    _Shortfall("made at each step", made[0].stack, _NO_UPDATE, True),
                    left_out & {each.label for each in made},
                )
        for event, paths in self._passes:
            carried = paths.labels(paths.loss.carried)
            own = (each.stack for each in self._optimizers if not carried.isdisjoint(each.labels or ()))
            yield _Shortfall("not optimized", next(own, event.stack), _NO_UPDATE, False), left_out & carried

    def _cut_by_accident(self) -> _Found:
        for event, paths in self._passes:
            by_choice = {label for each in paths.blockages(chosen=True) for label in paths.labels(each.behind.feeding)}
            for each in (self._where_asked_for(each, event) for each in paths.blockages(chosen=False)):
                behind = paths.labels(each.behind.meant) & self._optimized
                if each.barrier is Barrier.EVAL:  # also where earlier steps did train
                    yield _at(each, _ALL, True), behind
                    continue
                # A teacher that gives labels may also give a mask.
                lost = behind & self._cut_off - (by_choice if each.barrier is Barrier.DISCRETE else set())
                yield _at(each, _ALL, True), lost
                if each.behind.carried and not lost:
                    yield from self._cut_in_part(paths, each, behind & paths.labels(each.behind.carried))

    def _where_asked_for(self, blockage: Blockage, loss: GraphEvent) -> Blockage:
        """A static gradient operator has the line of its forward one. The user must change the line that made it."""
        if blockage.barrier is not Barrier.SECOND_DERIVATIVE or loss.mode != "static":
            return blockage
        for event in reversed(list(takewhile(lambda each: each is not loss, self._recording.all(GraphEvent)))):
            feeding = event.graph.upstream(event.graph.roots)
            if any(each.stack == blockage.stack and not feeding.isdisjoint(each.written) for each in event.graph.nodes):
                return replace(blockage, stack=event.stack)
        return blockage

    def _cut_in_part(self, paths: GradientPaths, blockage: Blockage, labels: set[str]) -> _Found:
        barrier, is_dead = blockage.barrier, paths.is_in_dead_term(blockage.value)
        if barrier in (Barrier.SECOND_DERIVATIVE, Barrier.GRAD_WITHOUT_GRAPH):
            # Elsewhere, as in adversarial training, a gradient is meant to be a constant.
            if paths.is_in_penalty(blockage.value):
                yield _at(blockage, _PART, True), labels
        elif barrier in _SELDOM_MEANT or is_dead:
            is_wrong = barrier is Barrier.LOOP_VARIABLE and not paths.graph.values[blockage.value].stopped
            yield _at(blockage, _PART, is_wrong or (is_dead and barrier in _SELDOM_MEANT)), labels - self._cut_off

    def _through_numpy(self) -> _Found:
        """Python's own arithmetic is not traced. A run with NaN for a value shows whether the value comes back."""
        candidates: dict[str, list[tuple[GradientPaths, TakeOut]]] = defaultdict(list)
        since: dict[str, int] = {}
        for event, paths in self._passes:
            for taken in reversed(paths.graph.taken_out):
                if self._lost_with(paths, taken) or (
                    paths.reach(taken.value).carried and paths.may_return_as_a_term(taken)
                ):
                    candidates[repr(taken.stack)].append((paths, taken))
                    since.setdefault(repr(taken.stack), event.after_steps)
        for group in list(candidates.values())[:_MOST_TAKE_OUTS_TRIED]:
            stack = group[0][1].stack
            in_loss, in_gradients = self._spread_of_nan(stack, since[repr(stack)])
            for paths, taken in group if in_loss or in_gradients else ():
                reach, lost = paths.reach(taken.value), self._lost_with(paths, taken)
                yield _Shortfall("numpy", stack, _ALL, True), lost & paths.labels(reach.meant)
                for each in paths.blockages(chosen=True, start=[taken.value]):
                    yield _at(each, _ALL, False), lost & paths.labels(each.behind.feeding)
                if not in_gradients and not lost:
                    yield _Shortfall("numpy", stack, _PART, True), paths.labels(reach.carried) & self._optimized

    def _lost_with(self, paths: GradientPaths, taken: TakeOut) -> set[str]:
        if paths.graph.values[taken.value].parameter:  # to be saved, clipped or copied
            return set()
        return paths.labels(paths.reach(taken.value).feeding) & self._cut_off & self._optimized

    def _spread_of_nan(self, stack: Stack, after_steps: int) -> tuple[bool, bool]:
        """Whether it reaches the loss and the gradients, in the first step that it reaches at all."""
        poisoned = self._runner.run_poisoned(
            self._trial, stack, rehearse=after_steps >= len(self._recording.first_steps)
        )
        for sound, step in zip(self._recording.all(StepEvent), poisoned.recording.all(StepEvent), strict=False):
            if any(_not_finite(self._trial, sound)):
                break
            if any(spread := _not_finite(poisoned, step)):
                return spread
        return False, False

    def _cut_by_choice(self) -> _Found:
        for _, paths in self._passes:
            for each in paths.blockages(chosen=True):
                yield _at(each, _ALL, False), paths.labels(each.behind.feeding) & self._cut_off

    def _unexplained(self) -> _Found:
        """A gradient of zero is no sign, as a dead ReLU or a branch that was not taken gives one."""
        given = {label for step in self._recording.all(StepEvent) for label in step.gradients}
        for event, paths in self._passes if not self._recording.idle_optimizers else ():
            yield (
                _Shortfall("unknown", event.stack, _ALL, False),
                paths.labels(paths.loss.carried) & self._optimized - given,
            )

    def _overwritten(self) -> _Found:
        dialect = dialect_of(self._trial.paddle) if has_fluid(self._trial.paddle) else None
        carried_at: dict[str, set[str]] = {}
        for event, paths in self._passes if dialect and dialect.backward_overwrites_gradients else ():
            carried = paths.labels(paths.loss.carried) & self._optimized
            earlier = carried_at.get(repr(event.earlier_pass), set()) & set(event.held)
            # In a GAN the earlier pass is for the parameters of another optimizer, and those keep its gradients.
            owners = [set(each.labels or carried | earlier) for each in self._optimizers]
            if not any(each & earlier and not each & carried for each in owners):
                yield _Shortfall("overwritten", event.stack, _PART, not event.was_read), earlier & carried
            carried_at[repr(event.stack)] = carried

    def _gathered_twice(self) -> _Found:
        repeating = [each.stack for each in self._recording.all(RepeatedIndexEvent)]
        for _, paths in self._passes if repeating else ():
            for node in paths.graph.nodes:
                is_suspect = node.op == "gather" and node.attributes.get("overwrite", True) and node.stack in repeating
                if is_suspect and paths.carries_gradient(node):
                    # Indices that the model computes meet by chance, and change as it learns.
                    is_fault = not (self._trial.has_synthetic_data or paths.reach(node.inputs["Index"][0]).feeding)
                    labels = paths.labels(paths.reach(node.inputs["X"][0]).carried) & self._optimized
                    yield _Shortfall("repeated index", node.stack, _PART, is_fault), labels


def _not_finite(trial: Trial, step: StepEvent) -> tuple[bool, bool]:
    """Whether a loss is not finite, and whether a gradient is not."""
    losses = (np.isfinite(trial.recording.array(key)).all() for key in step.losses)
    return not all(losses), not all(each.finite for each in step.gradients.values())
