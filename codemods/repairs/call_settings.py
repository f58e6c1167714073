"""Whether a call is written so that a repair can change its settings."""

import ast
from typing import NamedTuple

from ...analysis.program.calls import callee_of, fluid_arguments, unpacks
from ...analysis.program.literals import literal
from ...analysis.program.module import Module
from ..editing.hoisting import is_repeatable
from ..editing.precedence import Precedence, precedence_of


class DropoutProduct(NamedTuple):
    tensor: ast.expr
    factor: str
    condition: ast.expr | None
    """`is_test`, unless it is a constant."""


def written_arguments(module: Module, call: ast.AST, layer: str) -> dict[str, ast.expr]:
    """Empty unless it is a call of this layer that unpacks nothing."""
    if isinstance(call, ast.Call) and not unpacks(call) and callee_of(module, call) == f"fluid.layers.{layer}":
        return fluid_arguments(module, call)
    return {}


def has_movable_test_flag(module: Module, call: ast.AST) -> bool:
    given = written_arguments(module, call, "batch_norm")
    flags = [given[name] for name in ("is_test", "use_global_stats") if name in given]
    return "is_test" in given and all(map(is_repeatable, flags))


def dropout_as_product(module: Module, call: ast.AST) -> DropoutProduct | None:
    given = written_arguments(module, call, "dropout")
    if not {"x", "dropout_prob", "is_test"} <= given.keys():
        return None
    tensor, rate, is_test = given.pop("x"), given["dropout_prob"], given["is_test"]
    way = literal(given.get("dropout_implementation", ast.Constant("downgrade_in_infer")))
    condition = None if literal(is_test) is True else is_test
    # The other arguments may go, and under a condition the tensor is written twice.
    if not all(map(is_repeatable, [*given.values(), *([tensor] if condition else [])])) or "#" in module.code(call):
        return None
    rate_code = module.code(rate) if precedence_of(rate) > Precedence.SUM else f"({module.code(rate)})"
    factor = {"downgrade_in_infer": f"(1 - {rate_code})", "upscale_in_train": "1.0"}.get(way)
    return DropoutProduct(tensor, factor, condition) if factor else None
