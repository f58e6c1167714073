"""What the project's Layers hold, and where code switches or freezes them."""

import ast

from ..program.calls import called_definition, is_method_call, receiver_of
from ..program.module import Module, per_module
from ..program.names import Definition, lineage, resolve
from ..values import Kind, value_of
from ..values.objects import instance_of


def is_layer_class(module: Module, node: ast.AST | None) -> bool:
    return isinstance(node, ast.ClassDef) and instance_of(Definition(module, node)).is_a(Kind.LAYER)


def is_made_in_a_layer(module: Module, layer: ast.ClassDef) -> bool:
    """Whether a Layer of this file makes an object of this class, or of a subclass."""
    return Definition(module, layer) in _classes_made_in_layers(module)


def may_be_activated_sublayer(module: Module, call: ast.AST) -> bool:
    """Whether the call is in a Layer that passes `act=` somewhere, on a receiver that was not handed to that Layer."""
    holder = module.enclosing(call, ast.ClassDef)
    if not holder or holder not in _layers_with_activation(module):
        return False
    origins = value_of(module, receiver_of(call)).origins(follows_callers=True)
    return not any(isinstance(origin.node, ast.arg) for origin in origins)


def may_end_in_eval(module: Module, block: ast.AST) -> bool:
    """Whether a block or a function calls `eval()`, also through the project's functions, and no last `train()`."""
    return not _ends_in_train(block) and _reaches_eval(module, block)


def sets_stop_gradient(block: ast.AST) -> bool:
    return any(
        isinstance(node, ast.Attribute) and node.attr == "stop_gradient" and isinstance(node.ctx, ast.Store)
        for node in ast.walk(block)
    )


def _is_switch(node: ast.AST, name: str) -> bool:
    return is_method_call(node, name) and not (node.args or node.keywords)


def _ends_in_train(block: ast.AST) -> bool:
    """Whether a `with` block's last statement is a `train()` that no jump can pass by."""
    last = block.body[-1] if isinstance(block, ast.With) else None
    jumps = (node for node in ast.walk(block) if isinstance(node, ast.Return | ast.Break | ast.Continue))
    return isinstance(last, ast.Expr) and _is_switch(last.value, "train") and not any(jumps)


def _reaches_eval(module: Module, block: ast.AST) -> bool:
    harmless = _blocks_without_eval(module)
    pending, seen = [(module, block)], {block}
    while pending:
        home, current = pending.pop()
        for call in (node for node in ast.walk(current) if isinstance(node, ast.Call)):
            if _is_switch(call, "eval"):
                return True
            callee = called_definition(home, call)
            if callee and callee.node not in seen and callee.node not in harmless:
                seen.add(callee.node)
                pending.append((callee.module, callee.node))
    harmless |= seen
    return False


@per_module
def _blocks_without_eval(module: Module) -> set[ast.AST]:
    """Filled in as they are searched."""
    return set()


@per_module
def _layers_with_activation(module: Module) -> set[ast.AST | None]:
    holders = {module.enclosing(word, ast.ClassDef) for word in module.nodes(ast.keyword) if word.arg == "act"}
    return {holder for holder in holders if is_layer_class(module, holder)}


@per_module
def _classes_made_in_layers(module: Module) -> set[Definition | str]:
    classes: set[Definition | str] = set()
    for call in module.nodes(ast.Call):
        made = resolve(module, call.func)
        if isinstance(made, Definition) and is_layer_class(module, module.enclosing(call, ast.ClassDef)):
            classes.update(lineage(made))
    return classes
