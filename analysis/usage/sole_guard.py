"""Whether a `dygraph.guard` is the one mode that its process ever has, so that a plain switch does the same."""

import ast

from ..program.modes import reachable_modes
from ..program.module import Module
from ..program.outline import external_names
from ..program.scopes import Function
from ..program.scripts import is_whole_program
from ..program.uses import reads_in

_GUARD = "fluid.dygraph.guard"
_MAY_REPEAT = (ast.For, ast.While, ast.Lambda, ast.ListComp, ast.DictComp, ast.SetComp, ast.GeneratorExp, ast.ClassDef)
_DEEPEST = 3


def sole_guard_block(module: Module, call: ast.AST) -> ast.With | None:
    """The block of `with call:`, in a whole script that enters it at most once, with no other guard or graph."""
    item = module.parent(call)
    block = module.parent(item) if isinstance(item, ast.withitem) and not item.optional_vars else None
    if not isinstance(block, ast.With) or len(block.items) > 1 or not _runs_at_most_once(module, block, _DEEPEST):
        return None
    # In a larger program, a later run takes the guard as the sign that what the script imports is dygraph code.
    if not is_whole_program(module) or reachable_modes(module) != {"dygraph"}:
        return None
    return block if list(external_names(module).values()).count(_GUARD) == 1 else None


def _runs_at_most_once(module: Module, node: ast.AST, depth: int) -> bool:
    for outer in module.ancestors(node):
        if isinstance(outer, _MAY_REPEAT):
            return False
        if isinstance(outer, Function):
            mentions = reads_in(module, module.scope(outer), outer.name)
            if outer.decorator_list or len(mentions) != 1 or not depth:
                return False
            is_called = getattr(module.parent(mentions[0]), "func", None) is mentions[0]
            return is_called and _runs_at_most_once(module, mentions[0], depth - 1)
    return True
