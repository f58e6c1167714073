"""Which runtime a program is verified on."""

import re
from collections.abc import Iterable, Iterator

from ...analysis.dialects.dialect import FLUID_1_5, FLUID_1_6, FLUID_1_8_5, dialect_of
from ...analysis.dialects.versions import BETA, REFERENCE, fluid_release
from ...analysis.program.project import Project
from ...analysis.program.source_version import SourceVersion, source_version
from ...sources.errors import SourceError
from ...sources.limits import room_for_deep_trees
from ...sources.pins import PinFinder
from ..errors import CannotVerify
from ..faults.suspects import find_suspects
from ..options import VerifyOptions
from ..running.code import UserCode
from ..running.trial_runner import TrialRunner
from ..running.trials import Trial
from ..runtimes import Runtime, ensure_runtime, own_runtime
from ..runtimes.releases import OLDER_RELEASES, TARGETS, has_stand_in, parse_version
from ..verdict import Run

_FLUID = re.compile(
    r"^[^#\n'\"]*?\b(?:paddle\.fluid\b|from\s+paddle\s+import\s+(?:\([^)]*|[^#\n]*)\bfluid\b)", re.MULTILINE
)
#: Names of 2.0, which beside fluid need the beta.
_BETA_NAMES = re.compile(
    r"^[^#\n]*\b(?:paddle\.(?:disable_static|to_tensor|nn\.[A-Z]\w+)|nn\.(?:BatchNorm|Conv)[123]d)\b", re.MULTILINE
)
#: Spellings that only the beta has: 2.0 itself ends them in a capital D.
_BETA_LAYERS = re.compile(r"^[^#\n]*\bnn\.(?:BatchNorm|Conv)[123]d\(", re.MULTILINE)


def uses_fluid(code: UserCode) -> bool:
    return code.mentions(_FLUID) or code.mentions(_BETA_LAYERS)


def stated_version(code: UserCode, options: VerifyOptions) -> str | None:
    """The Paddle that the user or the project's pin says the fluid code runs on."""
    if options.paddle:
        return options.paddle
    pin = PinFinder().deciding_pin(code.script.parent)
    return pin.version if pin and pin.version and dialect_of(pin.version) else None


def stands_for_1_5(stated: str | None) -> bool:
    """Whether the oldest runtime is asked for, which is all that a user of an older Paddle can ask for."""
    return stated is not None and dialect_of(stated) in (FLUID_1_5, FLUID_1_6)


def fluid_version(code: UserCode, options: VerifyOptions, default: str = REFERENCE) -> str:
    """Code that fits the beta too runs on that, since it has faults that later versions lack."""
    if stated := stated_version(code, options):
        return stated
    later = _read_as_paddle_2(code)
    if later and not later.may_be_beta:
        return later.dialect.version
    return BETA if code.mentions(_BETA_NAMES) else default


def _read_as_paddle_2(code: UserCode) -> SourceVersion | None:
    """What `migrate` would take the code for, if that is 2.0 to 2.5."""
    path = next((path for path, source in code.project_sources.items() if _FLUID.search(source.text)), None)
    if path is None:
        return None
    try:
        with room_for_deep_trees():
            found = source_version(Project([path]).module(path))
    except (SourceError, RecursionError):
        return None
    return None if fluid_release(found.dialect.version) else found


def original_version(code: UserCode, options: VerifyOptions) -> str:
    """For the original of a comparison, which may also be Paddle 2 code on its way to 3."""
    if not stated_version(code, options) and (later := _read_as_paddle_2(code)):
        return later.dialect.version
    version = fluid_version(code, options)
    return TARGETS["2.6"] if version == BETA and not options.paddle and not uses_fluid(code) else version


def target_version(options: VerifyOptions) -> str:
    if options.target not in TARGETS:
        raise CannotVerify(f"the target must be 2.6 or 3, not {options.target!r}")
    return TARGETS[options.target]


def managed_runtime(runner: TrialRunner, version: str) -> Runtime:
    options = runner.options
    if not has_stand_in(version):
        raise CannotVerify(
            f"no runtime stands for Paddle {version}, and another would prove nothing about it; "
            "give an environment that has it with --python"
        )
    return ensure_runtime(
        version, with_packages=options.with_packages, requirements=options.requirements, progress=runner.progress
    )


def sole_runtime(runner: TrialRunner, version: str) -> Runtime:
    """Where all code runs on one Paddle: the user's own environment if one is given, else the runtime of `version`."""
    options = runner.options
    if options.python is None:
        return managed_runtime(runner, version)
    if options.with_packages or options.requirements:
        raise CannotVerify(
            "unfluid installs nothing into your own environment; drop --python, or --with and --requirements"
        )
    return own_runtime(options.python)


def older_runtimes(runner: TrialRunner, trials: Iterable[Trial], warnings: list[str]) -> Iterator[Runtime]:
    """The runtimes before 1.8, if a graph has a fault that only they would show. One that is lacking adds a warning."""
    suspects = [
        each
        for trial in trials
        for each in set(find_suspects(trial, FLUID_1_6)) - set(find_suspects(trial, FLUID_1_8_5))
    ]
    if not suspects:
        return
    try:
        for version in OLDER_RELEASES:
            yield managed_runtime(runner, version)
    except CannotVerify as error:
        warnings.append(f"{suspects[0].place}: {suspects[0].op} may fail before Paddle 1.8, but {error}")


def is_too_old(run: Run) -> bool:
    """Whether the code failed for something other than a fault that a rule repairs."""
    return not run.passed and (run.failure is None or run.failure.rule is None)


def substitution_note(stated: str | None, runtime: Runtime) -> list[str]:
    if stated is None and runtime.version == BETA:
        return [
            f"The code mixes fluid with the names of Paddle 2, so it ran on {BETA}. Later releases changed fluid: "
            "if it was written for one, name that with --paddle."
        ]
    if stated is None or runtime.version.startswith(parse_version(stated).base_version):
        return []
    return [f"Paddle {stated} was asked for, but the code ran on {runtime.version}."]
