"""Tests of Paddle's version, and how each comes out on two versions."""

import ast
import operator
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, NamedTuple

from packaging.version import Version

from ..dialects import releases
from ..program.calls import called_name, callee_of
from ..program.comparisons import COMPARISONS, MEMBERSHIP_TESTS
from ..program.module import Module, per_module
from ..program.names import assigned_value, qualified_name
from ..values.origins import step_back
from .fluid_company import serves_fluid

_WHOLE = ("paddle.__version__", "paddle.version.full_version")
_PARTS = tuple(f"paddle.version.{name}" for name in ("major", "minor", "patch", "rc"))
_LOOKUPS = ("importlib.metadata.version", "importlib_metadata.version", "pkg_resources.get_distribution")
_PARSERS = frozenset({"LooseVersion", "StrictVersion", "Version", "parse", "parse_version"})
_FUNCTIONS: dict[str, Any] = {
    f"builtins.{each.__name__}": each for each in (int, float, str, len, list, tuple, map, bool, min, max)
}
_TEXT_METHODS = frozenset(
    "split rsplit strip lstrip rstrip replace startswith endswith partition join lower find count isdigit".split()
)
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    **COMPARISONS,
    **MEMBERSHIP_TESTS,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: lambda left, right: float(left) * float(right),
}
_DEEPEST_TRAIL = 12
_HARMLESS_CALLS = frozenset({"enable_static", "print", "warn", "warning", "info", "debug"})


class Outcome(Enum):
    REJECTS = "rejects"
    """It passed, and now fails an assertion, raises or exits."""
    TURNS = "turns"
    UNKNOWN = "unknown"


class VersionTest(NamedTuple):
    outcome: Outcome
    is_now_true: bool | None = None
    asks_for_name: bool = False
    """It is a `hasattr`, so the code was written for both answers."""


class _Unknown(Exception):
    pass


def may_test_version(module: Module) -> bool:
    text = module.text
    return ("version" in text or "VERSION" in text or "hasattr(paddle" in text) and serves_fluid(module)


def may_be_test(node: ast.Compare | ast.Call) -> bool:
    """A quick test of the node alone."""
    if isinstance(node, ast.Compare):
        return not isinstance(node.ops[0], ast.Is | ast.IsNot)
    return called_name(node) in ("startswith", "hasattr") or "version" in called_name(node)


def version_test(module: Module, node: ast.expr, old: str, new: str) -> VersionTest | None:
    """None unless the node is the first test of the version in a condition that may come out otherwise now."""
    if callee_of(module, node) == "paddle.utils.require_version":
        return _upper_bound(module, node, old, new)
    if not _is_test(module, node):
        return None
    whole = node
    while isinstance(parent := module.parent(whole), ast.BoolOp | ast.UnaryOp):
        whole = parent
    tests = [each for each in _operands(whole) if _is_test(module, each)]
    if tests[:1] != [node] or _is_unreached(module, whole, new):
        return None
    before, after = _truth(module, whole, old), _truth(module, whole, new)
    pairs = [(_truth(module, each, old), _truth(module, each, new)) for each in tests]
    if (before is after is not None) or all(was is now is not None for was, now in pairs):
        return None
    if all(None in pair for pair in pairs):
        return VersionTest(Outcome.UNKNOWN)
    if after is not None and _gives_up(module, whole, after):
        return VersionTest(Outcome.REJECTS, after)
    if _is_harmless(module, whole) or (after is not None and _gives_up(module, whole, not after)):
        return None
    return VersionTest(Outcome.TURNS, after, callee_of(module, node) == "builtins.hasattr")


def _upper_bound(module: Module, call: ast.expr, old: str, new: str) -> VersionTest | None:
    assert isinstance(call, ast.Call)
    bounds = [*call.args[1:], *(word.value for word in call.keywords if word.arg == "max_version")]
    try:
        is_passed = bool(bounds) and Version(_Evaluation(old).of(module, bounds[0])) < Version(new)
    except (_Unknown, TypeError, ValueError):
        return None
    return VersionTest(Outcome.REJECTS) if is_passed else None


