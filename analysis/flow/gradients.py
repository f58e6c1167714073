"""Where each backward pass goes."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain

from ..dialects import operators
from ..dialects.operators import Role
from .flags import Flags
from .graph import Backward, Op, Operand, Tensor, are_compatible
from .walks import Descent, Walk, Walker

_ONLY_NEED_THE_GRADIENT = frozenset(
    {"cast", "scale", "assign", "sums", "stack", "split", "unstack", "floor", "ceil", "round"}
)
"""Old Paddle prunes a run of their backward ops that nothing feeds, since those read no forward value."""
_LONGEST_PRUNED_RUN = 50
_FEW_USES = 8
"""So many are quicker to search again than to remember."""


class Passes:
    """The backward passes of a trace under one set of flags, and what they share."""

    def __init__(self, flags: Flags) -> None:
        self.flags = flags
        self._walkers: dict[tuple[object, ...], Walker] = {}
        self._uses: dict[tuple[Tensor, Role], list[Operand]] = {}

    def all(self) -> list["BackwardPass"]:
        return [BackwardPass(self, backward) for backward in self.flags.trace.backwards]

    @property
    def are_complete(self) -> bool:
        """Whether no pass so far has had to leave out operators."""
        return not any(walker.is_spent for walker in self._walkers.values())

    @cached_property
    def descent(self) -> Descent:
        return Descent(self.flags.trace)

    def walker(self, purpose: str, backward: Backward) -> Walker:
        """Only passes that the rules treat alike can stand in for each other, so only those share a walker."""
        kind = purpose, backward.is_seen, backward.has_optimizer, backward.sources is None
        if kind not in self._walkers:
            self._walkers[kind] = Walker(self.flags.trace)
        return self._walkers[kind]

    def uses(self, tensor: Tensor, role: Role) -> list[Operand]:
        if (tensor, role) in self._uses:
            return self._uses[tensor, role]
        uses = [use for use in tensor.uses if use.role is role]
        if len(tensor.uses) > _FEW_USES:
            self._uses[tensor, role] = uses
        return uses


class BackwardPass:
    """The way of the gradient from one call of `minimize` or the like, which is its `start`."""

    def __init__(self, passes: Passes, backward: Backward) -> None:
        self._passes, self.flags, self.start = passes, passes.flags, backward
        self._roots = [root for root in backward.roots if backward.is_seen or not _was_stopped(root)]
        walker = passes.walker("reached", backward)
        reached = walker.walk(backward, self._roots, self._takes_gradient, self._enters)
        if backward.is_seen and any(op.name == operators.UNKNOWN for op in reached):
            # What went out of sight may be what came back.
            self._roots += [tensor for tensor in backward.escaped if not (tensor.is_discrete or _was_stopped(tensor))]
            reached = walker.walk(backward, self._roots, self._takes_gradient, self._enters)
        self.reached = walker.record(reached)
        """The operators whose output gets a gradient."""

    def is_stopped(self, operand: Operand) -> bool | None:
        return self.flags.is_stopped(operand, self.start)

    def sees_stop(self, operand: Operand) -> bool | None:
        """As `is_stopped`, but for the backward op itself: in a block it ignores the flags of tensors from outside."""
        is_stopped = self.is_stopped(operand)
        return False if is_stopped and operand.is_from_outside else is_stopped

    @cached_property
    def in_trained_blocks(self) -> list[Op]:
        """All operators of the control-flow blocks that the gradient enters."""
        blocks = dict.fromkeys(op.block for op in self.reached if op.block)
        return [op for block in blocks for op in block.ops]

    def gradient_uses(self, tensor: Tensor) -> Iterator[Operand]:
        """The uses through which the tensor gets a gradient."""
        uses = chain(self._passes.uses(tensor, Role.GRADIENT), self._passes.uses(tensor, Role.UNSURE))
        return (use for use in uses if use.op in self.reached and self._takes_gradient(use))

    def gets_gradient(self, tensor: Tensor) -> bool:
        return any(self.gradient_uses(tensor))

    def descends_from_sources(self, op: Op) -> bool:
        return self._passes.descent.includes(self.start, op)

    @cached_property
    def built(self) -> Walk:
        """The operators for which Paddle before 1.8 builds a backward op: it also follows indices and labels."""
        return self._walk("built", self._is_followed)

    @cached_property
    def behind_stops(self) -> list[Op]:
        """The operators whose backward op dygraph before 1.8 runs although the user stopped their output."""

        def follows(operand: Operand) -> bool:
            is_dygraph_stop = operand.op.mode == "dygraph" and bool(operand.tensor.writes)
            return self._takes_gradient(operand) or (is_dygraph_stop and operand.role is Role.GRADIENT)

        return [op for op in self._walk("behind stops", follows) if op not in self.reached]

    def awaits_gradient(self, operand: Operand) -> bool:
        """Whether old Paddle builds a backward op for this argument's maker and never gives it a gradient."""
        tensor = operand.tensor
        if self.is_stopped(operand) is not False:
            return False
        unsure = (use for use in self._passes.uses(tensor, Role.UNSURE) if use.op in self.built)
        if any(are_compatible(use.guard, operand.guard) for use in chain(self.gradient_uses(tensor), unsure)):
            return False
        return self._survives_pruning(tensor.op)

    def _survives_pruning(self, maker: Op) -> bool:
        """Whether a backward op that nothing feeds is left, at this operator or before it."""
        pending, after_cast = [maker], False
        for _ in range(_LONGEST_PRUNED_RUN):
            if not pending:
                break
            op = pending.pop()
            inputs = [(use, self.sees_stop(use)) for use in op.gradient_inputs]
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
                pending += [use.tensor.op for use, _ in inputs if self.is_stopped(use) is False]
            after_cast |= op.name == "cast"
        return False

    def awaits_part_of_split(self, operand: Operand) -> bool:
        """Whether the argument comes from a `split` that newer Paddle cannot prune either."""
        for _ in range(_LONGEST_PRUNED_RUN):
            if self.is_stopped(operand) is not False or self.gets_gradient(operand.tensor):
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
        return any(self.gets_gradient(part) or not any(use.op in self.built for use in part.uses) for part in parts)

    @cached_property
    def _gradient_counts(self) -> Counter[Tensor]:
        slots = {(use.op, use.parameter, use.item, use.tensor) for op in self.built for use in op.gradient_inputs}
        return Counter(tensor for *_, tensor in slots)

    def _takes_gradient(self, operand: Operand) -> bool:
        is_passed_on = operand.role is Role.GRADIENT or operand.op.name == operators.UNKNOWN
        return is_passed_on and not self.is_stopped(operand)

    def _is_followed(self, operand: Operand) -> bool:
        if operand.op.name in operators.WITHOUT_GRADIENT and not self.flags.enters_gradient_free_operators:
            return False
        return operand.role is not Role.SETTING and not self.is_stopped(operand)

    def _enters(self, op: Op) -> bool:
        if not op.is_traced:
            return False
        return self.start.sources is None or op.name == operators.UNKNOWN or self.descends_from_sources(op)

    def _walk(self, purpose: str, follows: Callable[[Operand], bool]) -> Walk:
        walker = self._passes.walker(purpose, self.start)
        return walker.record(walker.walk(self.start, self._roots, follows, self._enters))


def _was_stopped(tensor: Tensor) -> bool:
    return bool(tensor.writes[-1].value if tensor.writes else tensor.born_stopped)
