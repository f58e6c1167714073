"""Subscripts on tensors. Fluid had no 0-d result, and an index that is a tensor of shape `[1]` dropped its axis."""

import ast

from ....analysis.program.calls import is_method_call
from ....analysis.program.literals import literal
from ....analysis.program.outline import outline_of
from ....analysis.usage.elements import is_read_as_array, may_need_its_axis, suits_0d
from ....analysis.values import Facts, Kind
from ...editing.editor import Code
from ...editing.precedence import Precedence
from ..engine import DYGRAPH, STATIC, Example, Site, syntax
from .own_memory import with_own_memory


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
    if not site.dialect.keeps_one_axis:
        return None
    site.bind(source=node.value, picked=node)
    if site.dialect.has_modern_names and not outline_of(site.module).fluid_names:
        return None  # There the reader gets its axis, which leaves the many other subscripts as they are.
    parts = _parts(node)
    tensor_indices = [part for part in parts if _is_tensor_index(site, part)]
    may_be_0d = not any(isinstance(part, ast.Slice) for part in parts) and not suits_0d(site.module, node)
    if not tensor_indices and not may_be_0d:
        return None
    guess = site.value("source").likely
    if guess.is_tensor is False or guess.may_be_modern:
        return None
    for index in tensor_indices:
        if not isinstance(index, ast.Subscript):  # That is left 0-d already.
            site.editor.replace(index, Code(f"{site.editor.code(index).placed(Precedence.ATOM)}.reshape([])"))

    if may_be_0d and guess.least_rank <= len(parts) and not site.is_helper_call(site.module.parent(node)):
        if template := _certain_element(site, node):
            return with_own_memory(site, template)
        if tensor_indices or _may_be_element(site, node, guess):
            return with_own_memory(site, "support.keep_one_axis(picked)")
    return with_own_memory(site, "picked") if tensor_indices else None


def _is_tensor_index(site: Site, index: ast.expr) -> bool:
    if is_method_call(index, "reshape"):
        return False  # Fluid's tensors have no such method, so an earlier run wrote it.
    facts = site.value_at(index).proved
    if not facts.is_tensor or facts.may_be_modern or facts.least_rank > 1:
        return False
    return (facts.family, facts.shape) == ("int", (1,)) or bool(site.value("source").likely.is_tensor)


def _certain_element(site: Site, node: ast.Subscript) -> str | None:
    """The form that needs no helper, where the subscript is certain to pick one element of a tensor."""
    source, parts = site.proved("source"), _parts(node)
    if not source.is_tensor or source.rank != len(parts):
        return None
    index = literal(node.slice)
    if isinstance(index, int):
        return "source[-1:]" if index == -1 else f"source[{index}:{index + 1}]"
    if all(site.value_at(part).proved.family == "int" for part in parts):
        return "picked.reshape([1])"
    return None


def _may_be_element(site: Site, node: ast.Subscript, source: Facts) -> bool:
    if not source.is_tensor:
        return is_read_as_array(site.module, node)
    if Kind.SEQUENCE in site.value("source").reliable.kinds:
        return False  # A function gives a loss in one mode and a tuple in another, and this is the tuple's.
    if source.rank is None:
        return may_need_its_axis(site.module, node)
    return source.rank == len(_parts(node))
