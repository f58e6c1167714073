"""Sums up one trial for the user: a `Run`, with its notes and warnings."""

from dataclasses import replace

from ...sources.wording import first_few, plural
from ..faults.failures import backward_failure
from ..probe.events import NoteEvent, OptimizerEvent, ParameterEvent, StepEvent, SyntheticEvent
from ..running.endings import crash, failure_of, obstacle
from ..running.trials import Trial
from ..verdict import Outcome, Run

_MAX_LOSSES_SHOWN = 6


def summarise(trial: Trial) -> Run:
    """The outcome says whether the backward pass ran."""
    recording = trial.recording
    steps, given = recording.first_steps, dict.fromkeys(recording.trained)
    trainable = [each.label for each in recording.all(ParameterEvent) if each.trainable or each.label in given]
    run = Run(
        label=trial.side.label,
        script=trial.side.code.entry.path,
        paddle=trial.paddle,
        outcome=Outcome.COULD_NOT_VERIFY,
        summary="",
        mode=recording.mode,
        losses=tuple(float(recording.array(key).mean()) for step in steps for key in step.losses),
        with_gradient=tuple(label for label in trainable if label in given) or tuple(given),
        without_gradient=tuple(label for label in trainable if label not in given),
        synthetic_data=trial.has_synthetic_data,
    )
    if (failure := backward_failure(trial)) is not None:
        return replace(run, outcome=Outcome.FAILED, summary=failure.summary, failure=failure)
    if cause := obstacle(trial):
        return replace(run, summary=cause, failure=crash(trial))
    if not steps:
        return replace(run, summary="the program ended without reaching a backward pass")
    if not given:
        return replace(run, outcome=Outcome.FAILED, summary="the backward pass ran, but no parameter got a gradient")
    return replace(run, outcome=Outcome.PASSED, summary=_training_summary(run, len(steps), len(given)))


def _training_summary(run: Run, steps: int, gradients: int) -> str:
    if not run.losses:
        return f"{run.mode}, {plural(gradients, 'gradient')} computed"
    losses = [f"{loss:.6g}" for loss in run.losses]
    if len(losses) > _MAX_LOSSES_SHOWN:
        losses[_MAX_LOSSES_SHOWN:] = ["..."]
    parameters = plural(len(run.with_gradient) + len(run.without_gradient), "parameter")
    return (
        f"{run.mode}, {plural(steps, 'step')}, loss {', '.join(losses)}; "
        f"{len(run.with_gradient)} of {parameters} got a gradient"
    )


def probe_notes(trial: Trial) -> list[str]:
    return [event.text for event in trial.recording.all(NoteEvent)]


def run_notes(trial: Trial) -> list[str]:
    notes = probe_notes(trial)
    if synthetic := trial.recording.last(SyntheticEvent):
        failure = failure_of(trial, synthetic.cause) if synthetic.cause else None
        where = f" (at {failure.place})" if failure and failure.place else ""
        cause = f"{failure.error}{where}" if failure else "the program ran no batch"
        notes.append(f"The graph was run on synthetic data made from its declared inputs, after: {cause}")
    return notes


def run_warnings(trial: Trial) -> list[str]:
    recording, warnings = trial.recording, []
    steps = recording.all(StepEvent)
    if steps and (failure := crash(trial)):
        warnings.append(f"After {plural(len(steps), 'step')}, {failure.summary}")
    if steps and (idle := recording.idle_optimizers):
        warnings.append(
            f"{plural(idle, 'optimizer')} of {len(recording.all(OptimizerEvent))} never ran in these steps."
        )
    if unbounded := sorted({name for step in steps for name, each in step.gradients.items() if not each.finite}):
        warnings.append(f"These gradients hold NaN or infinity: {first_few(unbounded)}.")
    return warnings
