"""Walking back from a loss, in time that stays in proportion to the graph however many passes share it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass

from .graph import Backward, Op, Operand, Tensor, Trace

_SPARE_VISITS = 5000
_SPARE_VISITS_AN_OP = 2


@dataclass(frozen=True, slots=True)
class Walk:
    """Operators behind a loss. Looping gives those to examine, and `in` also allows for those that were left out."""

    visited: dict[Op, None]
    left_out: Set[Op]

    def __iter__(self) -> Iterator[Op]:
        return iter(self.visited)

    def __contains__(self, op: Op) -> bool:
        return op in self.visited or op in self.left_out


class Walker:
    """Makes one kind of walk for each pass in turn.

    Passes may visit the same operators again until the spare visits are spent. From then on each visits only what no
    earlier one did, except for the file's last pass, which sees the flags as they end up.
    """

    def __init__(self, trace: Trace) -> None:
        self._last = trace.backwards[-1] if trace.backwards else None
        self._spare_visits = _SPARE_VISITS + _SPARE_VISITS_AN_OP * len(trace.ops)
        self._visited: set[Op] = set()

    def walk(
        self,
        backward: Backward,
        roots: Iterable[Tensor],
        follows: Callable[[Operand], bool],
        enters: Callable[[Op], bool],
    ) -> Walk:
        left_out = self._visited if self.is_spent and backward is not self._last else frozenset[Op]()
        visited: dict[Op, None] = {}
        written: set[Tensor] = set()

        def makers(tensors: Iterable[Tensor]) -> Iterator[Op]:
            for tensor in tensors:
                yield tensor.op
                if tensor.writers and tensor not in written:
                    written.add(tensor)
                    yield from (writer for writer in tensor.writers if writer.time < backward.time)

        pending = list(makers(roots))
        while pending:
            op = pending.pop()
            if op not in visited and op not in left_out and enters(op):
                visited[op] = None
                pending += makers(operand.tensor for operand in op.operands if follows(operand))
        return Walk(visited, left_out)

    def record(self, walk: Walk) -> Walk:
        self._spare_visits -= len(self._visited.intersection(walk.visited))
        self._visited.update(walk.visited)
        return walk

    @property
    def is_spent(self) -> bool:
        return self._spare_visits < 0


class Descent:
    """Which operators compute from the inputs of each `gradients` or `dygraph.grad` call, found in one sweep."""

    def __init__(self, trace: Trace) -> None:
        # Each call has one bit in the integers below.
        calls = (backward for backward in trace.backwards if backward.sources)
        self._bits = {backward: 1 << number for number, backward in enumerate(calls)}
        sources: dict[Tensor, int] = defaultdict(int)
        for backward, bit in self._bits.items():
            for tensor in backward.sources or ():
                sources[tensor] |= bit
        self._calls: dict[Op, int] = defaultdict(int)
        for op in trace.ops:
            for operand in op.inputs:
                self._calls[op] |= sources[operand.tensor] | self._calls[operand.tensor.op]

    def includes(self, backward: Backward, op: Op) -> bool:
        return bool(self._calls[op] & self._bits.get(backward, 0))
