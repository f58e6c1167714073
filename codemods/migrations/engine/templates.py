"""Turning a template into a tree with slots for the operands, simplified where their values are known."""

import ast
import builtins
import json
from collections.abc import Iterator, Mapping
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

from ....analysis.dialects import fluid_api
from ....analysis.program import names
from ....analysis.program.literals import UNKNOWN, literal
from ... import library
from ...editing.hoisting import has_effects
from ...library import MODULES
from .arguments import Argument
from .site import Call, Site


class Slot(ast.Name):
    """The place of an operand. Its `id` is set to the operand's code before the tree is printed."""

    operand: str
    argument: Argument


@cache
def parse_template(template: str) -> ast.AST:
    statement = ast.parse(template.strip()).body[0]
    return statement.value if isinstance(statement, ast.Expr) else statement


def dotted_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        owner = dotted_name(node.value)
        return owner and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


@cache
def _paddle_defaults() -> dict[str, dict[str, Any]]:
    defaults: dict[str, dict[str, Any]] = json.loads(Path(__file__).with_name("paddle_defaults.json").read_bytes())
    return defaults


@cache
def _defaults_of(callee: str) -> Mapping[str, Any] | None:
    root, _, rest = callee.partition(".")
    if root == "support" and (part := library.parts().get(rest)):
        if part.base:
            return _defaults_of(f"support.{part.base}" if part.base in library.parts() else part.base)
        return {name: literal(value) for name, value in part.signature.defaults.items()} if part.signature else None
    return _paddle_defaults().get(f"{MODULES.get(root)}.{rest}")


def _defaults_in(call: ast.Call) -> Mapping[str, Any] | None:
    """A helper that is given a class and `**options` passes them on, so the class's defaults count."""
    callee = dotted_name(call.func) or ""
    part = library.parts().get(callee.removeprefix("support."))
    own = _defaults_of(callee)
    if not (part and part.signature and part.signature.is_open and call.args):
        return own
    passed_on = _defaults_of(dotted_name(call.args[0]) or "") or {}
    return {name: value for name, value in passed_on.items() if name not in part.signature.parameters} | dict(own or {})


