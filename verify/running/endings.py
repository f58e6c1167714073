"""What ended a trial early: an exception, a signal, the time-out or a missing module."""

import re
import signal

from ..diagnosis import failing_operator, headline
from ..probe.journal import Event
from ..verdict import Failure, Place
from .trials import Trial

SEGMENTATION_FAULT = "Segmentation fault"


def obstacle(trial: Trial) -> str | None:
    """Why the program did not get through its first training steps, if something stopped it."""
    if trial.timed_out:
        return f"the program did not get through its first steps in {trial.timeout:g} seconds; --timeout allows more"
    error, end = trial.recording.last("error"), trial.recording.last("end")
    if end and (error is None or _trained_every_optimizer(trial)):
        return None
    if module := missing_module(trial):
        return (
            f"the module {module!r} is missing beside Paddle {trial.paddle}; "
            "add its package with --with or --requirements, or use --python"
        )
    if error and error["type"] == "Unusable":
        return f"{trial.side.code.entry.path}:{trial.plan.callable}: {error['text']}"
    failure = crash(trial)
    assert failure is not None
    when = "before all its optimizers had run" if trial.recording.last("step") else "before any backward pass"
    where = f", at {failure.place}" if failure.place else ""
    return f"the program stopped {when}{where}: {failure.error}"


def missing_module(trial: Trial) -> str | None:
    """A dependency that the runtime lacks. A part of Paddle that is gone is the code's fault instead."""
    error = trial.recording.last("error")
    module: str | None = error["missing_module"] if error else None
    return module if module and not module.startswith("paddle.") else None


def crash(trial: Trial) -> Failure | None:
    """The exception or signal that ended the program."""
    recording = trial.recording
    if error := recording.last("error"):
        return failure_of(trial, error)
    if recording.last("end") or trial.timed_out:
        return None
    return Failure(_cause_of_death(trial), place=_place_of_death(trial))


def failure_of(trial: Trial, error: Event) -> Failure:
    text = trial.in_users_terms(error["text"])
    if error["type"] == "SystemExit" and text.lstrip("-").isdigit():
        text = f"status {text}: {_last_line(trial)}"
    message = f"{error['type']}: {headline(text)}"
    return Failure(message, failing_operator(text), trial.place(error["operator_stack"] or error["stack"]))


def _trained_every_optimizer(trial: Trial) -> bool:
    end = trial.recording.last("end")
    return bool(end and trial.recording.last("step") and len(end["updated"]) >= end["optimizers"])


def _cause_of_death(trial: Trial) -> str:
    if trial.exit_status >= 0:
        return f"exit status {trial.exit_status}: {_last_line(trial)}"
    number = -trial.exit_status
    name = next((each.name for each in signal.Signals if each == number), f"signal {number}")
    return SEGMENTATION_FAULT if name == "SIGSEGV" else f"killed by {name}"


def _place_of_death(trial: Trial) -> Place | None:
    """The call into Paddle that had not returned, else the user's frames among those that faulthandler printed."""
    phase = trial.recording.last("phase")
    if phase and phase["name"]:
        return trial.place(phase["stack"])
    folder = str(trial.side.code.script.parent)
    dumped = re.findall(r'File "(.+)", line (\d+) in ', trial.output)
    return trial.place([(file, int(line)) for file, line in dumped if file.startswith(folder)])


def _last_line(trial: Trial) -> str:
    return headline((trial.output.strip().splitlines() or ["no output"])[-1])
