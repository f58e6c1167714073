"""Where each backward pass goes."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property

from . import operators
from .flags import Flags
from .graph import Backward, Mode, Op, Operand, Role, Tensor

_ONLY_NEED_THE_GRADIENT = frozenset({"cast", "scale", "assign", "sums", "stack", "split", "unstack"})
"""Old Paddle prunes a run of their backward ops that nothing feeds, since those read no forward value."""
_LONGEST_PRUNED_RUN = 50


class BackwardPass:
    """The way of the gradient from one call of `minimize` or the like, which is its `start`."""

    def __init__(self, flags: Flags, backward: Backward) -> None:
        self.flags, self.start = flags, backward
        self._roots = [root for root in backward.roots if backward.is_seen or not _was_stopped(root)]
        self.reached = self._walk(self._takes_gradient)
        """The operators whose output gets a gradient."""
        if backward.is_seen and any(op.name == operators.UNKNOWN for op in self.reached):
            # What went out of sight may be what came back.
            self._roots += [tensor for tensor in backward.escaped if not (tensor.is_discrete or _was_stopped(tensor))]
            self.reached = self._walk(self._takes_gradient)

    def is_stopped(self, operand: Operand) -> bool | None:
        return self.flags.is_stopped(operand, self.start)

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
        return self._survives_pruning(tensor.op)

    def _survives_pruning(self, maker: Op) -> bool:
        """Whether a backward op that nothing feeds is left, at this operator or before it."""
        pending, after_cast = [maker], False
        for _ in range(_LONGEST_PRUNED_RUN):
            if not pending:
                break
            op = pending.pop()
            inputs = [(use, self.is_stopped(use)) for use in op.gradient_inputs]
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
            inputs = [use for use in op.gradient_inputs if self.is_stopped(use) is False]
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
        if self.start.sources is None:
            return None
        return descendants(self.start.sources)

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
