"""The `Unmigrated("paddle.fluid.x")` that a run writes for a name which awaits a person. It still means that name."""

import ast
import re

from ..dialects import fluid_api

STAND_IN = "Unmigrated"
_SPELLING = re.compile(rf"_?{STAND_IN}(_\d+)?")


def stood_in_for(node: ast.AST | None) -> str | None:
    match node:
        case ast.Call(function, [ast.Constant(str(name))]) if name.startswith("paddle."):
            maker = function.value if isinstance(function, ast.Attribute) and function.attr == "imported" else function
            if _SPELLING.fullmatch(getattr(maker, "id", getattr(maker, "attr", ""))):
                return fluid_api.canonical(name)
    return None


def stands_for_import(node: ast.AST | None) -> bool:
    """Whether it is the `Unmigrated.imported(...)` that binds what an import did."""
    return isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "imported" and bool(stood_in_for(node))
