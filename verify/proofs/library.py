"""Proves that the modules of a library import on the target, and nothing more."""

import re
import signal
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ...sources.paths import shortest
from ...sources.wording import first_few, plural
from ..errors import CannotVerify
from ..missing_fluid import NO_FLUID
from ..probe.events import ImportEvent
from ..running.endings import failure_of
from ..running.imports import files_of
from ..running.packages import how_to_add, missing_at_import
from ..running.trial_runner import TrialRunner
from ..running.trials import Side, Trial
from ..verdict import Failure, Outcome, Run, UnimportedModule, Verdict
from .extent import with_coverage

_MOST_CAUSES = 20
_ONLY_IMPORTS = (
    "Only imports were tried: no function was called and no result compared. --entry names a script that does."
)


@dataclass(frozen=True)
class _Obstacle:
    """What kept a module from being imported."""

    failure: Failure
    #: The package of someone else's that is not installed.
    missing: str | None = None
    is_timeout: bool = False


_Obstacles = dict[str, _Obstacle]


def verify_imports(runner: TrialRunner, new: Side, original: Side | None = None) -> Verdict:
    """The original only tells whether a failure is the migration's."""
    if original and _top_packages(original).isdisjoint(_top_packages(new)):
        raise CannotVerify("the two libraries have no package of the same name")
    # A module that the new code has lost is tried too.
    names = sorted({*_modules(new), *(_modules(original) if original else ())})
    libraries = [(original, list(_modules(original))), (new, names)] if original else [(new, names)]
    versions = " and ".join(side.runtime.version for side, _ in libraries)
    runner.progress(f"Importing {plural(len(names), 'module')} on Paddle {versions}")
    trials = runner.run_imports(libraries)
    found = [_obstacles(trial) for trial in trials]
    before, after = found[0] if original else None, found[-1]

    files, rewritten = _modules(new), set(new.code.rewritten_files)
    unimported = []
    for name, obstacle in after.items():
        earlier = before.get(name) if before else None
        outcome = _judge(obstacle, earlier, is_excusable=original is not None and files.get(name) not in rewritten)
        unimported.append(UnimportedModule(name, outcome, obstacle.failure, earlier.failure if earlier else None))

    runs = [_run(trial, obstacles) for trial, obstacles in zip(trials, found, strict=True)]
    verdict = Verdict(
        "imports",
        Outcome.PASSED,
        _claim(trials[-1], unimported),
        tuple(runs),
        warnings=tuple(_causes(unimported, trials[-1])),
        notes=(_ONLY_IMPORTS, *_left_out(new), *(_only_on_target(trials[0], before, after) if before else ())),
        unimported=tuple(unimported),
    )
    return _concluded(verdict, trials, found)


def _modules(side: Side) -> dict[str, Path]:
    assert side.code.entry.library
    return side.code.entry.library.modules


def _top_packages(side: Side) -> set[str]:
    return {name.partition(".")[0] for name in _modules(side)}


def _obstacles(trial: Trial) -> _Obstacles:
    """Of the modules that did not import. One whose package did not has the package's."""
    events: dict[str, ImportEvent] = {}
    for each in trial.recording.all(ImportEvent):
        events.setdefault(each.module, each)
    obstacles = {}
    for name in trial.plan.modules:
        parts = name.split(".")
        for event in (events.get(".".join(parts[:depth])) for depth in range(1, len(parts) + 1)):
            if event is None or event.error or event.ended_by is not None:
                obstacles[name] = _obstacle(trial, event)
                break
    return obstacles


def _obstacle(trial: Trial, event: ImportEvent | None) -> _Obstacle:
    if event is None:
        cause = f"{trial.timeout:g} seconds were over; --timeout allows more" if trial.timed_out else trial.last_line
        return _Obstacle(Failure(f"the run ended before it: {cause}"), is_timeout=True)
    if event.ended_by == signal.SIGALRM:
        limit = f"{trial.plan.seconds_to_import:g} seconds"
        return _Obstacle(Failure(f"{event.module} did not import in {limit}; --timeout allows more"), is_timeout=True)
    if event.error is None:
        how = f"by signal {event.ended_by}" if event.ended_by else "without an error"
        return _Obstacle(Failure(f"importing {event.module} ended the process {how}"))
    failure, missing = failure_of(trial, event.error), event.error.missing_module
    return _Obstacle(failure, missing if missing and _can_be_installed(missing, trial, failure) else None)


def _can_be_installed(module: str, trial: Trial, failure: Failure) -> bool:
    """Not a part of a package that is there, nor a file of the library that an import fails to reach."""
    new_files = [path.stem for path, change in trial.side.code.changes.items() if change.before is None]
    if "." in module or module in ("paddle", *trial.plan.packages, *new_files):
        return False
    importer = failure.place.path if failure.place else None
    return importer is None or importer.stem == module or not files_of(importer.parent, module)


