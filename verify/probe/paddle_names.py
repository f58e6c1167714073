"""The few names that every Paddle has, wherever this one keeps them. Import it only once Paddle is loaded."""

from __future__ import annotations

import contextlib
import functools
import importlib
from typing import TYPE_CHECKING, Any

import numpy as np
import paddle as paddle

from .patching import find

if TYPE_CHECKING:
    from .journal import Array

IS_FLUID = not hasattr(paddle, "base")
base: Any = importlib.import_module("paddle.fluid" if IS_FLUID else "paddle.base")
core: Any = base.core
framework: Any = base.framework
#: Tensor functions whose names fluid and modern Paddle share.
ops: Any = base.layers if IS_FLUID else paddle
Layer: Any = base.dygraph.Layer if IS_FLUID else paddle.nn.Layer
#: Where `Program`, `data` and the default programs are.
static: Any = base if IS_FLUID else paddle.static
#: 1.x and the beta of 2.0, which start in static mode, and where `eval()` and `no_grad` are one switch.
IS_OLD_FLUID = IS_FLUID and not hasattr(core.Tracer, "_has_grad")
if IS_OLD_FLUID:
    # The class that has `backward`: 1.6 wraps its dygraph tensors in `Variable`.
    Tensor: Any = core.VarBase if hasattr(core.VarBase, "backward") else framework.Variable
else:
    Tensor = paddle.Tensor
#: From 2.4 on, where most dygraph operators take positional arguments and have no slots.
IS_EAGER = Tensor is find(core, "eager.Tensor")
#: Where the dygraph operators are that take each attribute's name and value in turn. 2.2 copies them to `_C_ops`.
FLUID_OPS: list[Any] = [
    found
    for found in (
        [find(paddle, "_legacy_C_ops")]
        if IS_EAGER
        else [find(core, "ops"), find(paddle, "_legacy_C_ops") or find(paddle, "_C_ops")]
    )
    if IS_FLUID and found is not None
]
OPTIMIZER_BASES: list[Any] = [
    found for found in {find(base, "optimizer.Optimizer"), find(paddle, "optimizer.Optimizer")} if found is not None
]

_DTYPES = {"FP16": "float16", "FP32": "float32", "FP64": "float64"}


def in_dygraph() -> bool:
    # In 2.3 and 2.4 the public function knows only of eager tensors.
    return bool(getattr(framework, "_non_static_mode", framework.in_dygraph_mode)())


def dygraph_mode() -> Any:
    """A context for dygraph code, whether or not the program is inside its own guard."""
    return contextlib.nullcontext() if in_dygraph() else base.dygraph.guard(core.CPUPlace())


def is_pir(thing: Any) -> bool:
    return not IS_FLUID and isinstance(thing, (paddle.pir.Program, paddle.pir.Value))


def dtype_name(dtype: Any) -> str:
    name = str(getattr(dtype, "name", dtype)).rpartition(".")[2]
    return _DTYPES.get(name, name.lower())


@functools.lru_cache(maxsize=None)
def has_gradient_operator(op: str) -> bool | None:
    """None if it is no operator of a program made of blocks."""
    if op not in framework.OpProtoHolder.instance().op_proto_map and not op.endswith("_grad"):
        return None
    try:
        return bool(getattr(core, "has_non_empty_grad_op_maker", core.has_grad_op_maker)(op))
    except Exception:  # whose class differs from version to version
        return None


def to_tensor(array: Array) -> Any:
    tensor = base.dygraph.to_variable(np.array(array)) if IS_FLUID else paddle.to_tensor(array)
    tensor.stop_gradient = True
    return tensor


def storage(tensor: Any) -> Any:
    """The C++ tensor behind a dygraph tensor."""
    return getattr(tensor, "_ivar", tensor).value().get_tensor()


def read(stored: Any) -> Array | None:
    """A copy of a C++ tensor, or None if it holds nothing."""
    if not hasattr(stored, "_is_initialized") or not stored._is_initialized():
        return None
    try:
        return np.array(stored)
    except RuntimeError:  # it has a shape and no memory, as the placeholder of an output has
        return None


def overwrite(stored: Any, array: Array) -> None:
    current = np.array(stored)
    stored.set(np.array(array.reshape(current.shape), current.dtype, order="C"), core.CPUPlace())


def split_attributes(args: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Fluid's generated operator functions take their inputs, then each attribute's name and value in turn."""
    start = next((index for index, item in enumerate(args) if isinstance(item, str)), len(args))
    return args[:start], dict(zip(args[start::2], args[start + 1 :: 2]))


def second_moments(optimizer: Any) -> dict[str, Any]:
    """Adam's, by parameter name. An optimizer that has a name puts it before the accumulator's."""
    accumulators = getattr(optimizer, "_accumulators", {})
    return next((moments for kind, moments in accumulators.items() if kind.endswith("moment2")), {})
