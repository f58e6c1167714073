"""The method calls of a file, and evidence of what they are called on: a layer, an optimizer or the project's class."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeGuard

from ....analysis.origins import Origin, class_of_self, origins
from ....analysis.program.module import Module, per_module
from ....analysis.program.names import Definition, find_method, lineage, qualified_name, resolve
from ....analysis.program.outline import reachable_outlines

Class = Definition | str | None
"""A class of the project, the canonical name of an outside one, or None for one that is not known."""

LAYER_CLASSES = frozenset(
    f"fluid.dygraph.{name}"
    for name in (
        "Layer Sequential LayerList DataParallel Linear Conv2D Conv3D Conv2DTranspose Conv3DTranspose Embedding "
        "BatchNorm LayerNorm GroupNorm InstanceNorm SpectralNorm GRUUnit PRelu BilinearTensorProduct Pool2D Dropout"
    ).split()
) | {"paddle.nn.Layer"}


def is_method_call(node: ast.AST | None, *names: str) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in names


@per_module
def method_calls(module: Module, *names: str) -> list[ast.Call]:
    """The file's calls of methods with these names."""
    return [call for call in module.nodes(ast.Call) if is_method_call(call, *names)]


def receiver_of(call: ast.AST) -> ast.expr:
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    return call.func.value


def is_tensor_backward(module: Module, call: ast.AST) -> bool:
    """Whether a `backward` call is `loss.backward()`, and not `optimizer.backward(loss)`, whose result is used."""
    return isinstance(module.parent(call), ast.Expr | ast.Lambda) and not class_of_self(module, receiver_of(call))


@per_module
def tensor_backward_calls(module: Module) -> list[ast.Call]:
    return [call for call in method_calls(module, "backward") if is_tensor_backward(module, call)]


@per_module
def mentions(module: Module, text: str) -> bool:
    return text in module.text


def reachable_modules(module: Module, mentioning: str) -> Iterator[Module]:
    """This file and the project's files that it imports, directly or not, if their text has this in it."""
    if mentions(module, mentioning):
        yield module
    for path in _reachable_paths(module):
        if module.project.mentions(path, mentioning) and (imported := module.project.imported(path)):
            yield imported


@per_module
def _reachable_paths(module: Module) -> list[Path]:
    return sorted({path for outline in reachable_outlines(module) for path in outline.imports})


def classes_of(module: Module, node: ast.expr) -> list[Class]:
    """The classes that a value may have when it is not None."""
    found = origins(module, node, guess=True)
    return [_class_of(origin) for origin in found if not _is_none(origin.node)] or [None]


def _is_none(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _class_of(origin: Origin) -> Class:
    if not isinstance(origin.node, ast.Call):
        return class_of_self(origin.module, origin.node)
    called = resolve(origin.module, origin.node.func)
    if isinstance(called, Definition) and isinstance(called.node, ast.ClassDef):
        return called
    return called if isinstance(called, str) and called != "builtins.super" else None


def bases_of(kind: Class) -> set[str]:
    """The outside classes that a class is, or derives from."""
    if isinstance(kind, Definition):
        return {base for base in lineage(kind) if isinstance(base, str)}
    return {kind} if kind else set()


def is_layer_class(kind: Class) -> bool:
    return bool(bases_of(kind) & LAYER_CLASSES)


def is_layer(module: Module, node: ast.expr) -> bool:
    return all(map(is_layer_class, classes_of(module, node)))


def is_optimizer(module: Module, node: ast.expr) -> bool:
    return all(
        any(base.startswith(("fluid.optimizer.", "paddle.optimizer.")) for base in bases_of(kind))
        for kind in classes_of(module, node)
    )


def is_on_super(module: Module, call: ast.AST) -> bool:
    """Whether a method is called as `super().method(...)`."""
    receiver = receiver_of(call)
    return isinstance(receiver, ast.Call) and qualified_name(module, receiver.func) == "builtins.super"


def method_owner(module: Module, call: ast.AST) -> Literal["project", "paddle", "either"]:
    """Whose method is called. On an unknown receiver it is Paddle's, unless a class within reach has one so named."""
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    name = call.func.attr

    def defines_it(kind: object) -> bool:
        return isinstance(kind, Definition) and bool(find_method(kind, name))

    if is_on_super(module, call):
        subclass = module.enclosing(call, ast.ClassDef)
        bases = subclass.bases if subclass else []
        return "project" if any(defines_it(resolve(module, base)) for base in bases) else "paddle"
    classes = classes_of(module, call.func.value)
    if None in classes:
        return "either" if _project_defines_method(module, name) else "paddle"
    if all(map(defines_it, classes)):
        return "project"
    return "either" if any(map(defines_it, classes)) else "paddle"


@per_module
def _project_defines_method(module: Module, name: str) -> bool:
    return any(
        function.name == name and isinstance(other.parent(function), ast.ClassDef)
        for other in reachable_modules(module, f"def {name}(")
        for function in other.nodes(ast.FunctionDef)
    )
