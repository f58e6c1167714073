"""Calling a value: entering the project's own functions, and handing the rest to what knows them."""

import ast

from ..dialects import fluid_api, operators
from ..program.scopes import parameters_of
from . import (
    building,
    configs,
    containers,
    expressions,
    layers,
    long_collections,
    lookups,
    objects,
    paddle_calls,
    python_calls,
    relevance,
    scalars,
    statements,
    sublayers,
)
from .graph import Activation, Location, Tensor, call_stack
from .state import Interpretation, Store, may_train
from .values import (
    MISSING,
    AbstractValue,
    Choice,
    Class,
    EvaluatedCall,
    Frame,
    Function,
    Instance,
    Items,
    Library,
    Method,
    ModuleMembers,
    Partial,
    Passed,
    RecordType,
    Table,
    Unknown,
    plain,
)

DEEPEST = 40
_DEEPEST_WHEN_SPENT = 10
_MOST_RECURSION = 3


def call_value(run: Interpretation, callee: AbstractValue, call: EvaluatedCall) -> AbstractValue:
    if isinstance(callee, Library):
        owner, _, method = callee.name.rpartition(".")
        if method == "__init__" and isinstance(instance := call.get(0), Instance):
            return layers.construct(run, instance, owner, call.without_first())
        if owner in configs.DICTS and isinstance(table := call.get(0), Table):
            return containers.call_dict_method(run, table, method, call.without_first())
        if callee.name.startswith(("fluid.", "paddle.")):
            return paddle_calls.call_paddle(run, callee.name, call)
        if method == "minimize":
            return layers.call_any_method(run, callee, method, call)
        return python_calls.call_library(run, callee.name, call)
    if isinstance(callee, Function):
        run.trace.other_calls.add(call.site.node)
        return enter(run, callee, call)
    if isinstance(callee, Method):
        return call_method(run, callee.receiver, callee.name, call)
    if run.calls_deep >= DEEPEST or (run.steps_left <= 0 and run.calls_deep > _DEEPEST_WHEN_SPENT):
        return call_unknown(run, call)
    run.steps_left -= 1
    run.calls_deep += 1
    result = _call_object(run, callee, call)
    run.calls_deep -= 1
    return result


def call_method(run: Interpretation, receiver: AbstractValue, name: str, call: EvaluatedCall) -> AbstractValue:
    if isinstance(receiver, Items):
        return containers.call_list_method(run, receiver, name, call)
    if isinstance(receiver, Table):
        return containers.call_dict_method(run, receiver, name, call)
    if isinstance(receiver, Instance):
        return layers.call_method(run, receiver, name, call)
    if isinstance(receiver, ModuleMembers) and name == "get":
        return lookups.look_up(run, receiver.owner, call.get(0), call.site)
    if isinstance(receiver, str):
        return plain() if call.keywords else scalars.call_string_method(receiver, name, call.values())
    if isinstance(receiver, Unknown) and receiver.is_plain and name != "astype":
        return Unknown(is_plain=True, dtype=receiver.dtype)
    if isinstance(receiver, Tensor) or (isinstance(receiver, Unknown) and _is_called_as_tensor(receiver, name, call)):
        return paddle_calls.call_tensor_method(run, receiver, name, call)
    run.trace.unresolved.add(name)
    if name in ("train", "eval") and not call.values():
        layers.switch_mode(run, receiver, name, call)
    return layers.call_any_method(run, receiver, name, call)


