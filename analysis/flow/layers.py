"""Objects of Paddle's classes: dygraph layers and their containers, optimizers, executors and programs."""

import re

from ..dialects import fluid_api, operators
from . import building, calls, containers, control_flow, long_collections, paddle_calls, programs, sublayers
from .graph import EvalCall, Tensor
from .state import Interpretation
from .values import AbstractValue, EvaluatedCall, Instance, Items, Passed, Table, Unknown, plain, tensors_in, values_of

_LAYER_HOMES = ("fluid.dygraph.", "paddle.nn.", "paddle.imperative.")
_OPERATORS = {"BatchNorm": "batch_norm", "InstanceNorm": "instance_norm", "Embedding": "embedding", "NCE": "nce"}
_BETA_NORM = re.compile(r"(BatchNorm|InstanceNorm)[123]d")
_WITH_PARAMETERS = re.compile(r"Linear|FC|Conv|Norm|Embedding|PRe|Bilinear|GRU|LSTM|RNN|NCE|Attention|Transformer")
_CONTAINERS = ("Sequential", "LayerList", "ParameterList")


def is_layer(base: str) -> bool:
    return base.startswith(_LAYER_HOMES) or base == "paddle.Model"


def is_container(instance: Instance) -> bool:
    return instance.base.endswith(_CONTAINERS)


def construct(run: Interpretation, instance: Instance, name: str, call: EvaluatedCall) -> AbstractValue:
    """Run the `__init__` of a class of Paddle."""
    kind = name.rpartition(".")[2]
    instance.base = name
    if kind == "DataParallel":
        return call.get(0, "layers")
    settings = values_of(paddle_calls.bound(name, call))
    paddle_calls.note_versions(run, name, call)
    run.optimizers += ".optimizer." in name
    if is_layer(name):
        sublayers.record(run, instance, kind, call.site)
        instance.settings = paddle_calls.constant_settings(name, settings, is_exact=call.is_exact)
    if name == "paddle.Model":
        instance.attributes["network"] = call.get(0, "network")
    elif kind in _CONTAINERS:
        instance.children = _contained(run, kind, call)
        sublayers.register(instance, instance.children.values)
    elif not is_layer(name):
        instance.attributes.update(settings.items())
    elif _WITH_PARAMETERS.search(kind):
        run.trace.uses_fluid |= bool(_BETA_NORM.fullmatch(kind))
        _add_parameters(run, instance, settings, call)
    return instance


def forward(run: Interpretation, layer: Instance, call: EvaluatedCall) -> AbstractValue:
    """Call an object of Paddle."""
    kind = layer.base.rpartition(".")[2]
    if control_flow.is_construct(layer):
        return control_flow.results(run, layer, call)
    if not is_layer(layer.base) or kind == "Layer" or not call.is_exact:
        return calls.call_unknown(run, call)
    if not run.is_mode_known:
        run.mode = "dygraph"
    if kind == "Sequential":
        return _run_in_turn(run, layer, call)
    if norm := _BETA_NORM.fullmatch(kind):
        kind = norm[1]
    arguments = paddle_calls.by_name(call, ("input", "label" if kind == "NCE" else "y"))
    if "x" in arguments:
        arguments["input"] = arguments.pop("x")
    arguments.update((key, Passed(layer.attributes[key])) for key in ("weight", "bias") if key in layer.attributes)
    result = building.apply(run, _OPERATORS.get(kind, kind), call.site, arguments)
    result.op.settings = layer.settings
    if re.search("GRU|LSTM|RNN", kind):
        return Unknown(make=lambda: building.finish(run, result.op, result.dtype, born_stopped=False), is_batch=True)
    return result


def call_method(run: Interpretation, receiver: Instance, name: str, call: EvaluatedCall) -> AbstractValue:
    if name == "__init__":
        return construct(run, receiver, receiver.base, call) if receiver.base.startswith(("fluid", "paddle")) else None
    if name in ("forward", "__call__"):
        return forward(run, receiver, call)
    if name in ("add_sublayer", "add_parameter"):
        key, member = call.get(0, "name"), call.get(1, name.removeprefix("add_"))
        run.store(receiver.attributes, key, member)
        containers.append(run, receiver.children, member)
        sublayers.register(receiver, [member])
        return member
    if name == "create_parameter":
        attribute = next((value for value in call.values() if isinstance(value, Instance)), None)
        return building.parameter(run, call.site, call.named("attr", attribute))
    if name == "all_parameters":
        return Items(_parameters(run), is_exact=False)
    if name in ("parameters", "named_parameters") and receiver.layer:
        receiver.layer.gave_parameters = True
    if name == "parameters":
        return Items(_parameters(run, receiver), is_exact=False)
    if name == "named_parameters":
        return Items([Items([plain(), tensor]) for tensor in _parameters(run, receiver)], is_exact=False)
    if name in ("train", "eval") and is_layer(receiver.base):
        switch_mode(run, receiver, name, call)
        return None
    if name in ("fit", "train_batch") and receiver.base == "paddle.Model":
        batch = Passed(building.source(run, "read_file", call.site, None, born_stopped=True))
        output = calls.call_value(
            run, receiver.attributes.get("network"), EvaluatedCall(call.site, [batch], is_exact=False)
        )
        building.differentiate(run, name, call.site, output)
        return None
    if name == "scale_loss":
        return call.get(0, "loss")
    if name in ("append", "extend", "insert") and is_container(receiver):
        containers.call_list_method(run, receiver.children, name, call)
        sublayers.register(receiver, call.values())
        return receiver
    if control_flow.is_construct(receiver):
        return control_flow.call_method(run, receiver, name, call)
    if name == "var" and isinstance(key := call.get(0, "name"), str):
        return run.named.get(key) or Unknown()
    if name in ("global_block", "current_block", "block"):
        return receiver
    return call_any_method(run, receiver, name, call)


