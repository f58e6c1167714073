"""Which Paddle a file was written for: as stated, as pinned, as an earlier run recorded, or as its project shows."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...sources.paths import absolute, shortest
from ...sources.pins import PinFinder
from ...sources.support_marks import STEM
from ..dialects.dialect import FLUID_1_8_5, Dialect, dialect_of
from ..dialects.versions import BETA
from .module import Module, per_module
from .outline import dependents_of, outline_of, package_mates, reachable_paths, related_paths
from .project import Project
from .version_clues import ANY, FIRST_SERIES, SECOND_SERIES, Clue, allows_for_first_series, clues_in

_PREFERRED = ("1.8.5", "1.6.1", "2.4.2", "2.2.2", "2.0.2", "2.5.2", BETA)
_SIGNS_OF_OUTPUT = ("TODO(unfluid)", "unfluid: ignore", STEM, "static_support", "unfluid: migrated")
_HINTS_OF_2 = ("paddle.nn", "paddle import nn", "paddle.to_tensor", "paddle.static", "paddle.optimizer", "able_static")


class SourceVersion(NamedTuple):
    dialect: Dialect
    reason: str
    others: tuple[Dialect, ...] = ()
    """Those that the code fits too, where it was inferred."""
    may_be_beta: bool = False


def stated_version(paddle: str | None) -> SourceVersion | None:
    """None also for a Paddle without fluid, which the code cannot have been written for."""
    dialect = dialect_of(paddle) if paddle else None
    return SourceVersion(dialect, f"Paddle {paddle} was named") if dialect else None


@per_module
def source_version(module: Module) -> SourceVersion:
    """For a file whose version the user did not state."""
    project, path = module.project, absolute(module.path)
    pins = project.fact(PinFinder, PinFinder)
    pin = pins.deciding_pin(path.parent) if project.roots else None
    if pin and pin.version and (dialect := dialect_of(pin.version)):
        return SourceVersion(dialect, f"{shortest(pin.path)} pins {pin.version}")
    allowed = ANY
    for pin in pins.nearest(path.parent) if project.roots else ():
        fitting = FIRST_SERIES if pin.is_fluid_era else frozenset(filter(pin.specifiers.contains, ANY))
        allowed = allowed & fitting or allowed
    package = tuple(package_mates(project, path))
    related = tuple(dict.fromkeys([*reachable_paths(module), *dependents_of(module)] if project.roots else []))
    users = package + (tuple(dependents_of(module)) if project.roots else ())
    own = _evidence_of(module)
    in_package = project.fact((_gathered, package[:1]), partial(_gathered, project, package, True)) if package else own
    nearby = _gathered(project, related, True) + own
    evidence = nearby + in_package
    decided = partial(_decided, module, allowed)
    found = decided(in_package) or decided(evidence)
    if not found and not package and project.roots:
        # What a script imports beside this file runs on the same Paddle.
        found = decided(evidence + _gathered(project, related_paths(module), True))
    if not found and any(each.uses_fluid for each in evidence) and not any(each.is_output for each in evidence):
        # Files without fluid count last, and not those of a library, which may have been migrated on its own.
        found = decided(evidence + _gathered(project, users, False))
    return found or _chosen(allowed, "nothing in the code says otherwise" if allowed == ANY else "its pin allows that")


class _Evidence(NamedTuple):
    clues: tuple[Clue, ...] = ()
    uses_fluid: bool = False
    is_output: bool = False
    """An earlier run wrote some of it, so its modern names say nothing."""
    recorded: str | None = None
    allows_for_first_series: bool = False


def _gathered(project: Project, paths: Iterable[Path], with_fluid: bool) -> list[_Evidence]:
    """Of the files that mention fluid or an earlier run, or else of those that only hint at 2.x."""
    chosen = (
        path
        for path in paths
        if project.mentions(path, "fluid", *_SIGNS_OF_OUTPUT) == with_fluid
        and (with_fluid or project.mentions(path, *_HINTS_OF_2))
    )
    found = [each for path in chosen for each in project.fact((_Evidence, path), partial(_evidence_at, project, path))]
    return [each if each.uses_fluid or not with_fluid else each._replace(clues=()) for each in found]


def _evidence_at(project: Project, path: Path) -> list[_Evidence]:
    module = project.imported(path)
    return _evidence_of(module) if module else []


@per_module
def _evidence_of(module: Module) -> list[_Evidence]:
    is_output = any(sign in module.text for sign in _SIGNS_OF_OUTPUT) or bool(module.project.helpers_named_in(module))
    uses_fluid = bool(outline_of(module).fluid_names)
    recorded = module.partial_run.version if module.partial_run else None
    clues = () if is_output else tuple(clues_in(module))
    return [_Evidence(clues, uses_fluid, is_output, recorded, allows_for_first_series(module))]


def _decided(module: Module, allowed: frozenset[str], evidence: list[_Evidence]) -> SourceVersion | None:
    """None while the code fits both 1.8 and 2.x."""
    for version in sorted(filter(None, (each.recorded for each in evidence))):
        if version.replace(".", "").isalnum() and version[0].isdigit() and (dialect := dialect_of(version)):
            return SourceVersion(dialect, "an earlier run recorded that")
    has_fluid = any(each.uses_fluid for each in evidence)
    clues = sorted({clue for each in evidence for clue in each.clues}, key=lambda clue: (*clue[1:], sorted(clue.fits)))
    optional = [clue for clue in clues if clue.is_in_branch and clue.fits.isdisjoint(("1.6.1", "1.8.5"))]
    if optional and _is_meant_for_first_series(module, evidence):
        clues = [clue for clue in clues if clue not in optional]
    if not has_fluid or not clues:
        return None
    # Dead code may contradict the rest, so the releases that fit the most clues win.
    votes = Counter(release for clue in clues for release in clue.fits & allowed)
    best = frozenset(release for release, count in votes.items() if count == max(votes.values()))
    if not best or ("1.8.5" in best and best & SECOND_SERIES):
        return None
    release = next(each for each in _PREFERRED if each in best)
    rivals = SECOND_SERIES if release == "1.8.5" else {"1.8.5"}
    telling = next((clue for clue in clues if release in clue.fits and clue.fits.isdisjoint(rivals)), clues[0])
    return _chosen(best, f"{telling.reason} ({shortest(telling.path)}:{telling.line})")


def _is_meant_for_first_series(module: Module, evidence: list[_Evidence]) -> bool:
    """Then a branch that needs 2.x, such as one for a newer device, is an option and no requirement."""
    related = [*reachable_paths(module), *related_paths(module)] if module.project.roots else []
    return any(each.allows_for_first_series for each in evidence + _gathered(module.project, related, True))


def _chosen(fitting: frozenset[str], reason: str) -> SourceVersion:
    """The beta and 2.5 had few users of fluid, so they are no reason for a note."""
    first, *others = (dialect_of(release) or FLUID_1_8_5 for release in _PREFERRED if release in fitting)
    return SourceVersion(
        first, reason, tuple(other for other in others if other.version not in (BETA, "2.5.2")), BETA in fitting
    )
