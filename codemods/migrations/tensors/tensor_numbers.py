"""Tensors and fetched arrays of shape `[1]` where Python wants a number."""

import ast
import re

from ....analysis.origins import Origin, constant, literal, origins
from ....analysis.program.module import Module
from ....analysis.program.names import assigned_value, qualified_name
from ....analysis.tensor_facts import is_fetch, may_be_array, tensor_facts
from ...editing.editor import Code
from ...editing.precedence import Precedence
from ..engine import DYGRAPH, Example, Script, Site, syntax
from .surroundings import (
    may_hold_tensors,
)

_CONVERTERS = frozenset({"float", "int", "range", "map"})
_ELEMENTWISE = frozenset(f"numpy.{name}" for name in "array asarray exp log sqrt abs".split())
_TAKE_SEQUENCES = frozenset({"math.fsum", "math.prod", "math.dist", "builtins.map"})
_LOG_LEVELS = frozenset({"debug", "info", "warning", "error"})
_FIELD = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?[hlL]?(.)")
_NUMERIC_FIELDS = frozenset("dieEfFgG")
_ARGUMENTS_UP_TO_FETCH_LIST = 3


def _converts(node: ast.Call | ast.BinOp) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Mod)
    if _is_logging(node):
        return True
    if isinstance(node.func, ast.Attribute):
        return isinstance(node.func.value, ast.Name) and node.func.value.id == "math"
    return isinstance(node.func, ast.Name) and node.func.id in _CONVERTERS


def _is_logging(call: ast.Call) -> bool:
    is_logged = isinstance(call.func, ast.Attribute) and call.func.attr in _LOG_LEVELS
    return is_logged and len(call.args) > 1 and isinstance(literal(call.args[0]), str)


@syntax(
    "tensor-as-number",
    [ast.Call, ast.BinOp],
    _converts,
    Example(
        """
        loss, total = layers.mean(x), 0
        total += loss.numpy()
        steps = list(range(layers.fill_constant([1], 'int64', 2)))
        float(loss), float(loss.numpy()), int(layers.shape(x)[0]), '%s %.3f' % ('loss', total / 2), steps
        """,
        modes=DYGRAPH,
    ),
    Script(
        """
        import math
        loss = layers.mean(fluid.data('x', [None, 2]))
        exe, feed = fluid.Executor(fluid.CPUPlace()), {'x': np.float32([[1, 2]])}
        (value,) = exe.run(feed=feed, fetch_list=[loss])
        fetched = exe.run(feed=feed, fetch_list=[loss, loss * 2], return_numpy=False)
        capped = '%.2f %.2lf %.2f' % (np.exp([min(value.sum(), 100)]), max(1, value), abs(value))
        result = [capped, float(value), '%.2f' % value, math.exp(value), float(np.array(fetched[1]))]
        result.append('%d%%' % np.exp(value))
        """
    ),
    Script(
        """
        class Meter:
            total = 0.0
            def update(self, value):
                self.total += value
            def __str__(self):
                return '%.3f' % self.total
        class Trainer:
            def step(self):
                return exe.run(feed={'x': np.float32([[1, 2]])}, fetch_list=[loss, loss * 2])
        loss = layers.mean(fluid.data('x', [None, 2]))
        exe, meter, history, pattern = fluid.Executor(fluid.CPUPlace()), Meter(), [], '%s %.2f'
        values = Trainer().step()
        meter.update(values[0])
        accuracy = fluid.metrics.Accuracy()
        accuracy.update(values[0], 2)
        history.append(values[1])
        named = dict(zip('ab', values))
        result = [pattern % (name, value) for name, value in zip('ab', values)]
        result += [str(meter), '%f' % (sum(history) / 2), float(named['b']), [float(v) for k, v in named.items()]]
        result += [list(map(float, values)), '%f %f' % tuple(values), float(np.array(values[:1]))]
        result.append('%f' % accuracy.eval())
        """
    ),
)
def tensor_as_number(site: Site) -> str | None:
    """`.item()` where a tensor or a fetched array of shape `[1]` becomes a number, which NumPy 2.4 refuses."""
    module, node = site.module, site.node
    assert isinstance(node, ast.expr)
    if not may_hold_tensors(site):
        return None
    arrays = [value for value in converted_to_numbers(module, node) if _may_be_array(module, value)]
    for array in arrays:
        _make_number(site, array)
    container = _converted_together(module, node)
    if container and may_be_array(module, container, depth=1):
        code = site.editor.code(container).placed(Precedence.LAMBDA)
        site.editor.replace(container, Code(f"{site.namespace.helper_name('as_numbers')}({code})"))
    elif not arrays:
        return None
    site.bind(converted=node)
    return "converted"