def call_any_method(run: Interpretation, receiver: AbstractValue, name: str, call: EvaluatedCall) -> AbstractValue:
    """Optimizers and executors are often wrapped or made out of sight, so their methods are known by name."""
    loss = call.get(0, "loss")
    if name in ("minimize", "backward") and building.may_be_tensor(loss):
        if run.mode == "static" or not run.trace.backwards:  # In dygraph it follows a `backward`, seen or not.
            backward = building.differentiate(run, name, call.site, loss, excluded=call.get(3, "no_grad_set"))
            backward.startup = programs.known(call.get(1, "startup_program") or run.startup)
            if name == "minimize" and isinstance(receiver, Instance) and ".optimizer." in receiver.base:
                backward.optimizer = receiver.base
        return Unknown()
    is_executor = isinstance(receiver, Instance) and receiver.base.endswith("Executor")
    if is_executor or (name == "run" and {"feed", "fetch_list"} & call.keywords.keys()):
        run.executions += 1
        if name == "run":
            programs.note_run(run, call)
        return plain()
    if name == "run" and call.get(0, "program") is run.startup:
        programs.note_run(run, call)
    return calls.call_unknown(run, call)


def switch_mode(run: Interpretation, receiver: AbstractValue, name: str, call: EvaluatedCall) -> None:
    """On fluid, `train()` and `eval()` switch the tracer, not one layer."""
    layer = receiver.layer if isinstance(receiver, Instance) else None
    run.store(run.switches, "eval", EvalCall(call.site, run.activation, layer) if name == "eval" else None)


def sublayer_table(layer: Instance) -> Table:
    members = layer.attributes.items()
    return Table({key: member for key, member in members if isinstance(member, Instance) and is_layer(member.base)})


def _parameters(run: Interpretation, layer: Instance | None = None) -> list[AbstractValue]:
    """Those of the layer, or else of the whole program."""
    if run.spare_items < 0:
        long_collections.drop(run, run.parameters)
        run.parameters.clear()
        return [Unknown()]
    if not layer:
        return list(run.parameters)
    return [tensor for tensor in tensors_in([layer], through_objects=True) if tensor.op.name == operators.PARAMETER]


def _contained(run: Interpretation, kind: str, call: EvaluatedCall) -> Items:
    """The layers given to a container, each of which may be in a `(name, layer)` pair."""
    listed = call.values() if kind == "Sequential" else containers.elements(run, call.get(0, default=Items([]))).values
    members = [item.values[-1] if isinstance(item, Items) and item.values else item for item in listed]
    is_exact = call.is_exact and all(item.is_exact for item in call.values() if isinstance(item, Items))
    return Items(members, is_exact)


def _add_parameters(
    run: Interpretation, layer: Instance, settings: dict[str, AbstractValue], call: EvaluatedCall
) -> None:
    weight = settings.get("param_attr", settings.get("weight_attr"))
    for key, attribute in (("weight", weight), ("bias", settings.get("bias_attr"))):
        if attribute is False or (key == "bias" and layer.base.endswith("Embedding")):
            continue
        tensor = layer.attributes[key] = building.parameter(run, call.site, attribute)
        tensor.born_stopped = False
        if "BatchNorm" in layer.base:
            rate = weight.attributes.get("learning_rate") if isinstance(weight, Instance) else None
            has_fixed_statistics = settings.get("use_global_stats") is True or not fluid_api.is_fluid(layer.base)
            tensor.born_stopped = rate == 0 and has_fixed_statistics


def _run_in_turn(run: Interpretation, sequence: Instance, call: EvaluatedCall) -> AbstractValue:
    if not call.positional:
        return calls.call_unknown(run, call)
    argument = call.positional[0]
    long_collections.charge(run, sequence.children)
    for layer in sequence.children.values:
        result = calls.call_value(run, layer, EvaluatedCall(call.site, [argument]))
        # Freeing the first input frees the output of a layer that only transforms it, such as a pool.
        passes_flag = isinstance(layer, Instance) and not layer.cls and isinstance(result, Tensor)
        argument = Passed(result, argument.site if passes_flag else None, is_relayed=True)
    return argument.value
