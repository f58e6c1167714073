"""`value_of(module, node)`: what is known of a value, and on what basis.

The facts are those of fluid 1.8.5, where a full reduction has shape `[1]` and `/` keeps integers.

- `value`: the question, and the order in which providers are asked. `facts`: the answer.
- `evaluator`, `origins`, `callers`: following a value back to the code that made it.
- `demands`: what a function shows of its own parameters.
- `expressions`, `containers`, `attributes`, `calls`, `objects`: what each kind of node gives.
- `fluid_results`, `paddle_results`, `python_results`, `lod`, `arguments`: tables of what libraries give.
- `interpreted`: the interpreter in `flow/` as a provider. `observed`: a real run. `guesses`: names and habits.
"""

from .evaluator import Basis
from .facts import BATCH, Facts, Kind
from .objects import LAYER_CLASSES
from .observed import observations_in, observed_operands
from .value import Value, forget_values, value_of

__all__ = [
    "BATCH",
    "LAYER_CLASSES",
    "Basis",
    "Facts",
    "Kind",
    "Value",
    "forget_values",
    "observations_in",
    "observed_operands",
    "value_of",
]
