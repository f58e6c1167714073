"""Remembers the lines at which a program itself ends a gradient, to tell them from what Paddle stops unasked."""

from __future__ import annotations

import sys
import weakref
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .frames import user_stack
from .paddle_names import IS_FLUID, IS_OLD_FLUID, Tensor, base, framework, in_dygraph, is_pir, paddle
from .patching import find, wrap

if TYPE_CHECKING:
    from .journal import Stack

T = TypeVar("T")
#: Functions of Paddle that set the flag only for their caller.
_PASSING_ON = ("__setattr__", "requires_grad", "requires_grad_")


class ByTensor(Generic[T]):
    """A table by the identity of dygraph tensors, which keeps none of them alive."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[T, Any]] = {}

    def get(self, tensor: Any) -> T | None:
        entry = self._entries.get(id(tensor))
        return entry[0] if entry else None

    def put(self, tensor: Any, item: T) -> None:
        entries, key = self._entries, id(tensor)
        entries[key] = (item, weakref.ref(tensor, lambda _: entries.pop(key, None)))


class Stops:
    def __init__(self) -> None:
        self._tensors: ByTensor[Stack] = ByTensor()
        #: Of static programs, by name, so that they survive cloning. A value of PIR has a number instead.
        self._variables: dict[Any, Stack] = {}
        self._no_grad: Stack = []
        self._eval: Stack = []

    def install(self) -> None:
        for kind in {Tensor, framework.Variable, find(paddle, "pir.Value")}:
            if kind is not None and "stop_gradient" in vars(kind):
                self._watch_flag(kind)
        if IS_FLUID:
            wrap(base.dygraph.base, "_switch_tracer_mode_guard_", self._enter_no_grad)
        if IS_OLD_FLUID:
            wrap(base.dygraph.tracer.Tracer, "eval_mode", self._enter_eval)
        for name, method in (("no_grad_", "__enter__"), ("set_grad_enabled", "__init__")):
            if isinstance(find(base.dygraph.base, name), type):
                wrap(getattr(base.dygraph.base, name), method, self._enter_no_grad)

    def stopped_at(self, tensor: Any) -> Stack:
        """Where the program set `stop_gradient` on a tensor that is stopped; empty if Paddle did."""
        if not tensor.stop_gradient:
            return []
        return (self._tensors.get(tensor) if _is_eager(tensor) else self._variables.get(key_of(tensor))) or []

    def why_unrecorded(self) -> tuple[str, Stack] | None:
        """`no_grad` or `eval` and its line, if dygraph now keeps nothing for a backward pass."""
        if _records_gradients():
            self._eval = []
            return None
        return ("eval", self._eval) if self._eval else ("no_grad", self._no_grad)

    def _watch_flag(self, kind: Any) -> None:
        flag = vars(kind)["stop_gradient"]

        def set_flag(tensor: Any, value: Any) -> None:
            flag.__set__(tensor, value)
            caller = sys._getframe(1)
            while caller.f_back and caller.f_code.co_name in _PASSING_ON:
                caller = caller.f_back
            if str(caller.f_globals.get("__name__")).partition(".")[0] != "paddle":
                stack = user_stack() if value else []
                if _is_eager(tensor):
                    self._tensors.put(tensor, stack)
                else:
                    self._variables[key_of(tensor)] = stack

        kind.stop_gradient = property(flag.__get__, set_flag)

    def _enter_no_grad(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if in_dygraph() and self.why_unrecorded() is None:
            self._no_grad = user_stack()
        return original(*args, **kwargs)

    def _enter_eval(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        self._eval = user_stack()
        return original(*args, **kwargs)


def _records_gradients() -> bool:
    if not IS_FLUID:
        return bool(paddle.is_grad_enabled())
    return bool(getattr(framework._dygraph_tracer(), "_train_mode" if IS_OLD_FLUID else "_has_grad"))


def key_of(variable: Any) -> Any:
    """What identifies a variable of a static program, which may be given by its name."""
    return variable.id if is_pir(variable) else getattr(variable, "name", variable)


def _is_eager(tensor: Any) -> bool:
    # In 1.6 one class serves both modes.
    return isinstance(tensor, Tensor) and (Tensor is not framework.Variable or hasattr(tensor, "_ivar"))
