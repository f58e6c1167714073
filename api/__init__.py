"""The public Python functions of unfluid, and the types that they take and return."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..sources.changes import Change
    from ..sources.errors import SourceError
    from .checking import check
    from .fixing import fix
    from .migrating import migrate
    from .results import CheckResult, Finding, FixResult, MigrateResult, Step, Tally, Use
    from .verifying import Outcome, Verdict, VerifyOptions, verify

__all__ = [
    "Change",
    "CheckResult",
    "Finding",
    "FixResult",
    "MigrateResult",
    "Outcome",
    "SourceError",
    "Step",
    "Tally",
    "Use",
    "Verdict",
    "VerifyOptions",
    "check",
    "fix",
    "migrate",
    "verify",
]

# Each is loaded on first use, so that no command pays for another's engine.
_MODULES = {
    "Change": "..sources.changes",
    "SourceError": "..sources.errors",
    "check": ".checking",
    "fix": ".fixing",
    "migrate": ".migrating",
    **dict.fromkeys(("Outcome", "Verdict", "VerifyOptions", "verify"), ".verifying"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES.get(name, ".results"), __name__), name)

    def __dir__() -> list[str]:
        return __all__
