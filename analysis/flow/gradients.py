"""Which tensors are stopped, which a parameter feeds, and where each backward pass goes."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from . import operators
from .graph import Backward, FlagWrite, Mode, Op, Operand, Role, Tensor, Trace, are_compatible

_ONLY_NEED_THE_GRADIENT = frozenset({"cast", "scale", "assign", "sums", "stack", "split", "unstack"})
"""Old Paddle prunes a run of their backward ops that nothing feeds, since those read no forward value."""
_LONGEST_PRUNED_RUN = 50


@dataclass
class Assumptions:
    """Flags that planned repairs will set, so that what follows from a repair is found with it."""

    operands: dict[Operand, bool] = field(default_factory=dict)
    tensors: dict[Tensor, bool] = field(default_factory=dict)


class Flags:
    """Each answer is None where it is unknown."""

    def __init__(self, trace: Trace, assumptions: Assumptions, *, before_1_7: bool) -> None:
        self.trace, self._assumed, self.before_1_7 = trace, assumptions, before_1_7
        self._born: dict[Tensor, bool | None] = {}
        for op in trace.ops:
            spread = self._spread(op) if op.mode is Mode.DYGRAPH else False
            if op.name in operators.STOPPED_SINCE_1_7 and not before_1_7:
                spread = True
            for tensor in op.outputs:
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
        if not write or tensor in self._assumed.tensors:
            return self._born[tensor]
        # Code that sets the flag from an option means it to differ from the default at times.
        born = self._born[tensor]
        return write.value if write.value is not None else None if born is None else not born

    def last_write(self, operand: Operand, backward: Backward | None, *, as_it_runs: bool = False) -> FlagWrite | None:
        until = (
            operand.op.time if as_it_runs or operand.op.mode is Mode.DYGRAPH else backward.time if backward else None
        )
        for write in reversed(operand.tensor.writes):
            if (until is None or write.time < until) and are_compatible(write.guard, operand.guard):
                return write
        return None

    def is_fed(self, operand: Operand) -> bool | None:
        """Whether a gradient given to this argument could reach a parameter."""
        return self._carries(operand, self._fed)

    @cached_property
    def _fed(self) -> dict[Tensor, bool | None]:
        fed: dict[Tensor, bool | None] = {}
        for op in self.trace.ops:
            inputs = [self._carries(operand, fed) for operand in op.operands if operand.role is Role.GRADIENT]
            inputs += [None for operand in op.operands if operand.role is Role.UNSURE]
            for tensor in op.outputs:
                # Data that was freed may be what the program differentiates by.
                is_freed_data = op.name in operators.DATA and bool(tensor.writes or not tensor.born_stopped)
                is_unsure = op.name == operators.UNKNOWN or is_freed_data
                fed[tensor] = True if op.name == operators.PARAMETER else None if is_unsure else _any(inputs)
        return fed

    def _carries(self, operand: Operand, fed: dict[Tensor, bool | None]) -> bool | None:
        if not self.is_stopped(operand):
            return fed[operand.tensor]
        guard = operand.guard | operand.tensor.op.guard
        is_certain = all(write.value and write.guard <= guard for write in operand.tensor.writes)
        return False if is_certain or fed[operand.tensor] is False else None

    def _spread(self, op: Op) -> bool | None:
        if op.name == operators.PARAMETER or op.name in operators.DATA:
            return False
        if not op.is_traced:
            return True
        inputs = [self.is_stopped(operand) for operand in op.operands if operand.role is not Role.SETTING]
        return False if False in inputs else None if None in inputs else True


class BackwardPass:
    def __init__(self, flags: Flags, backward: Backward) -> None:
        self.flags, self.backward = flags, backward
        self._roots = [root for root in backward.roots if backward.is_seen or not _was_stopped(root)]
        self.reached = self._walk(self._takes_gradient)
        """The operators whose output gets a gradient."""
        if backward.is_seen and any(op.name == operators.UNKNOWN for op in self.reached):
            # What went out of sight may be what came back.
            self._roots += [tensor for tensor in backward.escaped if not (tensor.is_discrete or _was_stopped(tensor))]
            self.reached = self._walk(self._takes_gradient)

    def is_stopped(self, operand: Operand) -> bool | None:
        return self.flags.is_stopped(operand, self.backward)

    def gradient_uses(self, tensor: Tensor) -> list[Operand]:
        """The uses through which the tensor gets a gradient."""
        return [use for use in tensor.uses if use.op in self.reached and self._takes_gradient(use)]

    @cached_property
    def built(self) -> dict[Op, None]:
        """The operators for which Paddle before 1.8 builds a backward op: it also follows indices and labels."""
        return self._walk(self._is_followed)

    @cached_property
    def behind_stops(self) -> list[Op]:
        """The operators whose backward op dygraph before 1.8 runs although the user stopped their output."""

        def follows(operand: Operand) -> bool:
            is_dygraph_stop = operand.op.mode is Mode.DYGRAPH and bool(operand.tensor.writes)
            return self._takes_gradient(operand) or (is_dygraph_stop and operand.role is Role.GRADIENT)

        return [op for op in self._walk(follows) if op not in self.reached]

    def awaits_gradient(self, operand: Operand) -> bool:
        """Whether old Paddle builds a backward op for this argument's maker and never gives it a gradient."""
        tensor = operand.tensor
        if self.is_stopped(operand) is not False or self.gradient_uses(tensor):
            return False
        if any(use.role is Role.UNSURE and use.op in self.built for use in tensor.uses):
            return False
        pending, after_cast = [tensor.op], False
        for _ in range(_LONGEST_PRUNED_RUN):
            if not pending:
                break
            op = pending.pop()
            inputs = [(use, self.is_stopped(use)) for use in op.operands if use.role is Role.GRADIENT]
            free = [use.tensor for use, is_stopped in inputs if is_stopped is False]
            # Arithmetic on a value from out of sight, cast to an index, is nearly always a learned position.
            if after_cast and op.name not in operators.LAYOUT and any(stopped is None for _, stopped in inputs):
                return True
            if op.name in operators.SPLITS and free and self._has_stray_part(op):
                return True
            if op.name not in _ONLY_NEED_THE_GRADIENT:
                if free or op.name == "concat":
                    return True
            elif any(self._gradient_counts[given] > 1 for given in free):
                return True
            else:
                pending += [given.op for given in free]
            after_cast |= op.name == "cast"
        return False

    def awaits_part_of_split(self, operand: Operand) -> bool:
        """Whether the argument comes from a `split` that newer Paddle cannot prune either."""
        for _ in range(_LONGEST_PRUNED_RUN):
            if self.is_stopped(operand) is not False or self.gradient_uses(operand.tensor):
                return False
            op = operand.tensor.op
            inputs = [use for use in op.operands if use.role is Role.GRADIENT and self.is_stopped(use) is False]
            if len(inputs) != 1 or op.name in operators.SPLITS:
                return len(inputs) == 1 and self._has_stray_part(op)
            operand = inputs[0]
        return False

    def _has_stray_part(self, split: Op) -> bool:
        """Whether some part has a gradient, if only zeros, so that the backward op must join all parts."""
        parts = (part for part in split.outputs if not (part.is_read or part.escapes))
        return any(self.gradient_uses(part) or not any(use.op in self.built for use in part.uses) for part in parts)

    @cached_property
    def _gradient_counts(self) -> Counter[Tensor]:
        slots = {
            (use.op, use.parameter, use.item, use.tensor)
            for op in self.built
            for use in op.operands
            if use.role is Role.GRADIENT
        }
        return Counter(tensor for *_, tensor in slots)

    @cached_property
    def _downstream(self) -> set[Op] | None:
        if self.backward.sources is None:
            return None
        return descendants(self.backward.sources)

    def _takes_gradient(self, operand: Operand) -> bool:
        is_passed_on = operand.role is Role.GRADIENT or operand.op.name == operators.UNKNOWN
        return is_passed_on and not self.is_stopped(operand)

    def _is_followed(self, operand: Operand) -> bool:
        if operand.op.name in operators.WITHOUT_GRADIENT and not self.flags.before_1_7:
            return False
        return operand.role is not Role.SETTING and not self.is_stopped(operand)

    def _walk(self, follows: Callable[[Operand], bool]) -> dict[Op, None]:
        found: dict[Op, None] = {}
        pending = [root.op for root in self._roots]
        while pending:
            op = pending.pop()
            is_between = self._downstream is None or op in self._downstream or op.name == operators.UNKNOWN
            if op not in found and op.is_traced and is_between:
                found[op] = None
                pending += [operand.tensor.op for operand in op.operands if follows(operand)]
        return found


def descendants(tensors: Iterable[Tensor]) -> set[Op]:
    """The operators that compute from these tensors."""
    found: set[Op] = set()
    pending = list(tensors)
    while pending:
        for use in pending.pop().uses:
            if use.op not in found and use.role is not Role.SETTING:
                found.add(use.op)
                pending += use.op.outputs
    return found


def _was_stopped(tensor: Tensor) -> bool:
    return bool(tensor.writes[-1].value if tensor.writes else tensor.born_stopped)


def _any(answers: list[bool | None]) -> bool | None:
    return True if True in answers else None if None in answers else False
