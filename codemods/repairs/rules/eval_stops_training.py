import ast
from collections.abc import Iterator

from ....analysis.flow.graph import EvalCall, LayerRecord, Op, are_compatible
from ....analysis.program.scopes import position
from ....analysis.program.uses import assigned_target
from ..faults import Action, Repair
from ..rule import PassFacts, RuleExample, Symptom, repair

_DISTILLING = """
    with fluid.dygraph.guard():
        student = fluid.dygraph.Linear(3, 1)
        teacher = fluid.dygraph.Linear(3, 1)
        {}
        x = fluid.dygraph.to_variable(batch)
        layers.mean(student(x) - teacher(x).detach()).backward()
    """
_NEXT_LINE = "\n" + " " * 8
_NEVER_BACK = """
    with fluid.dygraph.guard():
        net = fluid.dygraph.Linear(3, 1)
        net.eval()
        layers.mean(net(fluid.dygraph.to_variable(batch))).backward()
    """
_EXAMPLES = [
    RuleExample(
        "a teacher is put in evaluation mode.",
        _DISTILLING.format("teacher.eval()"),
        _DISTILLING.format(f"teacher.eval(){_NEXT_LINE}student.train()"),
    ),
    RuleExample("the model itself is left in evaluation mode.", _NEVER_BACK, _NEVER_BACK),
    RuleExample("`train()` comes last.", _DISTILLING.format(f"teacher.eval(){_NEXT_LINE}student.train()")),
]
_MOST_ANCESTORS = 500


@repair("eval-stops-training", applies=lambda dialect: dialect.eval_switches_tracer, examples=_EXAMPLES, is_unsafe=True)
def eval_stops_training(facts: PassFacts) -> Iterator[Symptom]:
    """After `eval()` of any Layer, such as a teacher, no gradient is recorded for any other.

    `backward()` then does nothing from 1.8 on. The repair calls `train()` of another Layer right after it. The
    teacher's batch norm stays in evaluation mode, but `layers.dropout` follows the last call, also inside the teacher.
    """
    start = facts.start
    for root in start.roots if start.is_seen and start.api == "backward" else ():
        switch = root.op.untraced_by
        if switch and are_compatible(root.op.guard, start.guard):
            students = [layer for layer in _outermost_layers(root.op) if _is_apart(layer, switch.layer)]
            repairs = [repair for layer in students if (repair := _training(layer, switch))]
            yield Symptom(
                facts.stand_in("eval", switch.site, switch.activation),
                None,
                "this ends the recording of gradients for every Layer, and no `train()` comes before the next loss",
                None,
                tuple(repairs[:1]),
                "Call `train()` of the Layer that is to learn, before its forward pass.",
            )


def _is_apart(layer: LayerRecord, evaluated: LayerRecord | None) -> bool:
    return evaluated is not None and not layer.is_within(evaluated) and not evaluated.is_within(layer)


def _outermost_layers(loss: Op) -> list[LayerRecord]:
    """Those that the loss is computed with, in the order in which they ran."""
    found = [loss]
    seen = {loss}
    for op in found:  # It grows meanwhile.
        if len(found) < _MOST_ANCESTORS and op.name != "detach":
            new = {use.tensor.op for use in op.gradient_inputs} - seen
            seen |= new
            found += sorted(new, key=lambda each: each.time)
    return list(dict.fromkeys(op.layers[0] for op in sorted(found, key=lambda each: each.time) if op.layers))


def _training(layer: LayerRecord, switch: EvalCall) -> Repair | None:
    """By the name that the Layer was given in the same function, once both it and the `eval()` have run."""
    module, call = switch.site
    target = assigned_target(module, layer.site.node) if layer.site.module is module else None
    if not target or module.scope(target) is not module.scope(call) or not isinstance(module.parent(call), ast.Expr):
        return None
    made, switched = module.statement(target), module.statement(call)
    if position(made) > position(switched) and module.block(made) is not module.block(switched):
        return None
    last = max(position(made), position(switched))
    return Repair(Action.ADD_BELOW, code=f"{module.code(target)}.train()", place=last)
