"""The facts about one value, and how those of several values combine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, TypeVar

T = TypeVar("T")
Kind = Literal["float", "int", "bool"]
Shape = tuple[int | None, ...]

BATCH = -1
"""A size that a static graph declares as unknown. None is a size that the analysis does not know."""
KINDS: dict[str, Kind] = {
    **dict.fromkeys(["float16", "float32", "float64"], "float"),
    **dict.fromkeys(["uint8", "int8", "int16", "int32", "int64"], "int"),
    "bool": "bool",
}


@dataclass(frozen=True, slots=True)
class TensorFacts:
    """None, and False for a flag, mean unknown."""

    is_tensor: bool | None = None
    shape: Shape | None = None
    """Empty for a Python number."""
    dtype: str | None = None
    kind: Kind | None = None
    """Often known where the width is not."""
    least_rank: int = 0
    is_natural: bool = False
    """No element is negative, as in sizes and indices."""
    items: tuple["TensorFacts", ...] = ()
    """For a call with several results, those of each; a single entry stands for any number."""

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def is_number(self) -> bool:
        return self.is_tensor is False and self.shape == ()

    def shaped(self, shape: Sequence[int | None] | None, least_rank: int = 0) -> "TensorFacts":
        if shape is None:
            return replace(self, shape=None, least_rank=max(least_rank, 0))
        return replace(self, shape=tuple(shape), least_rank=len(shape))

    def ranked(self, rank: int | None, least_rank: int = 0) -> "TensorFacts":
        return self.shaped(None if rank is None else [None] * rank, least_rank)

    def typed(self, dtype: str | None, kind: Kind | None = None) -> "TensorFacts":
        return replace(self, dtype=dtype, kind=KINDS.get(dtype or "", kind))

    def natural(self, is_natural: bool = True) -> "TensorFacts":
        return replace(self, is_natural=is_natural)

    def like(self) -> "TensorFacts":
        """A tensor with this shape and dtype, and any values."""
        return TensorFacts(
            is_tensor=True, shape=self.shape, dtype=self.dtype, kind=self.kind, least_rank=self.least_rank
        )

    def floating(self) -> "TensorFacts":
        """As `like`, for an operation that takes floats only."""
        return self.like().typed(self.dtype if self.kind == "float" else None, "float")

    def item(self, index: object) -> "TensorFacts":
        if len(self.items) == 1:
            return self.items[0]
        if isinstance(index, int) and -len(self.items) <= index < len(self.items):
            return self.items[index]
        return NOTHING


NOTHING = TensorFacts()
TENSOR = TensorFacts(is_tensor=True)


def number(kind: Kind | None) -> TensorFacts:
    """A Python number."""
    return TensorFacts(is_tensor=False, shape=(), kind=kind)


def several(*items: TensorFacts) -> TensorFacts:
    """A tuple or list of results."""
    return TensorFacts(is_tensor=False, items=items)


def either(first: TensorFacts, second: TensorFacts) -> TensorFacts:
    """What holds whichever of the two the value is."""
    shape = None
    if first.shape is not None and second.shape is not None and first.rank == second.rank:
        shape = tuple(map(_agreed, first.shape, second.shape))
    return TensorFacts(
        is_tensor=_agreed(first.is_tensor, second.is_tensor),
        shape=shape,
        dtype=_agreed(first.dtype, second.dtype),
        kind=_agreed(first.kind, second.kind),
        least_rank=min(first.least_rank, second.least_rank),
        is_natural=first.is_natural and second.is_natural,
        items=tuple(map(either, first.items, second.items)) if len(first.items) == len(second.items) else (),
    )


def evidence(each: Sequence[TensorFacts]) -> TensorFacts:
    """What is likely of a value that is one of these: a tensor if any is, and of integers if any is."""
    tensors = [facts for facts in each if facts.is_tensor]
    if not tensors:
        return reduce(either, each)
    likely = reduce(either, tensors)
    if any(facts.kind == "int" for facts in tensors):
        return likely.typed(likely.dtype, "int")
    return likely.typed(None) if any(facts.is_tensor is None for facts in each) else likely


def broadcast(left: TensorFacts, right: TensorFacts) -> TensorFacts:
    """The result of an elementwise operation, which has the dtype of its first tensor."""
    result = (right if left.is_number else left).like()
    if left.shape is None or right.shape is None:
        return result.shaped(None, max(left.least_rank, right.least_rank))
    if left.rank == right.rank:
        return result.shaped(list(map(_broadcast_size, left.shape, right.shape)))
    short, long = sorted((left.shape, right.shape), key=len)
    if all(size == 1 for size in short):
        return result.shaped(long)
    # Where the shorter shape sits depends on `axis`, but it can only stretch sizes of 1.
    return result.shaped([None if size == 1 else size for size in long])


def _broadcast_size(first: int | None, second: int | None) -> int | None:
    if first == 1:
        return second
    return first if second == 1 else _agreed(first, second)


def _agreed(first: T | None, second: T | None) -> T | None:
    return first if first == second else None
