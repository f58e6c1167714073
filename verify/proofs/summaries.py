"""Reads the journal of one trial as what happened to the user's program."""

import re
import signal
from dataclasses import replace
from typing import Any

from ..diagnosis import diagnose, failing_operator, headline
from ..faults.suspects import find_suspects
from ..running.trials import Trial
from ..runtimes.releases import has_fluid
from ..verdict import Failure, Outcome, Run

Event = dict[str, Any]

_BACKWARD_PHASES = ("backward", "training step", "update")


def read_run(trial: Trial) -> Run:
    """The outcome says whether the backward pass ran."""
    recording = trial.recording
    steps = recording.all("step")
    given = dict.fromkeys(label for step in steps for label, each in step["gradients"].items() if not each["zero"])
    trainable = [each["label"] for each in recording.all("parameter") if each["trainable"] or each["label"] in given]
    run = Run(
        label=trial.side.label,
        script=trial.side.code.entry.path,
        paddle=trial.side.runtime.version,
        outcome=Outcome.COULD_NOT_VERIFY,
        summary="",
        mode=next((event["mode"] for event in recording.all("step", "output", "graph")), None),
        losses=tuple(float(recording.array(key).mean()) for step in steps for key in step["losses"]),
        with_gradient=tuple(label for label in trainable if label in given) or tuple(given),
        without_gradient=tuple(label for label in trainable if label not in given),
        synthetic_data=bool(recording.last("synthetic") or trial.plan.callable),
    )
    if (failure := _backward_failure(trial)) is not None:
        return replace(run, outcome=Outcome.FAILED, summary=describe_failure(failure), failure=failure)
    if cause := obstacle(trial):
        return replace(run, summary=cause, failure=crash(trial))
    if not steps:
        return replace(run, summary="the program ended without reaching a backward pass")
    if not given:
        return replace(run, outcome=Outcome.FAILED, summary="the backward pass ran, but no parameter got a gradient")
    if not run.losses:
        return replace(run, outcome=Outcome.PASSED, summary=f"{run.mode}, {count(len(given), 'gradient')} computed")
    losses = ", ".join(f"{loss:.6g}" for loss in run.losses[:6]) + (", ..." if len(run.losses) > 6 else "")
    total = len(run.with_gradient) + len(run.without_gradient)
    summary = f"{run.mode}, {count(len(steps), 'step')}, loss {losses}; "
    summary += f"{len(run.with_gradient)} of {count(total, 'parameter')} got a gradient"
    return replace(run, outcome=Outcome.PASSED, summary=summary)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def describe_failure(failure: Failure) -> str:
    where = f" at {failure.place}" if failure.place else ""
    return f"{failure.op or 'the program'} fails{where}: {failure.error}"


def obstacle(trial: Trial) -> str | None:
    """Why the program did not get through its first training steps, if something stopped it."""
    if trial.timed_out:
        return f"the program did not get through its first steps in {trial.timeout:g} seconds; --timeout allows more"
    error, end = trial.recording.last("error"), trial.recording.last("end")
    if end and (error is None or _trained_every_optimizer(trial)):
        return None
    if module := missing_module(trial):
        return (
            f"the module {module!r} is missing beside Paddle {trial.side.runtime.version}; "
            "add its package with --with or --requirements, or use --python"
        )
    if error and error["type"] == "Unusable":
        return f"{trial.side.code.entry.path}:{trial.plan.callable}: {error['text']}"
    failure = crash(trial)
    assert failure is not None
    when = "before all its optimizers had run" if trial.recording.last("step") else "before any backward pass"
    return f"the program stopped {when}{f', at {failure.place}' if failure.place else ''}: {failure.error}"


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
    phase = recording.last("phase")
    if trial.exit_status < 0:
        name = signal.Signals(-trial.exit_status).name
        text = "Segmentation fault" if name == "SIGSEGV" else f"killed by {name}"
    else:
        text = f"exit status {trial.exit_status}: {_last_line(trial)}"
    dumped = re.findall(r'File "(.+)", line (\d+) in ', trial.output)
    script = str(trial.side.code.script.parent)
    stack = phase["stack"] if phase and phase["name"] else [(f, int(n)) for f, n in dumped if f.startswith(script)]
    return Failure(text, place=trial.place(stack))


