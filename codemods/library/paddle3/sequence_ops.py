"""The `sequence_*` layers."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import numpy as np
import paddle
import paddle.nn.functional as F

from ..common.named_activation import activate_by_name
from .lod import (
    as_column_of,
    cut_at,
    lengths_of,
    numbers_below,
    offsets_for,
    ones_of,
    owners_for,
    rows_from,
    rows_or_filler,
    sequence_pad,
    sizes_from,
    starts_for,
    steps_for,
    summed_ones,
    unpadded_rows,
    with_lengths,
    with_lod,
    with_own_lod,
    without_lod,
)
from .lod_levels import declare_lod_level, lod_level
from .operations import declare_shape
from .parameters import parameter


@contextlib.contextmanager
def building_loop_body() -> Iterator[None]:
    """Says that what is built inside will be moved into a loop."""
    state = vars(paddle.static.default_main_program())
    state["open_loop_bodies"] = state.get("open_loop_bodies", 0) + 1
    try:
        yield
    finally:
        state["open_loop_bodies"] -= 1


def suits_sequence_kernels(x: Any) -> bool:
    """Paddle's own kernels take float32, and crash in a loop's backward pass, which gets its values without a LoD."""
    program = paddle.static.default_main_program()
    is_at_top_level = paddle.pir.get_current_insertion_point().block().parent_op.name() == "builtin.module"
    return bool(x.dtype == paddle.float32 and is_at_top_level and not getattr(program, "open_loop_bodies", 0))


def lowest_value(x: Any) -> float:
    return float(np.finfo("float32").min) if paddle.is_floating_point(x) else -(2**31)


def pool_padded(x: Any, kind: str, pad_value: float) -> Any:
    """`sequence_pool` by operations that need no LoD."""
    lengths = lengths_of(x)
    if kind in ("FIRST", "LAST"):
        ends = lengths.cumsum(0)
        return rows_or_filler(x, ends - lengths if kind == "FIRST" else ends - 1, lengths > 0, pad_value)
    if kind == "MAX":  # Of equal values, only the first gets the gradient.
        padded, _ = sequence_pad(x, lowest_value(x))
        pooled = paddle.take_along_axis(padded, padded.argmax(1, keepdim=True), 1, broadcast=False).squeeze(1)
    else:
        counts = as_column_of(lengths.clip(min=1).astype(x.dtype), x)
        pooled = sequence_pad(x, 0)[0].sum(1)
        if kind != "SUM":
            pooled = pooled / (counts if kind == "AVERAGE" else counts.sqrt())
    return rows_or_filler(pooled, numbers_below(paddle.shape(lengths)[0]), lengths > 0, pad_value)


def sequence_pool(input: Any, pool_type: str, is_test: bool = False, pad_value: float = 0.0) -> Any:
    """One row for each innermost sequence: its sum, average, sqrt, max, first or last; `pad_value` if it is empty."""
    kind, level = pool_type.upper(), max(lod_level(input) - 1, 0)
    if kind not in ("SUM", "AVERAGE", "SQRT", "MAX", "FIRST", "LAST"):
        raise ValueError(f"sequences are pooled by sum, average, sqrt, max, first or last, not by {pool_type}")
    if suits_sequence_kernels(input):
        pooled = paddle._C_ops.sequence_pool(with_own_lod(input), is_test, kind, pad_value)
    else:
        pooled = with_lod(pool_padded(input, kind, pad_value), summed_ones(input))
    return declare_lod_level(declare_shape(pooled, [-1, *input.shape[1:]]), level)


def pooled_embedding(
    input: Any,
    size: Any,
    is_sparse: bool = False,
    padding_idx: int | None = None,
    combiner: str = "sum",
    param_attr: Any = None,
    dtype: Any = "float32",
) -> Any:
    """The sum of a table's rows at each sequence's ids."""
    table = parameter(paddle.utils.unique_name.generate("fused_embedding_seq_pool"), param_attr, size, dtype=dtype)
    rows = F.embedding(input, table, padding_idx, sparse=bool(is_sparse)).flatten(1)
    return sequence_pool(with_lod(rows, input), combiner)


def sequence_first_step(input: Any) -> Any:
    """The first row of each sequence."""
    return sequence_pool(input, "first")


def sequence_last_step(input: Any) -> Any:
    """The last row of each sequence."""
    return sequence_pool(input, "last")


def sequence_softmax(input: Any, use_cudnn: bool = False, name: str | None = None) -> Any:
    """A softmax over the steps of each sequence, which have one value each."""
    if suits_sequence_kernels(input):
        return declare_lod_level(paddle._C_ops.sequence_softmax(with_own_lod(input)), lod_level(input))
    padded, lengths = sequence_pad(input, lowest_value(input))
    return with_lod(unpadded_rows(F.softmax(padded, axis=1), lengths), input)


def sequence_windows(x: Any, start: int, size: int, filler: float = 0) -> Any:
    """For each row, the `size` rows from `start` steps after it on, with `filler` beyond its sequence's ends."""
    lengths, shifts = lengths_of(x), paddle.arange(start, start + size, dtype="int64").unsqueeze(0)
    steps = steps_for(lengths).unsqueeze(1) + shifts
    is_inside = (steps >= 0) & (steps < paddle.gather(lengths, owners_for(lengths)).unsqueeze(1))
    windows = rows_or_filler(x, numbers_below(lengths.sum()).unsqueeze(1) + shifts, is_inside, filler)
    return declare_shape(windows, [-1, size, *x.shape[1:]])


