"""The parts of the page that show a verdict."""

from collections.abc import Iterator

from ...sources.paths import shortest
from ...verify.verdict import Failure, KnownReason, Measurement, Place, Rehearsal, Verdict
from ..verdicts import ISOLATION, count_agreeing, severity
from .markup import Markup, bullets, joined, section, table, tag
from .plot import error_plot, format_error

_QUANTITIES = {
    "loss": "Loss",
    "gradient": "Gradients",
    "update": "Parameters after the update",
    "evaluation": "Evaluation mode",
    "output": "Outputs",
    "printed": "Printed numbers",
    "saved": "Saved files",
    "learning rate": "Later learning rates",
    "loop": "Lengths of loops",
}
_HEADINGS = ("Compared", "Agree", "Largest error", "Where")


def causes(verdict: Verdict) -> Iterator[Markup | None]:
    """Why the verdict is what it is."""
    if found := verdict.divergence:
        places = (
            _code_at(found.original, "Original: "),
            _code_at(found.original_layer, "In the layer built at "),
            _code_at(found.new, "New: "),
            _code_at(found.new_layer, "In the layer built at "),
        )
        yield section("First difference", tag("p", found.description), *places)
    for run in verdict.runs:
        if run.failure:
            yield section(f"Failure: {run.label}, on Paddle {run.paddle}", *map(_failure, run.failures))
    yield section("Known reasons for a difference", bullets(map(_known_reason, verdict.known_reasons)))


def evidence(verdict: Verdict) -> Iterator[Markup | None]:
    runs = ((run.label, tag("code", str(shortest(run.script))), run.paddle, run.summary) for run in verdict.runs)
    yield section("What was run", table(("Run", "Script", "Paddle", "Result"), runs), _compared(verdict))
    if verdict.rehearsal:
        yield section("Rehearsal", *_rehearsal(verdict.rehearsal))
    yield section("Error per parameter", error_plot(verdict.measurements))
    yield section("Warnings", bullets(verdict.warnings))
    without = (
        f"No gradient ({run.label}): {', '.join(run.without_gradient)}" for run in verdict.runs if run.without_gradient
    )
    yield section("Limits of this proof", bullets([*verdict.notes, *without]))
    yield section("Rewritten lines that never ran", *map(_code_at, verdict.unreached))
    yield section("Lines that name fluid and never ran", *map(_code_at, verdict.fluid_left))
    if verdict.isolation:
        yield section("Your files", tag("p", f"Isolation: {ISOLATION[verdict.isolation]}."))


def _rehearsal(rehearsal: Rehearsal) -> Iterator[Markup | None]:
    ending = f"Not to the end: {rehearsal.ended_early}" if rehearsal.ended_early else "To the program's end"
    yield tag("p", f"{ending}. Steps: {rehearsal.steps}.")
    yield table(_HEADINGS, [_row(each.worst, f"{each.agreeing} of {each.compared}") for each in rehearsal.agreements])
    yield from (_code_at(place, "Cut short: ") for place in rehearsal.cuts)


def _compared(verdict: Verdict) -> Markup | None:
    groups: dict[str, list[Measurement]] = {}
    for measurement in verdict.measurements:
        groups.setdefault(measurement.quantity, []).append(measurement)
    compared = table(_HEADINGS, [_row(max(group, key=severity), count_agreeing(group)) for group in groups.values()])
    return tag("div", compared, style="margin-top: 1rem") if compared else None


def _row(worst: Measurement, agreeing: str) -> list[str | Markup]:
    error = tag("span", format_error(worst.error), class_="good" if worst.agrees else "bad")
    where = joined([tag("code", worst.name), f", step {worst.step}", worst.remark and f": {worst.remark}"])
    return [_QUANTITIES.get(worst.quantity, worst.quantity), agreeing, error, where]


def _failure(failure: Failure) -> Markup:
    facts = [failure.op and f"Operator: {failure.op}.", failure.rule and f"Rule: {failure.rule}.", failure.advice]
    return joined([tag("pre", failure.error), _code_at(failure.place), tag("p", " ".join(filter(None, facts)))])


def _known_reason(reason: KnownReason) -> Markup:
    state = " (accepted)" if reason.accepted else ""
    return joined([tag("b", reason.name), f"{state}, in {reason.op}: {reason.explanation}", _code_at(reason.place)])


def _code_at(place: Place | None, label: str = "") -> Markup | None:
    if not place:
        return None
    where = tag("code", f"{shortest(place.path)}:{place.in_notebook or place.line}")
    return tag("div", label, where, place.text and tag("pre", place.text))
