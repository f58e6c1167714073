"""Making a tensor from an array."""

import ast

from ....analysis.usage.batches import is_batch_data
from ....analysis.usage.tensor_uses import relies_on_sharing
from ....analysis.values import Kind
from ..engine import DYGRAPH, TARGETS, Call, Decline, Example, mapping
from .examples import eager


@mapping(
    "dygraph.to_variable",
    Example(
        """
        make = fluid.dygraph.to_variable
        unseen = eval('np.ones(2)')
        make([[1, -2]], dtype='float32'), make([0.5]), make(unseen, None, None, 'int32'), make(x, dtype='int64')
        """,
        modes=DYGRAPH,
        reference="2.4.2",
    ),
    eager("fluid.dygraph.to_variable(np.arange(6).reshape(2, 3), 'numbers', zero_copy=False)"),
    eager("fluid.dygraph.to_variable(np.ones(3) * 0.5)"),
    eager("[fluid.dygraph.to_variable(value) * 2 for value in (x, x.astype('float64'), x.numpy())]"),
    *(
        eager(f"grid = np.zeros([2, 2])\nshared = fluid.dygraph.to_variable(grid)\n{write}\nshared", left_on=TARGETS)
        for write in ("grid[0][1] = 5", "grid += 1", "grid[1].fill(2)")
    ),
    drop="name zero_copy",
)
def to_variable(call: Call) -> str:
    """`paddle.to_tensor`, which copies where 1.8.5 shared the array's memory on the CPU. What may already be a tensor
    goes through a helper, because `to_tensor` would cut its gradient."""
    value = call["value"]
    may_share = call.literal("zero_copy") is not False
    if isinstance(value, ast.Name) and may_share and relies_on_sharing(call.module, call.node, value):
        raise Decline(
            f"on the CPU this tensor shared the memory of `{value.id}`, which is changed later, and `paddle.to_tensor` "
            "copies. Call `paddle.to_tensor` after each change, or once here if the change should not show."
        )
    facts = call.value("value").reliable
    # A list went through NumPy, so its floats were float64.
    data = "np.array(value)" if Kind.SEQUENCE in facts.kinds and call.is_default("dtype") else "value"
    if facts.is_tensor is not False and not _is_data(call) and not call.goes_plain("ensure_tensor"):
        return "support.ensure_tensor(value)" if call.is_default("dtype") else "support.ensure_tensor_as(value, dtype)"
    return f"paddle.to_tensor({data})" if call.is_default("dtype") else "paddle.to_tensor(value, dtype=dtype)"


def _is_data(call: Call) -> bool:
    """A copy of a loader's tensor loses nothing."""
    value = call["value"]
    return value is not None and not call.dialect.has_modern_names and is_batch_data(call.module, value)
