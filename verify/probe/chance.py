"""Makes random operators agree between two runs.

On one Paddle version a fixed seed does. Across versions it does not, so a draw is replaced by a formula of the
element's position, built from ordinary operators. The operator's rate, mode and bounds keep their effect.
"""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import numpy as np

from .frames import user_stack
from .patching import Nesting, argument, find, wrap
from .session import Session
from .versions import IS_FLUID, base, core, dtype_name, framework, in_dygraph, is_pir, ops, paddle, to_tensor

_KINDS = {
    "uniform_random": "uniform",
    "uniform_random_batch_size_like": "uniform",
    "gaussian_random": "gaussian",
    "gaussian_random_batch_size_like": "gaussian",
    "randint": "integer",
    "bernoulli": "bernoulli",
}
#: Random operators that have no formula here.
_UNCONTROLLED = (
    *("sampling_id", "multinomial", "randperm", "random_crop", "nce", "sample_logits", "shuffle_batch"),
    *("truncated_gaussian_random", "poisson", "rrelu", "gumbel_softmax"),
)
_PLACEHOLDERS = ("X", "Input")


def _single(number: float) -> float:
    """Rounded as an operator's attribute is, so that no version rounds it differently."""
    return float(np.float32(number))


class Chance:
    def __init__(self, session: Session, initialising: Nesting) -> None:
        self._session = session
        self._initialising = initialising
        self._busy = Nesting()
        self._draws: Counter[str] = Counter()

    def install(self) -> None:
        for name in ("append_op", "_prepend_op"):
            wrap(framework.Block, name, self._append_op)
        if IS_FLUID:
            for name in ("dropout", *_KINDS):
                wrap(find(core, "ops"), name, lambda original, *args, name=name: self._fluid_op(name, original, args))
        elif self._session.plan.fix_chance:
            wrap(paddle._C_ops, "dropout", self._modern_dropout)
            self._wrap_modern("uniform", "uniform", {"min": 2, "max": 3})
            self._wrap_modern("gaussian", "gaussian", {"mean": 1, "std": 2})
            self._wrap_modern("randint", "integer", {"low": 0, "high": 1})
            self._wrap_modern("bernoulli", "bernoulli", {"probability": 0})
            for name in _UNCONTROLLED:
                wrap(paddle._C_ops, name, self._uncontrolled)

    @property
    def _replacing(self) -> bool:
        return self._session.plan.fix_chance and not self._busy and not self._initialising

    def _seeded(self, op: str, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("seed") != 0:
            return attrs
        self._draws["seed"] += 1
        fixed = {"fix_seed": True} if op == "dropout" else {}
        return {**attrs, **fixed, "seed": self._session.plan.seed * 100003 + self._draws["seed"]}

    def _append_op(self, original: Any, block: Any, *args: Any, **kwargs: Any) -> Any:
        op, attrs = kwargs.get("type", ""), kwargs.get("attrs") or {}
        if "seed" in attrs:
            kwargs["attrs"] = self._seeded(op, attrs)
        if not self._replacing or not (op == "dropout" or op in _KINDS or op in _UNCONTROLLED):
            return original(block, *args, **kwargs)
        out = _first(kwargs["outputs"].get("Out"))
        if op in _UNCONTROLLED:
            self._session.journal.write("uncontrolled", op=op, stack=user_stack())
        if op in _UNCONTROLLED or out.persistable or (op == "dropout" and not _drops(attrs)):
            return original(block, *args, **kwargs)
        source = next(
            (_first(kwargs["inputs"][slot]) for slot in _PLACEHOLDERS if slot in kwargs.get("inputs", {})), None
        )
        with self._busy, base.unique_name.guard(f"unfluid_{sum(self._draws.values())}_"):
            if op == "dropout":
                factor = self._dropout_factor(source, attrs["dropout_prob"], attrs.get("dropout_implementation"))
                inputs, outputs = {"X": [source], "Y": [factor]}, {"Out": [out]}
                return original(block, type="elementwise_mul", inputs=inputs, outputs=outputs, attrs={"axis": -1})
            appended = original(block, *args, **kwargs)
            drawn = self._draw(_KINDS[op], out, {**attrs, "probability": source})
            original(block, type="assign", inputs={"X": [drawn]}, outputs={"Out": [out]})
            out.stop_gradient = True
            return appended

    def _fluid_op(self, op: str, original: Any, args: tuple[Any, ...]) -> Any:
        if isinstance(args[0], dict):  # 1.7 passes inputs and attributes as dicts
            attrs = self._seeded(op, args[1])
            results = original(args[0], attrs, *args[2:])
            if op == "dropout" and self._replacing and _drops(attrs):
                results["Out"] = [
                    self._dropout(args[0]["X"][0], attrs["dropout_prob"], attrs["dropout_implementation"])
                ]
            return results
        start = next(index for index, item in enumerate(args) if isinstance(item, str))
        attrs = self._seeded(op, dict(zip(args[start::2], args[start + 1 :: 2])))
        if op == "dropout" and self._replacing and _drops(attrs):
            return self._dropout(args[0], attrs["dropout_prob"], attrs["dropout_implementation"]), None
        result = original(*args[:start], *(item for pair in attrs.items() for item in pair))
        if op == "dropout" or not self._replacing:
            return result
        return self._draw(_KINDS[op], result, {**attrs, "probability": args[0]})

    def _modern_dropout(self, original: Any, x: Any, seed: Any, rate: Any, is_test: bool, mode: str, *rest: Any) -> Any:
        if not self._replacing or not _drops({"dropout_prob": rate, "is_test": is_test}):
            return original(x, seed, rate, is_test, mode, *rest)
        out = self._dropout(x, rate, mode)
        return (out, None) if paddle.__version__.startswith("2.") else out

    def _wrap_modern(self, name: str, kind: str, positions: dict[str, int]) -> None:
        def hook(original: Any, *args: Any, **kwargs: Any) -> Any:
            result = original(*args, **kwargs)
            if not self._replacing or _in_startup_program():
                return result
            return self._draw(kind, result, {key: argument(args, kwargs, at) for key, at in positions.items()})

        wrap(paddle._C_ops, name, hook)

    def _uncontrolled(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if self._replacing:
            self._session.journal.write("uncontrolled", op=original.__name__, stack=user_stack())
        return original(*args, **kwargs)

    def _dropout(self, x: Any, rate: float, mode: str | None) -> Any:
        with self._busy:
            return _shaped_like(x * self._dropout_factor(x, rate, mode), x)

    def _dropout_factor(self, x: Any, rate: float, mode: str | None) -> Any:
        keep = _single(1 - rate)
        upscale = mode == "upscale_in_train"
        factor = ops.floor(self._uniform("dropout", x) + keep) * _single(1 / keep if upscale and keep else 1)
        if not in_dygraph():
            testing = _one_when_testing()
            factor = factor * (testing * -1.0 + 1.0) + testing * (1.0 if upscale else keep)
        return _finished(factor, x)

    def _draw(self, kind: str, like: Any, attrs: dict[str, Any]) -> Any:
        with self._busy:
            uniform = self._uniform(kind, like)
            if kind == "uniform":
                low, high = _single(attrs.get("min", -1.0)), _single(attrs.get("max", 1.0))
                drawn = uniform * _single(high - low) + low
            elif kind == "gaussian":
                radius = ops.sqrt(ops.log(uniform * -1.0 + 1.0) * -2.0)
                angle = self._uniform("angle", like, math.sqrt(2)) * _single(2 * math.pi)
                drawn = radius * ops.cos(angle) * _single(attrs.get("std", 1.0)) + _single(attrs.get("mean", 0.0))
            elif kind == "integer":
                drawn = ops.floor(uniform * float(attrs["high"] - attrs["low"])) + float(attrs["low"])
            else:
                drawn = ops.floor(uniform + ops.cast(attrs["probability"], "float64"))
            return _finished(drawn, like)

    def _uniform(self, kind: str, like: Any, stride: float = (math.sqrt(5) - 1) / 2) -> Any:
        """Fractional parts of the multiples of an irrational number: spread so evenly that a rate shows exactly."""
        self._draws[kind] += 1
        offset = _single((self._draws[kind] * math.pi + self._session.plan.seed / math.e) % 1)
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


def _drops(attrs: dict[str, Any]) -> bool:
    rate = attrs.get("dropout_prob")
    return isinstance(rate, (int, float)) and rate > 0 and not attrs.get("is_test")


def _in_startup_program() -> bool:
    return not in_dygraph() and paddle.static.default_main_program() is paddle.static.default_startup_program()


def _first(slot: Any) -> Any:
    return slot[0] if isinstance(slot, (list, tuple)) else slot
