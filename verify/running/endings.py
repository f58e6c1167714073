"""What ended a trial early: an exception, a signal, the time-out, a missing module or a refused command."""

import re
import signal

from ..diagnosis import failing_operator, headline
from ..probe.events import CaughtError, CutEvent, EndEvent, FirstStepsOverEvent, RefusedEvent, StepEvent, SyntheticEvent
from ..verdict import Failure, Place
from .packages import how_to_add, missing_modules
from .trials import Trial

SEGMENTATION_FAULT = "Segmentation fault"
_OF_NAMES = ("NameError", "AttributeError", "ImportError", "ModuleNotFoundError", "SyntaxError")


def obstacle(trial: Trial) -> str | None:
    """Why the program did not get through its first training steps, if something stopped it."""
    recording = trial.recording
    if trial.plan.rehearse and recording.last(FirstStepsOverEvent):
        return None
    if trial.timed_out:
        return f"the program did not get through its first steps in {trial.timeout:g} seconds; --timeout allows more"
    if refusal := _refusal(trial):
        return refusal
    failure, error = crash(trial), recording.fatal_error
    if failure is None or (recording.end and recording.last(StepEvent) and not recording.idle_optimizers):
        return None
    if missing_module(trial):
        return lack_of_packages(trial)
    if error and error.type == "Unusable":
        return f"{trial.side.code.entry.path}:{trial.plan.callable}: {error.text}"
    when = "before all its optimizers had run" if recording.last(StepEvent) else "before any backward pass"
    where = f", at {failure.place}" if failure.place else ""
    return f"the program stopped {when}{where}: {failure.error}"


def is_unfinished(trial: Trial) -> bool:
    """Whether `early_end` has a reason, without wording it, which may ask each runtime for its packages."""
    recording = trial.recording
    return bool(trial.timed_out or recording.was_stopped or recording.last(SyntheticEvent) or crash(trial))


def early_end(trial: Trial) -> str | None:
    """Why a program that got through its first steps did not get to its last line."""
    recording = trial.recording
    if trial.timed_out:
        return f"it did not end in {trial.timeout:g} seconds; --timeout allows more"
    if missing_module(trial):
        return lack_of_packages(trial)
    if recording.was_stopped:
        reasons = [end.reason for end in recording.all(EndEvent) if end.reason]
        return _refusal(trial) or next(iter(reasons), "it was stopped where the other program had ended")
    if failure := crash(trial):
        return failure.summary
    return "its graph was run on synthetic batches, not on its own data" if recording.last(SyntheticEvent) else None


def fault_of_the_code(trial: Trial) -> Failure | None:
    """A crash that neither absent data nor a cut in a loop can have caused."""
    error = trial.recording.fatal_error
    kinds = (
        _OF_NAMES if trial.recording.last(CutEvent) else (*_OF_NAMES, "TypeError", "IndexError", "UnboundLocalError")
    )
    return crash(trial) if error and error.type in kinds and not missing_module(trial) else None


def missing_module(trial: Trial) -> str | None:
    """A dependency that the runtime lacks. A part of Paddle that is gone is the code's fault instead."""
    error = trial.recording.fatal_error
    module = error.missing_module if error else None
    return module if module and not module.startswith("paddle.") else None


def lack_of_packages(trial: Trial) -> str:
    modules = missing_modules(trial.sides, missing_module(trial) or "")
    names = ", ".join(map(repr, modules))
    subject = f"the modules {names} are" if len(modules) > 1 else f"the module {names} is"
    return f"{subject} missing beside Paddle {trial.paddle}; {how_to_add(modules)}"


def crash(trial: Trial) -> Failure | None:
    """The exception or signal that ended the program."""
    recording = trial.recording
    if error := recording.fatal_error:
        return failure_of(trial, error)
    if trial.timed_out or recording.was_stopped:
        return None
    if trial.exit_status == 0 and not recording.open_phase and (recording.end or trial.side.code.entry.shell):
        return None
    return Failure(_cause_of_death(trial), place=_place_of_death(trial))


def failure_of(trial: Trial, error: CaughtError) -> Failure:
    text = trial.in_users_terms(error.text)
    if error.type == "SystemExit" and text.lstrip("-").isdigit():
        text = f"status {text}: {headline(trial.last_line)}"
    message = f"{error.type}: {headline(text)}"
    return Failure(message, failing_operator(text), trial.place(error.operator_stack or error.stack))


def _refusal(trial: Trial) -> str | None:
    refused = trial.recording.last(RefusedEvent)
    if refused is None:
        return None
    command = headline(trial.in_users_terms(refused.command))
    return (
        f"the command `{command}` at {trial.place(refused.stack)} was refused, since this system cannot keep it "
        "from your files; --no-isolation lets it run"
    )


def _cause_of_death(trial: Trial) -> str:
    if trial.exit_status >= 0:  # that of a launch script or a parent, which the death of its child may not show in
        was_fault = f"Fatal Python error: {SEGMENTATION_FAULT}" in trial.output
        return SEGMENTATION_FAULT if was_fault else f"exit status {trial.exit_status}: {headline(trial.last_line)}"
    number = -trial.exit_status
    name = next((each.name for each in signal.Signals if each == number), f"signal {number}")
    return SEGMENTATION_FAULT if name == "SIGSEGV" else f"killed by {name}"


def _place_of_death(trial: Trial) -> Place | None:
    """The call into Paddle that had not returned, else the user's frames among those that faulthandler printed."""
    if phase := trial.recording.open_phase:
        return trial.place(phase.stack)
    folder = str(trial.side.code.script.parent)
    dumped = re.findall(r'File "(.+)", line (\d+) in ', trial.output)
    return trial.place([(file, int(line)) for file, line in dumped if file.startswith(folder)])
