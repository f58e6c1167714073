"""What a call names and passes, as far as the text shows it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeGuard

from ..dialects import fluid_api
from .module import Module, per_module
from .names import Definition, find_method, qualified_name, resolve
from .scopes import is_static_method


def called_name(call: ast.Call) -> str:
    """The `b` of `b()` or `a.b()`; empty for any other call."""
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


def calls_named(module: Module, name: str) -> list[ast.Call]:
    return _calls_by_name(module).get(name, [])


def callee_of(module: Module, node: ast.AST | None) -> str:
    """The canonical name of the outside function or class that a call calls; empty for any other node."""
    return qualified_name(module, node.func) or "" if isinstance(node, ast.Call) else ""


def fluid_arguments(module: Module, call: ast.Call) -> dict[str, ast.expr]:
    """The arguments that are written in a call of a fluid API; none for another call."""
    signature = fluid_api.signature(callee_of(module, call))
    return signature.bind_written(call) if signature else {}


def is_method_call(node: ast.AST | None, *names: str) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in names


def method_calls(module: Module, *names: str) -> Iterator[ast.Call]:
    """The file's calls of methods with these names."""
    return (call for name in names for call in calls_named(module, name) if isinstance(call.func, ast.Attribute))


def receiver_of(call: ast.AST) -> ast.expr:
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    return call.func.value


def is_on_super(module: Module, call: ast.AST) -> bool:
    """Whether a method is called as `super().method(...)`."""
    return callee_of(module, receiver_of(call)) == "builtins.super"


def is_tensor_backward(module: Module, call: ast.AST) -> bool:
    """Whether a `backward` call is `loss.backward()`, and not `optimizer.backward(loss)`, whose result is used."""
    return isinstance(module.parent(call), ast.Expr | ast.Lambda) and not class_of_self(module, receiver_of(call))


@per_module
def tensor_backward_calls(module: Module) -> list[ast.Call]:
    return [call for call in method_calls(module, "backward") if is_tensor_backward(module, call)]


def called_definition(module: Module, call: ast.Call) -> Definition | None:
    """The project's function, method (called on `self`) or class that a call calls."""
    symbol = resolve(module, call.func)
    if isinstance(symbol, Definition):
        return symbol
    if isinstance(call.func, ast.Attribute) and (owner := class_of_self(module, call.func.value)):
        return find_method(owner, call.func.attr)
    return None


def called_function(module: Module, call: ast.Call) -> Definition | None:
    """As `called_definition`, but for a class its `__init__`."""
    called = called_definition(module, call)
    return find_method(called, "__init__") if called and isinstance(called.node, ast.ClassDef) else called


def class_of_self(module: Module, node: ast.AST) -> Definition | None:
    """The class, when the node is the first parameter of one of its methods or a read of it."""
    if isinstance(node, ast.Name) and (scope := module.scope(node).owner(node.id)):
        node = next(iter(scope.bindings.get(node.id, ())), node)
    method = module.enclosing(node, ast.FunctionDef) if isinstance(node, ast.arg) else None
    if method and method.args.args[:1] == [node] and not is_static_method(method):
        owner = module.parent(method)
        return Definition(module, owner) if isinstance(owner, ast.ClassDef) else None
    return None


@per_module
def _calls_by_name(module: Module) -> dict[str, list[ast.Call]]:
    calls: dict[str, list[ast.Call]] = defaultdict(list)
    for call in module.nodes(ast.Call):
        calls[called_name(call)].append(call)
    return calls


def unpacks(call: ast.Call) -> bool:
    return any(isinstance(value, ast.Starred) for value in call.args) or not all(word.arg for word in call.keywords)
