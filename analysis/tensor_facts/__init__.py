"""What is certain about a value from the code that made it: whether it is a tensor, its rank, shape and dtype.

The facts are those of fluid 1.8.5, where a full reduction has shape `[1]` and `/` keeps integers.
"""

from .arrays import is_fetch, may_be_array
from .facts import BATCH, TensorFacts, either, evidence
from .inference import tensor_facts

__all__ = ["BATCH", "TensorFacts", "either", "evidence", "is_fetch", "may_be_array", "tensor_facts"]
