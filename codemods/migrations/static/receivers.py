"""Evidence that a receiver is a program or a block, and that code is static."""

import ast
import re

from ....analysis.origins import origins
from ....analysis.outline import outline_of, reachable_modes
from ..engine import Call, Site

_PROGRAM_MAKERS = frozenset({"fluid.Program", "fluid.default_main_program", "fluid.default_startup_program"})
_PROGRAM_NAME = re.compile(r"prog(?!ress)|startup", re.IGNORECASE)
_BLOCK_NAME = re.compile(r"(^|_)(block|blk)$")
_BLOCK_GETTERS = frozenset({"global_block", "current_block", "block"})


def is_static_code(site: Site) -> bool:
    """Whether the node may run in static mode: only code that shows dygraph alone does not."""
    own = outline_of(site.module).modes
    return site.mode == "static" or (site.mode is None and (own or reachable_modes(site.module)) != {"dygraph"})


def is_static_on_3(site: Site) -> bool:
    return site.target == "3" and is_static_code(site)


def same_arguments(call: Call, without: tuple[str, ...] = ()) -> str:
    """The template of a call's arguments as they are written, for a successor with the same parameters."""
    positional = getattr(call.node, "args", ())
    arguments: list[str] = []
    needs_keyword = False
    for name in call.supplied:
        needs_keyword = name != "self" and (needs_keyword or name in without or call[name] not in positional)
        if name not in ("self", *without):
            arguments.append(f"{name}={name}" if needs_keyword else name)
    return ", ".join(arguments)


def last_name(node: ast.AST) -> str:
    """The `b` of `b`, `a.b`, `a.b()` or a parameter `b`."""
    node = node.func if isinstance(node, ast.Call) else node
    return str(getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", ""))


def seems_program(site: Site, node: ast.expr) -> bool:
    return bool(_PROGRAM_NAME.search(last_name(node))) or any(
        origin.callee in _PROGRAM_MAKERS or _PROGRAM_NAME.search(last_name(origin.node))
        for origin in origins(site.module, node, guess=True)
    )


def seems_block(site: Site, node: ast.expr) -> bool:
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
