"""A forward pass as plain data, alike for static programs and dygraph traces of every Paddle version."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Iterable, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from .journal import Array, Stack

#: The operator attributes that explain a known difference or a lost gradient.
ATTRIBUTES = ("overwrite", "ignore_index", "keep_dim", "bias")
#: Outputs that hold no data, or scratch data, once the operator has run.
AUXILIARY_SLOTS = "XShape Mask SavedMean SavedVariance ReserveSpace MeanOut VarianceOut StepScopes".split()
_BUCKETS = 8
#: How far two elements near zero may be apart.
_ROUNDING = 1e-7


@dataclass
class GraphValue:
    dtype: str = ""
    stopped: bool = False
    parameter: str | None = None
    #: Size, norm and random projections: close for two values only if their elements are.
    sketch: list[float] | None = None
    #: For integers: the least, the greatest, and whether any occurs twice.
    spread: tuple[int, int, bool] | None = None
    #: Of a parameter.
    trainable: bool = False
    #: Where the program itself stopped it.
    stopped_at: Stack = field(default_factory=list)

    @property
    def size(self) -> int:
        """The number of elements, or 0 for a value that was not sketched."""
        return int(self.sketch[0]) if self.sketch else 0


@dataclass
class Node:
    op: str
    stack: Stack
    inputs: dict[str, list[int]]
    outputs: dict[str, list[int]]
    attributes: dict[str, Any] = field(default_factory=dict)
    #: Where the dygraph layer that ran the operator was constructed.
    layer: Stack = field(default_factory=list)
    #: False where this Paddle has no gradient for the operator.
    differentiable: bool = True
    #: `no_grad` or `eval` and its line, if dygraph kept nothing of the operator for a backward pass.
    unrecorded: tuple[str, Stack] | None = None

    @property
    def read(self) -> list[int]:
        return [value for values in self.inputs.values() for value in values]

    @property
    def written(self) -> list[int]:
        return [value for values in self.outputs.values() for value in values]


class TakeOut(NamedTuple):
    """A dygraph value that the program turned into an array or a number."""

    value: int
    #: How many nodes had run.
    position: int
    stack: Stack


@dataclass
class Graph:
    """Nodes are in the order in which they ran. Each value is written once; `roots` are the losses or outputs."""

    nodes: list[Node] = field(default_factory=list)
    values: list[GraphValue] = field(default_factory=list)
    roots: list[int] = field(default_factory=list)
    taken_out: list[TakeOut] = field(default_factory=list)

    def add(self, value: GraphValue) -> int:
        self.values.append(value)
        return len(self.values) - 1

    def used_values(self) -> set[int]:
        return {value for node in self.nodes for value in node.read}.union(self.roots)

    def upstream(self, values: Iterable[int]) -> set[int]:
        found = set(values)
        for node in reversed(self.nodes):
            if not found.isdisjoint(node.written):
                found.update(node.read)
        return found

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Graph:
        nodes, values = [Node(**node) for node in data["nodes"]], [GraphValue(**value) for value in data["values"]]
        return cls(nodes, values, data["roots"], [TakeOut(*each) for each in data["taken_out"]])


def describe(value: GraphValue, array: Array) -> None:
    value.sketch = sketch(array)
    if array.dtype.kind == "i" and array.size:
        value.spread = (int(array.min()), int(array.max()), has_repeats(array))


def has_repeats(array: Array | None) -> bool:
    return array is not None and bool(np.unique(array).size < array.size)


def sketch(array: Array) -> list[float]:
    flat = np.nan_to_num(np.asarray(array, "float64").ravel(), nan=1e30, posinf=2e30, neginf=-2e30)
    # Weights of about unit variance, so that the sums move as far as the elements do.
    weighted = flat * np.random.RandomState(0).uniform(-1.7, 1.7, flat.size)
    sums = [float(weighted[bucket::_BUCKETS].sum()) for bucket in range(_BUCKETS)]
    return [flat.size, float(np.linalg.norm(flat)), *sums]


def sketches_agree(first: list[float], second: list[float], tolerance: float) -> bool:
    (size, norm), (other_size, other_norm) = first[:2], second[:2]
    if size != other_size:
        return False
    distance = sum((a - b) ** 2 for a, b in zip(first[1:], second[1:])) ** 0.5
    return bool(distance <= tolerance * max(norm, other_norm) + _ROUNDING * size**0.5)
