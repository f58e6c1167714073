"""Evidence that a receiver is a program or a block, and that code is static."""

import ast
import re

from ....analysis.origins import origins
from ....analysis.program.outline import outline_of, reachable_modes
from ..engine import Site

_PROGRAM_MAKERS = frozenset({"fluid.Program", "fluid.default_main_program", "fluid.default_startup_program"})
_PROGRAM_NAME = re.compile(r"prog(?!ress)|startup", re.IGNORECASE)
_BLOCK_NAME = re.compile(r"(^|_)(block|blk)$")
_BLOCK_GETTERS = frozenset({"global_block", "current_block", "block"})


def is_static_on_3(site: Site) -> bool:
    """Whether the target is 3 and the node may run in static mode: only code that shows dygraph alone does not."""
    if site.target != "3":
        return False
    if site.mode:
        return site.mode == "static"
    return (outline_of(site.module).modes or reachable_modes(site.module)) != {"dygraph"}


def last_name(node: ast.AST) -> str:
    """The `b` of `b`, `a.b`, `a.b()` or a parameter `b`."""
    match node.func if isinstance(node, ast.Call) else node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.arg(arg=name):
            return name
    return ""


def seems_program(site: Site, node: ast.expr) -> bool:
    """Whether it, or a value that it may hold, is made or named like a program."""
    return bool(_PROGRAM_NAME.search(last_name(node))) or any(
        origin.callee in _PROGRAM_MAKERS or _PROGRAM_NAME.search(last_name(origin.node))
        for origin in origins(site.module, node, guess=True)
    )


def seems_block(site: Site, node: ast.expr) -> bool:
    """Whether it may hold what a program's block getter returned, or a variable that is named like a block."""
    for origin in origins(site.module, node, guess=True):
        found = origin.node
        if isinstance(found, ast.Call):
            if isinstance(found.func, ast.Attribute) and found.func.attr in _BLOCK_GETTERS:
                return found.func.attr != "block" or seems_program(site, found.func.value)
        elif _BLOCK_NAME.search(last_name(found)):
            return True
    return False


def program_of_block(site: Site, block: ast.expr) -> str:
    """The template of the program that holds a block."""
    if isinstance(block, ast.Call) and isinstance(block.func, ast.Attribute) and block.func.attr == "global_block":
        site.bind(owner=block.func.value)
        return "owner"
    site.bind(owner=block)
    return "owner.program"
