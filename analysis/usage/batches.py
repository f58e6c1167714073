"""Values that are data from outside the model, and so carry no gradient, whether they are arrays or tensors."""

import ast

from ..program.calls import callee_of, is_method_call, receiver_of
from ..program.module import Module
from ..program.scripts import may_be_imported
from ..values import Kind, value_of

_OF_ARRAYS_ALONE = ("reshape", "transpose", "flatten", "squeeze", "copy", "numpy")
"""The tensors of 1.x had none of these methods, or gave an array."""
_MOST_STEPS = 6


def is_batch_data(module: Module, node: ast.AST, steps: int = _MOST_STEPS) -> bool:
    """For 1.x code: whether NumPy made it, or it is a part of what a loop takes from a reader."""
    sources = value_of(module, node).origins(follows_callers=not may_be_imported(module))
    return steps > 0 and all(home is module and _makes_data(module, made, steps - 1) for home, made in sources)


def _makes_data(module: Module, made: ast.AST, steps: int) -> bool:
    if is_method_call(made, *_OF_ARRAYS_ALONE) and not callee_of(module, made):
        return Kind.TENSOR not in value_of(module, made).likely.kinds
    if is_method_call(made, "astype"):
        return is_batch_data(module, receiver_of(made), steps)
    if isinstance(made, ast.Subscript | ast.Compare):
        return is_batch_data(module, made.value if isinstance(made, ast.Subscript) else made.left, steps)
    if not isinstance(made, ast.Name) or not isinstance(made.ctx, ast.Store):
        return False
    match module.statement(made):
        case ast.For(iter=items) if not module.enclosing(made, ast.comprehension):
            return _is_reader(module, items) and Kind.TENSOR not in value_of(module, made).likely.kinds
        case ast.Assign(value=packed):
            return is_batch_data(module, packed, steps)
    return False


def _is_reader(module: Module, items: ast.expr) -> bool:
    """As in `for batch in enumerate(reader())`."""
    if isinstance(items, ast.Call) and callee_of(module, items) == "builtins.enumerate":
        return _is_reader(module, items.args[0])
    return isinstance(items, ast.Call) and isinstance(items.func, ast.Name) and not items.args and not items.keywords
