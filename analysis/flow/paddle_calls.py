"""Calls of Paddle's functions, and the methods of tensors."""

import ast
import re
from collections.abc import Mapping, Sequence
from functools import cache, partial

from ..dialects import additions, fluid_api, operators
from ..dialects.signatures import Signature
from ..program.modes import Mode
from ..program.module import Module, per_module
from . import building, calls, control_flow, dtypes, layers, programs
from .graph import Location, Tensor, call_stack
from .state import Interpretation
from .values import (
    CONSTANTS,
    AbstractValue,
    EvaluatedCall,
    Function,
    Instance,
    Items,
    NameOf,
    Passed,
    Unknown,
    plain,
    tensors_in,
    values_of,
)

NO_GRAD = frozenset({"fluid.dygraph.no_grad", "paddle.no_grad", "paddle.imperative.no_grad"})
GUARDS = frozenset({"fluid.dygraph.guard", "paddle.imperative.guard"})
_MODE_SWITCHES: dict[str, Mode] = {
    **dict.fromkeys(("enable_dygraph", "enable_imperative", "disable_static"), "dygraph"),
    **dict.fromkeys(("disable_dygraph", "disable_imperative", "enable_static"), "static"),
}
_OPERATOR_HOMES = ("fluid.layers", "paddle", "paddle.tensor", "paddle.nn.functional", "paddle.static.nn")
_SAME_IN_2_0 = operators.WITHOUT_GRADIENT - {"where"} | {"cast", "stack", "concat", "assign", "grid_sampler", "split"}
"""The other `paddle.` functions differ from fluid's of the same name, so only their inputs are followed."""
_READERS = frozenset({"py_reader", "create_py_reader_by_data", "DataLoader", "PyReader", "from_generator"})
_MOST_PARTS = 64
_ASKS_FOR_VERSION = re.compile(r"__version__|full_version|hasattr\(\s*(paddle|fluid|layers|dygraph)\b")


def call_paddle(run: Interpretation, name: str, call: EvaluatedCall) -> AbstractValue:
    home, _, short = name.rpartition(".")
    run.trace.uses_fluid |= fluid_api.is_fluid(name)
    note_versions(run, name, call)
    if short in _MODE_SWITCHES:
        run.mode, run.is_mode_known = _MODE_SWITCHES[short], True
        return None
    if name in NO_GRAD and isinstance(function := call.get(0, "func"), Function):
        return Function(
            function.node, function.frame, function.owner, function.receiver, function.defaults, is_untraced=True
        )
    if name in NO_GRAD or name in GUARDS:
        return Instance(None, name)
    if short in ("in_dygraph_mode", "in_dynamic_mode"):
        return run.mode == "dygraph"
    if short in ("to_variable", "to_tensor"):
        return _to_variable(run, call)
    if short in ("append_backward", "gradients", "calc_gradient", "grad"):
        return _differentiate(run, short, bound(name, call, ("outputs", "inputs")), call.site)
    if short in _READERS:
        return _reader(run, call.site, bound(name, call))
    if short == "default_startup_program":
        return run.startup
    if short == "program_guard":
        return programs.guard(bound(name, call))
    if short == "save_inference_model":
        run.executions += 1
    elif short == "Print":
        return call.get(0, "input")
    elif short[:1].isupper():
        return layers.construct(run, Instance(None), name, call)
    elif name in ("fluid.data", "fluid.layers.data", "paddle.data", "paddle.static.data"):
        return _data(run, call.site, bound(name, call, ("name", "shape", "dtype")))
    elif _is_fluid_operator(name):
        return _operator(run, short, name, call)
    elif home in _OPERATOR_HOMES and short != "batch" and any(map(building.may_be_tensor, call.values())):
        return building.apply(run, name, call.site, bound(name, call, ("x",)))
    if home.startswith("fluid.contrib") or not fluid_api.is_fluid(name):
        return calls.call_unknown(run, call)
    return Instance(None, name)


def note_versions(run: Interpretation, name: str, call: EvaluatedCall) -> None:
    """A call of what older releases lack rules them out, unless the code is ready for them."""
    if spans := additions.spans_needed(name, call.keywords) - run.trace.spans_needed:
        sites = [call.site, *(activation.site for activation in call_stack(run.activation) if activation.site)]
        if not any(map(_may_have_fallback, sites)):
            run.trace.spans_needed_in.setdefault(call.site.module, set()).update(spans)
            is_sure = run.journal is None and not run.choosing
            if is_sure or call.site.module is run.trace.module:
                run.trace.spans_needed |= spans


