"""What the functions give and do that are handed to `cond`, `case` or `switch_case`."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from ..program.calls import is_method_call
from ..program.module import Module
from ..program.names import Definition, resolve
from ..values import value_of
from ..values.origins import Origin, results_of
from .graph_building import calls_run_by


def branches_differ_in_dtype(module: Module, call: ast.Call) -> bool:
    """Whether two branches are proved to give unlike dtypes at the same place of their results."""
    dtypes: dict[int, set[str]] = defaultdict(set)
    for argument in (*call.args, *(word.value for word in call.keywords)):
        for result in _results(module, argument):
            facts = value_of(*result).proved
            for place, each in enumerate(facts.items or [facts]):
                if each.is_tensor and each.dtype:
                    dtypes[place].add(each.dtype)
    return any(len(found) > 1 for found in dtypes.values())


def branches_update_parameters(module: Module, use: ast.AST) -> bool:
    """`use` is the call, or the name that it calls."""
    call = use if isinstance(use, ast.Call) else module.parent(use)
    arguments = (*call.args, *(word.value for word in call.keywords)) if isinstance(call, ast.Call) else ()
    for home, branch in (each for argument in arguments for each in _branches(module, argument)):
        body = [branch.body] if isinstance(branch, ast.Lambda) else branch.body
        if any(is_method_call(inner, "minimize", "apply_gradients") for _, inner in calls_run_by(home, body)):
            return True
    return False


def _results(module: Module, node: ast.expr) -> Iterator[Origin]:
    for home, branch in _branches(module, node):
        yield from [Origin(home, branch.body)] if isinstance(branch, ast.Lambda) else results_of(home, branch)


def _branches(module: Module, node: ast.expr) -> Iterator[tuple[Module, ast.Lambda | ast.FunctionDef]]:
    if isinstance(node, ast.List | ast.Tuple | ast.Dict):
        for item in node.values if isinstance(node, ast.Dict) else node.elts:
            yield from _branches(module, item)
    elif isinstance(node, ast.Lambda):
        yield module, node
    elif isinstance(named := resolve(module, node), Definition) and isinstance(named.node, ast.FunctionDef):
        yield named.module, named.node
