"""Which values of a graph have a LoD, and whose it is.

Paddle 3's graph knows nothing of LoD, but its tensors still carry one at run time. So an operation whose result has a
LoD of its own is marked with the number of levels, and any other value is traced back to such an operation.
"""

from __future__ import annotations

import math
from typing import Any

import paddle

from .operations import short_op_name

# Their results have other rows than their first operand, and so no LoD in Paddle 1.x. Paddle 3 may pass one on.
REARRANGING_OPS = frozenset(
    """gather gather_nd index_select masked_select nonzero transpose tile expand expand_as repeat_interleave stack
    unique shape shape64 arange full_with_tensor full_batch_size_like scatter_nd_add segment_pool array_to_tensor
    bipartite_match roi_align roi_pool psroi_pool warpctc""".split()
)
# Their results have whatever LoD the run gives them.
OPAQUE_OPS = frozenset(
    """while if array_read slice_array_dense lod_reset generate_proposals distribute_fpn_proposals
    collect_fpn_proposals multiclass_nms3 matrix_nms""".split()
)


def declared_lod_level(value: Any) -> int:
    """The number of LoD levels that an input was declared with, or that `declare_lod_level` gave a result."""
    if not isinstance(value, paddle.pir.Value):  # Of an inference model that Paddle 1.x saved.
        return int(value.lod_level)
    op = value.get_defining_op()
    return int(op.int_attr("lod_level")) if op and op.has_attr("lod_level") else 0


def declare_lod_level(value: Any, level: int) -> Any:
    """Record that the operation which makes `value` gives it a LoD of its own, or with level 0 none."""
    value.get_defining_op().set_int_attr("lod_level", level)
    return value


def lod_input(name: str, shape: Any, dtype: Any = "float32", lod_level: int = 0) -> Any:
    """An input whose rows are the steps of sequences. `paddle.static.data` would forget `lod_level`."""
    return declare_lod_level(paddle.static.data(name, shape, dtype), lod_level)


def constant_operand(op: Any, position: int) -> Any:
    """The number or list that an operand such as an axis was written as; None if the run computes it."""
    maker = op.operand_source(position).get_defining_op()
    return maker.attrs()["value"] if maker and short_op_name(maker) in ("full", "full_int_array") else None


def first_operand(op: Any) -> Any:
    """The tensor whose LoD an operation may pass on: as a rule the first that it reads, also from a list."""
    follows_targets = short_op_name(op) == "box_coder" and (
        "encode" in op.attrs()["code_type"] or not op.attrs()["axis"]
    )
    operand = op.operand_source(2 if follows_targets else 0)
    maker = operand.get_defining_op()
    return first_operand(maker) if maker and maker.name() == "builtin.combine" else operand


def making_op(value: Any) -> Any:
    """The operation that computes a value, also where it gives a list of them."""
    op = value.get_defining_op()
    return making_op(op.operand_source(0)) if op and op.name() in ("builtin.split", "builtin.slice") else op


def rearranges_rows(op: Any, result: Any) -> bool:
    """Whether the result's rows are no longer those of the operation's first operand."""
    name, operand = short_op_name(op), first_operand(op)
    if not operand.initialized():
        return True
    if name in REARRANGING_OPS or not all(each.is_dense_tensor_type() and each.ndim for each in (operand, result)):
        return True
    if name in ("slice", "strided_slice"):
        return 0 in op.attrs()["axes"]
    if name == "matmul":
        return bool(op.attrs()["transpose_x"] and operand.ndim == 2)
    if name in ("reshape", "flatten") and min(operand.shape[1:] + result.shape[1:], default=0) >= 0:
        return bool(math.prod(operand.shape[1:]) != math.prod(result.shape[1:]))
    rows, new_rows = operand.shape[0], result.shape[0]
    return bool(rows != new_rows and (new_rows == 1 or rows >= 0))


def may_inherit_lod(op: Any) -> bool:
    """False for an input or a constant, and for an operation whose result has a LoD of its own."""
    return bool(op and op.num_operands() and not op.has_attr("lod_level") and short_op_name(op) not in OPAQUE_OPS)


def inherits_lod(value: Any) -> bool:
    """Whether in Paddle 1.x this value had the LoD of its operation's first operand."""
    op = making_op(value)
    if not may_inherit_lod(op):
        return False
    joins_batches = short_op_name(op) == "concat" and constant_operand(op, 1) in (0, -value.ndim)
    return not joins_batches and not rearranges_rows(op, value)


def lod_source(value: Any) -> Any:
    """The earliest value whose LoD, or lack of one, `value` had in Paddle 1.x."""
    while inherits_lod(value):
        value = first_operand(making_op(value))
    return value


def has_rearranged_rows(value: Any) -> bool:
    """Whether any LoD that the value has at run time is a leftover, which Paddle 1.x would have dropped."""
    source = lod_source(value)
    op = making_op(source)
    return may_inherit_lod(op) and rearranges_rows(op, source)


def lod_level(value: Any) -> int:
    """`value.lod_level`. What comes out of a loop, a branch or a tensor array counts as having none."""
    if not isinstance(value, paddle.pir.Value):
        return value.lod_level  # type: ignore[no-any-return]
    source = lod_source(value)
    op = making_op(source)
    if op and short_op_name(op) == "concat":
        return lod_level(first_operand(op))
    return declared_lod_level(source)
