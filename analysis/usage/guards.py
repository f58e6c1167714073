"""Whether dygraph is the one mode that a script ever has, so that plain calls do what its `dygraph.guard` did."""

import ast

from ..program.calls import callee_of, fluid_arguments, unpacks
from ..program.modes import reachable_modes
from ..program.module import Module, per_module
from ..program.names import assigned_value
from ..program.outline import external_names, reachable_apis, reachable_outlines
from ..program.reaching import reaching_bindings
from ..program.uses import runs_at_most_once
from ..program.whole_programs import is_only_run
from ..values import value_of

_GUARD = "fluid.dygraph.guard"
_PLACE_ARGUMENTS = {"fluid.CPUPlace": 0, "fluid.CUDAPlace": 1}
_LEAVE_DYGRAPH = frozenset({"paddle.enable_static", "fluid.dygraph.disable_dygraph"})


def guard_block(module: Module, call: ast.AST) -> ast.With | None:
    """The block of `with call:`, in a script that nothing imports, that has no graph, and holds all its guards."""
    item = module.parent(call)
    block = module.parent(item) if isinstance(item, ast.withitem) and not item.optional_vars else None
    if not isinstance(block, ast.With) or block.items[0] is not item:
        return None
    if not is_only_run(module) or reachable_modes(module) != {"dygraph"}:
        return None
    guarding = [outline for outline in reachable_outlines(module) if _GUARD in outline.apis]
    return block if len(guarding) == 1 and _LEAVE_DYGRAPH.isdisjoint(reachable_apis(module)) else None


def is_sole_guard(module: Module, block: ast.With) -> bool:
    """Whether the script enters no other, and this one at most once."""
    return len(block.items) == 1 and len(_guards(module)) == 1 and runs_at_most_once(module, block)


@per_module
def are_all_on_cpu(module: Module) -> bool:
    """Whether each of the file's guards is given a `CPUPlace`."""
    places = (fluid_arguments(module, call).get("place") if call else None for call in _guards(module))
    return all(origin.callee == "fluid.CPUPlace" for place in places for origin in value_of(module, place).origins())


@per_module
def are_all_on_default_place(module: Module) -> bool:
    return all(call and not (call.args or call.keywords) for call in _guards(module))


def place_choices(module: Module, place: ast.expr) -> list[ast.expr]:
    """The expressions that choose this place from `CPUPlace` and `CUDAPlace` calls, of which the last to run counts.

    That is the place itself, or what its own function assigns to it. Empty if it may come from anything else.
    """
    choices: list[ast.expr | None] = [place]
    if isinstance(place, ast.Name):
        scope = module.scope(place)
        bindings = reaching_bindings(module, place) if scope.owner(place.id) is scope else []
        choices = [assigned_value(module, each) if module.scope(each) is scope else None for each in bindings]
    found = [each for each in choices if each and _chooses_place(module, each)]
    return found if found == choices and "unfluid: ignore" not in module.text else []


def _chooses_place(module: Module, node: ast.expr) -> bool:
    if isinstance(node, ast.IfExp):
        return _chooses_place(module, node.body) and _chooses_place(module, node.orelse)
    arguments = _PLACE_ARGUMENTS.get(callee_of(module, node))
    return isinstance(node, ast.Call) and len(node.args) == arguments and not node.keywords and not unpacks(node)


def resets_names_next(module: Module, block: ast.With) -> bool:
    """As in `with dygraph.guard(), unique_name.guard():`."""
    calls = [item.context_expr for item in block.items[1:2] if item.context_expr.lineno == block.lineno]
    return any(callee_of(module, call) == "fluid.unique_name.guard" for call in calls)


@per_module
def _guards(module: Module) -> list[ast.Call | None]:
    """None for a mention that is no call."""
    uses = ((node, module.parent(node)) for node, name in external_names(module).items() if name == _GUARD)
    return [user if isinstance(user, ast.Call) and user.func is node else None for node, user in uses]
