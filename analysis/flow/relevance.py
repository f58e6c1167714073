"""Telling the code that handles data from the code that builds models. The former is most of a project."""

import ast
import re

from ..program import names
from ..program.module import Module, per_module
from ..program.scopes import Function as FunctionNode
from ..program.scopes import bound_name
from .values import (
    CONSTANTS,
    AbstractValue,
    Class,
    EvaluatedCall,
    Function,
    Instance,
    Items,
    Library,
    Unknown,
    tensors_in,
)

_USES_PADDLE = re.compile(
    r"fluid|paddle|layers|to_variable|stop_gradient|import \*|\.(gather|cast|batch_norm)\(|cross_entropy"
)
_HANDLES_DATA = re.compile(r"\b(np|numpy|cv2|os|Image|json|pickle|re|random|six|sys)\.|\b(open|print)\(")


@per_module
def may_use_paddle(module: Module) -> bool:
    return bool(_USES_PADDLE.search(module.text))


def is_data_call(function: Function, call: EvaluatedCall) -> bool:
    """Whether it calls a reader or the like in a file without Paddle, with nothing that leads to a tensor."""
    module, node = function.frame.module, function.node
    if may_use_paddle(module) or not _handles_data(module, node):
        return False
    held = [item for value in call.values() for item in (value.values if isinstance(value, Items) else [value])]
    is_given_code = any(isinstance(value, Function | Class | Instance | Library) for value in held)
    return not is_given_code and not any(tensors_in([function.receiver, *held], through_objects=True))


def is_data_function(module: Module, node: FunctionNode | ast.Lambda) -> bool:
    """Whether it handles arrays or files, and names nothing of Paddle."""
    if module.index.globals.star_imports or node.lineno == node.end_lineno or not _handles_data(module, node):
        return False
    return not _paddle_words(module).search(_text(module, node))


def is_data(value: AbstractValue) -> bool:
    if isinstance(value, Items):
        return all(not isinstance(item, Items) and is_data(item) for item in value.values)
    return isinstance(value, CONSTANTS) or (isinstance(value, Unknown) and not value.tensor)


@per_module
def is_literal(module: Module, node: ast.expr) -> bool:
    """Whether it is made of constants alone, in any nesting of lists and dicts."""
    pending: list[ast.expr | None] = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, ast.List | ast.Tuple | ast.Set):
            pending += part.elts
        elif isinstance(part, ast.Dict):
            pending += part.keys + part.values
        elif isinstance(part, ast.UnaryOp):
            pending.append(part.operand)
        elif not isinstance(part, ast.Constant):
            return False
    return True


@per_module
def names_flag(module: Module, node: FunctionNode | ast.Lambda) -> bool:
    return "stop_gradient" in _text(module, node)


@per_module
def _handles_data(module: Module, node: FunctionNode | ast.Lambda) -> bool:
    return bool(_HANDLES_DATA.search(_text(module, node)))


@per_module
def _paddle_words(module: Module) -> re.Pattern[str]:
    """Matches the words by which a function of this file could reach Paddle."""
    words = {"fluid", "paddle", "layers", "forward", "__init__", "minimize", "backward", "stop_gradient"}
    for name in {*module.index.globals.bindings, *map(bound_name, module.nodes(ast.alias))}:
        bindings = module.index.globals.bindings.get(name, [])
        is_own = bool(bindings) and not isinstance(bindings[0], ast.alias | ast.Name)
        meaning = None if is_own else names.lookup(module, module.index.globals, name)
        if not bindings or (isinstance(meaning, str) and meaning.startswith(("fluid", "paddle"))):
            words.add(name)
    return re.compile(rf"\b({'|'.join(map(re.escape, words))})\b|def \w*(main|train)")


def _text(module: Module, node: FunctionNode | ast.Lambda) -> str:
    return "\n".join(module.lines[node.lineno - 1 : node.end_lineno])
