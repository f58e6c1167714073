"""Whether it would show if a tensor shared the memory of the one that it was taken from."""

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator

from ..program.calls import called_definition, called_name, callee_of, fluid_arguments, is_method_call, receiver_of
from ..program.literals import literal
from ..program.module import Module, per_module
from ..program.scopes import Scope, position
from ..program.uses import assigned_target, reads_of, user_of, variable_of
from ..values import value_of
from ..values.objects import project_classes
from ..values.origins import Origin, attribute_stores

_VIEWS = frozenset("detach reshape squeeze unsqueeze flatten transpose t slice strided_slice astype".split())
_STATISTICS = frozenset({"_mean", "_variance"})
"""These are updated by a forward pass."""
_STATE_ATTRIBUTES = _STATISTICS | {"weight", "bias", "_w", "_b"}
_NESTING_OF_STATE = {"create_parameter": 0, "_grad_ivar": 0, "parameters": 1, "state_dict": 1, "named_parameters": 2}
"""The methods that give such tensors, and how deep in collections."""
_UPDATES = frozenset(
    "minimize step apply_gradients apply_optimize set_value set_dict load_dict set_state_dict assign".split()
)
_HOLDERS = (ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.DictComp, ast.GeneratorExp, ast.IfExp)
_KEEPERS = (*_HOLDERS, ast.Assign, ast.Return, ast.Yield, ast.Lambda, ast.Call)
_MOST_STEPS = 40


def viewed_by(module: Module, node: ast.AST) -> ast.expr | None:
    """The operand whose memory this subscript or call would share."""
    if isinstance(node, ast.Subscript):
        return node.value
    if not isinstance(node, ast.Call):
        return None
    if not (callee := callee_of(module, node)):
        return receiver_of(node) if is_method_call(node, *_VIEWS) else None
    if callee.rpartition(".")[2] not in _VIEWS or not callee.startswith(("fluid.", "paddle.")):
        return None
    return next(iter([*node.args, *(word.value for word in node.keywords if word.arg in ("x", "input"))]), None)


def may_be_kept(module: Module, view: ast.AST) -> bool:
    """A quick test: whether the value is named, stored or handed on as it is."""
    user = user_of(module, view)
    return isinstance(user, _KEEPERS) and viewed_by(module, user) is not view


def is_rebinding(module: Module, call: ast.AST) -> bool:
    """Whether a method's result takes the place of its receiver, as in `state = state.detach()`."""
    target = assigned_target(module, call)
    is_method = isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    return bool(target and is_method and ast.unparse(target) == ast.unparse(receiver_of(call)))


def rows_may_follow_update(module: Module, source: ast.expr, holder: ast.AST) -> bool:
    """Whether `source` may be a parameter whose rows, which `holder` gets from a loop over it, outlive an update."""
    if not may_be_state(module, source):
        return False
    if isinstance(holder, ast.For):
        names = (name for name in getattr(holder.target, "elts", [holder.target]))
        return any(_outlives_update(module, read) for name in names for read in reads_of(module, name))
    return _outlives_update(module, source if isinstance(holder, ast.Assign) else holder)


def sharing_may_show(module: Module, view: ast.AST, *, trusts_unknown: bool, assigns_items: bool) -> bool:
    """Whether one of the two is written in place, or the source may be a parameter and the view outlives an update.

    With `trusts_unknown`, a source that is out of sight is not taken for a parameter. `assigns_items` says that the
    release had `tensor[i] = value`.
    """
    sources = list(_sources(module, view))
    written = _written_places(module, assigns_items)
    if written:
        parent = module.parent(view)
        names = parent.targets if isinstance(parent, ast.Assign) else []
        if any(_is_written_after(module, written, each, view) for each in names):
            return True
        if any(_is_written_after(module, written, each, view) for each in sources) and _is_stored(module, view):
            return True
    if any(getattr(each, "attr", "") in _STATISTICS for each in sources):
        return _is_stored(module, view)
    return _outlives_update(module, view) and any(may_be_state(module, each, trusts_unknown) for each in sources)


def _sources(module: Module, view: ast.AST) -> Iterator[ast.expr]:
    while source := viewed_by(module, view):
        yield (view := source)


