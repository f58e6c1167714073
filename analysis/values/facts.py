"""What is known of one value, and how the facts of several combine."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import Enum
from functools import reduce
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeVar

from ..program.names import Definition

T = TypeVar("T")
Family = Literal["float", "int", "bool"]
Shape = tuple[int | None, ...]
Maker = Definition | str | None
"""A class of the project, the canonical name of an outside class or function, or None for one that is not known."""

BATCH = -1
"""A size that a static graph declares as unknown. None is a size that the analysis does not know."""
FAMILIES: dict[str, Family] = {
    **dict.fromkeys(["float16", "float32", "float64"], "float"),
    **dict.fromkeys(["uint8", "int8", "int16", "int32", "int64"], "int"),
    "bool": "bool",
}
_DEEPEST_NESTING = 4
_MOST_MEMBERS = 64
"""A longer collection is known by what all its members share."""


class Kind(Enum):
    """Each value is the kind's name in a sentence."""

    UNKNOWN = "anything"
    NONE = "None"
    TENSOR = "a tensor"
    ARRAY = "an array"
    NUMBER = "a number"
    TEXT = "a string"
    DATA = "plain data"
    """Options, parsed files and the like: no tensor, and nor are its parts."""
    SEQUENCE = "a sequence"
    MAPPING = "a mapping"
    PROGRAM = "a program"
    BLOCK = "a block"
    EXECUTOR = "an executor"
    OPTIMIZER = "an optimizer"
    LAYER = "a layer"
    SCHEDULE = "a schedule"
    STRATEGY = "a `BackwardStrategy`"
    OBJECT = "another object"

    __hash__ = object.__hash__  # Enum's own is written in Python, and kinds are tested at every step.


_ONLY = {kind: frozenset({kind}) for kind in Kind}
_NO_MAKER: frozenset[Maker] = frozenset({None})
_MAY_BE_NUMBER = frozenset({Kind.NUMBER, Kind.ARRAY, Kind.DATA, Kind.UNKNOWN})
_COLLECTIONS = frozenset({Kind.SEQUENCE, Kind.MAPPING, Kind.NONE})
SCALARS = frozenset({Kind.NUMBER, Kind.DATA})


class Facts(NamedTuple):
    """None means unknown. An `is_` flag holds for all that the value may be, and a `may_` flag for any."""

    kinds: frozenset[Kind] = _ONLY[Kind.UNKNOWN]
    makers: frozenset[Maker] = _NO_MAKER
    shape: Shape | None = None
    """Empty for a Python number."""
    dtype: str | None = None
    """For a string, the dtype that it names."""
    family: Family | None = None
    """Often known where the width is not."""
    least_rank: int = 0
    items: tuple["Facts", ...] = ()
    """Those of a sequence, or the values of a mapping. A single entry stands for any number."""
    entries: Mapping[str, "Facts"] = MappingProxyType({})
    """The values of a mapping whose keys are known."""
    nesting: int = 0
    is_natural: bool = False
    """No element is negative, as in sizes and indices."""
    is_dense: bool = False
    """It has no LoD."""
    is_unbatched: bool = False
    """It is a parameter or a constant, or is worked out from one alone."""
    is_named: bool = False
    """It is an input or a parameter, which keep their names on Paddle 3."""
    may_lack_features: bool = False
    """It is a mask, a sum over features or the like: one value for each sample or step."""
    may_be_read_tensor: bool = False
    """It is an array that was read from a tensor, and has that tensor's axes."""
    may_be_modern: bool = False
    """A modern call in the file that asks made it, so that the code around it is modern too."""

    @property
    def is_tensor(self) -> bool | None:
        if Kind.TENSOR in self.kinds:
            return len(self.kinds) == 1 or None
        return None if Kind.UNKNOWN in self.kinds else False

    @property
    def is_number(self) -> bool:
        return self.kinds == _ONLY[Kind.NUMBER]

    @property
    def may_be_number(self) -> bool:
        return not self.kinds.isdisjoint(_MAY_BE_NUMBER)

    @property
    def may_have_tensor_axes(self) -> bool:
        """Whether a tensor, its `.numpy()` or a fetched array may arrive, with the axis that fluid gave one number."""
        return self.may_be_read_tensor or Kind.TENSOR in self.kinds

    @property
    def is_complete(self) -> bool:
        """Whether its kind is known, and for a tensor its family."""
        return Kind.UNKNOWN not in self.kinds and (self.family is not None or Kind.TENSOR not in self.kinds)

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    def is_a(self, *kinds: Kind) -> bool:
        """Whether it is always one of these, unless it is None."""
        return not self.kinds.isdisjoint(kinds) and self.kinds.issubset((*kinds, Kind.NONE))

    def of_kind(self, kind: Kind) -> "Facts":
        return self._replace(kinds=_ONLY[kind])

    def made_by(self, maker: Maker) -> "Facts":
        return self._replace(makers=frozenset({maker}))

    def shaped(self, shape: Sequence[int | None] | None, least_rank: int = 0) -> "Facts":
        if shape is None:
            return self._replace(shape=None, least_rank=max(least_rank, 0))
        return self._replace(shape=tuple(shape), least_rank=len(shape))

    def ranked(self, rank: int | None, least_rank: int = 0) -> "Facts":
        return self.shaped(None if rank is None else [None] * rank, least_rank)

    def typed(self, dtype: str | None, family: Family | None = None) -> "Facts":
        return self._replace(dtype=dtype, family=FAMILIES.get(dtype or "", family))

    def natural(self, is_natural: bool = True) -> "Facts":
        return self._replace(is_natural=is_natural)

    def like(self) -> "Facts":
        """A tensor with this shape and dtype, and any values."""
        return Facts(
            _ONLY[Kind.TENSOR],
            shape=self.shape,
            dtype=self.dtype,
            family=self.family,
            least_rank=self.least_rank,
            may_be_modern=self.may_be_modern,
        )

    def floating(self) -> "Facts":
        """As `like`, for an operation that takes floats only."""
        return self.like().typed(self.dtype if self.family == "float" else None, "float")

    def with_members(self, change: Callable[["Facts"], "Facts"]) -> "Facts":
        """Changed itself, and in each of its items."""
        return change(self._replace(items=tuple(map(change, self.items))) if self.items else self)


