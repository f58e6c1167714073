"""Which tensors are stopped, and which a parameter feeds."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from ..dialects import operators
from ..dialects.dialect import Dialect
from ..dialects.operators import Role
from .graph import Backward, FlagWrite, Op, Operand, Tensor, Trace, are_compatible


@dataclass
class Assumptions:
    """Flags that planned repairs will set, so that what follows from a repair is found with it."""

    operands: dict[Operand, bool] = field(default_factory=dict)
    tensors: dict[Tensor, bool] = field(default_factory=dict)


class Flags:
    """The `stop_gradient` flags of a trace. Each answer is None where it is unknown."""

    def __init__(self, trace: Trace, assumptions: Assumptions, dialect: Dialect) -> None:
        self.trace, self._assumed = trace, assumptions
        self.enters_gradient_free_operators = dialect.enters_gradient_free_operators
        """All that flags and passes take from the dialect, so dialects that agree on it can share them."""
        self._born: dict[Tensor, bool | None] = {}
        for op in trace.ops:
            spread = self._spread(op) if op.mode == "dygraph" else False
            if op.name in operators.ARG_EXTREMES and not self.enters_gradient_free_operators:
                spread = True
            for tensor in op.outputs:
                if tensor.op is not op:
                    continue
                born = spread if tensor.born_stopped is False else tensor.born_stopped
                self._born[tensor] = assumptions.tensors.get(tensor, born)

    def is_stopped(
        self, operand: Operand, backward: Backward | None = None, *, as_it_runs: bool = False
    ) -> bool | None:
        """Dygraph reads the flag as the operator runs; a static graph, as the backward pass is built."""
        tensor = operand.tensor
        if operand in self._assumed.operands:
            return self._assumed.operands[operand]
        if backward and tensor in backward.excluded:
            return True
        if tensor.is_blurred:
            return None
        write = self.last_write(operand, backward, as_it_runs=as_it_runs) if tensor.writes else None
        born = self._born[tensor]
        if not write or tensor in self._assumed.tensors:
            return born
        if write.value is not None:
            return write.value
        # Code that sets the flag from an option means it to differ from the default at times.
        return None if born is None else not born

    def last_write(self, operand: Operand, backward: Backward | None, *, as_it_runs: bool = False) -> FlagWrite | None:
        if as_it_runs or operand.op.mode == "dygraph":
            until: float = operand.op.time
        else:
            until = backward.time if backward else math.inf
        writes = operand.tensor.writes
        for index in reversed(range(bisect_left(writes, until, key=attrgetter("time")))):
            if are_compatible(writes[index].guard, operand.guard):
                return writes[index]
        return None

    def is_fed(self, operand: Operand) -> bool | None:
        """Whether a gradient given to this argument could reach a parameter."""
        return self._carries(operand, self._fed)

    @cached_property
    def _fed(self) -> dict[Tensor, bool | None]:
        fed: dict[Tensor, bool | None] = {}
        for op in self.trace.ops:
            inputs = [self._carries(operand, fed) for operand in op.gradient_inputs]
            inputs += [None for operand in op.operands if operand.role is Role.UNSURE]
            for tensor in op.outputs:
                # Data that was freed may be what the program differentiates by.
                is_freed_data = op.name in operators.DATA and bool(tensor.writes or not tensor.born_stopped)
                if op.name == operators.UNKNOWN or is_freed_data:
                    fed[tensor] = None
                elif tensor.writers:  # In a loop, what is written last may be read first.
                    fed[tensor] = op.name == operators.PARAMETER or _any([fed.get(tensor), *inputs])
                else:
                    fed[tensor] = op.name == operators.PARAMETER or _any(inputs)
        return fed

    def _carries(self, operand: Operand, fed: dict[Tensor, bool | None]) -> bool | None:
        if operand.tensor.is_interchangeable:
            return fed[operand.tensor] or None
        if not self.is_stopped(operand):
            return fed[operand.tensor]
        guard = operand.guard | operand.tensor.op.guard
        is_certain = all(write.value and write.guard <= guard for write in operand.tensor.writes)
        return False if is_certain or fed[operand.tensor] is False else None

    def _spread(self, op: Op) -> bool | None:
        """The flag that a dygraph operator gives its outputs."""
        if op.name == operators.PARAMETER or op.name in operators.DATA:
            return False
        if not op.is_traced:
            return True
        return _all([self.is_stopped(operand) for operand in op.inputs])


def _any(answers: list[bool | None]) -> bool | None:
    if True in answers:
        return True
    return None if None in answers else False


def _all(answers: list[bool | None]) -> bool | None:
    if False in answers:
        return False
    return None if None in answers else True