def _is_stored(module: Module, view: ast.AST) -> bool:
    user = user_of(module, view)
    return not isinstance(user, ast.Call) or is_method_call(user, "append")


def _place(module: Module, node: ast.AST | None) -> Hashable:
    return variable_of(module, node) if isinstance(node, ast.Name) else getattr(node, "attr", None)


def _is_written_after(module: Module, written: dict[Hashable, list[ast.expr]], tensor: ast.AST, view: ast.AST) -> bool:
    return any(
        module.statement(write) is not module.statement(view) and _may_follow(module, write, view)
        for write in written.get(_place(module, tensor), ())
    )


def _may_follow(module: Module, later: ast.AST, earlier: ast.AST) -> bool:
    if module.scope(module.statement(later)) is not module.scope(module.statement(earlier)):
        return True
    loops = (outer for outer in module.ancestors(earlier) if isinstance(outer, ast.For | ast.While))
    return position(later) > position(earlier) or not set(module.ancestors(later)).isdisjoint(loops)


@per_module
def _written_places(module: Module, assigns_items: bool) -> dict[Hashable, list[ast.expr]]:
    """The mentions at which a variable's or an attribute's tensor is written in place."""
    targets: list[ast.expr | None] = []
    for call in module.nodes(ast.Call):
        name = called_name(call)
        if isinstance(call.func, ast.Attribute) and (name == "set_value" or (assigns_items and _is_in_place(name))):
            targets.append(call.func.value)
        elif name == "increment":
            given = fluid_arguments(module, call)
            targets.append(None if "in_place" in given and literal(given["in_place"]) is False else given.get("x"))
        elif name == "assign":
            targets += call.args[1:2]
        targets += (word.value for word in call.keywords if word.arg in ("out", "output"))
    if assigns_items:
        targets += (node.value for node in module.nodes(ast.Subscript) if isinstance(node.ctx, ast.Store))
    places: dict[Hashable, list[ast.expr]] = defaultdict(list)
    for target in targets:
        if isinstance(target, ast.Name | ast.Attribute):
            places[_place(module, target)].append(target)
    return places


def _is_in_place(method: str) -> bool:
    return method.endswith("_") and not method.startswith("_")


def may_be_state(module: Module, source: ast.expr, trusts_unknown: bool = True) -> bool:
    """Whether it may be a parameter, a running statistic or a gradient, or a view of one."""
    pending: list[tuple[Module, ast.AST, int]] = [(module, source, 0)]
    seen: set[Origin] = set()
    while pending and len(seen) < _MOST_STEPS:
        home, node, depth = pending.pop()
        for origin in value_of(home, node).origins(follows_callers=True):
            if origin in seen:
                continue
            seen.add(origin)
            made = origin.node
            if isinstance(made, ast.Call) and called_name(made) in _NESTING_OF_STATE:
                if depth >= _NESTING_OF_STATE[called_name(made)]:
                    return True
            elif getattr(made, "attr", "") in _STATE_ATTRIBUTES and depth >= 0:
                return True
            if isinstance(made, ast.Attribute | ast.arg) and not trusts_unknown:
                return True
            if isinstance(made, ast.Attribute):
                pending += [(*store, depth) for store in _stores_of(origin.module, made)]
            wholes, levels = _taken_from(*origin)
            pending += [(origin.module, whole, depth + levels) for whole in wholes]
    return False


def _stores_of(module: Module, attribute: ast.Attribute) -> list[Origin]:
    """What the owner's class, if it is the project's, gives to this attribute."""
    classes = project_classes(value_of(module, attribute.value).likely)
    return [store for maker in classes for store in attribute_stores(maker, attribute.attr)][:_MOST_STEPS]


def _taken_from(module: Module, node: ast.AST) -> tuple[list[ast.expr], int]:
    """The collections or tensors of which this is a member or a view, and how many levels further in it lies."""
    if source := viewed_by(module, node):
        return [source], int(isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice))
    if is_method_call(node, "items", "values", "get"):
        return [receiver_of(node)], {"items": -1, "values": 0, "get": 1}[called_name(node)]
    if isinstance(node, ast.Call) and callee_of(module, node).startswith("builtins."):
        return node.args, {"zip": -1, "enumerate": -1, "dict": 1}.get(called_name(node), 0)
    if isinstance(node, ast.List | ast.Tuple | ast.ListComp):
        return [node.elt] if isinstance(node, ast.ListComp) else node.elts, -1
    if isinstance(node, ast.Name):
        for levels, binder in enumerate(module.ancestors(node), 1):
            if not isinstance(binder, ast.Tuple | ast.List):
                return [binder.iter] if isinstance(binder, ast.For | ast.comprehension) else [], levels
    return [], 0


