"""The statements that switch between static and dygraph mode, in a file that uses both in turn."""

import ast
from typing import Literal, NamedTuple

from .module import Module, per_module
from .outline import api_uses
from .scopes import Scope, end_position, position

Mode = Literal["static", "dygraph"]
_SWITCHES: dict[str, Mode] = {
    "fluid.dygraph.enable_dygraph": "dygraph",
    "fluid.dygraph.disable_dygraph": "static",
    "fluid.dygraph.enable_imperative": "dygraph",
    "fluid.dygraph.disable_imperative": "static",
    "paddle.enable_static": "static",
}


class _Switch(NamedTuple):
    statement: ast.stmt
    mode: Mode


def mode_switched_to(module: Module, node: ast.AST) -> Mode | None:
    """That of the switch which has always just run. None if others may come between, as from a loop or a function."""
    scope, switches = _switches(module)
    if not switches or module.scope(module.statement(node)) is not scope:
        return None
    last = next((each for each in reversed(switches) if position(each.statement) < position(node)), None)
    return last.mode if last and position(node) < end_position(module.block(last.statement)[-1]) else None


@per_module
def _switches(module: Module) -> tuple[Scope | None, list[_Switch]]:
    """In the order written, with their scope. None at all unless they share one, and no loop holds any."""
    uses = ((module.statement(node), name) for node, name in api_uses(module).items() if name in _SWITCHES)
    found = [_Switch(statement, _SWITCHES[name]) for statement, name in uses]
    scopes = {module.scope(each.statement) for each in found}
    may_repeat = any(module.enclosing(each.statement, loop) for each in found for loop in (ast.For, ast.While))
    if len(scopes) != 1 or may_repeat:
        return None, []
    return scopes.pop(), sorted(found, key=lambda each: position(each.statement))