def _may_have_fallback(site: Location) -> bool:
    for holder in site.module.ancestors(site.node):
        if isinstance(holder, ast.If | ast.IfExp) and _asks_for_version(site.module):
            return True
        for handler in holder.handlers if isinstance(holder, ast.Try) else ():
            if not handler.type or re.search("AttributeError|TypeError|^Exception", site.module.code(handler.type)):
                return True
    return False


@per_module
def _asks_for_version(module: Module) -> bool:
    return bool(_ASKS_FOR_VERSION.search(module.text))


def bound(name: str, call: EvaluatedCall, positional: tuple[str, ...] = ()) -> dict[str, Passed]:
    """The arguments by the parameter names of a fluid function, or else by those in `positional`."""
    signature = fluid_api.signature(name)
    return by_name(call, signature.positional if signature else positional)


def by_name(call: EvaluatedCall, names: Sequence[str] = ()) -> dict[str, Passed]:
    """No argument is refused, since a call that does not fit 1.8.5 may be right on another version."""
    arguments = {
        names[index] if index < len(names) else f"argument {index + 1}": argument
        for index, argument in enumerate(call.positional)
    } | call.keywords
    return {key: arguments[key] for key in names if key in arguments} | arguments


def constant_settings(name: str, values: Mapping[str, AbstractValue], *, is_exact: bool = True) -> dict[str, object]:
    """The arguments of a fluid API that are known constants, with the defaults of those that were left out."""
    settings = {**_constant_defaults(name), **values} if is_exact else values
    return {key: value for key, value in settings.items() if isinstance(value, CONSTANTS)}


@cache
def _constant_defaults(name: str) -> dict[str, AbstractValue]:
    signature = fluid_api.signature(name)
    defaults = signature.defaults if signature else {}
    return {key: default.value for key, default in defaults.items() if isinstance(default, ast.Constant)}


def tensor_attribute(tensor: Tensor, name: str) -> AbstractValue | None:
    if name == "dtype":
        return dtypes.as_value(tensor.dtype)
    if name == "name":
        return NameOf(tensor)
    return plain() if name in ("shape", "stop_gradient", "lod_level", "persistable", "trainable", "type") else None


def call_tensor_method(run: Interpretation, receiver: AbstractValue, name: str, call: EvaluatedCall) -> AbstractValue:
    """The receiver is a tensor, or unknown."""
    written = getattr(getattr(call.site.node, "func", None), "value", None)
    this = {"x": Passed(receiver, Location(call.site.module, written) if written else None)}
    if name == "astype":
        return building.apply_if_tensor(run, "cast", call.site, this | {"dtype": Passed(call.get(0, "dtype"))})
    if name == "detach":
        return building.apply(run, "detach", call.site, this)
    if name == "backward":
        building.differentiate(run, "backward", call.site, receiver)
        return None
    if name in ("numpy", "gradient", "clear_gradient", "set_value", "item"):
        for tensor in tensors_in([receiver]):
            tensor.is_read = True
        return plain()
    return building.apply(run, f"paddle.{name}", call.site, this | by_name(call))


def _is_fluid_operator(name: str) -> bool:
    home, _, short = name.rpartition(".")
    is_fluid = home in ("fluid.layers", "fluid.nets") or name in ("fluid.embedding", "fluid.one_hot")
    return is_fluid or (home in _OPERATOR_HOMES and short in _SAME_IN_2_0)


def _operator(run: Interpretation, short: str, name: str, call: EvaluatedCall) -> AbstractValue:
    fluid_name = name if fluid_api.is_fluid(name) else f"fluid.layers.{short}"
    arguments = bound(fluid_name, call)
    values = values_of(arguments)
    if short in ("read_file", "double_buffer"):
        reader = values.get("reader")
        is_followed = short == "double_buffer" or isinstance(reader, Items | Tensor)
        return reader if is_followed else _reader(run, call.site, {})
    if short in control_flow.FUNCTIONS and call.is_exact:
        return control_flow.FUNCTIONS[short](run, call.site, arguments)
    if short == "create_parameter":
        tensor = building.parameter(run, call.site, values.get("attr"), dtypes.named(values.get("dtype")))
        building.give_name(run, tensor, values.get("name"))
        return tensor
    if short == "assign" and values.get("output") is not None:
        target = arguments.pop("output")
        building.write_into(run, short, call.site, arguments, target)
        return target.value
    targets = [values[key] for key in ("out", "output", "cond") if values.get(key) is not None]
    if short in operators.NOT_FOLLOWED or targets or not call.is_exact:
        return calls.call_unknown(run, call)
    if short == "assign" and isinstance(given := values.get("input"), Unknown) and given.is_plain:
        return building.source(run, "assign", call.site, given.dtype, born_stopped=False)
    first = _apply_fluid(run, short, fluid_api.signature(fluid_name), call.site, arguments)
    first.op.settings = constant_settings(fluid_name, values)
    return _results(run, first, values)