def _operands(condition: ast.expr) -> Iterator[ast.expr]:
    if isinstance(condition, ast.BoolOp):
        for value in condition.values:
            yield from _operands(value)
    elif isinstance(condition, ast.UnaryOp):
        yield from _operands(condition.operand)
    else:
        yield condition


def _is_test(module: Module, node: ast.expr) -> bool:
    if not isinstance(node, ast.Compare | ast.Call) or not may_be_test(node):
        return False
    user = module.parent(node)
    is_condition = isinstance(user, ast.BoolOp | ast.UnaryOp) or getattr(user, "test", None) is node
    if isinstance(node, ast.Call) and not (is_condition or called_name(node) == "startswith"):
        return False
    return bool(_name_asked_for(module, node)) or _reads_version(module, node, _DEEPEST_TRAIL)


def _name_asked_for(module: Module, node: ast.AST) -> str | None:
    """The name in `hasattr(paddle, name)`, if it came with 2.0."""
    match node:
        case ast.Call(ast.Name("hasattr"), [owner, ast.Constant(str(name))]) if name != "fluid":
            is_new = qualified_name(module, owner) == "paddle" and releases.is_since_2(f"paddle.{name}")
            return name if is_new else None
    return None


def _is_version(module: Module, node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return callee_of(module, node) in _LOOKUPS and "paddlepaddle" in module.code(node)
    return isinstance(node, ast.Name | ast.Attribute) and qualified_name(module, node) in (*_WHOLE, *_PARTS)


def _reads_version(module: Module, node: ast.AST, depth: int) -> bool:
    known = _readers(module)
    if node not in known:
        known[node] = False
        known[node] = depth > 0 and any(
            _is_version(module, inner) or any(_reads_version(*origin, depth - 1) for origin in _sources(module, inner))
            for inner in ast.walk(node)
            if isinstance(inner, ast.Name | ast.Attribute | ast.Call)
        )
    return known[node]


@per_module
def _readers(module: Module) -> dict[ast.AST, bool]:
    """Filled in as they are asked for."""
    return {}


def _sources(module: Module, node: ast.AST) -> Iterator[tuple[Module, ast.AST]]:
    """Only in files that speak of a version, which keeps the trail short."""
    for home, origin in step_back(module, node):
        if isinstance(origin, ast.expr) and "version" in home.text:
            packed = home.parent(origin)
            yield home, (assigned_value(home, packed) if isinstance(packed, ast.Tuple) else None) or origin


def _truth(module: Module, node: ast.expr, version: str) -> bool | None:
    """None if it is not known."""
    if isinstance(node, ast.BoolOp):
        parts = [_truth(module, value, version) for value in node.values]
        deciding = isinstance(node.op, ast.Or)
        return deciding if deciding in parts else None if None in parts else not deciding
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        inner = _truth(module, node.operand, version)
        return None if inner is None else not inner
    try:
        return bool(_Evaluation(version).of(module, node))
    except (_Unknown, ArithmeticError, LookupError, TypeError, ValueError):
        return None


def _is_unreached(module: Module, node: ast.AST, version: str) -> bool:
    for outer in module.ancestors(node):
        if (
            isinstance(outer, ast.If)
            and node is not outer.test
            and _truth(module, outer.test, version) is (node not in outer.body)
        ):
            return True
        node = outer
    return False


def _gives_up(module: Module, condition: ast.expr, answer: bool) -> bool:
    user = module.parent(condition)
    if isinstance(user, ast.Assert):
        return not answer
    branch = (user.body if answer else user.orelse) if isinstance(user, ast.If) else []
    last = getattr(branch[-1], "value", branch[-1]) if branch else None
    return isinstance(last, ast.Raise) or (isinstance(last, ast.Call) and called_name(last) in ("exit", "_exit"))


def _is_harmless(module: Module, condition: ast.expr) -> bool:
    """Whether it only decides about a message, or about the switch to static mode that 2.0 needs."""
    user = module.parent(condition)
    return isinstance(user, ast.If) and all(
        isinstance(each, ast.Pass)
        or (
            isinstance(each, ast.Expr)
            and isinstance(each.value, ast.Call)
            and called_name(each.value) in _HARMLESS_CALLS
        )
        for each in (*user.body, *user.orelse)
    )


class _Evaluation:
    """Works out arithmetic on the version's text. It calls nothing of the project's."""

    def __init__(self, version: str) -> None:
        self.version = version
        self._items: dict[str, Any] = {}
        """The variables of the comprehensions under way."""
        self._steps = 0

    def of(self, module: Module, node: ast.AST) -> Any:
        self._steps += 1
        if self._steps > 200:
            raise _Unknown
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self._items:
                return self._items[name]
            case ast.Attribute(owner, "version") if _is_version(module, owner):
                return self.version
            case ast.Name() | ast.Attribute():
                return self._named(module, node)
            case ast.Call():
                return self._called(module, node)
            case ast.List(items) | ast.Tuple(items):
                return (list if isinstance(node, ast.List) else tuple)(self.of(module, item) for item in items)
            case ast.Subscript(whole, index):
                return self.of(module, whole)[self.of(module, index)]
            case ast.Slice(lower, upper, step):
                return slice(*(self.of(module, bound) if bound else None for bound in (lower, upper, step)))
            case ast.UnaryOp(ast.USub(), operand):
                return -self.of(module, operand)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.of(module, left), self.of(module, right))
            case ast.Compare(left, ops, rights) if all(type(op) in _OPERATORS for op in ops):
                sides = [self.of(module, side) for side in (left, *rights)]
                return all(_OPERATORS[type(op)](*sides[index : index + 2]) for index, op in enumerate(ops))
            case ast.ListComp(item, [loop]) | ast.GeneratorExp(item, [loop]) if not loop.ifs:
                return [self._with_item(module, item, loop.target, each) for each in self.of(module, loop.iter)]
        raise _Unknown

    def _with_item(self, module: Module, node: ast.expr, target: ast.expr, item: object) -> Any:
        self._items[ast.unparse(target)] = item
        value = self.of(module, node)
        del self._items[ast.unparse(target)]
        return value

    def _named(self, module: Module, node: ast.Name | ast.Attribute) -> Any:
        name = qualified_name(module, node) or ""
        if name in _WHOLE:
            return self.version
        if name in _PARTS:
            return str((*Version(self.version).release, 0)[_PARTS.index(name)])
        if name in _FUNCTIONS:
            return _FUNCTIONS[name]
        targets = module.parent(node)
        if isinstance(node.ctx, ast.Store) and isinstance(targets, ast.Tuple):
            packed = assigned_value(module, targets) or targets
            return list(self.of(module, packed))[targets.elts.index(node)]
        return self._followed(module, node)

    def _called(self, module: Module, call: ast.Call) -> Any:
        name = callee_of(module, call)
        if _is_version(module, call):
            return self.version
        if asked := _name_asked_for(module, call):
            return not self.version.startswith("1.") and not releases.gone_part(f"paddle.{asked}", "3")
        if name in _FUNCTIONS and not call.keywords:
            result = _FUNCTIONS[name](*(self.of(module, each) for each in call.args))
            return list(result) if isinstance(result, map) else result
        if name and called_name(call) in _PARSERS and len(call.args) == 1:
            return Version(self.of(module, call.args[0]))
        if isinstance(call.func, ast.Attribute) and call.func.attr in _TEXT_METHODS and not call.keywords:
            text = self.of(module, call.func.value)
            return getattr(str, call.func.attr)(text, *(self.of(module, each) for each in call.args))
        return self._followed(module, call)

    def _followed(self, module: Module, node: ast.AST) -> Any:
        earlier = step_back(module, node)
        values = [self.of(*origin) for origin in earlier]
        if not values or any(value != values[0] for value in values):
            raise _Unknown
        return values[0]
