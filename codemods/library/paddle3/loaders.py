"""Turning samples into feeds."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle

from .counters import mark_early_increments
from .lod_levels import declared_lod_level
from .programs import lookup, program_or_default


class DataFeeder:
    """Stacks a batch of samples into a feed, with each input's dtype and rank. Inputs may be given by name."""

    def __init__(self, feed_list: Any, place: Any, program: Any = None) -> None:
        program = program_or_default(program)
        inputs = [lookup(program, var) if isinstance(var, str) else var for var in feed_list]
        self.feed_names = [var.name for var in inputs]
        self.feed_shapes = [list(var.shape) for var in inputs]
        self.feed_dtypes = [paddle.base.data_feeder.convert_dtype(var.dtype) for var in inputs]
        self.feed_lod_level = [declared_lod_level(var) for var in inputs]
        self.place = place

    def feed(self, iterable: Any) -> dict[str, Any]:
        samples = list(iterable)
        if any(len(sample) != len(self.feed_names) for sample in samples):
            raise ValueError(f"each sample needs one field for each of {self.feed_names}")
        feed = {}
        for index, (name, shape, dtype) in enumerate(zip(self.feed_names, self.feed_shapes, self.feed_dtypes)):
            rows, lengths = [sample[index] for sample in samples], []
            for _ in range(self.feed_lod_level[index]):
                lengths.append([len(sequence) for sequence in rows])
                rows = [step for sequence in rows for step in sequence]
            array = np.array(rows, dtype)
            if array.ndim != len(shape) and shape.count(-1) <= 1:
                array = array.reshape(shape)
            feed[name] = paddle.base.core.DenseTensor()
            feed[name].set(array, self.place)
            feed[name].set_recursive_sequence_lengths(lengths)
        return feed


class GeneratorLoader(paddle.base.reader.GeneratorLoader):  # type: ignore[misc]
    """Prefetches batches. If not `iterable`, it feeds each run of its program between `start()` and `reset()`."""

    def __init__(
        self,
        feed_list: Any = None,
        capacity: int | None = None,
        use_double_buffer: bool = True,
        iterable: bool = True,
        return_list: bool = False,
        drop_last: bool = True,
    ) -> None:
        # Paddle 3 has only iterable loaders, so a started one is one of those, which `Executor` draws from.
        super().__init__(
            feed_list,
            capacity,
            use_double_buffer,
            iterable=True,
            return_list=return_list and iterable,
            drop_last=drop_last,
        )
        self.outputs = feed_list[0] if len(feed_list) == 1 else list(feed_list)
        self.is_iterable = iterable
        self.is_started = self.is_exhausted = False
        self.program = paddle.static.default_main_program()  # Inputs must not outlive their program.
        if not iterable:
            vars(self.program).setdefault("started_loaders", []).append(self)
            mark_early_increments(self.program)

    @property
    def iterable(self) -> bool:
        return self.is_iterable

    def set_batch_generator(self, reader: Any, places: Any = None) -> Any:
        return super().set_batch_generator(reader, places if self.is_iterable else paddle.CPUPlace())

    def set_sample_list_generator(self, reader: Any, places: Any = None) -> Any:
        feeder = DataFeeder(self._feed_list, paddle.CPUPlace())
        return self.set_batch_generator(lambda: (feeder.feed(batch).values() for batch in reader()), places)

    def set_sample_generator(self, reader: Any, batch_size: int, drop_last: bool = True, places: Any = None) -> Any:
        return self.set_sample_list_generator(paddle.batch(reader, batch_size, drop_last), places)

    decorate_batch_generator = decorate_tensor_provider = set_batch_generator
    decorate_sample_list_generator = decorate_paddle_reader = set_sample_list_generator

    def decorate_sample_generator(
        self, sample_generator: Any, batch_size: int, drop_last: bool = True, places: Any = None
    ) -> Any:
        return self.set_sample_generator(sample_generator, batch_size, drop_last, places)

    def start(self) -> None:
        self._init_iterable()
        self._start()
        self.is_started, self.is_exhausted = True, False

    def reset(self) -> None:
        if self.is_started:
            self._reset()
        self.is_started = False

    def next_feed(self) -> Any:
        """The next batch. After the last one, each call raises `EOFException` until the next `start()`."""
        feeds = None if self.is_exhausted else next(self, None)
        if feeds is None:
            self.is_exhausted = True
            raise paddle.base.core.EOFException("There is no next data.")
        return feeds[0]


def from_generator(
    feed_list: Any = None,
    capacity: int | None = None,
    use_double_buffer: bool = True,
    iterable: bool = True,
    return_list: bool = False,
    use_multiprocess: bool = False,
    drop_last: bool = True,
) -> Any:
    """A loader for the current mode."""
    options = (feed_list, capacity, use_double_buffer, iterable, return_list)
    if paddle.in_dynamic_mode():
        return paddle.base.io.DataLoader.from_generator(*options, use_multiprocess, drop_last)
    return GeneratorLoader(*options, drop_last)


def batch_reader(
    feed_list: Any = None,
    capacity: int | None = None,
    use_double_buffer: bool = True,
    iterable: bool = True,
    return_list: bool = False,
) -> Any:
    """A `PyReader` for the current mode."""
    loader = paddle.base.io.PyReader if paddle.in_dynamic_mode() else GeneratorLoader
    return loader(feed_list, capacity, use_double_buffer, iterable, return_list)
