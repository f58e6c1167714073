"""The numbers in a file that a program saved: numpy's formats, pickles, Paddle's tensor files and text."""

from __future__ import annotations

import io
import numbers
import pickle
import struct
from typing import TYPE_CHECKING, Any, Iterator

import numpy as np

if TYPE_CHECKING:
    from ..journal import Array

_DEEPEST = 8
#: By their number in Paddle's `VarType`.
_DTYPES = {0: "?", 1: "<i2", 2: "<i4", 3: "<i8", 4: "<f2", 5: "<f4", 6: "<f8", 20: "u1", 21: "i1"}
_PLAIN_DATA = {
    "collections": ("OrderedDict", "defaultdict", "deque"),
    "_codecs": ("encode",),
    **dict.fromkeys(("builtins", "__builtin__"), ("tuple", "list", "dict", "set", "int", "float", "bytes", "object")),
}


def arrays_in(data: bytes) -> Iterator[tuple[str, Array]]:
    """Each with its name; none for a file of any other kind."""
    try:
        if data.startswith(b"\x93NUMPY"):
            content = _from_npy(data)
        elif data.startswith(b"PK"):
            content = dict(np.load(io.BytesIO(data)))
        elif data.startswith(b"\x80"):
            content = _DataUnpickler(io.BytesIO(data)).load()
        elif data.startswith(bytes(4)):
            content = dict(enumerate(_tensors(io.BytesIO(data))))
        else:
            return
    except Exception:  # the first bytes misled, which a parser can report in any way
        return
    yield from _flattened("", content, 0)


def is_text(data: bytes) -> bool:
    return not (b"\0" in data or data.startswith(b"\x80"))


class _Anything:
    """Stands for an object of the program's, whose code must not run a second time."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.content = args

    def __setstate__(self, state: Any) -> None:
        self.content = state


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_data = module.partition(".")[0] == "numpy" or name in _PLAIN_DATA.get(module, ())
        return super().find_class(module, name) if is_data else _Anything


def _from_npy(data: bytes) -> Any:
    file = io.BytesIO(data)
    try:
        return np.load(file)
    except ValueError:  # it holds objects, which are pickled after the header
        return _DataUnpickler(file).load()


def _tensors(file: io.BytesIO) -> Iterator[Array]:
    """Each is a version, its LoD levels, another version, a header, and the data."""
    from ..paddle_names import framework  # needs Paddle

    while file.read(4):
        for _ in range(struct.unpack("<Q", file.read(8))[0]):
            file.read(struct.unpack("<Q", file.read(8))[0])
        _, header_size = struct.unpack("<Ii", file.read(8))
        header = framework.framework_pb2.VarType.TensorDesc.FromString(file.read(header_size))
        dtype, shape = np.dtype(_DTYPES[header.data_type]), list(header.dims)
        yield np.frombuffer(file.read(dtype.itemsize * int(np.prod(shape))), dtype).reshape(shape)


def _flattened(name: str, value: Any, depth: int) -> Iterator[tuple[str, Array]]:
    if isinstance(value, _Anything):
        value = getattr(value, "content", None)
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    if isinstance(value, (list, tuple)):
        if len(value) == 2 and isinstance(value[0], str):  # how Paddle 2 pickles a tensor: with its name
            value = value[1]
        elif value and all(isinstance(item, numbers.Real) for item in value):
            value = np.array(value, "float64")
    if isinstance(value, (np.ndarray, numbers.Real)):
        if np.asarray(value).dtype.kind in "biuf":
            yield name, np.asarray(value)
    elif isinstance(value, (dict, list, tuple)) and depth < _DEEPEST:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{name}/{key}" if name else str(key), item, depth + 1)
