"""What the `with` block of a `StaticRNN` or a `DynamicRNN` does."""

import ast
from collections import defaultdict

from ..program.calls import called_name, receiver_of
from ..program.literals import literal
from ..program.module import Module, per_module
from ..values import value_of
from ..values.lod import NEED_LOD, has_nested_lod
from .graph_building import fluid_calls


@per_module
def _blocks(module: Module) -> dict[ast.AST, list[ast.stmt]]:
    """The statements of each step block, by the call that made its RNN."""
    blocks: dict[ast.AST, list[ast.stmt]] = defaultdict(list)
    for statement in module.nodes(ast.With):
        for opener in (item.context_expr for item in statement.items):
            if isinstance(opener, ast.Call) and called_name(opener) in ("block", "step"):
                for origin in value_of(module, receiver_of(opener)).origins():
                    blocks[origin.node] += statement.body
    return dict(blocks)


def apis_in_step(module: Module, rnn: ast.AST) -> set[str]:
    """The fluid APIs that the step may call, also through the project's functions."""
    return set(fluid_calls(module, _blocks(module).get(rnn, ())))


def steps_through_nested_lod(module: Module, rnn: ast.AST) -> bool:
    """Whether it names a level; or treats its steps as sequences, having no static input that could be one."""
    statements = _blocks(module).get(rnn, ())
    calls = [node for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Call)]
    inputs = [call for call in calls if called_name(call) == "step_input"]
    levels = [
        level for call in inputs for level in call.args[1:] + [k.value for k in call.keywords if k.arg == "level"]
    ]
    if any(literal(level) != 0 for level in levels):
        return True
    has_static_input = any(called_name(call) == "static_input" for call in calls)
    return has_nested_lod(module) and not has_static_input and bool(apis_in_step(module, rnn) & NEED_LOD)


def may_get_nested_lod(module: Module) -> bool:
    """Whether the file declares an input with two LoD levels, which could reach any of its RNNs."""
    return has_nested_lod(module)
