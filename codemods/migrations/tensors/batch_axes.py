"""In a static graph, fluid's operators lined both operands up at their first axis if the right one had a batch axis.

That matters only where the ranks differ. Most ranks cannot be seen and most agree, so the run-time check goes only
where the code hints that they do not.
"""

from ....analysis.usage.relative_ranks import axes_more
from ....analysis.values import BATCH, Facts, Kind
from ..engine import Site
from .operands import TypedOperand
from .tensor_forms import unsqueezed


def may_be_misaligned(site: Site, left: Facts, right: Facts) -> bool:
    """Whether there are signs that modern broadcasting would pair other axes than fluid did."""
    if left.is_tensor is False or right.is_tensor is False:
        return False
    if (left.rank and left.rank == right.rank) or (1,) in (left.shape, right.shape) or not _may_have_batch_axis(right):
        return False
    if not (_stands_out(right, left) or _stands_out(left, right)) or site.mode == "dygraph":
        return False
    if _seems_number(site, "left", left) or _seems_number(site, "right", right):
        return False
    if axes_more(site.module, site["left"], site["right"]) == 0:
        return False
    return site.depends_on(
        lambda dialect: dialect.aligns_operands_by_axis, "a graph lined up operands by their first axis"
    )


def certainly_aligned(site: Site, left: TypedOperand, right: TypedOperand) -> tuple[str, str] | None:
    """The operands' templates, with new axes after the shorter one; None if only a run can tell."""
    left_shape, right_shape = left.proved.shape, right.proved.shape
    if site.mode != "static" or not left_shape or not right_shape or right_shape[0] != BATCH:
        return None
    if len(left_shape) < len(right_shape):
        return unsqueezed("left", list(range(len(left_shape), len(right_shape)))), "right"
    return "left", unsqueezed("right", list(range(len(right_shape), len(left_shape))))


def _seems_number(site: Site, operand: str, likely: Facts) -> bool:
    """No tensor shows, and it is an option, or some caller passes a number."""
    return Kind.TENSOR not in likely.kinds and (Kind.NUMBER in likely.kinds or site.value(operand).looks_like_setting())


def _may_have_batch_axis(operand: Facts) -> bool:
    if operand.shape and operand.shape[0] is not None:
        return operand.shape[0] == BATCH
    return not operand.is_unbatched


def _stands_out(operand: Facts, other: Facts) -> bool:
    """Whether the operand is seen to be the shorter one, or holds one value for each sample or step."""
    if not _may_have_batch_axis(operand):
        return False
    shape = operand.shape
    if shape and (len(shape) < other.least_rank or len(shape) == 1 or shape[1:] == (1,)):
        return True
    return not (shape and other.shape) and operand.may_lack_features
