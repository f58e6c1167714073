from collections.abc import Iterator

from ....analysis.dialects.operators import CONSTANTS
from ....analysis.flow.graph import Op
from ..faults import Action, Repair
from ..rule import PassFacts, RuleExample, Symptom, repair

_SUMMED = """
    hidden = layers.fc(fluid.data("x", [4, 3]), 2)
    total = layers.zeros([4, 2], "float32")
    with layers.While(going).block():
        layers.assign(total + hidden, total)
    fluid.optimizer.SGD(0.1).minimize(layers.mean(layers.fc(total, 1)))
    """
_EXAMPLES = [
    RuleExample(
        "a layer's result is written into a buffer.",
        """
        buffer = layers.zeros([4, 2], "float32")
        layers.assign(layers.fc(fluid.data("x", [4, 3]), 2), buffer)
        fluid.optimizer.SGD(0.1).minimize(layers.mean(layers.fc(buffer, 1)))
        """,
        """
        buffer = layers.zeros([4, 2], "float32")
        buffer.stop_gradient = False
        layers.assign(layers.fc(fluid.data("x", [4, 3]), 2), buffer)
        fluid.optimizer.SGD(0.1).minimize(layers.mean(layers.fc(buffer, 1)))
        """,
    ),
    RuleExample("in a loop, a freed total gets a wrong gradient.", _SUMMED, _SUMMED),
    RuleExample(
        "only data is written.",
        """
        buffer = layers.zeros([4, 3], "float32")
        layers.assign(fluid.data("x", [4, 3]), buffer)
        fluid.optimizer.SGD(0.1).minimize(layers.mean(layers.fc(buffer, 1)))
        """,
    ),
]
_LOOPS = ("While", "StaticRNN", "DynamicRNN")


@repair("assign-into-constant", examples=_EXAMPLES, is_unsafe=True)
def assign_into_constant(facts: PassFacts) -> Iterator[Symptom]:
    """A learned value is written into a constant, which stays stopped, so what lies before it never trains.

    This is how the branches of a `Switch` hand out their result. The repair frees the constant. To keep it stopped on
    purpose, set its `stop_gradient` to True.
    """
    flags = facts.backward.flags
    for op in facts.backward.reached if facts.start.is_seen else ():
        for operand in op.gradient_inputs:
            constant = operand.tensor
            if not constant.writers or constant.op.name not in CONSTANTS or constant.writes or constant.is_discrete:
                continue
            writers = [each for each in constant.writers if any(map(flags.is_fed, each.gradient_inputs))]
            if op.mode == "static" and facts.is_stopped(operand) and any(each.time < op.time for each in writers):
                yield _symptom(constant.op, constant.writers)


def _symptom(constant: Op, writers: list[Op]) -> Symptom:
    message = "a learned value is written into this stopped constant, and gets no gradient through it"
    if any(map(_is_in_loop, writers)):
        advice = "Keep each round's value in a tensor array; in a loop, freeing the constant gives a wrong gradient."
        return Symptom(constant, None, message, None, (), advice)
    # A write that reads the constant overwrites what its own backward op needs.
    is_plain = all(each.name == "assign" and not _follows_a_read(each) for each in writers)
    advice = "Use the value itself, and leave the constant out."
    return Symptom(constant, None, message, None, (Repair(Action.FREE_RESULT),) if is_plain else (), advice)


def _follows_a_read(writer: Op) -> bool:
    return any(use.op.time < writer.time for use in writer.outputs[0].uses)


def _is_in_loop(op: Op) -> bool:
    block = op.block
    while block and block.kind not in _LOOPS:
        block = block.outer
    return block is not None
