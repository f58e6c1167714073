"""Paddle's parallel readers deliver in whatever order their workers finish. Under the probe they work in turn."""

from __future__ import annotations

from typing import Any, Iterator

from ..paddle_names import paddle
from ..patching import argument, find, wrap_everywhere


def read_in_order() -> None:
    def xmap_readers(original: Any, *args: Any, **kwargs: Any) -> Any:
        original(*args, **kwargs)  # for its checks of the arguments
        mapper, reader = argument(args, kwargs, 0, "mapper"), argument(args, kwargs, 1, "reader")
        return lambda: (mapper(sample) for sample in reader())

    def multiprocess_reader(original: Any, *args: Any, **kwargs: Any) -> Any:
        original(*args, **kwargs)
        readers = argument(args, kwargs, 0, "readers")
        return lambda: _in_turn([iter(reader()) for reader in readers])

    hooks = {"xmap_readers": xmap_readers, "multiprocess_reader": multiprocess_reader}
    wrap_everywhere(*((find(paddle, f"reader.{name}"), hook) for name, hook in hooks.items()))


def _in_turn(sources: list[Iterator[Any]]) -> Iterator[Any]:
    while sources:
        for source in list(sources):
            try:
                yield next(source)
            except StopIteration:
                sources.remove(source)
