from collections.abc import Iterator

from ....analysis.usage.repeated_indices import why_index_repeats
from ..call_settings import written_arguments
from ..faults import Action, Repair
from ..rule import PassFacts, RuleExample, Symptom, repair

_PICKING = """
    table = layers.fc(fluid.data("x", [4, 3]), 2)
    picked = layers.gather(table, fluid.data("rows", [{}], "int32"){})
    fluid.optimizer.SGD(0.1).minimize(layers.mean(picked))
    """
_EXAMPLES = [
    RuleExample("five rows are taken out of four.", _PICKING.format(5, ""), _PICKING.format(5, ", overwrite=False")),
    RuleExample("nothing shows that a row is taken twice.", _PICKING.format(3, "")),
]


@repair("repeated-index", examples=_EXAMPLES, is_unsafe=True)
def repeated_index(facts: PassFacts) -> Iterator[Symptom]:
    """`gather` takes a row several times, and keeps the gradient of only one copy.

    It is reported where the source shows the repeats: the index is longer than the table, lists a row twice, or is
    drawn with replacement. The repair, `overwrite=False`, adds the gradients up; 2.0 beta's dygraph ignores it.
    """
    for op in facts.reached(["gather"]):
        given = written_arguments(*op.site, "gather")
        if "overwrite" in given or not {"input", "index"} <= given.keys():
            continue
        is_trained = any(map(facts.backward.flags.is_fed, op.gradient_inputs))
        if is_trained and (reason := why_index_repeats(op.site.module, given["index"], given["input"])):
            message = f"the index repeats rows, as {reason}, and `gather` keeps the gradient of one copy of each"
            yield Symptom(op, None, message, None, (Repair(Action.ADD_UP_REPEATS),), "Pass `overwrite=False`.")
