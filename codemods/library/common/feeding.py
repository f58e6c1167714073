"""Inputs and readers of static graphs."""

from __future__ import annotations

from typing import Any

import paddle

from .running import places_like


def input_data(
    name: str,
    shape: Any,
    append_batch_size: bool = True,
    dtype: Any = "float32",
    lod_level: int = 0,
    stop_gradient: bool = True,
) -> Any:
    """An input that gains a batch axis unless a size is unknown, and whose feeds may differ in shape and dtype."""
    sizes = [-1 if size is None or size < 0 else size for size in shape]
    if append_batch_size and -1 not in sizes:
        sizes.insert(0, -1)
    if paddle.in_dynamic_mode():
        return paddle.static.InputSpec(sizes, dtype, name)
    variable = paddle.static.data(name, sizes, dtype, lod_level)
    variable.stop_gradient = stop_gradient
    if isinstance(variable, paddle.static.Variable):
        variable.desc.set_need_check_feed(False)
    elif lod_level:  # Paddle 3 forgets it.
        variable.get_defining_op().set_int_attr("lod_level", lod_level)
    return variable


def input_or_spec(name: str, shape: Any, dtype: Any = "float32", lod_level: int = 0) -> Any:
    """An input of the static graph. Dygraph has no inputs, so there it is only a description of one."""
    if paddle.in_dynamic_mode():
        return paddle.static.InputSpec(shape, dtype, name)
    return paddle.static.data(name, shape, dtype, lod_level)


def copied_feed(feed: Any) -> Any:
    """A feed of its own for one run, since Paddle deletes the entries that the program does not read."""
    if isinstance(feed, (list, tuple)):
        return [dict(part) for part in feed]
    return None if feed is None else dict(feed)


def feeds_reader(feeder: Any, reader: Any, multi_devices: bool, num_places: Any = None, drop_last: bool = True) -> Any:
    """A reader of feeds; with `multi_devices`, of lists that hold a feed for each device."""

    def grouped() -> Any:
        count = int(num_places or len(places_like(feeder.place)))
        for batches in paddle.batch(reader, count, drop_last)():
            if len(batches) < count:
                raise ValueError(f"the last {len(batches)} batches are too few for {count} devices")
            yield [feeder.feed(batch) for batch in batches]

    return grouped if multi_devices else paddle.reader.map_readers(feeder.feed, reader)


def reader_inputs(shapes: Any, dtypes: Any, lod_levels: Any = None, name: str | None = None) -> list[Any]:
    """An input for each field that a reader gives."""
    fields = zip(shapes, dtypes, lod_levels or [0] * len(shapes))
    prefix = f"{name or 'reader'}_field"
    return [
        input_data(
            paddle.utils.unique_name.generate(prefix), shape, append_batch_size=False, dtype=dtype, lod_level=lod_level
        )
        for shape, dtype, lod_level in fields
    ]


def started_reader(feed_list: Any, capacity: int, use_double_buffer: bool = True) -> Any:
    """A loader that feeds `outputs` to each run between `start()` and `reset()`."""
    reader = paddle.base.io.DataLoader.from_generator(feed_list, capacity, use_double_buffer, iterable=False)
    reader.decorate_paddle_reader = reader.decorate_sample_list_generator = reader.set_sample_list_generator
    reader.decorate_tensor_provider = reader.decorate_batch_generator = reader.set_batch_generator
    reader.outputs = feed_list[0] if len(feed_list) == 1 else list(feed_list)
    return reader
