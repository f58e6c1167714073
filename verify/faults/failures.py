"""The failure of a trial's backward pass, explained by Paddle's error and by the suspects in its graph."""

from dataclasses import replace

from ...analysis.dialects.versions import fluid_release
from ..diagnosis import STOP_ARGUMENT, Diagnosis, diagnose
from ..probe.events import CaughtError, ErrorEvent, ReplayFailedEvent
from ..probe.journal import READER_DIED
from ..running.endings import SEGMENTATION_FAULT, crash, failure_of
from ..running.trials import Trial
from ..verdict import Failure, Suspect
from .block_faults import block_fault
from .suspects import find_suspects

_BACKWARD_PHASES = ("backward", "training step", "update")
#: No flag of a tensor causes their errors.
_NOT_OF_A_FLAG = (None, "dygraph-grad", "startup-order", "test-mode-gradient")


def backward_failure(trial: Trial) -> Failure | None:
    recording = trial.recording
    # A program may catch the error and go on, or hang on its way out.
    errors = (each.error for each in recording.all(ErrorEvent) if not isinstance(each, ReplayFailedEvent))
    error = next(filter(_is_backward_error, errors), None)
    phase = recording.open_phase
    if error is not None:
        failure, text = failure_of(trial, error), f"{error.type}: {error.text}"
    elif phase and phase.name in _BACKWARD_PHASES and (died := crash(trial)):
        if died.error == "killed by SIGKILL":  # for lack of memory, most often
            return None
        failure, text = died, died.error
    else:
        return None
    diagnosis = diagnose(text)
    if fluid_release(trial.paddle):
        op = failure.op or (diagnosis.op if diagnosis else None)
        return (diagnosis and block_fault(trial, failure, op)) or _explained(trial, failure, text, diagnosis)
    return replace(failure, advice=diagnosis.advice) if diagnosis and diagnosis.is_modern else failure


def _is_backward_error(error: CaughtError) -> bool:
    if READER_DIED in error.text:
        return False
    return error.phase in _BACKWARD_PHASES or (error.in_paddle and "expand op bool" in error.text)


def _explained(trial: Trial, failure: Failure, text: str, diagnosis: Diagnosis | None) -> Failure:
    suspects = _ranked_suspects(trial, failure, diagnosis)
    # The text of a crash says nothing about its cause.
    is_telling = not failure.error.startswith(SEGMENTATION_FAULT)
    if suspects and (diagnosis or "GRAD" in text or "_grad" in text):
        first = suspects[0]
        advice = diagnosis.advice if diagnosis and is_telling and diagnosis.rule else ""
        advice = advice or (STOP_ARGUMENT if first.rule in ("index-gradient", "label-gradient") else "")
        return Failure(failure.error, first.op, first.place or failure.place, first.rule, advice, suspects)
    if diagnosis and is_telling:
        return replace(failure, op=diagnosis.op or failure.op, rule=diagnosis.rule, advice=diagnosis.advice)
    return replace(failure, suspects=suspects)


def _ranked_suspects(trial: Trial, failure: Failure, diagnosis: Diagnosis | None) -> tuple[Suspect, ...]:
    """Those of the operator that failed come first, then those of the rule that its error points to."""
    if diagnosis and diagnosis.rule in _NOT_OF_A_FLAG and not diagnosis.possible_rules:
        return ()
    op, rule = (failure.op or diagnosis.op, diagnosis.rule) if diagnosis else (failure.op, None)
    op = (op or "").removesuffix("_grad")
    suspects = [each for each in find_suspects(trial) if each.rule != "silent-gradient"]
    return tuple(sorted(suspects, key=lambda each: (each.op != op, each.rule != rule)))
