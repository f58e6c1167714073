"""Evidence that a tensor, its `.numpy()` or a fetched array reaches a place, through containers and calls too."""

import ast
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import chain, islice

from ..origins import Origin, origins
from ..program.module import Module, per_module
from ..program.names import assigned_value, qualified_name
from ..program.reaching import reaching_bindings
from .callers import invoked, last_name, passed_values, returned_values
from .inference import tensor_facts

Question = tuple[Origin, int]
"""Whether a value is an array inside so many containers."""

_MOST_STEPS = 150
_DEEPEST_NESTING = 3
_ELEMENTWISE = frozenset(f"numpy.{name}" for name in "array asarray exp log sqrt abs round power square".split())
_SAME_DEPTH = frozenset(
    [f"builtins.{name}" for name in "list tuple sorted reversed abs dict".split()] + ["copy.copy", "copy.deepcopy"]
)
_OF_ITEMS = frozenset(f"builtins.{name}" for name in "sum min max next".split())


def may_be_array(module: Module, node: ast.AST, depth: int = 0) -> bool:
    """Whether the value may be an array with an axis; at depth 1, a container of such."""
    seen: set[Question] = set()
    pending = deque([(Origin(module, node), depth)])
    while pending and len(seen) < _MOST_STEPS:
        asked, depth = pending.popleft()
        if (asked, depth) not in seen:
            pending += islice(_stored(asked, depth), _MOST_STEPS)
        for origin in origins(asked.module, asked.node, guess=True):
            if (origin, depth) not in seen and depth <= _DEEPEST_NESTING:
                seen.add((origin, depth))
                if _is_source(origin, depth):
                    return True
                pending += islice(_earlier(origin, depth), _MOST_STEPS)
        seen.add((asked, depth))
    return False


def is_fetch(node: ast.AST) -> bool:
    """Whether this is a call of an executor's `run` that has results."""
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "run"):
        return False
    is_executor = "exe" in ast.unparse(node.func.value).lower()
    return is_executor or len(node.args) > 2 or any(word.arg == "fetch_list" for word in node.keywords)


def _is_source(origin: Origin, depth: int) -> bool:
    node = origin.node
    method = getattr(node.func, "attr", "") if isinstance(node, ast.Call) else ""
    if method == "eval" and depth < 2:  # A metric's result has the shape of what it was fed.
        return True
    if depth:
        return depth == 1 and is_fetch(node)
    first = node.args[0] if isinstance(node, ast.Call) and node.args else None
    if isinstance(first, ast.List) and origin.callee in _ELEMENTWISE:
        return True  # Scripts work out a perplexity as `np.exp([cost])`.
    return method in ("numpy", "gradient") or bool(tensor_facts(origin.module, node).is_tensor)


def _stored(origin: Origin, depth: int) -> Iterator[Question]:
    """What is put into a container of this name, or stored in an attribute of this name, anywhere in the file."""
    module, name = origin.module, last_name(origin.node)
    if isinstance(origin.node, ast.Attribute):
        yield from ((Origin(module, value), depth) for value in _stored_in_attributes(module).get(name, ()))
    if name and depth:
        yield from ((Origin(module, value), depth - 1) for value in _put_into_containers(module).get(name, ()))


def _earlier(origin: Origin, depth: int) -> Iterator[Question]:
    """What the value is made from. Taking an item asks one container deeper; building a container, one less."""
    module, node = origin.module, origin.node
    if isinstance(node, ast.arg):
        yield from ((value, depth) for value in passed_values(module, node))
    elif isinstance(node, ast.Call):
        yield from _before_call(module, node, depth)
    else:
        yield from ((Origin(module, earlier), level) for earlier, level in _before(module, node, depth))


def _before(module: Module, node: ast.AST, depth: int) -> Iterator[tuple[ast.AST, int]]:
    if isinstance(node, ast.Name | ast.Tuple | ast.List) and isinstance(node.ctx, ast.Store):
        yield from _before_binding(module, node, depth)
    elif isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Mod):
        yield from ((node.left, depth), (node.right, depth))
    elif isinstance(node, ast.UnaryOp | ast.Starred):
        yield node.operand if isinstance(node, ast.UnaryOp) else node.value, depth
    elif isinstance(node, ast.Subscript) and last_name(node.value) != "shape":
        yield node.value, depth + (not isinstance(node.slice, ast.Slice))
    elif isinstance(node, ast.List | ast.Tuple) and depth:
        yield from ((item, depth - 1) for item in node.elts)
    elif isinstance(node, ast.Dict) and depth:
        yield from ((item, depth - 1) for item in node.values)
    elif isinstance(node, ast.ListComp | ast.GeneratorExp | ast.DictComp) and depth:
        yield node.value if isinstance(node, ast.DictComp) else node.elt, depth - 1


