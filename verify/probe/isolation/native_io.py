"""Passes the paths that Paddle's C++ saves to and loads from through `NativeFiles`."""

from __future__ import annotations

from typing import Any

from ..paddle_names import core
from ..patching import find, wrap_everywhere
from .files import NativeFiles


def guard_native_files(files: NativeFiles) -> None:
    # Each function is listed with the position of its path argument.
    def saving(position: int) -> Any:
        return lambda original, *args, **kwargs: original(*_with_path(args, position, files.for_writing), **kwargs)

    def loading(position: int) -> Any:
        return lambda original, *args, **kwargs: original(*_with_path(args, position, files.for_reading), **kwargs)

    hooks = {
        "save_func": saving(2),
        "save_combine_func": saving(2),
        "serialize_pir_program": saving(1),
        "save_lod_tensor": saving(1),
        "save_dense_tensor": saving(1),
        "save_selected_rows": saving(1),
        "_save_static_dict": saving(0),
        "_save_dygraph_dict": saving(0),
        "disable_profiler": saving(1),
        "load_func": loading(0),
        "load_combine_func": loading(0),
        "deserialize_pir_program": loading(0),
        "load_lod_tensor": loading(1),
        "load_dense_tensor": loading(1),
        "load_selected_rows": loading(1),
    }
    wrap_everywhere(*((find(core, name), hook) for name, hook in hooks.items()))


def _with_path(args: tuple[Any, ...], position: int, redirect: Any) -> tuple[Any, ...]:
    return tuple(
        redirect(item) if index == position and isinstance(item, str) else item for index, item in enumerate(args)
    )