class Builder:
    """Builds the templates of one site."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.named: set[str] = set()
        """The operands that the template names, even where they are then simplified away."""
        self.helpers: set[str] = set()
        """As the file spells them."""
        self._locals: dict[str, str] = {}

    def build(self, template: str) -> ast.AST:
        tree = parse_template(template)
        if "lambda" in template or " for " in template:
            editor = self.site.editor
            for name in _bound_names(tree):
                self._locals[name] = editor.names.new(name) if editor.names.is_taken(name) else name
        built: ast.AST = self._build(tree)
        return built

    def _build(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self._build(item) for item in node]
        if isinstance(node, ast.Name):
            return self._name(node.id)
        if isinstance(node, ast.arg):
            return ast.arg(self._locals[node.arg])
        if isinstance(node, ast.Attribute) and dotted_name(node.value) == "support":
            return self._helper(self.site.namespace.helper_name(node.attr))
        if isinstance(node, ast.Attribute) and (internal := self.site.namespace.internal_name(dotted_name(node))):
            return self._helper(internal)
        if isinstance(node, ast.Attribute) and node.attr == "nn" and dotted_name(node.value) == "paddle":
            return ast.Name(self.site.namespace.layers_name())
        if not isinstance(node, ast.AST) or isinstance(node, ast.Constant):
            return copy(node)
        built = copy(node)
        for field in node._fields:
            setattr(built, field, self._build(getattr(node, field, None)))
        if isinstance(built, ast.Call) and isinstance(node, ast.Call):
            defaults = _defaults_in(node)
            built.args = self._spliced(built.args)
            built.keywords = [keyword for keyword in built.keywords if not self._is_needless(keyword, defaults)]
        return self._simplified(built)

    def _helper(self, spelling: str) -> ast.Name:
        self.helpers.add(spelling)
        return ast.Name(spelling)

    def _name(self, name: str) -> ast.expr:
        site = self.site
        if name in self._locals:
            return ast.Name(self._locals[name])
        if name in site.operands:
            self.named.add(name)
            return _slot(name, site.operands[name])
        if name in MODULES:
            return ast.Name(site.namespace.module_name(name))
        if not hasattr(builtins, name):
            raise NameError(f"the template of {site.name} names `{name}`, which is no operand")
        meaning = names.lookup(site.module, site.module.scope(site.node), name)
        is_shadowed = meaning is not None and not (isinstance(meaning, str) and fluid_api.is_fluid(meaning))
        return ast.Name(f"{site.namespace.module_name('builtins')}.{name}" if is_shadowed else name)

    def _is_needless(self, keyword: ast.keyword, defaults: Mapping[str, Any] | None) -> bool:
        """Whether the user left it out or wrote None, and the target's default is the same."""
        value, site = _value_of(keyword.value), self.site
        if value is UNKNOWN or not keyword.arg:
            return False
        if isinstance(keyword.value, Slot) and isinstance(site, Call):
            operand = keyword.value.operand
            if not site.is_default(operand) or (operand in site.supplied and value is not None):
                return False
        if defaults is None:
            return value is None and isinstance(keyword.value, Slot)
        default = defaults.get(keyword.arg, UNKNOWN)
        return bool(default == value) and isinstance(default, bool) == isinstance(value, bool)

    def _simplified(self, node: ast.AST) -> ast.AST:
        """Folds `*[a, b]`, `[a, b][0]`, `"a" + "b"` and the conditions whose operands are literals."""
        if isinstance(node, ast.List | ast.Tuple):
            node.elts = self._spliced(node.elts)
        elif isinstance(node, ast.Subscript) and isinstance(index := literal(node.slice), int):
            items = self._items(node.value)
            return items[index] if items and -len(items) <= index < len(items) else node
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            left, right = _value_of(node.left), _value_of(node.right)
            return ast.Constant(left + right) if isinstance(left, str) and isinstance(right, str) else node
        elif isinstance(node, ast.IfExp) and (test := _value_of(node.test)) is not UNKNOWN:
            return node.body if test else node.orelse
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return node if (value := _value_of(node.operand)) is UNKNOWN else ast.Constant(not value)
        elif isinstance(node, ast.BoolOp):
            while len(node.values) > 1 and (first := _value_of(node.values[0])) is not UNKNOWN:
                node.values = node.values[:1] if bool(first) == isinstance(node.op, ast.Or) else node.values[1:]
            return node if len(node.values) > 1 else node.values[0]
        elif isinstance(node, ast.Compare) and len(node.ops) == 1:
            left, right = _value_of(node.left), _value_of(node.comparators[0])
            if UNKNOWN not in (left, right) and isinstance(node.ops[0], ast.Is | ast.Eq | ast.IsNot | ast.NotEq):
                return ast.Constant((left == right) == isinstance(node.ops[0], ast.Is | ast.Eq))
        return node

    def _spliced(self, values: list[ast.expr]) -> list[ast.expr]:
        spliced = []
        for value in values:
            items = self._items(value.value) if isinstance(value, ast.Starred) else None
            spliced += [value] if items is None else items
        return spliced

    def _items(self, node: ast.expr) -> list[ast.expr] | None:
        """A slot for each item of an operand that is written as a list."""
        if not isinstance(node, Slot) or node.argument.key is not None:
            return None
        listed = node.argument.node
        if not isinstance(listed, ast.List | ast.Tuple) or any(isinstance(item, ast.Starred) for item in listed.elts):
            return None
        if has_effects(self.site.module, listed):
            return None
        return [_slot(node.operand, Argument(item, is_synthetic=node.argument.is_synthetic)) for item in listed.elts]


def _bound_names(tree: ast.AST) -> Iterator[str]:
    """The variables of a template's own lambdas and comprehensions."""
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _value_of(node: ast.AST) -> Any:
    if isinstance(node, Slot):
        return literal(node.argument.node) if node.argument.key is None else UNKNOWN
    return literal(node)


def _slot(operand: str, argument: Argument) -> Slot:
    slot = Slot("")
    slot.operand, slot.argument = operand, argument
    return slot
