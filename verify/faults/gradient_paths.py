"""The paths from a graph's parameters to its loss, and the places at which they pass a value on but no gradient."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from ..probe.graph import Graph, Node, TakeOut
from ..running.dataflow import NO_GRADIENT, Dataflow, takes_gradient

Stack = list[tuple[str, int]]


class Barrier(Enum):
    """Why no gradient passes. The values are the `cause` in a verdict."""

    STOP_GRADIENT = "stop_gradient"
    DETACH = "detach"
    NO_GRAD = "no_grad"
    #: A part of the model ran after fluid's `eval()`, which is as good as `no_grad`.
    EVALUATED_PART = "evaluated part"
    INDEX = "index or label"
    #: The loss itself was computed after fluid's `eval()`.
    EVAL = "eval"
    DISCRETE = "discrete result"
    SORTED_VALUES = "sorted values"
    NO_GRADIENT = "no gradient"
    STOPPED_TARGET = "assign into a constant"
    IN_PLACE = "in place on a stopped input"
    LOOP_VARIABLE = "loop variable"
    COPY = "to_tensor"
    SECOND_DERIVATIVE = "second derivative"
    GRAD_WITHOUT_GRAPH = "grad without create_graph"

    @property
    def is_chosen(self) -> bool:
        return self in _CHOSEN


_CHOSEN = (Barrier.STOP_GRADIENT, Barrier.DETACH, Barrier.NO_GRAD, Barrier.EVALUATED_PART, Barrier.INDEX)
_BY_OPERATOR = {"to_tensor": Barrier.COPY, "grad": Barrier.GRAD_WITHOUT_GRAPH, "inplace_abn": Barrier.IN_PLACE}


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DETACHING = _names("detach detach_ share_data share_data_")
#: They read only the shape or the LoD of their input.
_SHAPE_ONLY = _names(
    """shape shape64 size numel is_empty fill_constant_batch_size_like fill_zeros_like fill_any_like full_like
    zeros_like ones_like empty_like full_batch_size_like uniform_random_batch_size_like
    gaussian_random_batch_size_like lod_rank_table lod_array_length array_length"""
)
_SHAPE_SLOTS = {"expand_as": "target_tensor", "lod_reset": "Y", "sequence_expand": "Y", "sequence_expand_as": "Y"}
_FLAT = _names("sign round floor ceil trunc")
_SORTING = _names("top_k argsort")
_CONVERTING = _names("cast astype one_hot one_hot_v2")
_ADDING = _names("elementwise_add elementwise_sub sum add_n add radd sub rsub subtract")
_SCALING = _names("elementwise_mul elementwise_div mul rmul multiply div truediv divide")
#: A loss stays a sum of its terms through these.
_SUMMING = _ADDING | _names("scale neg mean reduce_mean reduce_sum reshape reshape2 assign combine")
#: Piecewise linear, so that their gradient does not depend on the value of their input.
_LINEAR = _SUMMING | _names(
    """transpose2 squeeze2 unsqueeze2 flatten2 concat stack slice split expand pad pad2d pool2d dropout cast relu
    leaky_relu abs reduce_max gather"""
)


class Reach(NamedTuple):
    """The trainable parameters behind a value, one bit each."""

    #: By any path.
    feeding: int = 0
    #: By a path that the program did not choose to stop.
    meant: int = 0
    #: By a path that carries a gradient.
    carried: int = 0

    def past(self, barrier: Barrier | None) -> "Reach":
        if barrier is None:
            return self
        return Reach(self.feeding, 0 if barrier.is_chosen else self.meant)


def _joined(reaches: Iterable[Reach]) -> Reach:
    return Reach(*(reduce(or_, column) for column in zip(Reach(), *reaches, strict=True)))


@dataclass(frozen=True)
class Blockage:
    """A barrier in the graph."""

    barrier: Barrier
    op: str
    stack: Stack
    #: What it lets through without a gradient, and the parameters behind it.
    value: int
    behind: Reach


class GradientPaths:
    def __init__(self, graph: Graph, *, is_old_fluid: bool, is_static: bool) -> None:
        self.graph, self._flow = graph, Dataflow(graph)
        self._is_old_fluid, self._is_static = is_old_fluid, is_static
        self._bits: dict[str, int] = {}
        self._reach: dict[int, Reach] = {}
        self._blockages: dict[int, list[Blockage]] = {}
        makers = (self._flow.maker[root] for root in graph.roots if root in self._flow.maker)
        self._is_loss_unrecorded = any(each.unrecorded for each in makers)
        for index in range(len(graph.values)):  # each is made after those that it is made from
            self._reach[index] = self._trace(index)
        self.loss = _joined(self._reach[root] for root in graph.roots)

    def labels(self, bits: int) -> set[str]:
        return {label for label, bit in self._bits.items() if bits & bit}

    def reach(self, value: int) -> Reach:
        return self._reach[value]

    def blockages(self, *, chosen: bool, start: Iterable[int] | None = None) -> list[Blockage]:
        """From the loss backward. One that was not chosen counts only if no chosen one lies nearer the loss."""
        wanted, found = set(self.graph.roots if start is None else start), []
        for value in range(max(wanted, default=-1), -1, -1):
            here = self._blockages.get(value, []) if value in wanted else None
            if here is None:
                continue
            if not chosen and any(each.barrier.is_chosen and each.barrier is not Barrier.INDEX for each in here):
                continue
            found += [each for each in here if each.barrier.is_chosen == chosen]
            if maker := self._flow.maker.get(value):
                wanted.update(each for each, is_index in self._sources(maker, value) if chosen or not is_index)
        return found

    def carries_gradient(self, node: Node) -> bool:
        return self._flow.is_differentiated(node)

    def is_in_dead_term(self, value: int) -> bool:
        """Whether it feeds only terms of the loss that have no gradient, and so changes nothing that is learnt."""
        return value not in self._behind_live_terms

    def is_in_penalty(self, value: int) -> bool:
        """Whether it feeds a term of the loss that depends on parameters only through a gradient."""
        return value in self._behind_penalties

    def may_return_as_a_term(self, taken: TakeOut) -> bool:
        """Whether something that no parameter feeds is added to the loss afterwards."""
        return any(id(node) in self._adding_constants for node in self.graph.nodes[taken.position :])

    def _trace(self, index: int) -> Reach:
        value, maker = self.graph.values[index], self._flow.maker.get(index)
        if value.parameter and (value.stopped_at or (value.trainable and not value.stopped)):
            bit = self._bits.setdefault(value.parameter, 1 << len(self._bits))
            reach = Reach(bit, bit, bit)
        else:
            sources = list(self._sources(maker, index)) if maker else []
            reach = _joined(self._reach[each] for each, is_index in sources if not is_index)
            indices = _joined(self._reach[each] for each, is_index in sources if is_index)
            if maker and reach.feeding and not value.stopped_at and (found := self._barrier(maker, index, sources)):
                reach = self._block(Blockage(*found, index, reach))
            if maker and indices.feeding:
                reach = _joined([reach, self._block(Blockage(Barrier.INDEX, maker.op, maker.stack, index, indices))])
        if value.stopped_at and reach.feeding:
            return self._block(Blockage(Barrier.STOP_GRADIENT, "", value.stopped_at, index, reach))
        return reach

    def _block(self, blockage: Blockage) -> Reach:
        self._blockages.setdefault(blockage.value, []).append(blockage)
        return blockage.behind.past(blockage.barrier)

    def _sources(self, node: Node, result: int) -> Iterator[tuple[int, bool]]:
        """The inputs whose values the result depends on, each with whether it is only an index or a label."""
        values, forward = self.graph.values, node.op.removesuffix("_grad")
        picks = "float" in values[result].dtype and node.op not in _CONVERTING
        for slot, given in node.inputs.items() if node.op not in _SHAPE_ONLY else ():
            is_ignored = slot in ("State", "Inputs") or slot == _SHAPE_SLOTS.get(node.op)
            if is_ignored or (forward != node.op and forward in _LINEAR and "@GRAD" not in slot):
                continue
            for each in given:
                is_discrete = values[each].dtype != "" and "float" not in values[each].dtype
                yield each, node.op not in NO_GRADIENT and (not takes_gradient(node, slot) or (picks and is_discrete))

    def _barrier(self, node: Node, index: int, sources: list[tuple[int, bool]]) -> tuple[Barrier, str, Stack] | None:
        values, op = self.graph.values, node.op
        if op in _DETACHING:
            return Barrier.DETACH, op, node.stack
        if node.unrecorded:
            why, stack = node.unrecorded
            in_eval = Barrier.EVAL if self._is_loss_unrecorded else Barrier.EVALUATED_PART
            return in_eval if why == "eval" else Barrier.NO_GRAD, op, stack or node.stack
        if op == "while" and self._is_old_fluid and "float" in values[index].dtype:
            return Barrier.LOOP_VARIABLE, op, self._flow.maker[node.inputs["Inside"][0]].stack
        if op == "grad" and node.differentiable and (lacking := self._without_second_derivative(node)):
            return Barrier.SECOND_DERIVATIVE, lacking, node.stack
        # In dygraph the flag spreads, so it counts only where it begins.
        free = (each for each, is_index in sources if self._reach[each].feeding and not is_index)
        is_stopped_here = values[index].stopped and any(not values[each].stopped for each in free)
        if node.differentiable and not is_stopped_here and op not in _FLAT and op not in NO_GRADIENT:
            return None
        return _kind_of(node, values[index].dtype), op.removesuffix("_grad"), node.stack

    def _without_second_derivative(self, grad: Node) -> str | None:
        """An operator between the inputs and the outputs of `grad`, which 1.8.3 passes over in silence."""
        lacking = set(grad.attributes["without_second_derivative"]) - _LINEAR
        feeding, following = self.graph.upstream(grad.inputs["Outputs"]), set(grad.inputs["Inputs"])
        for node in self.graph.nodes if lacking else ():
            if not following.isdisjoint(node.read) and not feeding.isdisjoint(node.written):
                following.update(node.written)
                if node.op in lacking:
                    return node.op
        return None

    @cached_property
    def _sum(self) -> tuple[list[int], list[Node]]:
        """The terms of the loss, and the nodes that add them up."""
        terms, nodes = [], []
        waiting, seen = list(self.graph.roots), set(self.graph.roots)
        for value in waiting:  # which grows meanwhile
            maker = self._flow.maker.get(value)
            fed = [each for each in maker.read if self._reach[each].feeding] if maker else []
            is_scaled = maker and maker.op in _SCALING and len(fed) == 1 and self._is_plain_factor(maker, fed[0])
            if maker and value not in self._blockages and fed and (maker.op in _SUMMING or is_scaled):
                nodes.append(maker)
                waiting += [each for each in fed if each not in seen]
                seen.update(fed)
            else:
                terms.append(value)
        return terms, nodes

    def _is_plain_factor(self, node: Node, value: int) -> bool:
        return value == node.read[0] or "mul" in node.op

    @cached_property
    def _behind_live_terms(self) -> set[int]:
        # A dygraph tensor that is not stopped may come from parameters that the trace has not seen.
        terms, values = self._sum[0], self.graph.values
        live = (each for each in terms if self._reach[each].carried or not (self._is_static or values[each].stopped))
        return self.graph.upstream(live)

    @cached_property
    def _behind_penalties(self) -> set[int]:
        direct = {index for index, value in enumerate(self.graph.values) if value.parameter}
        for node in self.graph.nodes:
            is_gradient = node.op == "grad" or node.op.endswith("_grad")
            if not is_gradient and node.op not in _SHAPE_ONLY and not direct.isdisjoint(node.read):
                direct.update(node.written)
        return self.graph.upstream(each for each in self._sum[0] if each not in direct)

    @cached_property
    def _adding_constants(self) -> set[int]:
        """Nodes, by identity."""
        return {
            id(node)
            for node in self._sum[1]
            if node.attributes.get("bias")
            or (node.op in _ADDING - {"sum"} and len(node.read) == 1)
            or (node.op in _ADDING and not all(self._reach[each].feeding for each in node.read))
        }


def _kind_of(node: Node, dtype: str) -> Barrier:
    if node.op.endswith("_grad"):
        return Barrier.SECOND_DERIVATIVE
    if node.op in _SORTING and "float" in dtype:
        return Barrier.SORTED_VALUES
    if node.op in _FLAT or node.op in NO_GRADIENT or (dtype and "float" not in dtype):
        return Barrier.DISCRETE
    if node.op.startswith("assign"):
        return Barrier.STOPPED_TARGET
    return _BY_OPERATOR.get(node.op, Barrier.NO_GRADIENT)
