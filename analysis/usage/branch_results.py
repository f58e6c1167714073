"""What the functions give that are handed to `cond`, `case` or `switch_case`."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from ..program.module import Module
from ..program.names import Definition, resolve
from ..values import value_of
from ..values.origins import Origin, results_of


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


def _results(module: Module, node: ast.expr) -> Iterator[Origin]:
    if isinstance(node, ast.List | ast.Tuple | ast.Dict):
        for item in node.values if isinstance(node, ast.Dict) else node.elts:
            yield from _results(module, item)
    elif isinstance(node, ast.Lambda):
        yield Origin(module, node.body)
    elif isinstance(named := resolve(module, node), Definition) and isinstance(named.node, ast.FunctionDef):
        yield from results_of(named.module, named.node)
