"""Adding operators and tensors to the trace."""

import ast
from collections.abc import Iterator, Mapping

from ..dialects import operators
from ..dialects.operators import Role
from . import dtypes
from .graph import Backward, EvalCall, FlagWrite, Guard, Location, Op, Operand, Tensor, call_stack
from .state import Interpretation
from .values import AbstractValue, Choice, Instance, Items, NameOf, Passed, Unknown, options_of, tensors_in

_LONGEST_DEFERRAL = 4
_MOST_ESCAPED_KEPT = 100
"""So many tensors that went out of sight are carried over from one static backward pass to the next."""


def new_op(run: Interpretation, name: str, site: Location) -> Op:
    op = Op(name, site, 0, run.guard, run.mode, run.activation, block=run.block, layers=run.layers)
    if run.mode == "dygraph":
        op.untraced_by = None if run.untraced else _eval_in_force(run)
        op.is_traced = not (run.untraced or op.untraced_by)
    return op


def _eval_in_force(run: Interpretation) -> EvalCall | None:
    """The call of `eval()` that holds, unless some way to this code leaves training on."""
    options = [option for _, option in options_of(run.narrow(run.switches["eval"]))]
    switches = [option for option in options if isinstance(option, EvalCall)]
    return switches[0] if len(switches) == len(options) else None


def finish(run: Interpretation, op: Op, dtype: str | None, *, born_stopped: bool | None) -> Tensor:
    """Give the operator an output. Its inputs must be in the trace by now."""
    if not op.outputs:
        _add(run, op)
    op.outputs.append(Tensor(op, dtype, born_stopped))
    return op.outputs[-1]


def _add(run: Interpretation, op: Op) -> None:
    op.time = run.tick()
    run.trace.ops.append(op)
    if op.name in (operators.PARAMETER, "data"):
        op.block = None
    elif op.block and isinstance(op.site.node, ast.Subscript) and op.operands:
        op.block = op.operands[0].tensor.op.block  # Fluid slices a tensor in that tensor's own block.
    if op.block:
        op.block.ops.append(op)


def source(run: Interpretation, name: str, site: Location, dtype: str | None, *, born_stopped: bool | None) -> Tensor:
    """A tensor from an operator without inputs."""
    return finish(run, new_op(run, name, site), dtype, born_stopped=born_stopped)


def parameter(run: Interpretation, site: Location, attribute: AbstractValue, dtype: str | None = "float32") -> Tensor:
    """A parameter as a `ParamAttr`, a name or an initializer describes it."""
    settings = attribute.attributes if isinstance(attribute, Instance) else {"name": attribute}
    is_frozen = settings.get("trainable") is False and run.mode == "static"  # Dygraph still differentiates it.
    tensor = source(run, operators.PARAMETER, site, dtype, born_stopped=is_frozen)
    run.parameters.append(tensor)
    give_name(run, tensor, settings.get("name"))
    return tensor


def give_name(run: Interpretation, tensor: Tensor, name: AbstractValue) -> None:
    if isinstance(name, str):
        tensor.name, run.named[name] = name, tensor


def as_tensor(run: Interpretation, value: AbstractValue, site: Location) -> Tensor | None:
    """The tensor that a value must be, given the use that is made of it."""
    if isinstance(value, Unknown):
        if not value.tensor:
            value.tensor = value.make() if value.make else source(run, operators.UNKNOWN, site, None, born_stopped=None)
        return value.tensor
    return value if isinstance(value, Tensor) else None


def is_tensor(value: AbstractValue) -> bool:
    if isinstance(value, Choice):
        return any(is_tensor(option) for _, option in value.options)
    return isinstance(value, Tensor) or (isinstance(value, Unknown) and value.tensor is not None)


def may_be_tensor(value: AbstractValue) -> bool:
    if isinstance(value, Choice):
        return any(may_be_tensor(option) for _, option in value.options)
    return isinstance(value, Tensor) or (isinstance(value, Unknown) and not value.is_plain)


def apply(
    run: Interpretation, name: str, site: Location, arguments: Mapping[str, Passed], dtype: str | None = None
) -> Tensor:
    """Record an operator, and return its first output."""
    op = _with_operands(run, name, site, arguments)
    if "dtype" in arguments:
        dtype = dtypes.named(arguments["dtype"].value)
    else:
        dtype = dtype or operators.RESULT_DTYPES.get(name) or _inherited_dtype(op)
    return finish(run, op, dtype, born_stopped=None if name == operators.UNKNOWN else name in operators.BORN_STOPPED)


def write_into(run: Interpretation, name: str, site: Location, arguments: Mapping[str, Passed], target: Passed) -> None:
    """Record an operator whose output is a tensor that exists already."""
    for guard, option in options_of(target.value):
        if tensor := as_tensor(run, option, target.site or site):
            op = _with_operands(run, name, site, arguments)
            op.guard, op.outputs = op.guard | guard, [tensor]
            _add(run, op)
            tensor.writers.append(op)
            if tensor.op.name == operators.UNKNOWN:
                run.escape([tensor])


