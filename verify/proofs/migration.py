"""Proves that a migrated program learns what the original did, or finds where it does not."""

import math
from dataclasses import replace
from typing import Any

from ..comparing.divergence import Trace, cut_gradient, describe_mismatch, forward_divergence
from ..comparing.false_alarms import settle
from ..comparing.initializers import initializer_warnings
from ..comparing.known import known_reasons
from ..comparing.measuring import Located, plain
from ..probe.graph import Graph
from ..probe.journal import OBSERVATIONS
from ..running.trials import Laboratory, Side, Trial
from ..runtimes.releases import has_fluid
from ..verdict import Failure, KnownReason, Outcome, Place, Run, Verdict
from .summaries import (
    count,
    crash,
    describe_failure,
    failure_of,
    missing_module,
    obstacle,
    read_run,
    refused_for_lack_of_gpu,
    run_notes,
    run_warnings,
)


def run_pair(lab: Laboratory, first: Side, second: Side, **wishes: Any) -> tuple[Trial, Trial]:
    """Both start at once; the second waits for the first one's initial parameters when it creates its own."""
    leader = lab.start(first, compare=True, **wishes)
    follower = lab.start(second, leader, compare=True, **wishes)
    leader.wait()
    if refused_for_lack_of_gpu(leader) and not lab.pretend_cuda:
        follower.stop()
        lab.pretend_cuda = True
        return run_pair(lab, first, second, **wishes)
    if leader.timed_out and not leader.recording.last("raised"):
        follower.timed_out = True
    return leader, follower.wait()


def unreached_lines(trial: Trial) -> tuple[Place, ...]:
    end = trial.recording.last("end")
    reached = end["reached"] if end else {}
    return trial.side.code.unreached({trial.path(file): lines for file, lines in reached.items()})


def compare_programs(lab: Laboratory, first: Side, second: Side) -> Verdict:
    lab.progress(
        f"Running the original on Paddle {first.runtime.version} and the new {second.code.entry.path} "
        f"on {second.runtime.version}"
    )
    original, new = run_pair(lab, first, second, fix_chance=True)
    if verdict := _could_not_compare(original, new):
        return verdict
    settled = settle(lab, original, new)
    new, measurements = settled.new, settled.measurements
    verdict = Verdict(
        "comparison",
        Outcome.PASSED,
        "",
        (_comparable_run(original), _comparable_run(new)),
        tuple(map(plain, measurements)),
        warnings=(*settled.warnings, *initializer_warnings(original, new), *run_warnings(original)),
        notes=(
            *settled.notes,
            *dict.fromkeys([*run_notes(original), *_own_notes(new)]),
            *_unproved(original, measurements),
        ),
    )
    if not measurements:
        return replace(verdict, outcome=Outcome.COULD_NOT_VERIFY, summary="the two programs gave nothing to compare")
    if all(each.agrees for each in measurements):
        verdict = replace(verdict, summary=_agreement(original, new, measurements))
    else:
        verdict = _explain(lab, verdict, original, new, measurements)
    passed = verdict.outcome in (Outcome.PASSED, Outcome.KNOWN_DIFFERENCE)
    return replace(verdict, unreached=unreached_lines(new)) if passed else verdict


def _own_notes(trial: Trial) -> list[str]:
    return [event["text"] for event in trial.recording.all("note")]


def _comparable_run(trial: Trial) -> Run:
    """For a comparison it is enough that a program predicts."""
    run, predictions = read_run(trial), trial.recording.all("output")
    if trial.recording.last("step") and not run.failure and not run.with_gradient:
        return replace(run, outcome=Outcome.PASSED)
    if predictions and not trial.recording.last("step") and not run.failure and not trial.timed_out:
        return replace(
            run, outcome=Outcome.PASSED, summary=f"{run.mode}, no training, {count(len(predictions), 'output')}"
        )
    return run


def _could_not_compare(original: Trial, new: Trial) -> Verdict | None:
    first, second = _comparable_run(original), _comparable_run(new)
    if first.outcome is not Outcome.PASSED:
        reason = first.summary.replace("reaching a backward pass", "training or predicting")
        advice = "; `unfluid fix` may repair it first" if first.failure and first.failure.rule else ""
        return Verdict("comparison", Outcome.COULD_NOT_VERIFY, f"in the original, {reason}{advice}", (first,))
    if not all(map(math.isfinite, first.losses)):
        return Verdict("comparison", Outcome.COULD_NOT_VERIFY, "the original's loss is not finite", (first, second))
    if new.timed_out and not second.failure or missing_module(new):
        return Verdict(
            "comparison",
            Outcome.COULD_NOT_VERIFY,
            f"in the new code, {obstacle(new) or second.summary}",
            (first, second),
        )
    failure = second.failure or _crash_of_its_own(original, new)
    if failure is not None:
        summary = f"in the new code, {describe_failure(failure)}"
        second = replace(second, outcome=Outcome.FAILED, summary=summary, failure=failure)
        return Verdict("comparison", Outcome.FAILED, summary, (first, second))
    return None


def _crash_of_its_own(original: Trial, new: Trial) -> Failure | None:
    """An error of the new program that the original does not have, although the run went on after it."""
    for kind in ("synthetic", "error", "replay failed"):
        first, second = (trial.recording.last(kind) or {} for trial in (original, new))
        first, second = (event.get("cause", event) or {} for event in (first, second))
        if second and second["type"] != first.get("type"):
            return failure_of(new, second)
    return None if new.recording.last("end") else crash(new)


