"""Reading and setting the LoD that a tensor carries at run time.

A LoD is moved about on a column of ones, since a product takes the LoD of its left side and has a gradient.
"""

from __future__ import annotations

from typing import Any

import paddle

from .lod_levels import (
    declare_lod_level,
    first_operand,
    has_rearranged_rows,
    inherits_lod,
    lod_level,
    lod_source,
    making_op,
)
from .operations import declare_shape, short_op_name

# They pass on the LoD of their first operand, as they did in Paddle 1.x. Many others drop it.
LOD_KEEPING_OPS = frozenset(
    "add add_n subtract multiply divide scale cast matmul embedding concat tanh sigmoid relu softmax dropout".split()
)


def declare_result(value: Any, shape: Any, dtype: Any, level: int) -> Any:
    """Describe the result of a kernel that has no gradient. For these the graph often infers the wrong dtype."""
    value.set_type(paddle.zeros([1], dtype).type())
    value.stop_gradient = True
    return declare_lod_level(declare_shape(value, shape), level)


def sizes_from(x: Any, axis: int) -> list[Any]:
    """The sizes of `x` from this axis on: numbers where the graph knows them, and else tensors."""
    return [size if size >= 0 else paddle.shape(x)[index] for index, size in enumerate(x.shape) if index >= axis]


def as_column_of(column: Any, x: Any) -> Any:
    """One value for each row of `x`, shaped to broadcast against it."""
    return column.reshape([-1] + [1] * (x.ndim - 1))


def ones_of(x: Any) -> Any:
    """A float32 one for each row of `x`, as a column with its LoD."""
    source = lod_source(x)
    axes = list(range(1, source.ndim))
    column = paddle.slice(source, axes, [0] * len(axes), [1] * len(axes)) if axes else source
    ones = paddle.scale(column.astype("bool").astype("float32").reshape([-1, 1]), 0.0, 1.0)  # As bool, NaN is harmless.
    ones.stop_gradient = True
    return declare_lod_level(ones, lod_level(source))


def with_lod(x: Any, like: Any) -> Any:
    """`x` with the LoD of `like`, which has as many rows."""
    ones = ones_of(like)
    product = paddle.multiply(as_column_of(ones.astype(x.dtype), x), x)
    return declare_lod_level(declare_shape(product, [-1, *x.shape[1:]]), lod_level(ones))


def without_lod(x: Any) -> Any:
    """`x` as a plain tensor."""
    return declare_lod_level(paddle.multiply(paddle.ones([1] * x.ndim, x.dtype), x), 0)


def with_own_lod(x: Any) -> Any:
    """`x` with the LoD that it had in Paddle 1.x, which an operation on its way may have dropped."""
    value = x
    while inherits_lod(value):
        if short_op_name(making_op(value)) not in LOD_KEEPING_OPS:
            return with_lod(x, x)
        value = first_operand(making_op(value))
    return x


def cut_at(ones: Any, offsets: Any, append: bool = False) -> Any:
    """A column of ones cut at these offsets, as its only LoD level or as one more. Offsets with a LoD give that."""
    # The kernel is still there, but only the translator of old programs can make its operation.
    program = paddle.base.core.ProgramDesc()
    block, kinds = program.block(0), paddle.base.core.VarDesc.VarType
    for name, dtype, shape in (("X", kinds.FP32, [-1, 1]), ("Y", kinds.INT32, [-1]), ("Out", kinds.FP32, [-1, 1])):
        variable = block.var(name.encode())
        variable.set_dtype(dtype)
        variable.set_shape(shape)
        variable.set_persistable(name != "Out")
    old = block.append_op()
    old.set_type("lod_reset")
    old.set_input("X", ["X"])
    old.set_input("Y", ["Y"])
    old.set_output("Out", ["Out"])
    old._set_attr("target_lod", [0])  # Unused, but demanded.
    old._set_attr("append", append)
    translated = paddle.pir.translate_to_pir(program)
    op = next(op for op in translated.global_block().ops if short_op_name(op) == "lod_reset")
    levels = lod_level(offsets) or (lod_level(ones) + 1 if append else 1)
    offsets = with_own_lod(offsets).astype("int32")
    operands = paddle.pir.IrMapping()
    operands.add(op.operand_source(0), ones)
    operands.add(op.operand_source(1), offsets)
    result = op.clone(operands, paddle.base.core.pir.CloneOptions(False, True, True)).result(0)
    result.stop_gradient = True
    return declare_lod_level(result, levels)


def offsets_for(lengths: Any) -> Any:
    """Where each sequence starts, and where the last one ends."""
    lengths = without_lod(lengths.astype("int64").reshape([-1]))
    return paddle.concat([paddle.zeros([1], "int64"), lengths.cumsum(0)])


def ones_for(*levels: Any) -> Any:
    """A column of ones whose LoD has these lengths: one tensor of them for each level, outermost first."""
    offsets = [offsets_for(lengths) for lengths in levels]
    ones = paddle.ones([offsets[-1][-1], 1], "float32")
    if len(offsets) == 1:
        return cut_at(ones, offsets[0])
    # The kernel wants each level to end at the number of rows, so an outer one is set on its own ones and carried over.
    outer = ones_for(*levels[:-1])
    return cut_at(with_unchecked_lod(ones, outer), offsets[-1], append=True)


