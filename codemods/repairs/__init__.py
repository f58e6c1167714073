"""Finding and repairing faults of the backward pass.

`finding.examine` runs the rules on one file and all that it calls. Its results mean something only after
`finding.weigh`, which considers every caller of each place; `writing.render_repairs` then rewrites one file.
"""

from .faults import Fault
from .observed import ObservedFault, observed_faults
from .rules import RULES

__all__ = ["RULES", "Fault", "ObservedFault", "observed_faults"]
