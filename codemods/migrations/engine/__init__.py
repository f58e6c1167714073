"""What every mapping shares: declarations, argument binding, templates, imports and helpers."""

from ....analysis.origins import UNKNOWN
from ... import library
from .applying import code_for
from .declarations import DYGRAPH, STATIC, Manual, amendment, api, manual, mapping, method, module_value, syntax
from .earlier_output import is_library_code, library_part
from .examples import TARGETS, Example, Script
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
    "is_library_code",
    "library",
    "library_part",
    "manual",
    "mapping",
    "method",
    "module_value",
    "syntax",
]
