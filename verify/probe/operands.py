"""Records the operands of Python's operators in a 1.x program, where modern Paddle may treat them otherwise."""

from __future__ import annotations

from functools import partial
from typing import Any

from .events import OperationEvent
from .frames import called_by_user, user_stack
from .paddle_names import Tensor, dtype_name, framework
from .patching import wrap
from .session import Session

_DIVISIONS = {"truediv": "/", "floordiv": "//", "mod": "%"}
_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "pow": "**", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", **_DIVISIONS}
_TENSORS = (Tensor, framework.Variable)


def watch_operands(session: Session) -> None:
    seen = set()

    def apply(symbol: str, is_reflected: bool, original: Any, tensor: Any, other: Any) -> Any:
        left, right = (other, tensor) if is_reflected else (tensor, other)
        if _may_differ(symbol, left, right) and called_by_user():
            stack = user_stack()[:1]
            operands = [(dtype_name(each.dtype), _sizes(each)) if _is_tensor(each) else None for each in (left, right)]
            key = repr((stack, symbol, operands))
            if key not in seen:
                seen.add(key)
                session.write(OperationEvent(stack, symbol, *operands))
        return original(tensor, other)

    for kind in set(_TENSORS):
        wrap(kind, "__rtruediv__", partial(apply, "/", True))
        for name, symbol in _SYMBOLS.items():
            wrap(kind, f"__{name}__", partial(apply, symbol, False))


def _is_tensor(value: Any) -> bool:
    return isinstance(value, _TENSORS)


def _sizes(tensor: Any) -> list[int | None]:
    """Only a batch axis and a size of one matter, so that batches of many lengths give one event."""
    return [size if size in (-1, 1) else None for size in tensor.shape]


def _may_differ(symbol: str, left: Any, right: Any) -> bool:
    first = left if _is_tensor(left) else right
    if symbol in _DIVISIONS.values() and "int" in dtype_name(first.dtype):
        return True
    if not (_is_tensor(left) and _is_tensor(right)):
        return False
    return bool(left.dtype != right.dtype or (len(left.shape) != len(right.shape) and -1 in right.shape[:1]))
