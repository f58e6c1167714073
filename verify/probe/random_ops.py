"""Makes random operators agree between two runs.

On one Paddle version a fixed seed does. Across versions it does not, so a draw is replaced by one of the
`random_formulas`. The operator's rate, mode and bounds keep their effect.
"""

from __future__ import annotations

from typing import Any

from .events import UncontrolledEvent
from .frames import user_stack
from .paddle_names import FLUID_OPS, IS_EAGER, IS_FLUID, base, framework, in_dygraph, paddle, split_attributes
from .patching import Nesting, argument, wrap
from .random_formulas import RandomFormulas
from .session import Session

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
#: Keeps the operators' seeds of one run apart from those of a run with the next seed.
_SEEDS_PER_RUN = 100003


class RandomOps:
    def __init__(self, session: Session, initialising: Nesting) -> None:
        self._session = session
        self._initialising = initialising
        self._formulas = RandomFormulas(session.plan.seed)
        self._seeds = 0

    def install(self) -> None:
        for name in ("append_op", "_prepend_op"):
            wrap(framework.Block, name, self._append_op)
        for operators in FLUID_OPS:
            for name in ("dropout", *_KINDS):
                wrap(operators, name, lambda original, *args, name=name: self._fluid_op(name, original, args))
            for name in _UNCONTROLLED:
                wrap(operators, name, self._uncontrolled)
        if IS_EAGER and self._session.plan.fix_random_ops:
            suffix = "_random" if IS_FLUID else ""
            wrap(paddle._C_ops, "dropout", self._modern_dropout)
            self._wrap_modern(f"uniform{suffix}", "uniform", {"min": 2, "max": 3})
            self._wrap_modern(f"gaussian{suffix}", "gaussian", {"mean": 1, "std": 2})
            self._wrap_modern("randint", "integer", {"low": 0, "high": 1})
            self._wrap_modern("bernoulli", "bernoulli", {"probability": 0})
            for name in _UNCONTROLLED:
                wrap(paddle._C_ops, name, self._uncontrolled)

    @property
    def _replacing(self) -> bool:
        return self._session.plan.fix_random_ops and not self._formulas.busy and not self._initialising

    def _seeded(self, op: str, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("seed") != 0:
            return attrs
        self._seeds += 1
        fixed = {"fix_seed": True} if op == "dropout" else {}
        return {**attrs, **fixed, "seed": self._session.plan.seed * _SEEDS_PER_RUN + self._seeds}

    def _append_op(self, original: Any, block: Any, *args: Any, **kwargs: Any) -> Any:
        """Operators of static blocks come this way, and those of fluid's dygraph that have no generated function."""
        op, attrs = kwargs.get("type", ""), kwargs.get("attrs") or {}
        if "seed" in attrs:
            kwargs["attrs"] = self._seeded(op, attrs)
        if not self._replacing or not (op == "dropout" or op in _KINDS or op in _UNCONTROLLED):
            return original(block, *args, **kwargs)
        out = _first(kwargs["outputs"].get("Out"))
        if op in _UNCONTROLLED:
            self._session.write(UncontrolledEvent(user_stack(), op))
        elif out.persistable and op in _KINDS and in_dygraph():
            return self._initialise_again(op, out, attrs, original(block, *args, **kwargs))
        if op in _UNCONTROLLED or out.persistable or (op == "dropout" and (_forces_is_test() or not _drops(attrs))):
            return original(block, *args, **kwargs)
        given = kwargs.get("inputs", {})
        source = _first(given.get("X", given.get("Input")))
        with self._formulas.busy, base.unique_name.guard(
            f"unfluid_{self._seeds + sum(self._formulas.draws.values())}_"
        ):
            if op == "dropout":
                factor = self._formulas.dropout_factor(
                    source, attrs["dropout_prob"], attrs.get("dropout_implementation")
                )
                inputs, outputs = {"X": [source], "Y": [factor]}, {"Out": [out]}
                return original(block, type="elementwise_mul", inputs=inputs, outputs=outputs, attrs={"axis": -1})
            appended = original(block, *args, **kwargs)
            drawn = self._formulas.draw(_KINDS[op], out, {**attrs, "probability": source})
            original(block, type="assign", inputs={"X": [drawn]}, outputs={"Out": [out]})
            out.stop_gradient = True
            return appended

    def _initialise_again(self, op: str, parameter: Any, attrs: dict[str, Any], appended: Any) -> Any:
        """The program calls an initializer on a parameter that exists. Later versions draw that like any tensor."""
        with self._formulas.busy:
            parameter.set_value(self._formulas.draw(_KINDS[op], parameter.detach(), attrs).numpy())
        return appended

    def _fluid_op(self, op: str, original: Any, args: tuple[Any, ...]) -> Any:
        if isinstance(args[0], dict):  # 1.7 passes inputs and attributes as dicts
            attrs = self._seeded(op, args[1])
            results = original(args[0], attrs, *args[2:])
            if op == "dropout" and self._replacing and _drops(attrs):
                (x,) = args[0]["X"]
                results["Out"] = [self._formulas.dropout(x, attrs["dropout_prob"], attrs["dropout_implementation"])]
            return results
        inputs, attrs = split_attributes(args)
        attrs = self._seeded(op, attrs)
        if op == "dropout" and self._replacing and _drops(attrs):
            return self._formulas.dropout(args[0], attrs["dropout_prob"], attrs["dropout_implementation"]), None
        result = original(*inputs, *(item for pair in attrs.items() for item in pair))
        if op == "dropout" or not self._replacing:
            return result
        return self._formulas.draw(_KINDS[op], result, {**attrs, "probability": args[0]})

    def _modern_dropout(self, original: Any, x: Any, seed: Any, rate: Any, is_test: bool, mode: str, *rest: Any) -> Any:
        if not self._replacing or not _drops({"dropout_prob": rate, "is_test": is_test}):
            return original(x, seed, rate, is_test, mode, *rest)
        out = self._formulas.dropout(x, rate, mode)
        return (out, None) if paddle.__version__.startswith("2.") else out

    def _wrap_modern(self, name: str, kind: str, positions: dict[str, int]) -> None:
        def hook(original: Any, *args: Any, **kwargs: Any) -> Any:
            result = original(*args, **kwargs)
            if not self._replacing or _in_startup_program():
                return result
            return self._formulas.draw(kind, result, {key: argument(args, kwargs, at) for key, at in positions.items()})

        wrap(paddle._C_ops, name, hook)

    def _uncontrolled(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if self._replacing:
            self._session.write(UncontrolledEvent(user_stack(), original.__name__))
        return original(*args, **kwargs)


def _drops(attrs: dict[str, Any]) -> bool:
    rate = attrs.get("dropout_prob")
    return isinstance(rate, (int, float)) and rate > 0 and not attrs.get("is_test")


def _forces_is_test() -> bool:
    """After `eval()`, 1.x sets that on an operator only while it is appended."""
    return paddle.__version__.startswith("1.") and in_dygraph() and not framework._dygraph_tracer()._train_mode


def _in_startup_program() -> bool:
    return not in_dygraph() and paddle.static.default_main_program() is paddle.static.default_startup_program()


def _first(slot: Any) -> Any:
    return slot[0] if isinstance(slot, (list, tuple)) else slot
