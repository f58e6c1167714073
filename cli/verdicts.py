"""A verdict as text for the terminal."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import click

from ..sources.wording import first_few, plural
from ..verify.verdict import Divergence, Failure, Measurement, Outcome, Place, Rehearsal, Run, Verdict
from .terminal import printable, shorten

_COLOURS = {Outcome.PASSED: "green", Outcome.FAILED: "red"}
_QUANTITIES = ("output", "loss", "gradient", "update", "evaluation")
_ACTIONS = {"stop": "must be stopped", "free": "must not be stopped", "stop-output": "needs a stopped result"}
ISOLATION = {
    "overlay": "an overlay in a private mount namespace took every write",
    "landlock": "Landlock refused every write outside the scratch folder",
    "none": "none; only writes through Python and Paddle were redirected",
}
_MOST_PLACES = 20
_LONGEST_CODE = 100
_LONGEST_REHEARSAL_REMARK = 49


def render_verdict(verdict: Verdict) -> str:
    sections = [
        [line for run in verdict.runs for line in _run(run)],
        _table(verdict.measurements),
        list(_rehearsal(verdict.rehearsal)) if verdict.rehearsal else [],
        list(_divergence(verdict.divergence)) if verdict.divergence else [],
        list(_remarks(verdict)),
        list(_never_ran(verdict.unreached, "rewritten line", "")),
        list(_never_ran(verdict.fluid_left, "line", " with a name of fluid")),
        [f"Isolation: {ISOLATION[verdict.isolation]}."] if verdict.isolation else [],
        [f"{_outcome(verdict.outcome, verdict.outcome.value.upper())}: {printable(verdict.summary)}"],
    ]
    return "\n\n".join("\n".join(section) for section in sections if section)


def severity(measurement: Measurement) -> tuple[bool, float]:
    return not measurement.agrees, math.inf if math.isnan(measurement.error) else measurement.error


def count_agreeing(measurements: Sequence[Measurement]) -> str:
    return f"{sum(measurement.agrees for measurement in measurements)} of {len(measurements)}"


def _outcome(outcome: Outcome, text: str) -> str:
    return click.style(text, fg=_COLOURS.get(outcome, "yellow"), bold=True)


def _run(run: Run) -> Iterator[str]:
    label = "" if run.label == "script" else f"{run.label}: "
    is_compared = run.label in ("original", "new")
    word = "ran" if run.outcome is Outcome.PASSED and is_compared else run.outcome.value
    yield f"{label}{printable(str(run.script))} on Paddle {run.paddle}: {_outcome(run.outcome, word)}"
    if run.failure:
        for failure in run.failures:
            yield from _failure(failure)
    elif run.outcome is Outcome.PASSED:
        yield f"  {printable(run.summary)}"
    if run.with_gradient and not is_compared:
        yield f"  gradient: {printable(first_few(run.with_gradient))}"
        if run.without_gradient:
            yield f"  no gradient: {printable(first_few(run.without_gradient))}"


def _failure(failure: Failure) -> Iterator[str]:
    yield f"  error: {printable(failure.error)}"
    if failure.op:
        yield f"  op:    {failure.op}"
    if failure.place:
        yield f"  at:    {_place(failure.place)}"
    if failure.rule:
        yield f"  rule:  {failure.rule}"
    if failure.advice:
        yield f"  {failure.advice}"
    for suspect in failure.suspects:
        where = f"{printable(str(suspect.place))}: " if suspect.place else ""
        made = f" (made at {printable(str(suspect.origin))})" if suspect.origin else ""
        yield f"  {where}`{suspect.argument}` of {suspect.op}{made} {_ACTIONS[suspect.action]} [{suspect.rule}]"


def _table(measurements: Sequence[Measurement]) -> list[str]:
    """A row for each quantity of each step."""
    if not measurements:
        return []
    rows = [("step", "quantity", "agree", "largest error", "in")]
    rows += [_row(list(group)) for _, group in groupby(sorted(measurements, key=_row_order), _row_order)]
    return _aligned(rows)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _rehearsal(rehearsal: Rehearsal) -> Iterator[str]:
    if rehearsal.agreements:
        rows = [("rehearsal", "agree", "largest error", "in")]
        for agreement in rehearsal.agreements:
            worst = agreement.worst
            where = _where(worst, with_remark=len(worst.remark) <= _LONGEST_REHEARSAL_REMARK)
            rows.append((worst.quantity, f"{agreement.agreeing} of {agreement.compared}", _error(worst), where))
        yield from _aligned(rows)
    for place in rehearsal.cuts:
        yield f"cut short: {_place(place)}"


def _row_order(measurement: Measurement) -> tuple[bool, int, int]:
    return measurement.quantity == "evaluation", measurement.step, _QUANTITIES.index(measurement.quantity)


def _row(measurements: list[Measurement]) -> tuple[str, str, str, str, str]:
    worst = max(measurements, key=severity)
    return str(worst.step), worst.quantity, count_agreeing(measurements), _error(worst), _where(worst)


def _error(measurement: Measurement) -> str:
    return f"{measurement.error:.1e}" if math.isfinite(measurement.error) else "-"


def _where(found: Measurement, *, with_remark: bool = True) -> str:
    name = found.name if found.new_name in (found.name, "") else f"{found.name or '-'} / {found.new_name}"
    return printable(f"{name} ({found.remark})" if with_remark and found.remark else name)


def _divergence(divergence: Divergence) -> Iterator[str]:
    yield f"First difference: {printable(divergence.description)}"
    for label, place, layer in (
        ("original:", divergence.original, divergence.original_layer),
        ("new:", divergence.new, divergence.new_layer),
    ):
        if place:
            yield f"  {label:<10}{_place(place)}"
        if layer:
            yield f"  {'':<10}in the layer built at {_place(layer)}"


def _remarks(verdict: Verdict) -> Iterator[str]:
    for reason in verdict.known_reasons:
        state = "accepted" if reason.accepted else f"to accept it: --accept {reason.name}"
        yield f"known reason: {reason.op}: {reason.explanation} ({state})"
        if reason.place:
            yield f"  {_place(reason.place)}"
    for warning in verdict.warnings:
        yield f"{click.style('warning:', fg='yellow')} {printable(warning)}"
    for note in verdict.notes:
        yield f"note: {printable(note)}"


def _never_ran(places: Sequence[Place], noun: str, kind: str) -> Iterator[str]:
    if places:
        yield f"{plural(len(places), noun)}{kind} never ran:"
    for place in places[:_MOST_PLACES]:
        yield f"  {_place(place)}"
    if len(places) > _MOST_PLACES:
        yield f"  and {len(places) - _MOST_PLACES} more, which --format json lists"


def _place(place: Place) -> str:
    return printable(f"{place}: {shorten(place.text, _LONGEST_CODE)}" if place.text else str(place))