def _outlives_update(module: Module, view: ast.AST) -> bool:
    """Whether the value, or what holds it, leaves its function or is read after a call that may update parameters."""
    pending = [view]
    seen: set[ast.AST] = set()
    while pending and len(seen) < _MOST_STEPS:
        node = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        user = user_of(module, node)
        holders: list[ast.expr] = []
        if isinstance(user, ast.Lambda):
            return True
        if isinstance(user, _HOLDERS) or (user and viewed_by(module, user) is node):
            pending.append(user)
        elif isinstance(user, ast.Return | ast.Yield):
            function = module.enclosing(user, ast.FunctionDef)
            if function and function.name != "forward":
                return True
        elif isinstance(user, ast.Assign):
            holders = [each for target in user.targets for each in getattr(target, "elts", [target])]
        elif is_method_call(user, "append", "insert", "setdefault"):
            holders = [receiver_of(user)]
        elif isinstance(user, ast.Call) and node is not user.func and _keeps_across_update(module, user):
            return True
        for holder in holders:
            while isinstance(holder, ast.Subscript):
                holder = holder.value
            if not isinstance(holder, ast.Name) or _is_read_after_update(module, holder):
                return True
            pending += reads_of(module, holder)[:_MOST_STEPS]
    return False


def _keeps_across_update(module: Module, call: ast.Call) -> bool:
    called = called_definition(module, call)
    return called is not None and (isinstance(called.node, ast.ClassDef) or _may_update(module, call))


def _is_read_after_update(module: Module, holder: ast.Name) -> bool:
    scope = module.scope(module.statement(holder))
    updates = [call for call in _updates(module).get(scope, ()) if position(call) > position(holder)]
    if not updates:
        return False
    reads = reads_of(module, holder)[-_MOST_STEPS:]
    bound_in = set(module.ancestors(holder)) if isinstance(holder.ctx, ast.Store) else set()
    # A loop that binds the name anew does not carry the old value into its next round.
    loops = {outer for outer in module.ancestors(updates[0]) if isinstance(outer, ast.For | ast.While)} - bound_in
    return any(
        position(read) > position(updates[0])
        or module.scope(module.statement(read)) is not scope
        or not loops.isdisjoint(module.ancestors(read))
        for read in reads
    )


@per_module
def _updates(module: Module) -> dict[Scope, list[ast.Call]]:
    found: dict[Scope, list[ast.Call]] = defaultdict(list)
    for call in sorted(module.nodes(ast.Call), key=position):
        if _may_update(module, call):
            found[module.scope(module.statement(call))].append(call)
    return found


def _may_update(module: Module, call: ast.Call) -> bool:
    """By its name, or by the calls of the project's function that it calls. A method called for its effect may too."""
    if called_name(call) in _UPDATES:
        return True
    if called := called_definition(module, call):
        return isinstance(called.node, ast.FunctionDef) and _function_may_update(called.module, called.node)
    is_for_effect = isinstance(module.parent(call), ast.Expr) and isinstance(call.func, ast.Attribute)
    return is_for_effect and not callee_of(module, call) and not is_method_call(call, "append", "backward")


@per_module
def _function_may_update(module: Module, function: ast.FunctionDef) -> bool:
    pending, seen = [(module, function)], {function}
    while pending and len(seen) < _MOST_STEPS:
        home, body = pending.pop()
        for call in _calls_in(home, body):
            if called_name(call) in _UPDATES:
                return True
            called = called_definition(home, call)
            if called and isinstance(called.node, ast.FunctionDef) and called.node not in seen:
                seen.add(called.node)
                pending.append((called.module, called.node))
    return bool(pending)


@per_module
def _calls_in(module: Module, function: ast.FunctionDef) -> list[ast.Call]:
    return [node for node in ast.walk(function) if isinstance(node, ast.Call)]
