"""The public Python functions of unfluid, and the types that they take and return."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..codemods.findings import Finding, Step
    from ..sources.changes import Change
    from ..sources.errors import SourceError
    from ..verify.options import VerifyOptions
    from ..verify.verdict import Outcome, Verdict
    from .checking import check
    from .fixing import fix
    from .migrating import migrate
    from .results import CheckResult, FixResult, MigrateResult, SourcePaddle, Tally, Use
    from .verifying import verify

__all__ = [
    "Change",
    "CheckResult",
    "Finding",
    "FixResult",
    "MigrateResult",
    "Outcome",
    "SourceError",
    "SourcePaddle",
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
    "check": ".checking",
    "fix": ".fixing",
    "migrate": ".migrating",
    "verify": ".verifying",
    "Change": "..sources.changes",
    "SourceError": "..sources.errors",
    "VerifyOptions": "..verify.options",
    **dict.fromkeys(("Finding", "Step"), "..codemods.findings"),
    **dict.fromkeys(("Outcome", "Verdict"), "..verify.verdict"),
    **dict.fromkeys(("CheckResult", "FixResult", "MigrateResult", "SourcePaddle", "Tally", "Use"), ".results"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)

    def __dir__() -> list[str]:
        return __all__