def with_unchecked_lod(ones: Any, like: Any) -> Any:
    """A column of ones with the LoD of `like`, whose rows stand for its sequences. A level must be appended to it."""
    # `gather` passes on its operand's LoD, though it no longer fits.
    gathered = paddle.gather(ones_of(like), paddle.zeros([paddle.shape(ones)[0]], "int64"))
    return declare_lod_level(gathered, lod_level(like))


def with_lengths(x: Any, *levels: Any) -> Any:
    """`x` cut into sequences of these lengths: one tensor of them for each level, outermost first."""
    return with_lod(x, ones_for(*levels))


def count_sequences(x: Any) -> Any:
    """The batch size of `x`: its number of innermost sequences if it has a LoD, or else of rows."""
    if not isinstance(x, paddle.pir.Value):
        return x.shape[0]
    if has_rearranged_rows(x):
        return paddle.shape(x)[0]
    # This kernel still counts sequences. It also sees a LoD that was fed to an input that declares none.
    counted = paddle._C_ops.full_batch_size_like(ones_of(x), [-1], paddle.float32, 0.0, 0, 0, paddle.CPUPlace())
    return paddle.shape(declare_shape(counted, [-1]))[0]


def owners_of(x: Any) -> tuple[Any, Any]:
    """For each row of `x`, the number of its innermost sequence; and the numbers of all those sequences."""
    ones = ones_of(x)
    numbers = numbers_below(count_sequences(ones))
    owners = declare_shape(paddle._C_ops.sequence_expand(numbers.unsqueeze(1), ones, -1), [-1, 1])
    return without_lod(owners).reshape([-1]), numbers


def lengths_of(x: Any) -> Any:
    """The int64 number of rows in each of the innermost sequences of `x`."""
    # Not by pooling ones, which raises where there are fewer rows than sequences.
    owners, numbers = owners_of(x)
    owners = paddle.concat([owners, numbers[-1:] + 1])  # Never empty.
    lengths = paddle.searchsorted(owners, numbers, right=True) - paddle.searchsorted(owners, numbers)
    return declare_lod_level(lengths, 0)


def summed_ones(x: Any) -> Any:
    """A row for each innermost sequence, with the outer level of a nested LoD."""
    sums = paddle._C_ops.sequence_pool(ones_of(x), False, "SUM", 0.0)
    return declare_result(sums, [-1, 1], "float32", max(lod_level(x) - 1, 0))


def numbers_below(count: Any) -> Any:
    return paddle.arange(count, dtype="int64")


def starts_for(lengths: Any) -> Any:
    """For each sequence, the number of its first row."""
    return lengths.cumsum(0) - lengths


def owners_for(lengths: Any) -> Any:
    """For each row, the number of its sequence."""
    ends = lengths.cumsum(0)
    return paddle.searchsorted(ends, numbers_below(ends[-1]), right=True)


def steps_for(lengths: Any) -> Any:
    """For each row, its position in its sequence."""
    return numbers_below(lengths.sum()) - paddle.gather(starts_for(lengths), owners_for(lengths))


def rows_from(starts: Any, lengths: Any) -> Any:
    """The numbers of `lengths` rows from each of `starts` on, one run after the other."""
    return paddle.gather(starts, owners_for(lengths)) + steps_for(lengths)


def rows_or_filler(x: Any, rows: Any, is_real: Any, filler: Any) -> Any:
    """The rows of `x` at `rows`, which may have any shape, and `filler` where `is_real` is false."""
    if isinstance(filler, paddle.pir.Value):
        filler = paddle.expand(without_lod(filler.astype(x.dtype)), [1, *sizes_from(x, 1)])
        filler.stop_gradient = True
    else:
        filler = paddle.full([1, *sizes_from(x, 1)], filler, x.dtype)
    places = (rows + 1) * is_real.astype("int64")
    picked = paddle.gather(paddle.concat([filler, without_lod(x)]), places.reshape([-1]))
    picked = picked.reshape([*sizes_from(places, 0), *sizes_from(x, 1)])
    return declare_lod_level(declare_shape(picked, [*places.shape, *x.shape[1:]]), 0)


def sequence_pad(x: Any, pad_value: Any, maxlen: int | None = None, name: str | None = None) -> tuple[Any, Any]:
    """The sequences as a batch of equal length, and their own lengths. `pad_value` is a tensor or a number."""
    lengths = lengths_of(x)
    width = lengths.max() if maxlen is None or maxlen < 0 else maxlen
    steps, column = numbers_below(width).unsqueeze(0), lengths.unsqueeze(1)
    padded = rows_or_filler(x, starts_for(column) + steps, steps < column, pad_value)
    return declare_shape(padded, [-1, width if isinstance(width, int) else -1, *x.shape[1:]]), lengths


def unpadded_rows(x: Any, lengths: Any) -> Any:
    """The first `lengths` steps of each row of a padded batch, one after the other and without a LoD."""
    rows = owners_for(lengths) * paddle.shape(x)[1].astype("int64") + steps_for(lengths)
    return declare_shape(paddle.gather(without_lod(x).flatten(0, 1), rows), [-1, *x.shape[2:]])


def sequence_unpad(x: Any, length: Any, name: str | None = None) -> Any:
    """The sequences that a padded batch holds."""
    lengths = without_lod(length.astype("int64").reshape([-1]))
    return with_lengths(unpadded_rows(x if x.ndim > 2 else x.unsqueeze(2), lengths), lengths)
