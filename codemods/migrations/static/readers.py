"""Readers: functions that give samples, and the decorators that batch and combine them."""

from ..engine import STATIC, Script, api

_NUMBERS = "(lambda: iter(range(5)))"
api("io.batch", "paddle.batch", f"list(fluid.io.batch({_NUMBERS}, 2, drop_last=True)())")
for _name, _arguments in {
    "buffered": f"{_NUMBERS}, 2",
    "cache": _NUMBERS,
    "chain": f"{_NUMBERS}, {_NUMBERS}",
    "compose": f"{_NUMBERS}, {_NUMBERS}",
    "firstn": f"{_NUMBERS}, 3",
    "map_readers": f"abs, {_NUMBERS}",
    "shuffle": f"{_NUMBERS}, buf_size=3",
    "xmap_readers": f"abs, {_NUMBERS}, 2, 4, order=True",
}.items():
    api(f"io.{_name}", f"paddle.reader.{_name}", f"sorted(fluid.io.{_name}({_arguments})())", modes=STATIC)
api(
    "io.multiprocess_reader",
    "paddle.reader.multiprocess_reader",
    # A script has a process to itself: a fork can hang in one where other examples have started threads.
    Script(f"result = sorted(fluid.io.multiprocess_reader([{_NUMBERS}], use_pipe=False)())"),
)
api("io.ComposeNotAligned", "paddle.reader.ComposeNotAligned", "issubclass(fluid.io.ComposeNotAligned, ValueError)")