def _judge(now: _Obstacle, earlier: _Obstacle | None, is_excusable: bool) -> Outcome | None:
    """None for a module that was left alone and fails as it did: it neither passes nor stands in the way."""
    if NO_FLUID.search(now.failure.error) or not (earlier or now.missing or now.is_timeout):
        return Outcome.FAILED
    is_as_before = earlier and not now.is_timeout and (now.missing or _gist(now.failure) == _gist(earlier.failure))
    return None if is_excusable and is_as_before else Outcome.COULD_NOT_VERIFY


def _gist(failure: Failure) -> str:
    """Without the paths, which differ between runtimes."""
    return re.sub(r"\S*/\S*", "", failure.error)


def _run(trial: Trial, obstacles: _Obstacles) -> Run:
    side, total = trial.side, len(trial.plan.modules)
    outcome = Outcome.PASSED if len(obstacles) < total else Outcome.COULD_NOT_VERIFY
    summary = f"{total - len(obstacles):,} of {plural(total, 'module')} imported"
    return Run(side.label, shortest(side.code.script.parent), trial.paddle, outcome, summary)


def _claim(trial: Trial, unimported: list[UnimportedModule]) -> str:
    total = len(trial.plan.modules)
    if not unimported:
        return f"every module imports on Paddle {trial.paddle} ({total:,} of {total:,})"
    names = first_few(_outermost(each.module for each in unimported))
    return f"{total - len(unimported):,} of {plural(total, 'module')} import on Paddle {trial.paddle}, but NOT {names}"


def _outermost(modules: Iterable[str]) -> list[str]:
    """A package that does not import stands for all that is in it."""
    names = sorted(modules)
    tops = [name for name in names if not any(name.startswith(f"{other}.") for other in names)]
    return [f"{top}.*" if any(name.startswith(f"{top}.") for name in names) else top for top in tops]


def _concluded(verdict: Verdict, trials: list[Trial], found: list[_Obstacles]) -> Verdict:
    *earlier_runs, run = verdict.runs
    remedy = "".join(f"; {advice}" for advice in _lack_of_packages(trials[-1], found[-1].values()))
    if failed := [each for each in verdict.unimported if each.outcome is Outcome.FAILED]:
        failure = failed[0].failure
        where = f" at {failure.place}" if failure.place else ""
        run = replace(run, outcome=Outcome.FAILED, failure=failure)
        summary = f"{verdict.summary}; {failed[0].module} fails{where}: {failure.error}"
        return replace(verdict, outcome=Outcome.FAILED, summary=summary, runs=(*earlier_runs, run))
    if not run.passed or any(each.outcome for each in verdict.unimported):
        first = next((each for each in verdict.unimported if each.outcome), verdict.unimported[0])
        cause = (
            remedy or f"; {first.module}{' fails in the original too' if first.original else ''}: {first.failure.error}"
        )
        return replace(verdict, outcome=Outcome.COULD_NOT_VERIFY, summary=verdict.summary + cause)
    excuse = f", unchanged and failing in the original too{remedy}" if verdict.unimported else ""
    original = "".join(f"; on {each.paddle} the original had {each.summary}" for each in earlier_runs)
    verdict = replace(verdict, summary=f"{verdict.summary}{excuse}{original}; nothing was called")
    return with_coverage(verdict, trials[-1], has_left_fluid=True)


def _lack_of_packages(trial: Trial, obstacles: Iterable[_Obstacle]) -> Iterator[str]:
    if named := [each.missing for each in obstacles if each.missing]:
        modules = missing_at_import(trial.side, named)
        yield f"Paddle {trial.paddle} has no {', '.join(map(repr, modules))} beside it; {how_to_add(modules)}"


def _causes(unimported: list[UnimportedModule], trial: Trial) -> Iterator[str]:
    """A line for each error, with the modules that it stops."""
    groups: dict[tuple[str, bool], list[UnimportedModule]] = {}
    for each in sorted(unimported, key=lambda each: (each.outcome is not Outcome.FAILED, each.outcome is None)):
        groups.setdefault((each.failure.error, each.original is not None), []).append(each)
    for (error, in_original), group in list(groups.items())[:_MOST_CAUSES]:
        place, names = group[0].failure.place, first_few(_outermost(each.module for each in group))
        where = "on either Paddle" if in_original else f"on Paddle {trial.paddle}"
        yield f"Not imported {where}: {names}. {f'{place}: ' if place else ''}{error}"
    if len(groups) > _MOST_CAUSES:
        yield f"And {len(groups) - _MOST_CAUSES} more causes, which --format json lists."


def _only_on_target(original: Trial, before: _Obstacles, after: _Obstacles) -> Iterator[str]:
    if gained := {name: each for name, each in before.items() if name not in after}:
        cause = next(_lack_of_packages(original, gained.values()), next(iter(gained.values())).failure.error)
        yield f"On Paddle {original.paddle} the original does not import {first_few(_outermost(gained))}: {cause}"


def _left_out(side: Side) -> Iterator[str]:
    library = side.code.entry.library
    if library and library.left_out:
        files = first_few([str(shortest(path)) for path in library.left_out])
        yield f"Not tried, as no import is meant to load them: {files}."
