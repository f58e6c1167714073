"""Whether the source shows that an index names a row more than once."""

import ast

from ..dialects import fluid_api
from ..program.calls import called_name, callee_of, fluid_arguments
from ..program.literals import literal
from ..program.module import Module
from ..values import value_of
from ..values.guesses import kept_under

_KEEP_THE_VALUES = frozenset("array asarray int32 int64 to_variable assign cast reshape astype flatten".split())
_DEEPEST = 8


def why_index_repeats(module: Module, index: ast.AST, table: ast.AST) -> str | None:
    count, rows = (next(iter(value_of(module, node).reliable.shape or ()), None) for node in (index, table))
    if count and rows and count > rows > 0:
        return f"it has {count} entries for {rows} rows"
    return _why_values_repeat(module, index, _DEEPEST)


def _why_values_repeat(module: Module, node: ast.AST, depth: int) -> str | None:
    origins = value_of(module, node).origins(follows_callers=True) if depth else []
    return next(filter(None, (_why_made_so(home, maker, depth - 1) for home, maker in origins)), None)


def _why_made_so(module: Module, maker: ast.AST, depth: int) -> str | None:
    if not isinstance(maker, ast.Call):
        values = literal(maker)
        is_repeated = isinstance(values, list | tuple) and len(set(map(repr, values))) < len(values)
        return f"line {getattr(maker, 'lineno', 0)} lists a row twice" if is_repeated else None
    name = called_name(maker)
    if callee_of(module, maker) in fluid_api.INPUTS:
        key = value_of(module, fluid_arguments(module, maker).get("name")).constant
        fed = kept_under(module, key) if isinstance(key, str) else []
        return next(filter(None, (_why_values_repeat(*each, depth) for each in fed)), None)
    if name in _KEEP_THE_VALUES:
        source = next(iter(maker.args), None) if callee_of(module, maker) else getattr(maker.func, "value", None)
        return _why_values_repeat(module, source, depth) if source else None
    return "it is drawn with replacement" if _draws_several_with_replacement(maker) else None


def _draws_several_with_replacement(call: ast.Call) -> bool:
    """As NumPy's `randint(low, high, size)` and `choice(a, size, replace)` do."""
    parameters = {"randint": ("low", "high", "size"), "choice": ("a", "size", "replace")}.get(called_name(call), ())
    given = dict(zip(parameters, call.args, strict=False)) | {str(word.arg): word.value for word in call.keywords}
    if not parameters or "size" not in given or literal(given["size"]) in (1, [1], (1,), None):
        return False
    return "replace" not in given or literal(given["replace"]) is True
