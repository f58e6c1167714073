"""Setting and keeping LoD on Paddle 2.6."""

from __future__ import annotations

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


def full_for_each_sequence(
    input: paddle.Tensor, shape: Any, dtype: Any, value: float, input_dim_idx: int = 0, output_dim_idx: int = 0
) -> paddle.Tensor:
    """A constant with the batch size of `input`: its number of sequences if it has LoD, or else of rows."""
    if not isinstance(dtype, paddle.dtype):
        dtype = paddle.base.framework.convert_np_dtype_to_dtype_(dtype)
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