Join = Callable[[Sequence[Facts]], Facts]

ANYTHING = Facts()
TENSOR, ARRAY, OBJECT = (ANYTHING.of_kind(kind) for kind in (Kind.TENSOR, Kind.ARRAY, Kind.OBJECT))
TEXT, DATA = (Facts(_ONLY[kind], is_dense=True) for kind in (Kind.TEXT, Kind.DATA))
NONE = Facts(_ONLY[Kind.NONE], frozenset(), is_dense=True)
READ_ARRAY = ARRAY._replace(may_be_read_tensor=True)
ARRAY_OR_NUMBER = Facts(frozenset({Kind.ARRAY, Kind.NUMBER}))


def number(family: Family | None) -> Facts:
    """A Python number."""
    return Facts(_ONLY[Kind.NUMBER], shape=(), family=family, is_dense=True)


def several(*items: Facts) -> Facts:
    """A tuple, a list or any other iterable."""
    if len(items) > _MOST_MEMBERS:
        items = (either(items),)
    kept = tuple(item if item.nesting < _DEEPEST_NESTING else Facts(item.kinds) for item in items)
    return Facts(
        _ONLY[Kind.SEQUENCE],
        items=kept,
        nesting=1 + max((item.nesting for item in kept), default=0),
        is_dense=bool(kept) and all(item.is_dense for item in kept),
    )


def mapping(join: Join, pairs: Iterable[tuple[object, Facts]]) -> Facts:
    """A dictionary. Only keys that are strings are remembered."""
    listed = list(pairs)
    values = several(join([value for _, value in listed])) if listed else several()
    entries: dict[str, Facts] = {}
    for key, value in listed:
        if isinstance(key, str) and value.nesting < _DEEPEST_NESTING:
            entries[key] = join([entries[key], value]) if key in entries else value
    nesting = 1 + max((value.nesting for value in (*values.items, *entries.values())), default=0)
    kept = entries if len(entries) <= _MOST_MEMBERS else {}
    return Facts(_ONLY[Kind.MAPPING], items=values.items, entries=kept, nesting=nesting)


