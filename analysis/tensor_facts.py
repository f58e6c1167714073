"""What is certain about a tensor from the calls that made it: its rank and its dtype."""

import ast
from dataclasses import dataclass

from . import fluid_api
from .module import Module
from .origins import Origin, literal, origins
from .signatures import BindingError


@dataclass(frozen=True)
class TensorFacts:
    """None means unknown."""

    is_tensor: bool | None = None
    rank: int | None = None
    dtype: str | None = None


def tensor_facts(module: Module, node: ast.AST) -> TensorFacts:
    first, *others = map(_made_by, origins(module, node))
    return first if all(other == first for other in others) else TensorFacts()


def _made_by(origin: Origin) -> TensorFacts:
    if origin.callee not in ("fluid.data", "fluid.layers.reshape", "fluid.layers.fill_constant"):
        return TensorFacts()
    signature = fluid_api.signature(origin.callee)
    assert signature and isinstance(origin.node, ast.Call)
    try:
        arguments = {**signature.defaults, **signature.bind_call(origin.node)}
    except BindingError:
        return TensorFacts(is_tensor=True)
    shape, dtype = arguments["shape"], literal(arguments["dtype"]) if "dtype" in arguments else None
    is_listed = isinstance(shape, ast.List | ast.Tuple) and not any(isinstance(n, ast.Starred) for n in shape.elts)
    return TensorFacts(
        True, len(getattr(shape, "elts", ())) if is_listed else None, dtype if isinstance(dtype, str) else None
    )
