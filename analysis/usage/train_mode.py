"""The one switch that `train()` and `eval()` of any Layer turned in 1.x, and that `dropout` obeyed."""

import ast
from collections.abc import Iterator

from ..program.calls import callee_of, class_of_self, is_method_call, receiver_of
from ..program.modes import guarded_mode
from ..program.module import Module, per_module
from ..program.names import Definition, lineage, methods_of, resolve
from ..program.outline import reachable_apis
from ..program.scopes import is_class_method
from ..program.uses import attributes_named, runs_at_most_once, user_of
from ..program.whole_programs import files_of, program_mentions, scripts_running
from ..values import Facts, Kind, value_of
from .layers import is_layer_class

_OTHER_WAYS = ("no_grad", "_tracer", "declarative", "TracedLayer", "deepcopy", "globals()", "getattr(", "setattr(")
"""To turn the switch, or to make or run a Layer."""
_CONTAINERS = frozenset({"fluid.dygraph.Sequential", "fluid.dygraph.LayerList"})
_MAY_DROP = ("fluid.nets.", "fluid.contrib.", "fluid.core.ops.")


def may_obey_switch(module: Module) -> bool:
    """Whether a process with this file may call the function `dropout`. The Layer `Dropout` had its own flag."""
    scripts = scripts_running(module)
    return not scripts or any(
        program_mentions(script, "dropout_is_", "'dropout'", '"dropout"')
        or any("dropout" in name or name.startswith(_MAY_DROP) for name in reachable_apis(script))
        for script in scripts
    )


def layer_with_same_flag(module: Module, node: ast.AST) -> str | None:
    """The `self` of the method that holds the node, if that Layer's `training` always equals the switch."""
    method = module.scope(node).node
    if not isinstance(method, ast.FunctionDef) or method.decorator_list or not method.args.args:
        return None
    owner = class_of_self(module, method.args.args[0])
    is_same = owner is not None and is_layer_class(module, owner.node) and _follows_switch(module, owner)
    return method.args.args[0].arg if is_same else None


@per_module
def _follows_switch(module: Module, layer: Definition) -> bool:
    scripts = scripts_running(module)
    return bool(scripts) and all(_is_switched_with_model(script, layer) for script in scripts)


def _is_switched_with_model(script: Module, layer: Definition) -> bool:
    """Whether the script switches one model at a time, and each such layer is that model or registered in it."""
    if program_mentions(script, *_OTHER_WAYS) or any(map(_sets_flag_by_hand, files_of(script, "train"))):
        return False
    switched = list(_switched(script))
    if not switched:
        return True
    models = {maker for facts in switched for maker in facts.makers}
    model = models.pop() if len(models) == 1 and all(facts.is_a(Kind.LAYER) for facts in switched) else None
    return isinstance(model, Definition) and _is_alone(script, model) and _is_within(script, layer, model, ())


def _switched(script: Module) -> Iterator[Facts]:
    """Whatever may be a Layer, and has its `train` or `eval` called or handed on."""
    for name in ("train", "eval"):
        for home in files_of(script, name):
            for method in attributes_named(home, name):
                call = home.parent(method)
                takes_arguments = isinstance(call, ast.Call) and call.func is method and (call.args or call.keywords)
                if not takes_arguments and not resolve(home, method):
                    owner = value_of(home, method.value).reliable
                    if owner.kinds & {Kind.LAYER, Kind.UNKNOWN}:
                        yield owner


def _sets_flag_by_hand(module: Module) -> bool:
    own = (each for each in module.nodes(ast.FunctionDef) if each.name in ("train", "eval"))
    stores = (node for node in attributes_named(module, "training") if isinstance(node.ctx, ast.Store))
    return any(is_layer_class(module, module.parent(each)) for each in own) or any(stores)


def _is_alone(script: Module, model: Definition) -> bool:
    """A second model would start in training mode whatever the switch says, unless a new guard resets that."""
    made = _makings(script, model)
    if not made:
        return False
    if len(made) == 1 and made[0][0] is script and runs_at_most_once(*made[0]):
        return True
    guards = [_guard_entered_for(home, call) for home, call in made]
    return None not in guards and len(set(guards)) == len(guards)


def _guard_entered_for(module: Module, node: ast.AST) -> ast.With | None:
    """The guard around the node, if the node runs at most once in it."""
    for outer in module.ancestors(node):
        if isinstance(outer, ast.With) and guarded_mode(module, outer) == "dygraph":
            return outer
        if not isinstance(outer, ast.Assign | ast.If | ast.With):
            break
    return None


def _is_within(script: Module, layer: Definition, model: Definition, inner: tuple[Definition, ...]) -> bool:
    if layer in inner:
        return True
    made = _makings(script, layer)
    if made is None:
        return False
    holders = [_holder_of(home, call) for home, call in made if resolve(home, call.func) != model]
    return all(holder and _is_within(script, holder, model, (*inner, layer)) for holder in holders)


@per_module
def _makings(script: Module, layer: Definition) -> list[tuple[Module, ast.Call]] | None:
    """The calls that make an object of this class or of a subclass; None if such a class is handed on as a value."""
    if any(is_class_method(method) for _, method in methods_of(layer)):
        return None
    made: list[tuple[Module, ast.Call]] = []
    for home in files_of(script, layer.node.name):
        aliases = {each.asname for each in home.nodes(ast.alias) if each.name == layer.node.name}
        names = (node for node in home.nodes(ast.Name) if node.id == layer.node.name or node.id in aliases)
        for node in (*names, *attributes_named(home, layer.node.name)):
            user = home.parent(node)
            if resolve(home, node) != layer or callee_of(home, user) in ("builtins.super", "builtins.isinstance"):
                continue
            if isinstance(user, ast.Call) and user.func is node:
                made.append((home, user))
            elif isinstance(user, ast.ClassDef) and Definition(home, user) not in lineage(layer):
                if (derived := _makings(script, Definition(home, user))) is None:
                    return None
                made += derived
            elif not isinstance(user, ast.Attribute):
                return None
    return made


def _holder_of(module: Module, made: ast.AST) -> Definition | None:
    """The Layer whose `__init__` registers this new one."""
    if getattr(module.scope(made).node, "name", "") != "__init__":
        return None
    while isinstance(user := user_of(module, made), ast.Call) and callee_of(module, user) in _CONTAINERS:
        made = user
    holder = None
    if is_method_call(user, "add_sublayer"):
        holder = class_of_self(module, receiver_of(user))
    elif isinstance(user, ast.Assign) and isinstance(user.targets[0], ast.Attribute):
        holder = class_of_self(module, user.targets[0].value)
    return holder if holder and is_layer_class(module, holder.node) else None
