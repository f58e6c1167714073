"""Faults of a static graph's inner blocks that no flag repairs, although Paddle's error reads as if one would."""

from collections.abc import Iterator

from ..diagnosis import IGNORED_BRANCH_INPUT, LATE_STATE
from ..probe.events import GraphEvent
from ..probe.graph import Node
from ..running.dataflow import Dataflow
from ..running.trials import Trial
from ..verdict import Failure


def block_fault(trial: Trial, failure: Failure, op: str | None) -> Failure | None:
    """`op` is the operator that the error names. A fault counts only if it is that operator's."""
    for event in trial.recording.all(GraphEvent):
        flow = Dataflow(event.graph)
        for node in _late_states(flow):
            place = trial.place(node.stack)
            if (op or "").removesuffix("_grad").rstrip("2") == node.op.rstrip("2") and (
                place == failure.place or not failure.op
            ):
                return Failure(failure.error, node.op, place, advice=LATE_STATE)
        for node in _ignored_branch_inputs(flow) if op in ("merge_lod_tensor", "IfElse") else ():
            return Failure(failure.error, "IfElse", trial.place(node.stack), advice=IGNORED_BRANCH_INPUT)
    return None


def _late_states(flow: Dataflow) -> Iterator[Node]:
    """What makes a value that is only written to an array that the loop reads in its next pass."""
    for value, maker in flow.maker.items():
        uses = flow.uses[value]
        if uses and all(use.op == "write_to_array" and slot == "X" for use, slot in uses):
            arrays = (array for use, _ in uses for array in use.inputs.get("Before", ()))
            if any(use.op == "read_from_array" for array in arrays for use, _ in flow.uses[array]):
                yield maker


def _ignored_branch_inputs(flow: Dataflow) -> Iterator[Node]:
    """The first use of a branch's input that gets no gradient, while the other branch's does."""
    for node in flow.graph.nodes:
        if node.op == "split_lod_tensor" and flow.is_differentiated(node):
            for value in set(node.written) - flow.given_gradient:
                yield next((use for use, _ in flow.uses[value]), node)
