"""In a static graph, fluid's operators lined an operand that has a batch axis up with the other's first axis."""

import ast

from ....analysis.module import Module
from ....analysis.origins import Origin, literal, origins
from ....analysis.tensor_facts import BATCH, TensorFacts, tensor_facts
from ..engine import Site
from .operands import Operand

_UNBATCHED = frozenset(
    f"fluid.layers.{name}"
    for name in "create_parameter create_global_var assign range zeros ones fill_constant".split()
)
_OF_ONE_TENSOR = frozenset(f"fluid.layers.{name}" for name in "cast fc reshape slice squeeze unsqueeze".split())
_REDUCTIONS = frozenset(f"fluid.layers.reduce_{name}" for name in "sum mean max min prod".split())
_KEEPING_SHAPE = frozenset(
    f"fluid.layers.{name}"
    for name in "abs cast clip exp log pow reciprocal relu rsqrt scale sigmoid softmax sqrt square tanh".split()
)


def lined_up(site: Site, left: Operand, right: Operand) -> tuple[str, str]:
    if left.likely.is_tensor is False or right.likely.is_tensor is False or site.mode == "dygraph":
        return "left", "right"
    if _is_shorter(site, "right", right.likely, left.likely):
        return "left", _padded(site, "right", "left", right.certain, left.certain)
    if _is_shorter(site, "left", left.likely, right.likely):
        return _padded(site, "left", "right", left.certain, right.certain), "right"
    if _may_lack_axes(site, "right", right.likely, left.likely):
        return "left", "helpers.batch_aligned(right, left)"
    if right.likely.is_tensor and _may_lack_axes(site, "left", left.likely, right.likely):
        return "helpers.batch_aligned(left, right)", "right"
    return "left", "right"


def _is_shorter(site: Site, name: str, operand: TensorFacts, other: TensorFacts) -> bool:
    """Whether the operand may have a batch axis and fewer axes than the other."""
    if not operand.shape or operand.shape[0] not in (BATCH, None):
        return False
    if other.least_rank > len(operand.shape):
        return operand.shape[0] == BATCH or not _is_unbatched(site.module, site[name])
    return operand.shape == (BATCH,) and other.rank is None


def _may_lack_axes(site: Site, name: str, operand: TensorFacts, other: TensorFacts) -> bool:
    """Where ranks cannot be compared: whether the operand is a mask, or the like, with no axis for features."""
    if (operand.rank and other.rank) or other.shape == (1,):
        return False
    if operand.shape and operand.shape[0] not in (BATCH, None):
        return False
    return _lacks_feature_axis(site.module, site[name])


def _lacks_feature_axis(module: Module, node: ast.expr | None, depth: int = 0) -> bool:
    for origin in origins(module, node, guess=True) if node and depth < 6 else ():
        if _drops_an_axis(origin):
            return True
        if any(_lacks_feature_axis(origin.module, source, depth + 1) for source in _same_shaped_sources(origin)):
            return True
    return False


def _drops_an_axis(origin: Origin) -> bool:
    if origin.callee not in _REDUCTIONS or not isinstance(origin.node, ast.Call):
        return origin.callee in ("fluid.layers.sequence_mask", "fluid.layers.squeeze")
    given = dict(zip(("input", "dim", "keep_dim"), origin.node.args, strict=False))
    given.update((word.arg or "", word.value) for word in origin.node.keywords)
    return "dim" in given and ("keep_dim" not in given or literal(given["keep_dim"]) is not True)


def _same_shaped_sources(origin: Origin) -> list[ast.expr]:
    """The tensor that this is an elementwise function of, as in `log(total)` or `1 - mask`."""
    node = origin.node
    if isinstance(node, ast.UnaryOp):
        return [node.operand]
    if isinstance(node, ast.BinOp):
        sides = ((node.left, node.right), (node.right, node.left))
        return [side for side, other in sides if tensor_facts(origin.module, other).is_number]
    if isinstance(node, ast.Call) and origin.callee in _KEEPING_SHAPE:
        return [*node.args[:1], *(word.value for word in node.keywords if word.arg in ("x", "input"))]
    return []


def _is_unbatched(module: Module, node: ast.expr | None, depth: int = 0) -> bool:
    """Whether the value is a parameter or a constant, or is worked out from one alone."""
    for origin in origins(module, node, guess=True) if node and depth < 4 else ():
        if origin.callee in _UNBATCHED:
            return True
        if isinstance(origin.node, ast.Call) and origin.callee in _OF_ONE_TENSOR:
            inputs = [
                *origin.node.args[:1],
                *(word.value for word in origin.node.keywords if word.arg in ("x", "input")),
            ]
            return any(_is_unbatched(origin.module, value, depth + 1) for value in inputs)
    return False


def _padded(site: Site, name: str, other_name: str, operand: TensorFacts, other: TensorFacts) -> str:
    if operand.shape and other.shape and operand.shape[0] == other.shape[0] == BATCH and site.mode == "static":
        added = list(range(len(operand.shape), len(other.shape)))
        return f"{name}.unsqueeze({added if len(added) > 1 else -1})"
    return f"helpers.batch_aligned({name}, {other_name})"
