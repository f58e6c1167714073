"""A forward pass as plain data, alike for static programs and dygraph traces of every Paddle version."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .journal import Array, Stack

#: The operator attributes that explain a fault or a known difference.
ATTRIBUTES = ("overwrite", "ignore_index", "soft_label", "keep_dim", "reduce_all", "is_test", "paddings")
_BUCKETS = 8


@dataclass
class Value:
    dtype: str = ""
    stopped: bool = False
    parameter: str | None = None
    #: Size, norm and random projections: close for two values only if their elements are.
    sketch: list[float] | None = None
    #: For integers: the least, the greatest, and whether any occurs twice.
    spread: tuple[int, int, bool] | None = None


@dataclass
class Node:
    op: str
    stack: Stack
    inputs: dict[str, list[int]]
    outputs: dict[str, list[int]]
    attributes: dict[str, Any] = field(default_factory=dict)
    #: Where the dygraph layer that ran the operator was constructed.
    layer: Stack = field(default_factory=list)

    @property
    def read(self) -> list[int]:
        return [value for values in self.inputs.values() for value in values]

    @property
    def written(self) -> list[int]:
        return [value for values in self.outputs.values() for value in values]


@dataclass
class Graph:
    """Nodes are in the order in which they ran. Each value is written once; `roots` are the losses or outputs."""

    nodes: list[Node] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    roots: list[int] = field(default_factory=list)

    def add(self, value: Value) -> int:
        self.values.append(value)
        return len(self.values) - 1

    def to_json(self) -> dict[str, Any]:
        return {"nodes": list(map(vars, self.nodes)), "values": list(map(vars, self.values)), "roots": self.roots}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Graph:
        return cls([Node(**node) for node in data["nodes"]], [Value(**v) for v in data["values"]], data["roots"])


def describe(value: Value, array: Array) -> None:
    value.sketch = sketch(array)
    if array.dtype.kind == "i" and array.size:
        value.spread = (int(array.min()), int(array.max()), bool(np.unique(array).size < array.size))


def sketch(array: Array) -> list[float]:
    flat = np.nan_to_num(np.asarray(array, "float64").ravel(), nan=1e30, posinf=2e30, neginf=-2e30)
    weighted = flat * np.random.RandomState(0).uniform(-1.7, 1.7, flat.size)
    sums = [float(weighted[bucket::_BUCKETS].sum()) for bucket in range(_BUCKETS)]
    return [flat.size, float(np.linalg.norm(flat)), *sums]


def sketches_agree(first: list[float], second: list[float], tolerance: float) -> bool:
    if first[0] != second[0]:
        return False
    distance = sum((a - b) ** 2 for a, b in zip(first[1:], second[1:])) ** 0.5
    return bool(distance <= tolerance * max(first[1], second[1]) + 1e-7 * first[0] ** 0.5)
