"""The statements that switch between static and dygraph mode, in a file that uses both in turn."""

import ast
from typing import Literal, NamedTuple

from .module import Module, per_module
from .outline import api_uses
from .scopes import end_position, position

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
    switches, scope = _switches(module), module.scope(module.statement(node))
    for statement, _ in switches:
        if module.scope(statement) is not scope or any(
            module.enclosing(statement, kind) for kind in (ast.For, ast.While)
        ):
            return None
    last = next((each for each in reversed(switches) if position(each.statement) < position(node)), None)
    return last.mode if last and position(node) < end_position(module.block(last.statement)[-1]) else None


@per_module
def _switches(module: Module) -> list[_Switch]:
    found = (
        _Switch(module.statement(node), _SWITCHES[name]) for node, name in api_uses(module).items() if name in _SWITCHES
    )
    return sorted(found, key=lambda each: position(each.statement))