def either(each: Sequence[Facts]) -> Facts:
    """What holds whichever of these the value is."""
    if len(each) == 1:
        return each[0]
    joined = reduce(_shared, each)
    if not joined.nesting:
        return joined
    is_closed = joined.kinds <= _COLLECTIONS
    keys = [key for key in each[0].entries if all(key in facts.entries for facts in each)]
    return _with_members(joined, each, either, keys, may_hold_anything=not is_closed)


def evidence(each: Sequence[Facts]) -> Facts:
    """What is likely of a value that is one of these: a tensor if any is, and of integers if any is."""
    if len(each) == 1:
        return each[0]
    given = [facts for facts in each if facts.kinds != NONE.kinds] or each
    every = reduce(_shared, given)
    tensors = [facts for facts in given if facts.is_tensor]
    if not tensors:
        keys = dict.fromkeys(key for facts in given for key in facts.entries)
        is_open = Kind.UNKNOWN in every.kinds
        return _with_members(every, given, evidence, keys, may_hold_anything=is_open) if every.nesting else every
    likely = reduce(_shared, tensors)._replace(
        is_named=every.is_named,
        is_unbatched=every.is_unbatched,
        may_lack_features=every.may_lack_features,
        may_be_read_tensor=every.may_be_read_tensor,
    )
    if any(facts.family == "int" for facts in tensors):
        return likely.typed(likely.dtype, "int")
    return likely.typed(None) if Kind.UNKNOWN in every.kinds else likely


def broadcast(left: Facts, right: Facts) -> Facts:
    """The result of an elementwise operation, which has the dtype of its first tensor."""
    left, right = (side.shaped(()) if side.kinds <= SCALARS else side for side in (left, right))
    result = (right if left.is_tensor is False else left).like()
    if right.may_be_modern:
        result = result._replace(may_be_modern=True)
    if left.shape is None or right.shape is None:
        return result.shaped(None, max(left.least_rank, right.least_rank))
    if left.rank == right.rank:
        return result.shaped(list(map(_broadcast_size, left.shape, right.shape)))
    short, long = sorted((left.shape, right.shape), key=len)
    if all(size == 1 for size in short):
        return result.shaped(long)
    # Where the shorter shape sits depends on `axis`, but it can only stretch sizes of 1.
    return result.shaped([None if size == 1 else size for size in long])


def _shared(first: Facts, second: Facts) -> Facts:
    """What holds of both, but for their members."""
    shape = None
    if first.shape is not None and second.shape is not None and len(first.shape) == len(second.shape):
        shape = tuple(map(_agreed, first.shape, second.shape))
    return Facts(
        kinds=first.kinds | second.kinds,
        makers=first.makers | second.makers if len(first.makers) < _MOST_MEMBERS else first.makers | _NO_MAKER,
        shape=shape,
        dtype=_agreed(first.dtype, second.dtype),
        family=_agreed(first.family, second.family),
        least_rank=min(first.least_rank, second.least_rank),
        nesting=max(first.nesting, second.nesting),
        is_natural=first.is_natural and second.is_natural,
        is_dense=first.is_dense and second.is_dense,
        is_unbatched=first.is_unbatched and second.is_unbatched,
        is_named=first.is_named and second.is_named,
        may_lack_features=first.may_lack_features or second.may_lack_features,
        may_be_read_tensor=first.may_be_read_tensor or second.may_be_read_tensor,
        may_be_modern=first.may_be_modern or second.may_be_modern,
    )


def _with_members(
    joined: Facts, each: Sequence[Facts], join: Join, keys: Collection[str], *, may_hold_anything: bool
) -> Facts:
    """With what any of these collections holds, by place where their lengths agree."""
    rows = [facts.items for facts in each if facts.items] + [(ANYTHING,)] * may_hold_anything
    lengths = {len(row) for row in rows} - {1}
    if len(lengths) == 1:
        items = tuple(join([row[place % len(row)] for row in rows]) for place in range(max(lengths)))
    else:
        items = (join([item for row in rows for item in row]),) if rows else ()
    kept = keys if len(keys) <= _MOST_MEMBERS else ()
    entries = {key: join([facts.entries[key] for facts in each if key in facts.entries]) for key in kept}
    return joined._replace(items=items, entries=entries)


def _broadcast_size(first: int | None, second: int | None) -> int | None:
    if first == 1:
        return second
    return first if second == 1 else _agreed(first, second)


def _agreed(first: T | None, second: T | None) -> T | None:
    return first if first == second else None