@syntax(
    "array-as-element",
    [ast.Assign],
    lambda node: isinstance(node.targets[0], ast.Subscript) and len(node.targets) == 1,
    Example(
        """
        losses, grid, rows = np.zeros(len('ab')), np.zeros([2, 2]), np.zeros([2, 6])
        losses[1] = layers.mean(x).numpy()
        grid[0, 1] = layers.mean(y).numpy()
        rows[1] = v.numpy()
        losses, grid, rows
        """,
        modes=DYGRAPH,
        gradients=False,
    ),
)
def array_as_element(site: Site) -> None:
    """`.item()` where an array of shape `[1]` is stored as one element of another, which NumPy 2.4 refuses."""
    node, module = site.node, site.module
    assert isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Subscript)
    indices = getattr(target.slice, "elts", [target.slice])
    if may_hold_tensors(site) and all(tensor_facts(module, index).is_number for index in indices):
        table = tensor_facts(module, target.value)
        if table.is_tensor is False and table.rank == len(indices) and _may_be_array(module, node.value):
            _make_number(site, node.value)


def _make_number(site: Site, value: ast.expr) -> None:
    code = site.editor.code(value)
    if _has_item(site.module, value):
        site.editor.replace(value, Code(f"{code.placed(Precedence.ATOM)}.item()"))
    else:
        numpy = site.namespace.module_name("np")
        site.editor.replace(value, Code(f"{numpy}.asarray({code.placed(Precedence.LAMBDA)}).item()"))


def converted_to_numbers(module: Module, node: ast.AST) -> list[ast.expr]:
    """The operands that must each be one number."""
    if not isinstance(node, ast.Call | ast.BinOp) or not _converts(node):
        return []
    if isinstance(node, ast.Call) and _is_logging(node):
        return _formatted_as_numbers(literal(node.args[0]), node.args[1:])
    if isinstance(node, ast.Call):
        name = qualified_name(module, node.func) or ""
        takes_numbers = name.startswith(("builtins.", "math.")) and name not in _TAKE_SEQUENCES
        return node.args if takes_numbers else []
    values = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
    return _formatted_as_numbers(constant(module, node.left), values)


def _converted_together(module: Module, node: ast.AST) -> ast.expr | None:
    """The operand whose items must each be one number, as in `map(float, values)` and `'%f %f' % values`."""
    if isinstance(node, ast.BinOp) and not isinstance(node.right, ast.Tuple):
        fields = _fields(constant(module, node.left))
        return node.right if len(fields) > 1 and set(fields) <= _NUMERIC_FIELDS else None
    if isinstance(node, ast.Call) and len(node.args) == 2 and qualified_name(module, node.func) == "builtins.map":
        return node.args[1] if qualified_name(module, node.args[0]) in ("builtins.float", "builtins.int") else None
    return None


def _fields(text: object) -> list[str]:
    """The conversion letter of each field of a `%` format; none if its fields have names."""
    if not isinstance(text, str) or "%(" in text:
        return []
    return [letter for letter in _FIELD.findall(text) if letter != "%"]


def _formatted_as_numbers(text: object, values: list[ast.expr]) -> list[ast.expr]:
    fields = _fields(text)
    if len(fields) != len(values):
        return []
    return [value for kind, value in zip(fields, values, strict=True) if kind in _NUMERIC_FIELDS]


def _may_be_array(module: Module, node: ast.expr) -> bool:
    """Whether a tensor, its `.numpy()` or a fetched array may reach here with its axis."""
    if isinstance(node, ast.Constant | ast.Starred):
        return False
    if isinstance(node, ast.Subscript) and tensor_facts(module, node.value).is_tensor:
        return tensor_facts(module, node.value).least_rank > 1  # An element is left 0-d here.
    return may_be_array(module, node) or _is_used_as_tensor(module, node)


def _has_item(module: Module, node: ast.expr) -> bool:
    """Whether the value is certain to be a tensor or an array."""
    if isinstance(node, ast.BinOp):
        return _has_item(module, node.left) or _has_item(module, node.right)
    if isinstance(node, ast.Call) and qualified_name(module, node.func) in _ELEMENTWISE:
        return True
    return all(_is_array(origin) or _is_fetched_array(origin) for origin in origins(module, node))


def _is_array(origin: Origin) -> bool:
    node = origin.node
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "numpy":
        return True
    return bool(tensor_facts(origin.module, node).is_tensor)


def _is_fetched_array(origin: Origin) -> bool:
    """Whether this is a result of an `Executor.run` call that leaves `return_numpy` on."""
    call = _fetching_call(origin)
    if not call or len(call.args) > _ARGUMENTS_UP_TO_FETCH_LIST:
        return False
    return all(keyword.arg not in ("return_numpy", None) for keyword in call.keywords)


def _fetching_call(origin: Origin) -> ast.Call | None:
    """The `Executor.run` call, when this is one of its results."""
    module, node = origin.module, origin.node
    parent, results = module.parent(node), None
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        results = node.value
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and isinstance(parent, ast.Tuple | ast.List):
        results = assigned_value(module, parent)
    found = origins(module, results) if results else []
    calls = [origin.node for origin in found if isinstance(origin.node, ast.Call) and is_fetch(origin.node)]
    return calls[0] if calls and len(calls) == len(found) else None


def _is_used_as_tensor(module: Module, node: ast.expr) -> bool:
    if not isinstance(node, ast.Name):
        return False

    def receivers() -> set[tuple[object, str]]:
        methods = (item for item in module.nodes(ast.Attribute) if item.attr in ("backward", "numpy"))
        return {(module.scope(item), item.value.id) for item in methods if isinstance(item.value, ast.Name)}

    return (module.scope(node), node.id) in module.fact("tensor receivers", receivers)