def _with_operands(run: Interpretation, name: str, site: Location, arguments: Mapping[str, Passed]) -> Op:
    op = new_op(run, name, site)
    for key, argument in arguments.items():
        if isinstance(argument.value, Tensor | Unknown | Items | Choice):
            op.operands += _operands(run, op, key, argument)
    for operand in op.operands:
        operand.tensor.uses.append(operand)
    return op


def apply_if_tensor(run: Interpretation, name: str, site: Location, arguments: Mapping[str, Passed]) -> AbstractValue:
    """Record an operator such as `*` or `astype`, or put that off until its result is used as a tensor."""
    values = [argument.value for argument in arguments.values()]
    if any(map(is_tensor, values)):
        return apply(run, name, site, arguments)
    dtype = dtypes.named(arguments["dtype"].value) if "dtype" in arguments else None
    if not any(map(may_be_tensor, values)):
        return Unknown(is_plain=True, dtype="bool" if name == operators.COMPARISON else dtype)
    unknowns = [option for value in values for _, option in options_of(value) if isinstance(option, Unknown)]
    depth = 1 + max(unknown.depth for unknown in unknowns)
    if depth > _LONGEST_DEFERRAL:  # Forget the start of a long chain, but not its last step.
        arguments = {
            key: given._replace(value=Unknown()) if may_be_tensor(given.value) else given
            for key, given in arguments.items()
        }
        depth = 1
    place = run.activation, run.block, run.layers

    def make() -> Tensor:
        later = run.activation, run.block, run.layers
        run.activation, run.block, run.layers = place
        tensor = apply(run, name, site, arguments)
        run.activation, run.block, run.layers = later
        return tensor

    return Unknown(make=make, depth=depth, dtype=dtype)


def set_flag(run: Interpretation, owner: AbstractValue, value: AbstractValue, site: Location) -> None:
    if tensor := as_tensor(run, owner, site):
        truth = run.decide(value)
        makers = set() if tensor.op.name == operators.UNKNOWN else set(call_stack(tensor.op.activation))
        run.flag_setters.update(each.function.node for each in call_stack(run.activation) if each not in makers)
        tensor.writes.append(FlagWrite(run.tick(), truth if isinstance(truth, bool) else None, run.guard, site))


def differentiate(
    run: Interpretation,
    api: str,
    site: Location,
    loss: AbstractValue,
    sources: AbstractValue = None,
    excluded: AbstractValue = None,
) -> Backward:
    roots = _all_as_tensors(run, loss, site)
    backward = Backward(site, time=0, roots=roots, api=api, activation=run.activation, guard=run.guard)
    if sources is not None:
        backward.sources = _all_as_tensors(run, sources, site)
    members = [option for _, group in options_of(excluded) if isinstance(group, Items) for option in group.values]
    by_name = [run.named.get(name) for name in members if isinstance(name, str)]
    by_name += [name.tensor for name in members if isinstance(name, NameOf)]
    backward.excluded = frozenset(tensors_in([*members, *by_name]))
    backward.time, backward.escaped = run.tick(), tuple(run.escaped)
    if run.mode == "dygraph" or len(run.escaped) > _MOST_ESCAPED_KEPT:
        run.escaped = []
    run.trace.backwards.append(backward)
    return backward


def _all_as_tensors(run: Interpretation, value: AbstractValue, site: Location) -> list[Tensor]:
    return [tensor for _, _, item in _members(value) if (tensor := as_tensor(run, item, site))]


def _members(value: AbstractValue) -> Iterator[tuple[Guard, int | None, AbstractValue]]:
    """Each thing that an argument may be or hold, with its conditions and its position if it is in a list."""
    for guard, option in options_of(value):
        if isinstance(option, Items):
            for position, item in enumerate(option.values):
                yield from ((guard | inner, position, member) for inner, member in options_of(item))
        else:
            yield guard, None, option


def _operands(run: Interpretation, op: Op, key: str, argument: Passed) -> Iterator[Operand]:
    role = operators.role_of(op.name, key)
    takes_tensor = key in operators.TENSOR_PARAMETERS
    written = argument.site.node if argument.site else None
    elements = written.elts if isinstance(written, ast.List | ast.Tuple) else None
    if elements and any(isinstance(element, ast.Starred) for element in elements):
        elements = None
    for guard, item, value in _members(argument.value):
        if (takes_tensor or is_tensor(value)) and (tensor := as_tensor(run, value, argument.site or op.site)):
            site, is_in_list = argument.site, item is not None
            if site and elements and item is not None and item < len(elements):
                site, is_in_list = Location(site.module, elements[item]), False
            guard = guard | op.guard if guard else op.guard
            yield Operand(op, tensor, key, item, role, guard, site, is_in_list, argument.is_relayed)


def _inherited_dtype(op: Op) -> str | None:
    """That of the first argument, if all its possible values agree."""
    inputs = op.inputs
    if not inputs or op.name == operators.UNKNOWN:
        return None
    if any(operand.tensor.op.name == operators.PARAMETER and operand.site is None for operand in inputs):
        return "float32"
    first = next((operand for operand in inputs if operand.role is Role.GRADIENT), inputs[0])
    possible = {operand.tensor.dtype for operand in op.given(first.parameter)}
    if first.item is not None:  # The items of a list have one dtype, so any that is known tells it.
        possible.discard(None)
    return possible.pop() if len(possible) == 1 else None
