"""Tensors and fetched arrays of shape `[1]` where Python wants a number."""

import ast
import re

from ...analysis.module import Module
from ...analysis.names import assigned_value, qualified_name
from ...analysis.origins import Origin, literal, origins, reaching_bindings
from ...analysis.tensor_facts import tensor_facts
from ..editing.editor import Code
from ..editing.precedence import Precedence
from .engine import DYGRAPH, Example, Script, Site, syntax
from .tensor_forms import may_hold_tensors

_CONVERTERS = frozenset({"float", "int", "range"})
_ELEMENTWISE = frozenset(f"numpy.{name}" for name in "array asarray exp log sqrt abs".split())
_LOG_LEVELS = frozenset({"debug", "info", "warning", "error"})
_FIELD = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?(.)")
_MOST_STEPS = 40


def _converts(node: ast.Call | ast.BinOp) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Mod) and isinstance(getattr(node.left, "value", None), str)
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
        capped = '%.2f %.2f %.2f' % (np.exp([min(value, 100)]), max(1, value), abs(value))
        result = [capped, float(value), '%.2f' % value, math.exp(value), float(np.array(fetched[1]))]
        result.append('%d%%' % np.exp(value))
        """
    ),
)
def tensor_as_number(site: Site) -> str | None:
    """`.item()` where a tensor or a fetched array of shape `[1]` becomes a number, which NumPy 2.4 refuses."""
    if not may_hold_tensors(site):
        return None
    module, is_changed = site.module, False
    for value in _converted(module, site.node):
        if isinstance(value, ast.Constant | ast.Starred) or not _may_be_array(module, value):
            continue
        code = site.editor.code(value)
        if _has_item(module, value):
            site.editor.replace(value, Code(f"{code.placed(Precedence.ATOM)}.item()"))
        else:
            numpy = site.namespace.module_name("np")
            site.editor.replace(value, Code(f"{numpy}.asarray({code.placed(Precedence.LAMBDA)}).item()"))
        is_changed = True
    assert isinstance(site.node, ast.expr)
    site.bind(converted=site.node)
    return "converted" if is_changed else None


def _converted(module: Module, node: ast.AST) -> list[ast.expr]:
    """The operands that must each be one number."""
    if isinstance(node, ast.Call) and _is_logging(node):
        return _formatted_as_numbers(literal(node.args[0]), node.args[1:])
    if isinstance(node, ast.Call):
        name = qualified_name(module, node.func) or ""
        takes_numbers = name.startswith(("builtins.", "math.")) and name not in ("math.fsum", "math.prod", "math.dist")
        return node.args if takes_numbers else []
    assert isinstance(node, ast.BinOp)
    return _formatted_as_numbers(
        literal(node.left), node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
    )


def _formatted_as_numbers(text: str, values: list[ast.expr]) -> list[ast.expr]:
    fields = [kind for kind in _FIELD.findall(text) if kind != "%"]
    if len(fields) != len(values):
        return []
    return [value for kind, value in zip(fields, values, strict=True) if kind in "dieEfFgG"]


def _may_be_array(module: Module, node: ast.expr) -> bool:
    """Whether a tensor, its `.numpy()` or a fetched array may reach here with its axis."""
    if isinstance(node, ast.Subscript) and tensor_facts(module, node.value).is_tensor:
        return tensor_facts(module, node.value).least_rank > 1  # An element is left 0-d here.
    seen: set[Origin] = set()
    pending = [Origin(module, node)]
    while pending and len(seen) < _MOST_STEPS:
        current = pending.pop()
        for origin in origins(current.module, current.node, guess=True):
            if origin not in seen:
                seen.add(origin)
                if _is_array(origin) or _fetching_call(origin):
                    return True
                pending += (Origin(origin.module, operand) for operand in _elementwise_operands(origin))
    return _is_used_as_tensor(module, node)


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
    call = _fetching_call(origin)
    return bool(call and len(call.args) < 4 and all(word.arg not in ("return_numpy", None) for word in call.keywords))


def _fetching_call(origin: Origin) -> ast.Call | None:
    """The `Executor.run` call, when this is one of its results."""
    module, node = origin.module, origin.node
    parent, results = module.parent(node), None
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        results = node.value
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and isinstance(parent, ast.Tuple | ast.List):
        results = assigned_value(module, parent)
    found = origins(module, results) if results else []
    calls = [origin.node for origin in found if isinstance(origin.node, ast.Call) and _fetches(origin.node)]
    return calls[0] if calls and len(calls) == len(found) else None


def _fetches(call: ast.Call) -> bool:
    is_run = isinstance(call.func, ast.Attribute) and call.func.attr == "run"
    return is_run and (len(call.args) > 2 or any(word.arg == "fetch_list" for word in call.keywords))


def _elementwise_operands(origin: Origin) -> list[ast.AST]:
    module, node = origin.module, origin.node
    parent = module.parent(node)
    if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Mod):
        return [node.left, node.right]
    if isinstance(node, ast.UnaryOp):
        return [node.operand]
    if isinstance(node, ast.Name) and isinstance(parent, ast.AugAssign) and node is parent.target:
        return [parent.value, *reaching_bindings(module, node)]
    if not isinstance(node, ast.Call):
        return []
    if origin.callee in ("builtins.min", "builtins.max") and len(node.args) > 1:
        return list(node.args)
    if origin.callee not in _ELEMENTWISE or not node.args:
        return [*node.args[:1]] if origin.callee == "builtins.abs" else []
    return list(getattr(node.args[0], "elts", node.args)[:1])


def _is_used_as_tensor(module: Module, node: ast.expr) -> bool:
    if not isinstance(node, ast.Name):
        return False

    def receivers() -> set[tuple[object, str]]:
        methods = (item for item in module.nodes(ast.Attribute) if item.attr in ("backward", "numpy"))
        return {(module.scope(item), item.value.id) for item in methods if isinstance(item.value, ast.Name)}

    return (module.scope(node), node.id) in module.fact("tensor receivers", receivers)
