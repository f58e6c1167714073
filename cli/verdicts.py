"""A verdict as text for the terminal."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import click

from ..verify.verdict import Divergence, Failure, Measurement, Outcome, Place, Run, Verdict
from .terminal import plural, printable

_COLOURS = {Outcome.PASSED: "green", Outcome.FAILED: "red"}
_MAX_LISTED = 20


def render_verdict(verdict: Verdict) -> str:
    sections = [
        [line for run in verdict.runs for line in _run(run)],
        _table(verdict.measurements),
        list(_divergence(verdict.divergence)) if verdict.divergence else [],
        list(_remarks(verdict)),
        list(_unreached(verdict.unreached)),
        [f"{_outcome(verdict.outcome, verdict.outcome.value.upper())}: {printable(verdict.summary)}"],
    ]
    return "\n\n".join("\n".join(section) for section in sections if section)


def _outcome(outcome: Outcome, text: str) -> str:
    return click.style(text, fg=_COLOURS.get(outcome, "yellow"), bold=True)


def _run(run: Run) -> Iterator[str]:
    label = "" if run.label == "script" else f"{run.label}: "
    word = "ran" if run.outcome is Outcome.PASSED and run.label in ("original", "new") else run.outcome.value
    yield f"{label}{printable(str(run.script))} on Paddle {run.paddle}: {_outcome(run.outcome, word)}"
    if run.failure:
        yield from _failure(run.failure)
    elif run.outcome is Outcome.PASSED:
        yield f"  {printable(run.summary)}"
    if run.with_gradient and run.label not in ("original", "new"):
        yield f"  gradient: {_names(run.with_gradient)}"
        if run.without_gradient:
            yield f"  no gradient: {_names(run.without_gradient)}"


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
        verb = {"stop": "must be stopped", "free": "must not be stopped", "stop-output": "needs a stopped result"}
        where = f"{printable(str(suspect.place))}: " if suspect.place else ""
        made = f" (made at {printable(str(suspect.origin))})" if suspect.origin else ""
        yield f"  {where}`{suspect.argument}` of {suspect.op}{made} {verb[suspect.action]} [{suspect.rule}]"


def _table(measurements: Sequence[Measurement]) -> list[str]:
    """A row for each quantity of each step, showing its worst value."""
    order = ["output", "loss", "gradient", "update", "evaluation"]

    def key(measurement: Measurement) -> tuple[bool, int, int]:
        return measurement.quantity == "evaluation", measurement.step, order.index(measurement.quantity)

    rows = [("step", "quantity", "agree", "largest error", "in")]
    for _, group in groupby(sorted(measurements, key=key), key):
        values = list(group)
        worst = max(values, key=lambda value: (not value.agrees, value.error))
        name = worst.name if worst.new_name in (worst.name, "") else f"{worst.name or '-'} / {worst.new_name}"
        rows.append(
            (
                str(worst.step),
                worst.quantity,
                f"{sum(value.agrees for value in values)} of {len(values)}",
                f"{worst.error:.1e}" if math.isfinite(worst.error) else "-",
                printable(f"{name} ({worst.remark})" if worst.remark else name),
            )
        )
    widths = [max(len(row[column]) for row in rows) for column in range(5)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if measurements else []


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


def _unreached(places: Sequence[Place]) -> Iterator[str]:
    if places:
        yield f"{plural(len(places), 'rewritten line')} never ran:"
    for place in places[:_MAX_LISTED]:
        yield f"  {_place(place)}"
    if len(places) > _MAX_LISTED:
        yield f"  and {len(places) - _MAX_LISTED} more, which --format json lists"


def _place(place: Place) -> str:
    text = place.text if len(place.text) <= 100 else place.text[:97] + "..."
    return printable(f"{place}: {text}" if text else str(place))


def _names(names: Sequence[str]) -> str:
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return printable(", ".join(names[:8])) + more
