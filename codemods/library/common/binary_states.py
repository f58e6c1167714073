"""Reading the dygraph checkpoints of Paddle 1.6, which are no pickles."""

from __future__ import annotations

import os
import struct
from typing import Any, BinaryIO

import numpy as np
import paddle

from .state_dicts import with_modern_schedule_keys


def read_binary_array(file: BinaryIO) -> Any:
    """The next tensor of a Paddle 1.6 checkpoint."""
    _, length = struct.unpack("<Ii", file.read(8))
    # The description is a protobuf message of varints: a tag and the dtype, then a tag and a size for each axis.
    numbers, number, shift = [], 0, 0
    for byte in file.read(length):
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            numbers.append(number)
            number = shift = 0
    dtypes = {0: "?", 1: "<i2", 2: "<i4", 3: "<i8", 4: "<f2", 5: "<f4", 6: "<f8", 20: "u1", 21: "i1"}
    dtype, shape = np.dtype(dtypes[numbers[1]]), numbers[3::2]
    return np.frombuffer(file.read(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape).copy()


def read_any_state(path: str) -> Any:
    """The arrays in a file that Paddle 1.6 or `paddle.save` wrote."""
    with open(path, "rb") as file:
        file.seek(256)  # Paddle 1.6 reserved these bytes.
        if file.read(4) != b"TNUM":
            return paddle.load(path, return_numpy=True)
        state = {}
        for _ in range(*struct.unpack("<Q", file.read(8))):
            _, length = struct.unpack("<4sQ", file.read(12))
            name = file.read(length).decode()
            state[name] = read_binary_array(file)
        return state


def load_any_states(prefix: str) -> tuple[Any, Any]:
    """The arrays in `prefix.pdparams`, and those in `prefix.pdopt` or None. Reads Paddle 1.6 files too."""
    if not os.path.exists(prefix + ".pdparams"):
        raise RuntimeError(f"{prefix}.pdparams does not exist")
    weights = read_any_state(prefix + ".pdparams")
    if not os.path.exists(prefix + ".pdopt"):
        return weights, None
    return weights, with_modern_schedule_keys(read_any_state(prefix + ".pdopt"))
