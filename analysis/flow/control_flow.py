"""The loops and branches of a static graph."""

from collections.abc import Callable, Mapping

from . import building, calls, containers, paddle_calls
from .graph import BlockKind, ControlBlock, Location, Tensor
from .state import Interpretation
from .values import AbstractValue, BlockOpener, EvaluatedCall, Instance, Items, Passed, Table, Unknown, values_of

_CONSTRUCTS: dict[str, BlockKind] = {
    "fluid.layers.While": "While",
    "fluid.layers.Switch": "Switch",
    "fluid.layers.IfElse": "IfElse",
    "fluid.layers.StaticRNN": "StaticRNN",
    "fluid.layers.DynamicRNN": "DynamicRNN",
}
_OPENERS = frozenset({"block", "step", "case", "default", "true_block", "false_block"})


def is_construct(instance: Instance) -> bool:
    return instance.base in _CONSTRUCTS


def call_method(run: Interpretation, construct: Instance, name: str, call: EvaluatedCall) -> AbstractValue:
    if name in _OPENERS:
        return BlockOpener(_CONSTRUCTS[construct.base], call.site)
    if not (construct.base.endswith("RNN") and call.is_exact):
        return calls.call_unknown(run, call)
    arguments = paddle_calls.bound(f"{construct.base}.{name}", call)
    if name in ("step_input", "static_input", "memory"):
        given = arguments.get("init" if name == "memory" else "x")
        return _made_by_rnn(run, name, call.site, given)
    if name == "update_memory" and len(arguments) == 2:
        memory, value = arguments.values()
        building.write_into(run, name, call.site, {"x": value}, memory)
    elif name in ("output", "step_output"):
        for output in call.values():
            containers.append(run, construct.children, output)
    else:
        return calls.call_unknown(run, call)
    return None


def results(run: Interpretation, construct: Instance, call: EvaluatedCall) -> AbstractValue:
    """What calling an RNN gives after its block."""
    outputs = construct.children
    if not (outputs.values and outputs.is_exact):
        run.escape([outputs])
        return Unknown()
    tensors: list[AbstractValue] = [_made_by_rnn(run, "rnn", call.site, Passed(output)) for output in outputs.values]
    return Items(tensors) if len(tensors) > 1 else tensors[0]


def _made_by_rnn(run: Interpretation, name: str, site: Location, given: Passed | None) -> Tensor:
    tensor = building.apply(run, name, site, {"x": given} if given else {})
    tensor.born_stopped = None  # It comes from several hidden operators, whose flags differ between releases.
    return tensor


def _run_block(
    run: Interpretation, kind: BlockKind, site: Location, function: AbstractValue, *arguments: AbstractValue
) -> AbstractValue:
    outer = run.block
    if run.mode == "static":
        run.block = ControlBlock(kind, site, outer)
    result = calls.call_value(run, function, EvaluatedCall(site, [Passed(value) for value in arguments]))
    run.block = outer
    return result


def _branches(run: Interpretation, site: Location, arguments: Mapping[str, Passed]) -> AbstractValue:
    values = values_of(arguments)
    listed = values.get("pred_fn_pairs", values.get("branch_fns", Items([])))
    members = listed.entries.values() if isinstance(listed, Table) else containers.elements(run, listed).values
    functions = [member.values[-1] if isinstance(member, Items) and member.values else member for member in members]
    functions += [values[key] for key in ("true_fn", "false_fn", "default") if values.get(key) is not None]
    run.escape([_run_block(run, "cond", site, function) for function in functions])
    return Unknown()


def _while_loop(run: Interpretation, site: Location, arguments: Mapping[str, Passed]) -> AbstractValue:
    values = values_of(arguments)
    carried = containers.elements(run, values.get("loop_vars")).values
    run.escape([*carried, _run_block(run, "While", site, values.get("body"), *carried)])
    return Unknown()


FUNCTIONS: dict[str, Callable[[Interpretation, Location, Mapping[str, Passed]], AbstractValue]] = {
    **dict.fromkeys(("cond", "case", "switch_case"), _branches),
    "while_loop": _while_loop,
}
