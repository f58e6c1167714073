"""Setting and keeping LoD on Paddle 2.6."""

from __future__ import annotations

import math
from typing import Any

import paddle

from ..common.raw_operators import run_operator


def lod_reset(x: paddle.Tensor, y: paddle.Tensor | None = None, target_lod: Any = None) -> paddle.Tensor:
    """`x` cut into the sequences of `y`, or at the offsets that `y` or `target_lod` holds."""
    offsets = target_lod if y is None else None
    return run_operator("lod_reset", {"X": x, "Y": y}, {"Out": x.dtype}, target_lod=offsets)[0]


def lod_append(x: paddle.Tensor, level: Any) -> paddle.Tensor:
    """`x` with one more LoD level, given as a tensor or a list of offsets."""
    if isinstance(level, paddle.static.Variable):
        return run_operator("lod_reset", {"X": x, "Y": level}, {"Out": x.dtype}, append=True)[0]
    return run_operator("lod_reset", {"X": x}, {"Out": x.dtype}, target_lod=list(level), append=True)[0]


def im2sequence(
    input: paddle.Tensor,
    filter_size: Any = 1,
    stride: Any = 1,
    padding: Any = 0,
    input_image_size: paddle.Tensor | None = None,
    out_stride: Any = 1,
    name: str | None = None,
) -> paddle.Tensor:
    """One sequence for each image, whose steps are its flattened patches."""

    def as_list(size: Any) -> list[int]:
        return [size, size] if isinstance(size, int) else list(size)

    paddings = as_list(padding)
    return run_operator(
        "im2sequence",
        {"X": input, "Y": input_image_size},
        {"Out": input.dtype},
        kernels=as_list(filter_size),
        strides=as_list(stride),
        paddings=paddings * 2 if len(paddings) == 2 else paddings,
        out_stride=as_list(out_stride),
    )[0]


def with_lod_of(source: paddle.Tensor, result: paddle.Tensor) -> paddle.Tensor:
    """`result`, which has a row for each row of `source`, with the LoD that its operator has dropped."""
    has_same_rows = result.shape[:1] == source.shape[:1] and result.ndim <= source.ndim
    if not getattr(source, "lod_level", 0) or result.lod_level or not has_same_rows:
        return result
    # A sum takes the LoD of its left operand. Unlike `lod_reset`, it also works when none is fed.
    zeros = paddle.zeros_like(source, result.dtype).reshape([0, -1])[:, :1]
    return zeros.reshape([-1] + [1] * (result.ndim - 1)) + result


def has_leftover_lod(x: Any) -> bool:
    """Whether a `gather` or a `reshape` on the way to `x` changed the rows. They now keep a LoD that no longer fits."""
    seen = set()
    while getattr(x, "op", None) and x.name not in seen and not x.op.type.startswith(("sequence_", "lod_")):
        seen.add(x.name)
        names = [name for slot in ("X", "Input", "Ids") if slot in x.op.input_names for name in x.op.input(slot)]
        if not names:
            return False
        source = x.block._var_recursive(names[0])
        is_reshaped = x.op.type == "reshape2" and min(x.shape[1:] + source.shape[1:], default=0) >= 0
        if x.op.type == "gather" or (is_reshaped and math.prod(x.shape[1:]) != math.prod(source.shape[1:])):
            return True
        x = source
    return False


def full_for_each_sequence(
    input: paddle.Tensor, shape: Any, dtype: Any, value: float, input_dim_idx: int = 0, output_dim_idx: int = 0
) -> paddle.Tensor:
    """A constant with the batch size of `input`: its number of sequences if it has LoD, or else of rows."""
    if not isinstance(dtype, paddle.dtype):
        dtype = paddle.base.framework.convert_np_dtype_to_dtype_(dtype)
    if has_leftover_lod(input):
        input = paddle.ones([1] * input.ndim, input.dtype) * input  # A product takes the LoD of its left operand.
    (filled,) = run_operator(
        "fill_constant_batch_size_like",
        {"Input": input},
        {"Out": dtype},
        shape=list(shape),
        dtype=dtype,
        value=float(value),
        input_dim_idx=input_dim_idx,
        output_dim_idx=output_dim_idx,
    )
    filled.stop_gradient = True
    return filled