def _before_binding(module: Module, target: ast.expr, depth: int) -> Iterator[tuple[ast.AST, int]]:
    parent = module.parent(target)
    if isinstance(parent, ast.AugAssign) and isinstance(target, ast.Name):
        yield from ((earlier, depth) for earlier in chain([parent.value], reaching_bindings(module, target)))
    elif isinstance(parent, ast.For | ast.comprehension):
        yield parent.iter, depth + 1
    elif isinstance(parent, ast.Tuple | ast.List):
        yield from _before_unpacking(module, parent, parent.elts.index(target), depth)


def _before_unpacking(
    module: Module, targets: ast.Tuple | ast.List, index: int, depth: int
) -> Iterator[tuple[ast.AST, int]]:
    """A loop over `zip`, `enumerate` or `.items()` gives each target the items of one container only."""
    loop = module.parent(targets)
    items = loop.iter if isinstance(loop, ast.For | ast.comprehension) else None
    callee = qualified_name(module, items.func) if isinstance(items, ast.Call) else None
    if isinstance(items, ast.Call) and callee in ("builtins.zip", "builtins.enumerate"):
        columns = items.args if callee == "builtins.zip" else [None, *items.args[:1]]
        yield from ((column, depth + 1) for column in columns[index : index + 1] if column)
    elif isinstance(items, ast.Call) and isinstance(items.func, ast.Attribute) and items.func.attr == "items":
        if index > 0:
            yield items.func.value, depth + 1
    else:
        yield assigned_value(module, targets) or targets, depth + 1


def _before_call(module: Module, call: ast.Call, depth: int) -> Iterator[Question]:
    callee, arguments = qualified_name(module, call.func), [Origin(module, argument) for argument in call.args]
    if callee in _ELEMENTWISE:  # A list of one array, or of one number, has one element too.
        yield from ((argument, level) for argument in arguments[:1] for level in {depth, max(depth, 1)})
    elif callee in _SAME_DEPTH:
        yield from ((argument, depth) for argument in arguments[:1])
    elif callee in _OF_ITEMS:
        yield from ((argument, depth + (len(arguments) == 1 or callee == "builtins.sum")) for argument in arguments)
    elif callee == "builtins.zip":  # Depth 1 is a dictionary made of it.
        yield from ((argument, max(depth - 1, 1)) for argument in arguments if depth)
    elif callee == "builtins.map":
        is_conversion = bool(call.args) and qualified_name(module, call.args[0]) in _ELEMENTWISE
        yield from ((argument, depth) for argument in arguments[1:] if is_conversion)
    elif isinstance(call.func, ast.Attribute) and call.func.attr in ("values", "copy", "astype", "flatten", "get"):
        yield Origin(module, call.func.value), depth + (call.func.attr == "get")
    else:
        yield from ((value, depth) for function in invoked(module, call) for value in returned_values(function))


@per_module
def _stored_in_attributes(module: Module) -> dict[str, list[ast.expr]]:
    stores: dict[str, list[ast.expr]] = defaultdict(list)
    for target, value in _assignments(module):
        if isinstance(target, ast.Attribute):
            stores[target.attr].append(value)
    return stores


@per_module
def _put_into_containers(module: Module) -> dict[str, list[ast.expr]]:
    stores: dict[str, list[ast.expr]] = defaultdict(list)
    for target, value in _assignments(module):
        if isinstance(target, ast.Subscript):
            stores[last_name(target.value)].append(value)
    for call in module.nodes(ast.Call):
        if isinstance(call.func, ast.Attribute) and call.func.attr == "append":
            stores[last_name(call.func.value)] += call.args[:1]
    return stores


def _assignments(module: Module) -> Iterator[tuple[ast.expr, ast.expr]]:
    yield from ((statement.targets[0], statement.value) for statement in module.nodes(ast.Assign))
    yield from ((statement.target, statement.value) for statement in module.nodes(ast.AugAssign))