def call_unknown(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    """Code out of sight may keep its arguments, and may compute its result from them."""
    run.trace.other_calls.add(call.site.node)
    values = call.values()
    run.escape(long_collections.search(run, values))
    sublayers.lose_sight_of(values)
    run.trace.unresolved.update(getattr(value.node, "name", "") for value in values if isinstance(value, Function))
    if not any(map(building.is_tensor, values)):
        return Unknown()
    arguments = {f"argument {index + 1}": Passed(value) for index, value in enumerate(values)}
    guard = run.guard

    def make() -> Tensor:
        later, run.guard = run.guard, guard
        tensor = building.apply(run, operators.UNKNOWN, call.site, arguments)
        run.guard = later
        return tensor

    return Unknown(make=make)


def enter(run: Interpretation, function: Function, call: EvaluatedCall, *, is_entry: bool = False) -> AbstractValue:
    node, module = function.node, function.frame.module
    only_handles_data = relevance.is_data_function(module, node) if is_entry else relevance.is_data_call(function, call)
    if only_handles_data:
        return plain()
    if _is_too_costly(run, function):
        run.trace.skipped.add(Location(module, node))
        run.escape(call.values(), blur=_may_set_flags(run, function))
        return call_unknown(run, call)
    run.entered.add(node)
    if not is_entry:
        run.trace.called.add(Location(module, node))
    run.notice(module)
    run.steps_left -= 1
    frame = Frame(module, module.index.opened_by[node], function.frame, run.journal, function)
    _bind_arguments(frame.variables, function, call)
    _bind_omitted(run, frame.variables, function, call)
    is_untraced = function.is_untraced or "no_grad" in objects.decorators(node)
    outer = run.activation, run.guard
    run.activation = Activation(Location(module, node), None if is_entry else call.site, run.activation)
    run.calls_deep += 1
    run.untraced += is_untraced
    if isinstance(node, ast.Lambda):
        frame.returns.append((run.guard, expressions.evaluate(run, frame, node.body)))
    elif statements.execute(run, frame, node.body) is statements.Exit.NEXT:
        frame.returns.append((run.guard, None))
    run.untraced -= is_untraced
    run.calls_deep -= 1
    run.activation, run.guard = outer
    if frame.yields is not None:
        return Items(frame.yields, is_exact=False)
    return run.join((guard - run.guard, value) for guard, value in frame.returns)


def instantiate(run: Interpretation, cls: Class, call: EvaluatedCall, *, is_entry: bool = False) -> Instance | Table:
    base = objects.library_base(run, cls)
    if base in configs.DICTS:
        return _instantiate_dict(run, configs.new_table(run, cls, base), cls, call, is_entry=is_entry)
    instance = Instance(cls, base)
    if layers.is_layer(instance.base):
        sublayers.record(run, instance, cls.node.name, call.site)
    initializer = objects.class_member(run, objects.lineage(run, cls), "__init__", instance, call.site)
    if isinstance(initializer, Function):
        enter(run, initializer, call, is_entry=is_entry)
    elif instance.base.startswith(("fluid.", "paddle.")):
        layers.construct(run, instance, instance.base, call)
    else:  # A dataclass or a named tuple, if it declares fields.
        declared = (line.target for line in cls.node.body if isinstance(line, ast.AnnAssign))
        if fields := [target.id for target in declared if isinstance(target, ast.Name)]:
            _fill(instance, fields, call)
        else:
            run.escape(call.values())
    return instance


def _instantiate_dict(run: Interpretation, table: Table, cls: Class, call: EvaluatedCall, *, is_entry: bool) -> Table:
    initializer = objects.class_member(run, objects.lineage(run, cls), "__init__", table, call.site)
    if isinstance(initializer, Function):
        enter(run, initializer, call, is_entry=is_entry)
        return table
    return containers.merge(run, table, call)


def _is_called_as_tensor(receiver: Unknown, method: str, call: EvaluatedCall) -> bool:
    if receiver.tensor or method in ("astype", "detach", "numpy") or (method == "backward" and not call.values()):
        return True
    return receiver.is_batch and fluid_api.signature(f"fluid.layers.{method}") is not None


def _call_object(run: Interpretation, callee: AbstractValue, call: EvaluatedCall) -> AbstractValue:
    if isinstance(callee, Instance):
        outer = run.layers
        run.layers += (callee.layer,) if callee.layer else ()
        result = _call_instance(run, callee, call)
        run.layers = outer
        return result
    if isinstance(callee, Class):
        return instantiate(run, callee, call)
    if isinstance(callee, Choice):
        return run.each(callee, lambda option: call_value(run, option, call))
    if isinstance(callee, Partial):
        early = callee.call
        kept = [argument._replace(is_relayed=True) for argument in early.positional]
        keywords = {key: argument._replace(is_relayed=True) for key, argument in early.keywords.items()}
        whole = EvaluatedCall(
            call.site, kept + call.positional, keywords | call.keywords, early.is_exact and call.is_exact
        )
        return call_value(run, callee.function, whole)
    if isinstance(callee, RecordType):
        record = Instance(None)
        _fill(record, callee.fields, call)
        return record
    if isinstance(callee, Unknown) and callee.is_batch:
        return callee
    if isinstance(callee, Unknown) and callee.candidates:
        return lookups.call_guess(run, callee, call)
    return call_unknown(run, call)


def _call_instance(run: Interpretation, callee: Instance, call: EvaluatedCall) -> AbstractValue:
    ancestors = objects.lineage(run, callee.cls) if callee.cls else []
    for name in ("__call__", "forward") if callee.base else ("__call__",):
        if (method := objects.class_member(run, ancestors, name, callee, call.site)) is not MISSING:
            return call_value(run, method, call)
    return layers.forward(run, callee, call)


def _fill(record: Instance, fields: list[str], call: EvaluatedCall) -> None:
    for position, name in enumerate(fields):
        record.children.values.append(record.attributes.setdefault(name, call.get(position, name, Unknown())))


def _is_too_costly(run: Interpretation, function: Function) -> bool:
    if run.calls_deep >= DEEPEST:
        return True
    if function.node not in run.entered:
        # A file that may lead to no training is not worth the whole project; each other file has its own turn.
        module = function.frame.module
        if module is run.trace.module or run.trains or run.steps_left > 0:
            return False
        is_skipped = not (run.looks_for_faults and may_train(module))
        run.has_skimmed |= is_skipped and relevance.may_use_paddle(module)
        return is_skipped
    depth = sum(activation.function.node is function.node for activation in call_stack(run.activation))
    return run.steps_left <= 0 or depth >= _MOST_RECURSION


def _may_set_flags(run: Interpretation, function: Function) -> bool:
    node = function.node
    return node not in run.entered or node in run.flag_setters or relevance.names_flag(function.frame.module, node)


def _bind_arguments(variables: Store, function: Function, call: EvaluatedCall) -> None:
    signature = function.node.args
    given = call.positional if function.receiver is MISSING else [Passed(function.receiver), *call.positional]
    positional = signature.posonlyargs + signature.args
    variables.update((parameter.arg, argument.value) for parameter, argument in zip(positional, given, strict=False))
    named = {parameter.arg for parameter in positional + signature.kwonlyargs}
    variables.update((name, argument.value) for name, argument in call.keywords.items() if name in named)
    if signature.vararg:
        rest = given[len(positional) :]
        variables[signature.vararg.arg] = Items(
            [item.value for item in rest], call.is_exact, [item.site for item in rest]
        )
    if signature.kwarg:
        table = variables[signature.kwarg.arg] = Table(is_exact=call.is_exact)
        for name, argument in call.keywords.items():
            if name not in named:
                table.entries[name], table.sites[name] = argument.value, argument.site


def _bind_omitted(run: Interpretation, variables: Store, function: Function, call: EvaluatedCall) -> None:
    signature = function.node.args
    defaults = [
        *zip(reversed(signature.posonlyargs + signature.args), reversed(signature.defaults), strict=False),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    for parameter, default in defaults:
        if not default or parameter.arg in variables:
            continue
        # An unseen caller may pass anything, but seldom a dtype of another kind.
        if call.is_exact or "dtype" in parameter.arg:
            if default not in function.defaults:
                function.defaults[default] = Unknown()  # Ends the evaluation if the default calls the function.
                function.defaults[default] = expressions.evaluate(run, function.frame, default)
            variables[parameter.arg] = function.defaults[default]
        elif isinstance(default, ast.Constant) and default.value is not None:
            variables[parameter.arg] = plain()
    for parameter in parameters_of(signature):
        if parameter.arg not in variables:
            variables[parameter.arg] = Unknown()