def failure_of(trial: Trial, error: Event) -> Failure:
    text = trial.in_users_terms(error["text"])
    if error["type"] == "SystemExit":
        text = f"status {text}: {_last_line(trial)}" if text.lstrip("-").isdigit() else text
    message = f"{error['type']}: {headline(text)}"
    return Failure(message, failing_operator(text), trial.place(error["operator_stack"] or error["stack"]))


def run_notes(trial: Trial) -> list[str]:
    recording = trial.recording
    notes = [event["text"] for event in recording.all("note")]
    if synthetic := recording.last("synthetic"):
        cause = failure_of(trial, synthetic["cause"]).error if synthetic["cause"] else "the program ran no batch"
        notes.append(f"The graph was run on synthetic data made from its declared inputs, after: {cause}")
    return notes


def run_warnings(trial: Trial) -> list[str]:
    recording, warnings = trial.recording, []
    steps, end = recording.all("step"), recording.last("end")
    if steps and (failure := crash(trial)):
        warnings.append(f"After {count(len(steps), 'step')}, {describe_failure(failure)}")
    if end and steps and (idle := end["optimizers"] - len(end["updated"])) > 0:
        warnings.append(f"{count(idle, 'optimizer')} of {end['optimizers']} never ran in these steps.")
    if unbounded := sorted({name for step in steps for name, each in step["gradients"].items() if not each["finite"]}):
        warnings.append(f"These gradients hold NaN or infinity: {', '.join(unbounded[:8])}.")
    return warnings


def refused_for_lack_of_gpu(trial: Trial) -> bool:
    asked = trial.recording.last("asked for cuda")
    return bool(asked and trial.recording.last("error") and not trial.recording.last("step", "output", "graph"))


def _trained_every_optimizer(trial: Trial) -> bool:
    end = trial.recording.last("end")
    return bool(end and trial.recording.last("step") and len(end["updated"]) >= end["optimizers"])


def _last_line(trial: Trial) -> str:
    return headline((trial.output.strip().splitlines() or ["no output"])[-1])


def _backward_failure(trial: Trial) -> Failure | None:
    recording = trial.recording
    # A program may catch the error and go on, or hang on its way out.
    error = next((each for each in recording.all("raised", "error") if _is_backward_error(each)), None)
    phase = recording.last("phase")
    if error is not None:
        failure, text = failure_of(trial, error), f"{error['type']}: {error['text']}"
    elif phase and phase["name"] in _BACKWARD_PHASES and not recording.last("end") and (died := crash(trial)):
        if trial.exit_status == -signal.SIGKILL:  # for lack of memory, most often
            return None
        failure, text = died, died.error
    else:
        return None
    return _explained(trial, failure, text) if has_fluid(trial.side.runtime.version) else failure


def _is_backward_error(error: Event) -> bool:
    if "Blocking queue is killed" in error["text"]:
        return False
    return error["phase"] in _BACKWARD_PHASES or (error["in_paddle"] and "expand op bool" in error["text"])


def _explained(trial: Trial, failure: Failure, text: str) -> Failure:
    diagnosis = diagnose(text)
    suspects = find_suspects(trial, trial.side.runtime.version)
    suspects = [suspect for suspect in suspects if suspect.rule != "silent-gradient"]
    if diagnosis is not None and diagnosis.rule in (None, "dygraph-grad"):
        suspects = []
    op = (failure.op or (diagnosis and diagnosis.op) or "").removesuffix("_grad")
    suspects.sort(key=lambda each: (each.op != op, each.rule != (diagnosis and diagnosis.rule)))
    if suspects and (diagnosis is not None or "GRAD" in text or "_grad" in text):
        first = suspects[0]
        advice = diagnosis.advice if diagnosis and not failure.error.startswith("Segmentation") else ""
        return Failure(failure.error, first.op, first.place or failure.place, first.rule, advice, tuple(suspects))
    if diagnosis is None or failure.error.startswith("Segmentation"):
        return replace(failure, suspects=tuple(suspects))
    return replace(failure, op=diagnosis.op or failure.op, rule=diagnosis.rule, advice=diagnosis.advice)
