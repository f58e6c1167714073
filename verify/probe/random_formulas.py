"""What stands in for a random draw: a formula of the element's position, built from ordinary operators."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import numpy as np

from .paddle_names import IS_FLUID, dtype_name, in_dygraph, is_pir, ops, paddle, to_tensor
from .patching import Nesting

_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


class RandomFormulas:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        #: Entered while a formula is built, whose own operators must not be replaced.
        self.busy = Nesting()
        #: The draws so far of each kind. Each gets other numbers.
        self.draws: Counter[str] = Counter()

    def dropout(self, x: Any, rate: float, mode: str | None) -> Any:
        with self.busy:
            return _shaped_like(x * self.dropout_factor(x, rate, mode), x)

    def dropout_factor(self, x: Any, rate: float, mode: str | None) -> Any:
        keep = _single(1 - rate)
        upscale = mode == "upscale_in_train"
        factor = ops.floor(self._uniform("dropout", x) + keep) * _single(1 / keep if upscale and keep else 1)
        if not in_dygraph():
            testing = _one_when_testing()
            factor = factor * (testing * -1.0 + 1.0) + testing * (1.0 if upscale else keep)
        return _finished(factor, x)

    def draw(self, kind: str, like: Any, attrs: dict[str, Any]) -> Any:
        with self.busy:
            uniform = self._uniform(kind, like)
            if kind == "uniform":
                low, high = _single(attrs.get("min", -1.0)), _single(attrs.get("max", 1.0))
                drawn = uniform * _single(high - low) + low
            elif kind == "gaussian":  # by Box and Muller's transform
                radius = ops.sqrt(ops.log(uniform * -1.0 + 1.0) * -2.0)
                angle = self._uniform("angle", like, math.sqrt(2)) * _single(2 * math.pi)
                drawn = radius * ops.cos(angle) * _single(attrs.get("std", 1.0)) + _single(attrs.get("mean", 0.0))
            elif kind == "integer":
                drawn = ops.floor(uniform * float(attrs["high"] - attrs["low"])) + float(attrs["low"])
            else:
                drawn = ops.floor(uniform + ops.cast(attrs["probability"], "float64"))
            return _finished(drawn, like)

    def _uniform(self, kind: str, like: Any, stride: float = _GOLDEN_RATIO) -> Any:
        """Fractional parts of the multiples of an irrational number: spread so evenly that a rate shows exactly."""
        self.draws[kind] += 1
        offset = _single((self.draws[kind] * math.pi + self._seed / math.e) % 1)
        if in_dygraph():
            positions = np.arange(1, np.prod(like.shape) + 1, dtype="float64").reshape(like.shape)
            return to_tensor(np.asarray((positions * _single(stride) + offset) % 1))
        ones = ops.cast(ops.ones_like(like), "float64")
        positions = ops.reshape(ops.cumsum(ops.reshape(ones, [-1]), axis=0), ops.shape(like))
        turns = _shaped_like(positions, ones) * _single(stride) + offset
        return turns - ops.floor(turns)


def _one_when_testing() -> Any:
    """A real dropout of everything, so that any way of cloning a program for evaluation switches it."""
    if IS_FLUID:
        return ops.dropout(ops.ones([1], "float64"), 1.0, dropout_implementation="upscale_in_train")
    return paddle.nn.functional.dropout(paddle.ones([1], "float64"), 1.0, mode="upscale_in_train")


def _finished(value: Any, like: Any) -> Any:
    value = _shaped_like(ops.cast(value, dtype_name(like.dtype)), like)
    value.stop_gradient = True
    return value


def _shaped_like(value: Any, like: Any) -> Any:
    """Restores the declared shape, which a reshape by a tensor forgets."""
    if is_pir(value):
        value.set_type(like.type())
    elif not in_dygraph():
        value.desc.set_shape(list(like.shape))
    return value


def _single(number: float) -> float:
    """Rounded as an operator's attribute is, so that no version rounds it differently."""
    return float(np.float32(number))