def _agreement(original: Trial, new: Trial, measurements: list[Located]) -> str:
    words = {
        "loss": "loss",
        "gradient": "gradients",
        "update": "updates",
        "evaluation": "evaluation",
        "output": "outputs",
    }
    agreeing = [each for each in measurements if each.agrees]
    quantities = [word for quantity, word in words.items() if any(each.quantity == quantity for each in agreeing)]
    steps = original.recording.all("step")
    over = f" over {count(max(step['number'] for step in steps), 'step')}" if steps else ""
    return (
        f"Paddle {original.side.runtime.version} and {new.side.runtime.version} agree on {', '.join(quantities)}"
        f"{over}; the largest error is {max((each.error for each in agreeing), default=0):.1e}"
    )


def _unproved(original: Trial, measurements: list[Located]) -> list[str]:
    if not original.recording.last("step") or any(each.quantity == "evaluation" for each in measurements):
        return []
    if any(not each.agrees for each in measurements):
        return []
    return ["Evaluation mode was not compared: no call of a layer could be replayed in both programs."]


def _explain(lab: Laboratory, verdict: Verdict, original: Trial, new: Trial, measurements: list[Located]) -> Verdict:
    wrong = [each for each in measurements if not each.agrees]
    forward = [each for each in wrong if each.quantity not in ("gradient", "update")]
    first = wrong[0]
    divergence = describe_mismatch(first, original, new)
    traces = _trace(lab, original, new, first) if first.quantity != "update" else None
    if traces and first.quantity == "gradient":
        cut = cut_gradient(*traces)
        if cut is None and (reasons := _reasons(lab, traces[0], original, new, wrong)):
            rest = forward or _unexplained_updates(original, wrong)
            if not rest:
                return _with_known_reasons(verdict, reasons, _agreement(original, new, measurements), wrong)
            # The known reason is real, but not all that differs.
            verdict, first = replace(verdict, known_reasons=tuple(reasons)), rest[0]
            divergence = describe_mismatch(first, original, new)
            traces = _trace(lab, original, new, first) if forward else None
        divergence = replace(cut, description=f"{divergence.description}; {cut.description}") if cut else divergence
    if traces and first.quantity != "gradient":
        when = "in evaluation mode" if first.quantity == "evaluation" else f"in step {first.step}"
        divergence = forward_divergence(*traces, when) or divergence
    if (chance := original.recording.last("uncontrolled")) and forward:
        place = original.place(chance["stack"])
        summary = f"the runs differ, but {chance['op']} at {place} draws random numbers that cannot be made to agree"
        return replace(verdict, outcome=Outcome.COULD_NOT_VERIFY, summary=summary, divergence=divergence)
    return replace(verdict, outcome=Outcome.FAILED, summary=divergence.description, divergence=divergence)


def _trace(lab: Laboratory, original: Trial, new: Trial, mismatch: Located) -> tuple[Trace, Trace] | None:
    """Runs both again as far as the mismatch, this time keeping a sketch of every value."""
    lab.progress("Tracing both programs to the first difference")
    common = {"compare": True, "fix_chance": True}
    trials = (
        lab.start(original.side, original, trace_until=mismatch.observations[0], borrow_batches=True, **common),
        lab.start(
            new.side,
            original,
            trace_until=mismatch.observations[1],
            borrow_batches=new.plan.borrow_batches,
            pairs=new.plan.pairs,
            **common,
        ),
    )
    traces = []
    for trial, index in zip(trials, mismatch.observations, strict=True):
        events = trial.wait().recording.all(*OBSERVATIONS)
        if index < len(events) and events[index]["graph"]:
            traces.append(Trace(trial, Graph.from_json(events[index]["graph"])))
    return (traces[0], traces[1]) if len(traces) == 2 else None


def _reasons(lab: Laboratory, trace: Trace, original: Trial, new: Trial, wrong: list[Located]) -> list[KnownReason]:
    if not has_fluid(original.side.runtime.version) or has_fluid(new.side.runtime.version):
        return []
    return known_reasons(trace, {each.name for each in wrong if each.quantity == "gradient"}, lab.options.accept)


def _unexplained_updates(original: Trial, wrong: list[Located]) -> list[Located]:
    if original.recording.last("global clipping"):  # one gradient then scales every update
        return []
    differing = {each.name for each in wrong if each.quantity == "gradient"}
    return [each for each in wrong if each.quantity == "update" and each.name not in differing]


def _with_known_reasons(verdict: Verdict, reasons: list[KnownReason], agreement: str, wrong: list[Located]) -> Verdict:
    ops = ", ".join(reason.op for reason in reasons)
    names = sorted({each.name for each in wrong})
    listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
    note = f"The gradient of {ops} affects {listed}, whose training is therefore not proved equal."
    verdict = replace(verdict, known_reasons=tuple(reasons), notes=(*verdict.notes, note))
    if all(reason.accepted for reason in reasons):
        return replace(verdict, summary=f"apart from the accepted gradient of {ops}, {agreement}")
    summary = f"the forward values agree, but fluid's own gradient of {ops} is the odd one"
    return replace(verdict, outcome=Outcome.KNOWN_DIFFERENCE, summary=summary)
