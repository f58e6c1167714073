"""In a static graph, fluid's operators lined both operands up at their first axis if the right one had a batch axis.

That matters only where the ranks differ. Most ranks cannot be seen and most agree, so the run-time check goes only
where the code hints that they do not.
"""

import ast

from ....analysis.origins import Origin, literal, origins
from ....analysis.program.module import Module
from ....analysis.tensor_facts import BATCH, tensor_facts
from ..engine import Site
from .operands import Operand
from .surroundings import arguments_by_name
from .tensor_forms import unsqueezed


def _layers(names: str) -> frozenset[str]:
    return frozenset(f"fluid.layers.{name}" for name in names.split())


_UNBATCHED = _layers("create_parameter create_global_var assign range zeros ones fill_constant shape")
_OF_ONE_TENSOR = _layers("cast fc reshape slice squeeze unsqueeze")
_REDUCTIONS = _layers("reduce_sum reduce_mean reduce_max reduce_min reduce_prod")
_WITHOUT_FEATURES = _layers("argmax argmin sequence_mask squeeze")
_KEEPING_SHAPE = _layers("abs cast clip exp log pow reciprocal relu rsqrt scale sigmoid softmax sqrt square tanh")
_MOST_STEPS_BACK = 6


def may_be_misaligned(site: Site, left: Operand, right: Operand) -> bool:
    """Whether there are signs that modern broadcasting would pair other axes than fluid did."""
    if site.mode == "dygraph" or left.likely.is_tensor is False or right.likely.is_tensor is False:
        return False
    if left.likely.rank and left.likely.rank == right.likely.rank:
        return False
    if (1,) in (left.likely.shape, right.likely.shape) or not _may_have_batch_axis(site.module, right):
        return False
    return _stands_out(site.module, right, left) or _stands_out(site.module, left, right)


def certainly_aligned(site: Site, left: Operand, right: Operand) -> tuple[str, str] | None:
    """The operands' templates, with new axes after the shorter one; None if only a run can tell."""
    left_shape, right_shape = left.certain.shape, right.certain.shape
    if site.mode != "static" or not left_shape or not right_shape or right_shape[0] != BATCH:
        return None
    if len(left_shape) < len(right_shape):
        return unsqueezed("left", list(range(len(left_shape), len(right_shape)))), "right"
    return "left", unsqueezed("right", list(range(len(right_shape), len(left_shape))))


def _may_have_batch_axis(module: Module, operand: Operand) -> bool:
    shape = operand.likely.shape
    if shape and shape[0] is not None:
        return shape[0] == BATCH
    return not _is_unbatched(module, operand.node)


def _stands_out(module: Module, operand: Operand, other: Operand) -> bool:
    """Whether the operand is seen to be the shorter one, or holds one value for each sample or step."""
    if not _may_have_batch_axis(module, operand):
        return False
    shape = operand.likely.shape
    if shape and (len(shape) < other.likely.least_rank or len(shape) == 1 or shape[1:] == (1,)):
        return True
    are_ranks_seen = shape and other.likely.shape
    return not are_ranks_seen and _lacks_feature_axis(module, operand.node)


def _lacks_feature_axis(module: Module, node: ast.expr, steps: int = 0) -> bool:
    """Whether the value is a mask, a sum over features or the like, or an elementwise function of one."""
    if steps == _MOST_STEPS_BACK:
        return False
    for origin in origins(module, node, guess=True):
        if _drops_an_axis(origin):
            return True
        if any(_lacks_feature_axis(origin.module, source, steps + 1) for source in _same_shaped_sources(origin)):
            return True
    return False


def _drops_an_axis(origin: Origin) -> bool:
    if origin.callee not in _REDUCTIONS:
        return origin.callee in _WITHOUT_FEATURES
    arguments = _arguments(origin)
    keeps = "keep_dim" in arguments and literal(arguments["keep_dim"]) is True
    return "dim" in arguments and not keeps


def _same_shaped_sources(origin: Origin) -> list[ast.expr]:
    """The tensor that this is an elementwise function of, as in `log(total)` or `1 - mask`."""
    node = origin.node
    if isinstance(node, ast.UnaryOp):
        return [node.operand]
    if isinstance(node, ast.BinOp):
        sides = ((node.left, node.right), (node.right, node.left))
        return [side for side, other in sides if tensor_facts(origin.module, other).is_number]
    return _main_input(origin) if origin.callee in _KEEPING_SHAPE else []


def _is_unbatched(module: Module, node: ast.expr, steps: int = 0) -> bool:
    """Whether the value is a parameter or a constant, or is worked out from one alone."""

    def is_made_unbatched(origin: Origin) -> bool:
        if origin.callee in _OF_ONE_TENSOR:
            return any(_is_unbatched(origin.module, source, steps + 1) for source in _main_input(origin))
        return origin.callee in _UNBATCHED

    return steps < _MOST_STEPS_BACK and all(map(is_made_unbatched, origins(module, node, guess=True)))


def _main_input(origin: Origin) -> list[ast.expr]:
    return [value for name, value in _arguments(origin).items() if name in ("x", "input")]


def _arguments(origin: Origin) -> dict[str, ast.expr]:
    return arguments_by_name(origin.callee, origin.node) if origin.callee and isinstance(origin.node, ast.Call) else {}