def _apply_fluid(
    run: Interpretation, short: str, signature: Signature | None, site: Location, arguments: dict[str, Passed]
) -> Tensor:
    """Record one of fluid's operators, with the default dtype and the parameters that its signature implies."""
    values, dtype = values_of(arguments), None
    if signature and "dtype" in signature.defaults and short not in operators.RESULT_DTYPES:
        dtype = dtypes.named(getattr(signature.defaults["dtype"], "value", None))
    if values.get("dtype", "") is None or short == "sampling_id":
        arguments.pop("dtype", None)
    if signature and "param_attr" in signature.parameters:
        if not (run.is_mode_known or run.untraced or run.switches["eval"]):  # Only dygraph code does those.
            run.mode = "static"
        for key, part in (("param_attr", "weight"), ("bias_attr", "bias")):
            if key in signature.parameters and values.get(key) is not False:
                arguments[part] = Passed(building.parameter(run, site, values.get(key)))
    return building.apply(run, "sums" if short == "sum" else short, site, arguments, dtype)


def _results(run: Interpretation, first: Tensor, values: dict[str, AbstractValue]) -> AbstractValue:
    """What the operator's call returns: its first output, or a list that starts with it."""
    op = first.op
    if op.name in operators.WITH_INDICES:
        return Items([first, building.finish(run, op, "int64", born_stopped=True)])
    another = partial(building.finish, run, op, first.dtype, born_stopped=first.born_stopped)
    count: AbstractValue = operators.RESULT_COUNTS.get(op.name, 0)
    if op.name in operators.SPLITS:
        count = values.get("num_or_sections", values.get("num"))
        count = len(count.values) if isinstance(count, Items) and count.is_exact else count
        if not (isinstance(count, int) and 0 < count <= _MOST_PARTS):
            first.is_read = True  # It stands for no part in particular.
            return Unknown(make=another, is_batch=True)
    elif op.name == "softmax_with_cross_entropy" and values.get("return_softmax") is True:
        count = 2
    return Items([first, *(another() for _ in range(count - 1))]) if isinstance(count, int) and count else first


def _data(run: Interpretation, site: Location, arguments: dict[str, Passed]) -> Tensor:
    run.mode = "static"
    values = values_of(arguments)
    stopped = values.get("stop_gradient", True)
    dtype = dtypes.named(values.get("dtype", "float32"))
    tensor = building.source(run, "data", site, dtype, born_stopped=stopped if isinstance(stopped, bool) else None)
    building.give_name(run, tensor, values.get("name"))
    return tensor


def _to_variable(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    run.mode = "dygraph"
    value = call.get(0, "value", call.named("data"))
    if building.is_tensor(value) or (isinstance(value, Unknown) and value.is_batch):
        return value
    dtype = dtypes.named(call.named("dtype")) or (value.dtype if isinstance(value, Unknown) else None)
    stopped = call.named("stop_gradient", True)
    return building.source(
        run, "to_variable", call.site, dtype, born_stopped=stopped if isinstance(stopped, bool) else None
    )


def _reader(run: Interpretation, site: Location, arguments: dict[str, Passed]) -> AbstractValue:
    """A reader stands for its batches, since reading, calling and looping over it all give those."""
    declared = values_of(arguments).get("dtypes")
    if isinstance(declared, Items) and declared.is_exact:
        fields: list[AbstractValue] = [
            building.source(run, "read_file", site, dtypes.named(dtype), born_stopped=True) for dtype in declared.values
        ]
        return fields[0] if len(fields) == 1 else Items(fields)
    return Unknown(make=partial(building.source, run, "read_file", site, None, born_stopped=True), is_batch=True)


def _differentiate(run: Interpretation, api: str, arguments: dict[str, Passed], site: Location) -> AbstractValue:
    values = values_of(arguments)
    if api == "grad":
        run.mode = "dygraph"
    loss = next(iter(values.values()), None)
    building.differentiate(run, api, site, loss, values.get("inputs"), values.get("no_grad_set"))
    return Unknown()
