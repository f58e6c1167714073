"""Probability distributions, with the shapes that Paddle 1.x gave."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F

from .mixed_values import is_paddle_tensor


def as_float_tensor(value: Any) -> paddle.Tensor:
    """A tensor as it is; numbers as a float32 tensor with at least one axis."""
    return value if is_paddle_tensor(value) else paddle.assign(np.atleast_1d(np.asarray(value, "float32")))


class NormalDistribution:
    """A normal distribution whose samples pass gradients to `loc` and `scale`."""

    def __init__(self, loc: Any, scale: Any) -> None:
        self.is_scalar = isinstance(loc, float) and isinstance(scale, float)
        self.loc, self.scale = as_float_tensor(loc), as_float_tensor(scale)

    def sample(self, shape: list[int], seed: int = 0) -> paddle.Tensor:
        sizes = []
        if not self.is_scalar:
            both = self.loc + self.scale
            sizes = [paddle.shape(both)[axis] if size < 0 else size for axis, size in enumerate(both.shape)]
        noise = paddle.tensor.random.gaussian([*shape, *sizes], seed=seed)
        return noise * self.scale + self.loc

    def entropy(self) -> paddle.Tensor:
        return paddle.log(self.scale + paddle.zeros_like(self.loc)) + 0.5 * math.log(2 * math.pi * math.e)

    def log_prob(self, value: paddle.Tensor) -> paddle.Tensor:
        distance = paddle.square((value - self.loc) / self.scale)
        return -0.5 * (distance + math.log(2 * math.pi)) - paddle.log(self.scale)

    def kl_divergence(self, other: Any) -> paddle.Tensor:
        ratio = paddle.square(self.scale / other.scale)
        return 0.5 * (ratio + paddle.square((self.loc - other.loc) / other.scale) - 1 - paddle.log(ratio))


class CategoricalDistribution:
    """The distribution that the softmax of `logits` gives."""

    def __init__(self, logits: Any) -> None:
        self.logits = as_float_tensor(logits)

    def entropy(self) -> paddle.Tensor:
        return -paddle.sum(F.softmax(self.logits) * F.log_softmax(self.logits), axis=-1, keepdim=True)

    def kl_divergence(self, other: Any) -> paddle.Tensor:
        log_ratio = F.log_softmax(self.logits) - F.log_softmax(other.logits)
        return paddle.sum(F.softmax(self.logits) * log_ratio, axis=-1, keepdim=True)
