"""How a script names a dygraph checkpoint, and what it does with the two states that it loads."""

import ast

from ..program.calls import callee_of, is_method_call
from ..program.literals import literal
from ..program.module import Module
from ..program.outline import reachable_apis
from ..program.uses import only_target, reads_of, user_of
from ..program.whole_programs import scripts_running
from ..values import value_of
from .schedules import is_schedule


def lacks_suffix(module: Module, path: ast.AST | None) -> bool:
    """Whether the end of a path is written out, and is not `.pdparams` or `.pdopt`."""
    endings = [_ending(home, node) for home, node in value_of(module, path).origins()]
    return all(each and not any(suffix.endswith(each[-6:]) for suffix in (".pdparams", ".pdopt")) for each in endings)


def loaded_pair(module: Module, load: ast.AST) -> tuple[ast.Name, ast.Name] | None:
    """The targets of `weights, state = load(...)`."""
    match only_target(module, load):
        case ast.Tuple(elts=[ast.Name() as weights, ast.Name() as state]):
            return weights, state
    return None


def is_only_restored(module: Module, state: ast.Name) -> bool:
    """Whether the loaded state only goes to `set_dict`, which takes tensors as well as arrays."""
    users = [user_of(module, read) for read in reads_of(module, state)]
    return bool(users) and all(is_method_call(user, "set_dict", "load_dict") for user in users)


def is_always_restored(module: Module, state: ast.Name) -> bool:
    """If so, the original failed without the optimizer's file."""
    block = module.block(module.statement(state))
    statements = (module.statement(read) for read in reads_of(module, state))
    return is_only_restored(module, state) and any(isinstance(each, ast.Expr) and each in block for each in statements)


def may_have_schedule(module: Module) -> bool:
    """Whether a process with this file may have a learning-rate schedule."""
    scripts = scripts_running(module)
    return not scripts or any(is_schedule(name) for script in scripts for name in reachable_apis(script))


def _ending(module: Module, node: ast.AST) -> str:
    """As much of a text's end as is known."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return _ending(module, node.right)
    if isinstance(node, ast.Call) and callee_of(module, node) == "os.path.join" and node.args:
        return _ending(module, node.args[-1])
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
        return "0" if _ending(module, node.left).endswith("%d") else ""
    text = literal(node)
    return text if isinstance(text, str) else ""
