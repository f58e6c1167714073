"""Which runtime a program is verified on."""

import re

from ...sources.pins import PinFinder
from ..errors import CannotVerify
from ..options import VerifyOptions
from ..running.code import Code
from ..runtimes import Progress, Runtime, ensure_runtime, own_runtime
from ..runtimes.releases import REFERENCE, TARGETS, has_fluid, nearest_release, parse_version

_FLUID = re.compile(
    r"^[^#\n'\"]*?\b(?:paddle\.fluid\b|from\s+paddle\s+import\s+(?:\([^)]*|[^#\n]*)\bfluid\b)", re.MULTILINE
)
_BETA_NAMES = re.compile(
    r"^[^#\n]*\b(?:paddle\.(?:disable_static|to_tensor|nn\.[A-Z]\w+)|nn\.(?:BatchNorm|Conv)[123]d)\b", re.MULTILINE
)


def uses_fluid(code: Code) -> bool:
    return any(_FLUID.search(text) for text in code.texts()) or _uses_beta_layers(code)


def stated_version(code: Code, options: VerifyOptions) -> str | None:
    """The Paddle that the user or the project's pin says the fluid code runs on."""
    if options.paddle:
        return options.paddle
    pin = PinFinder().deciding_pin(code.script.parent)
    return pin.version if pin and pin.version and has_fluid(pin.version) else None


def fluid_version(code: Code, options: VerifyOptions, default: str = REFERENCE) -> str:
    stated = stated_version(code, options)
    if stated is None:
        return "2.0.0b0" if any(_BETA_NAMES.search(text) for text in code.texts()) else default
    # 2.0 to 2.4 still had fluid, and of the runtimes only the beta has both their names.
    return "2.0.0b0" if has_fluid(stated) and not has_fluid(nearest_release(stated).version) else stated


def original_version(code: Code, options: VerifyOptions) -> str:
    """For the original of a comparison, which may also be Paddle 2 code on its way to 3."""
    version = fluid_version(code, options)
    return TARGETS["2.6"] if version == "2.0.0b0" and not options.paddle and not uses_fluid(code) else version


def target_version(options: VerifyOptions) -> str:
    if options.target not in TARGETS:
        raise CannotVerify(f"the target must be 2.6 or 3, not {options.target!r}")
    return TARGETS[options.target]


def managed_runtime(version: str, options: VerifyOptions, progress: Progress) -> Runtime:
    return ensure_runtime(
        version, with_packages=options.with_packages, requirements=options.requirements, progress=progress
    )


def sole_runtime(version: str, options: VerifyOptions, progress: Progress) -> Runtime:
    if options.python is None:
        return managed_runtime(version, options, progress)
    if options.with_packages or options.requirements:
        raise CannotVerify(
            "unfluid installs nothing into your own environment; drop --python, or --with and --requirements"
        )
    return own_runtime(options.python)


def substitution_note(stated: str | None, runtime: Runtime) -> list[str]:
    if stated is None or runtime.version.startswith(parse_version(stated).base_version):
        return []
    return [f"Paddle {stated} was asked for, but the code ran on {runtime.version}."]


def _uses_beta_layers(code: Code) -> bool:
    return any(re.search(r"^[^#\n]*\bnn\.(?:BatchNorm|Conv)[123]d\(", text, re.MULTILINE) for text in code.texts())
