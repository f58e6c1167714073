"""Finding and repairing faults of the backward pass.

`find_faults` examines one file and all that it calls. Its results mean something only after `merge_faults`, which
weighs every caller of each place; `writing.render_repairs` then rewrites one file.
"""

from .faults import Fault, merge_faults
from .finding import find_faults
from .observed import ObservedFault, observed_faults
from .rule import Rule
from .rules import RULES

__all__ = [
    "RULES",
    "Fault",
    "ObservedFault",
    "Rule",
    "find_faults",
    "merge_faults",
    "observed_faults",
]
