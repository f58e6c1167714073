"""An array of the project's own with one element, where Python wants a number. NumPy 2.4 refuses that."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from ...analysis.program.calls import callee_of, is_method_call, receiver_of
from ...analysis.program.module import Module
from ...analysis.usage.conversions import converted_to_numbers, may_convert
from ...analysis.values import Kind, value_of
from .mending import Mender, Outdated

#: Labels were fed as columns, so each of their rows is such an array.
_MAKES_COLUMNS = re.compile(
    r"\.(?<!layers\.)(?<!paddle\.)(?:reshape|zeros|ones|empty|randint)\([^\n]*(?:, ?|[(\[])1[\])]"
    r"|\.from(?:string|buffer|file)\(|\[:, ?(?:None|np\.newaxis)\]"
)
_READ_VECTORS = ("numpy.fromstring", "numpy.frombuffer", "numpy.fromfile")
_MESSAGE = "NumPy 2.4 refuses to make a number of an array of shape `[1]`, which this may be. Add `.item()`."


def arrays_as_numbers(module: Module) -> Iterator[Outdated]:
    if "numpy" not in module.text:
        return
    makes_columns, lowered = _MAKES_COLUMNS.search(module.text), module.text.lower()
    takes_labels = not module.words.isdisjoint(("int(", "float(")) and ("label" in lowered or "gt_class" in lowered)
    if not (makes_columns or takes_labels):
        return
    nodes: list[ast.Call | ast.BinOp] = [*module.nodes(ast.Call), *module.nodes(ast.BinOp)]
    for node in filter(may_convert, nodes):
        for operand in converted_to_numbers(module, node):
            is_own = makes_columns and isinstance(operand, ast.Name | ast.Subscript) and _may_have_axis(module, operand)
            if is_own or (takes_labels and _may_be_row_of_labels(module, operand)):
                yield Outdated(operand, _MESSAGE, partial(_take_item, operand), is_certain=False)
    for assignment in module.nodes(ast.Assign) if makes_columns else ():
        if _stores_row_as_element(module, assignment):
            yield Outdated(assignment.value, _MESSAGE, partial(_take_item, assignment.value), is_certain=False)


def _stores_row_as_element(module: Module, assignment: ast.Assign) -> bool:
    """As `grid[y, x] = scores[i]`, where `scores` may be a column."""
    target, value = assignment.targets[0], assignment.value
    if len(assignment.targets) > 1 or not isinstance(value, ast.Name | ast.Subscript):
        return False
    if not isinstance(target, ast.Subscript):
        return False
    indices, table = getattr(target.slice, "elts", [target.slice]), value_of(module, target.value).proved
    if not table.is_a(Kind.ARRAY) or table.rank != len(indices):
        return False
    if not all(value_of(module, index).proved.is_number for index in indices):
        return False
    return any(_may_be_row(home, origin) for home, origin in value_of(module, value).origins())


def _may_be_row(module: Module, node: ast.AST) -> bool:
    if not isinstance(node, ast.Subscript) or isinstance(node.slice, ast.Tuple | ast.Slice):
        return False
    rows = value_of(module, node.value).likely
    return rows.rank != 1 and not rows.may_have_tensor_axes and not value_of(module, node).likely.is_number


def _may_have_axis(module: Module, node: ast.expr) -> bool:
    """A fetched array is the migration's business, and what a call or a sum gives is mostly a NumPy scalar."""
    value = value_of(module, node)
    if any(home is module and _is_read_vector(module, origin) for home, origin in value.origins()):
        return True
    if not value.likely.is_a(Kind.ARRAY) or value.likely.may_have_tensor_axes:
        return False
    if value.likely.rank:
        return True
    if isinstance(node, ast.Subscript):
        return not isinstance(node.slice, ast.Tuple) and value_of(module, node.value).likely.rank != 1
    return not any(isinstance(origin, ast.Call | ast.BinOp) for _, origin in value.origins())


def _may_be_row_of_labels(module: Module, node: ast.expr) -> bool:
    """Evaluation code gets the fetched labels through dictionaries and parameters, where their shape is lost."""
    if isinstance(node, ast.Call):
        is_array = callee_of(module, node) in ("numpy.array", "numpy.asarray")
        return is_array and any(_may_be_row_of_labels(module, each) for each in node.args[:1])
    if not isinstance(node, ast.Name | ast.Subscript):
        return False
    return any(rows.seems_labels() for rows in value_of(module, node).containers())


def _is_read_vector(module: Module, node: ast.AST) -> bool:
    return callee_of(module, receiver_of(node) if is_method_call(node, "copy") else node) in _READ_VECTORS


def _take_item(node: ast.expr, mender: Mender) -> None:
    code = mender.atom(node)
    if not value_of(mender.module, node).proved.is_a(Kind.ARRAY):
        code = f"{mender.spelled('numpy.asarray', node)}({code})"
    mender.write(node, f"{code}.item()")
