"""What every mapping shares: declarations, argument binding, templates, imports and helpers."""

from ....analysis.dialects.context import TARGETS
from ....analysis.program.literals import UNKNOWN
from .applying import code_for
from .declarations import (
    DYGRAPH,
    STATIC,
    Manual,
    amendment,
    api,
    in_second_series,
    manual,
    mapping,
    method,
    module_value,
    syntax,
)
from .examples import Example, Script
from .site import REMOVE, Call, Decline, Site
from .uncalled import bind_wrapper

__all__ = [
    "DYGRAPH",
    "REMOVE",
    "STATIC",
    "TARGETS",
    "UNKNOWN",
    "Call",
    "Decline",
    "Example",
    "Manual",
    "Script",
    "Site",
    "amendment",
    "api",
    "bind_wrapper",
    "code_for",
    "in_second_series",
    "manual",
    "mapping",
    "method",
    "module_value",
    "syntax",
]
