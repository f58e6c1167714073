"""Subscripts on tensors. Fluid had no 0-d result, and an index that is a tensor of shape `[1]` dropped its axis."""

import ast

from ....analysis.origins import literal
from ....analysis.program.module import Module
from ....analysis.program.names import qualified_name
from ....analysis.tensor_facts import TensorFacts, tensor_facts
from ...editing.editor import Code
from ...editing.precedence import Precedence
from ..engine import DYGRAPH, STATIC, Example, Site, syntax
from .surroundings import (
    is_helper_call,
    likely,
    may_hold_tensors,
    user_of,
)
from .tensor_numbers import converted_to_numbers

_TAKE_NUMBERS = frozenset({"builtins.float", "builtins.int", "builtins.range"})
_TAKE_SIZES = frozenset(
    f"fluid.layers.{name}"
    for name in "reshape fill_constant zeros ones expand slice uniform_random gaussian_random".split()
)
_TAKE_ANY_RANK = frozenset({"reshape", "matmul", "fc", "transpose", "reduce_sum", "reduce_mean", "mean"})


def _parts(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def _may_pick_an_element(node: ast.Subscript) -> bool:
    if not isinstance(node.ctx, ast.Load) or (isinstance(node.value, ast.Attribute) and node.value.attr == "shape"):
        return False
    picks = [part for part in _parts(node) if not isinstance(part, ast.Slice)]
    return bool(picks) and all(isinstance(part.value, int) for part in picks if isinstance(part, ast.Constant))


@syntax(
    "tensor-subscript",
    [ast.Subscript],
    _may_pick_an_element,
    """
    flat, grid = layers.reshape(x, [-1]), layers.reshape(w, [6, 5])
    flat[2], flat[-1], flat[-2], grid[1, 2], grid[1][3], grid[2], layers.concat([flat[i] for i in range(3)])
    """,
    """
    def first(values):
        return values[0]
    sizes = layers.shape(seq)
    layers.stack([sizes[0], sizes[2]]), first(sizes), layers.zeros([sizes[0], sizes[1] * 6], 'int64')
    """,
    Example(
        """
        step = layers.fill_constant([1], 'int32', 2)
        layers.relu(seq)[step], layers.relu(seq)[:, step], layers.relu(v)[step], seq[step]
        """,
        modes=STATIC,
    ),
    Example(
        """
        totals, hidden = layers.reduce_sum(x, dim=1), [layers.reduce_sum(y, dim=1)].pop()
        layers.concat([layers.square(totals[i]) for i in range(2)]), '%.3f' % layers.mean(x)[0], hidden[1].numpy()[0]
        """,
        modes=DYGRAPH,
    ),
)
def tensor_subscript(site: Site) -> str | None:
    """One element of a tensor keeps shape `[1]`, as in `v[0:1]`; an index that is a tensor becomes 0-d."""
    node = site.node
    assert isinstance(node, ast.Subscript)
    if not may_hold_tensors(site):
        return None
    site.bind(source=node.value, picked=node)
    guess, parts = likely(site, "source"), _parts(node)
    if guess.is_tensor is False:
        return None
    tensor_indices = [part for part in parts if _is_tensor_index(site.module, part, guess)]
    for index in tensor_indices:
        if not isinstance(index, ast.Subscript):  # That is left 0-d already.
            site.editor.replace(index, Code(f"{site.editor.code(index).placed(Precedence.ATOM)}.reshape([])"))

    keeps_an_axis = any(isinstance(part, ast.Slice) for part in parts) or guess.least_rank > len(parts)
    if not keeps_an_axis and not _suits_0d(site.module, node):
        if template := _certain_element(site, node):
            return template
        if tensor_indices or _may_be_element(site.module, node, guess):
            return "support.keep_one_axis(picked)"
    return "picked" if tensor_indices else None


def _is_tensor_index(module: Module, index: ast.expr, source: TensorFacts) -> bool:
    if isinstance(index, ast.Call) and getattr(index.func, "attr", "") == "reshape":
        return False  # Fluid's tensors have no such method, so an earlier run wrote it.
    facts = tensor_facts(module, index)
    is_one_integer = facts.kind == "int" and facts.shape == (1,)
    return bool(facts.is_tensor and (source.is_tensor or is_one_integer))


def _certain_element(site: Site, node: ast.Subscript) -> str | None:
    """The form that needs no helper, where the subscript is certain to pick one element of a tensor."""
    source, parts = site.tensor("source"), _parts(node)
    if not source.is_tensor or source.rank != len(parts):
        return None
    index = literal(node.slice)
    if isinstance(index, int):
        return "source[-1:]" if index == -1 else f"source[{index}:{index + 1}]"
    if all(tensor_facts(site.module, part).kind == "int" for part in parts):
        return "picked.reshape([1])"
    return None


def _may_be_element(module: Module, node: ast.Subscript, source: TensorFacts) -> bool:
    if not source.is_tensor:
        return _is_read_as_array(module, node)
    if source.rank is None:
        return _may_need_its_axis(module, node)
    return source.rank == len(_parts(node))


def _may_need_its_axis(module: Module, node: ast.Subscript) -> bool:
    """Whether the result goes anywhere but straight into another subscript, or a layer that needs more axes."""
    user = user_of(module, node)
    if isinstance(user, ast.Call):
        return (qualified_name(module, user.func) or "").rpartition(".")[2] not in _TAKE_ANY_RANK
    return not isinstance(user, ast.Subscript)


def _is_read_as_array(module: Module, node: ast.Subscript) -> bool:
    """Whether this is the start of `values[i].numpy()[0]`."""
    match list(module.ancestors(node)):
        case [ast.Attribute(attr="numpy"), _, ast.Subscript(slice=ast.Constant(value=0)), *_]:
            return True
    return False


def _suits_0d(module: Module, node: ast.Subscript) -> bool:
    """Whether the element is used as a number or as a size, or has been given its axis by an earlier run."""
    parent = module.parent(node)
    user = module.parent(parent) if isinstance(parent, ast.Tuple) else parent
    if user and node in converted_to_numbers(module, user):
        return True
    if isinstance(parent, ast.Attribute):
        return parent.attr in ("reshape", "item")
    if isinstance(parent, ast.Call):
        return is_helper_call(parent) or qualified_name(module, parent.func) in _TAKE_NUMBERS
    if isinstance(parent, ast.Subscript | ast.Slice):
        return node is not getattr(parent, "value", None)
    if not isinstance(parent, ast.List | ast.Tuple):
        return False
    user = user_of(module, parent)
    if isinstance(user, ast.Subscript):
        return parent is user.slice
    return isinstance(user, ast.Call) and qualified_name(module, user.func) in _TAKE_SIZES