def sequence_conv(
    input: Any,
    num_filters: int,
    filter_size: int = 3,
    filter_stride: int = 1,
    padding: bool = True,
    padding_start: int | None = None,
    bias_attr: Any = None,
    param_attr: Any = None,
    act: str | None = None,
    name: str | None = None,
) -> Any:
    """A convolution along each sequence, which keeps its length."""
    if filter_stride != 1:
        raise ValueError(f"a sequence convolution has the stride 1, not {filter_stride}")
    name = name or paddle.utils.unique_name.generate("sequence_conv")
    weight = parameter(name, param_attr, [filter_size * input.shape[1], num_filters], dtype=input.dtype)
    start = -(filter_size // 2) if padding_start is None else padding_start
    if suits_sequence_kernels(input):
        out = paddle._C_ops.sequence_conv(with_own_lod(input), None, weight, filter_size, False, start, 1)
        declare_lod_level(out, lod_level(input))
    else:
        out = with_lod(paddle.matmul(sequence_windows(input, start, filter_size).flatten(1), weight), input)
    bias = parameter(name, bias_attr, [num_filters], bias=True, dtype=input.dtype)
    return activate_by_name(out if bias is None else out + bias, act)


def row_conv(input: Any, future_context_size: int, param_attr: Any = None, act: str | None = None) -> Any:
    """Each feature's weighted sum over a step and those that follow it, in sequences or in a padded batch."""
    size = future_context_size + 1
    name = paddle.utils.unique_name.generate("row_conv")
    weight = parameter(name, param_attr, [size, input.shape[-1]], dtype=input.dtype)
    if input.ndim == 2:
        return activate_by_name(with_lod((sequence_windows(input, 0, size) * weight).sum(1), input), act)
    longer = F.pad(input, [0, 0, 0, future_context_size, 0, 0])
    shifted = [longer[:, step : step - future_context_size or None] * weight[step] for step in range(size)]
    return activate_by_name(declare_shape(paddle.add_n(shifted), input.shape), act)


def sequence_expand(x: Any, y: Any, ref_level: int = -1, name: str | None = None) -> Any:
    """Each sequence of `x`, or each row if it has no LoD, repeated as often as that level of `y`'s LoD says."""
    # The kernel expands the rows' numbers, so that no gradient depends on a LoD.
    numbers = with_lod(numbers_below(paddle.shape(x)[0]).unsqueeze(1), x)
    rows = declare_shape(paddle._C_ops.sequence_expand(numbers, ones_of(y), ref_level), [-1, 1])
    declare_lod_level(rows, lod_level(x))
    return with_lod(paddle.gather(x, rows.reshape([-1])), rows)


def sequence_expand_as(x: Any, y: Any, name: str | None = None) -> Any:
    """Each row of `x` repeated for every step of its sequence in `y`."""
    return with_lod(paddle.gather(x, owners_for(lengths_of(y))), y)


def sequence_concat(input: Any, name: str | None = None) -> Any:
    """The first sequences of all inputs joined into one, then the second ones, and so on."""
    lengths = paddle.stack([lengths_of(x) for x in input])
    starts = starts_for(lengths.reshape([-1]))
    piece_starts, piece_lengths = (each.reshape([len(input), -1]).t().reshape([-1]) for each in (starts, lengths))
    rows = rows_from(piece_starts, piece_lengths)
    return with_lengths(paddle.gather(paddle.concat([without_lod(x) for x in input]), rows), lengths.sum(0))


def sequence_slice(input: Any, offset: Any, length: Any, name: str | None = None) -> Any:
    """Of each sequence, `length` steps from `offset` on."""
    offset, length = (without_lod(each.astype("int64").reshape([-1])) for each in (offset, length))
    starts = offsets_for(lengths_of(input))[:-1] + offset
    return with_lengths(paddle.gather(input, rows_from(starts, length)), length)


def sequence_reshape(input: Any, new_dim: int) -> Any:
    """Each sequence's values in rows of `new_dim`."""
    return with_lengths(input.reshape([-1, new_dim]), lengths_of(input) * sizes_from(input, 1)[0] // new_dim)


def sequence_reverse(x: Any, name: str | None = None) -> Any:
    """Each sequence from its last step to its first."""
    lengths = lengths_of(x)
    rows = paddle.gather(lengths.cumsum(0) - 1, owners_for(lengths)) - steps_for(lengths)
    return with_lod(paddle.gather(x, rows), x)


def sequence_scatter(input: Any, index: Any, updates: Any, name: str | None = None) -> Any:
    """`input` with each sequence of `updates` added to one of its rows, in the columns that `index` holds."""
    places = paddle.stack([owners_for(lengths_of(index)), index.astype("int64").reshape([-1])], axis=1)
    return without_lod(paddle.scatter_nd_add(input, places, updates.reshape([-1])))


def sequence_enumerate(input: Any, win_size: int, pad_value: int = 0, name: str | None = None) -> Any:
    """For each id, the `win_size` ids from it on, with `pad_value` beyond its sequence's end."""
    return with_lod(sequence_windows(input, 0, win_size, pad_value).reshape([-1, win_size]), input)


def offsets_as_tensor(offsets: Any) -> Any:
    return offsets if isinstance(offsets, paddle.pir.Value) else paddle.assign(np.array(offsets, "int32"))


def reset_lod(x: Any, y: Any = None, target_lod: Any = None) -> Any:
    """`x` cut into the sequences of `y`, or at the offsets that `y` or `target_lod` holds."""
    if y is None and target_lod is None:
        raise ValueError("either y or target_lod must give the new LoD")
    ones = paddle.ones([paddle.shape(x)[0], 1], "float32")
    return with_lod(x, cut_at(ones, offsets_as_tensor(target_lod if y is None else y)))


def append_lod(x: Any, level: Any) -> Any:
    """`x` with one more LoD level, given as a tensor or a list of offsets."""
    return with_lod(x, cut_at(ones_of(x), offsets_as_tensor(level), append=True))


def image_sequences(input: Any, filter_size: Any = 1, stride: Any = 1, padding: Any = 0) -> Any:
    """One sequence for each image, whose steps are its flattened patches."""
    kernel, strides, pads = (
        [size] * 2 if isinstance(size, int) else list(size) for size in (filter_size, stride, padding)
    )
    top, left, bottom, right = pads * 2 if len(pads) == 2 else pads
    if top or left or bottom or right:
        input = F.pad(input, [left, right, top, bottom])
    width = input.shape[1] * kernel[0] * kernel[1]
    patches = F.unfold(input, kernel, strides).transpose([0, 2, 1])
    lengths = paddle.full([paddle.shape(patches)[0]], paddle.shape(patches)[1], "int64")
    return with_lengths(patches.reshape([-1, width]), lengths)
