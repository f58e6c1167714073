"""Reading the checkpoint files of Paddle 1.x."""

from __future__ import annotations

import os
import pickle
import re
import struct
import warnings
from typing import Any

import numpy as np
import paddle

# The dtypes of a tensor file, by their number in Paddle's `VarType`.
SAVED_DTYPES = {0: "?", 1: "<i2", 2: "<i4", 3: "<i8", 4: "<f2", 5: "<f4", 6: "<f8", 20: "u1", 21: "i1"}


def read_tensor(file: Any) -> Any:
    """The next array of a file: a version, its LoD levels, another version, a header, and the data."""
    version, levels = struct.unpack("<IQ", file.read(12))
    if version != 0:
        raise ValueError("unknown format")
    for _ in range(levels):
        (level_size,) = struct.unpack("<Q", file.read(8))
        file.seek(level_size, os.SEEK_CUR)
    _, header_size = struct.unpack("<Ii", file.read(8))
    header = paddle.base.proto.framework_pb2.VarType.TensorDesc.FromString(file.read(header_size))
    dtype, shape = np.dtype(SAVED_DTYPES[header.data_type]), list(header.dims)
    data = file.read(dtype.itemsize * int(np.prod(shape)))
    return np.frombuffer(data, dtype).reshape(shape).copy()


def read_tensors(path: str, names: list[str]) -> dict[str, Any]:
    """The arrays of a file that `save_vars` wrote. It has no names: it must hold just these, in sorted order."""
    arrays = []
    with open(path, "rb") as file:
        try:
            while file.peek(1):
                arrays.append(read_tensor(file))
        except Exception as error:
            raise ValueError(f"{path} is not a whole file of Paddle tensors") from error
    names = sorted(set(names))
    if len(arrays) != len(names):
        raise ValueError(
            f"{path} holds {len(arrays)} tensors and no names, so they cannot be matched with these {len(names)}: "
            f"{names}. Save the checkpoint again without `filename`, which gives a file for each name."
        )
    return dict(zip(names, arrays))


def read_vars(dirname: str, names: list[str], filename: str | None = None) -> dict[str, Any]:
    """The arrays of these names, from a file for each or all from `filename`."""
    if filename:
        return read_tensors(os.path.join(dirname, filename), names)
    return {name: read_tensors(os.path.join(dirname, name), [name])[name] for name in names}


def read_folder(dirname: str) -> dict[str, Any]:
    """The array of each file in a folder and below it, named by its path. Other files are skipped with a warning."""
    state = {}
    for folder, _, files in os.walk(dirname):
        for file in files:
            name = os.path.relpath(os.path.join(folder, file), dirname).replace(os.sep, "/")
            try:
                state.update(read_vars(dirname, [name]))
            except ValueError as error:
                warnings.warn(f"skipped: {error}", stacklevel=3)
    return state


def read_pickled_state(path: str) -> dict[str, Any]:
    """The arrays of a `.pdparams` or `.pdopt` file, which Python 2 may have written."""
    with open(path, "rb") as file:
        return dict(pickle.load(file, encoding="latin1"))


def checkpoint_prefix(model_path: str) -> str:
    """The path of a checkpoint without the suffix of any of its files."""
    return re.sub(r"\.pd(params|opt|model)$", "", os.fspath(model_path))
