"""The result of a Paddle function. A modern one is read as its predecessor in fluid, but where the two differ."""

import ast
from dataclasses import replace

from ..dialects import fluid_api
from ..dialects.signatures import parse_signature
from ..dialects.successors import PREDECESSORS, ModernParameters, parameters_of_successor
from ..program.module import Module
from . import lod
from .arguments import Arguments, arguments_of
from .attributes import PROGRAM
from .evaluator import Evaluator
from .facts import ANYTHING, READ_ARRAY, TENSOR, TEXT, Facts, broadcast, either, mapping, several
from .fluid_results import FUNCTIONS, Rule, layer_names, reduced, without_axes
from .objects import made_by_outside

_NAMED = layer_names("data create_parameter") | {"fluid.data"}
_UNBATCHED = layer_names("create_parameter create_global_var assign range zeros ones fill_constant shape")
_OF_ONE_TENSOR = layer_names("cast fc reshape slice squeeze unsqueeze")
_REDUCTIONS = layer_names("reduce_sum reduce_mean reduce_max reduce_min reduce_prod")
_WITHOUT_FEATURES = layer_names("argmax argmin sequence_mask squeeze")
_KEEPING_SHAPE = layer_names("abs cast clip exp log pow reciprocal relu rsqrt scale sigmoid softmax sqrt square tanh")


def _at_least_1d(call: Arguments) -> Facts:
    source = call.first
    kept = source if source.is_tensor else source._replace(may_be_modern=True)
    return kept.shaped([1]) if source.shape == () else kept.shaped(source.shape, max(source.least_rank, 1))


def _extreme_index(call: Arguments) -> Facts:
    axes = call.integers("axis") if call.value("keepdim") is False else None
    return without_axes(call.first, axes, floor=0).typed("int64").natural()


def _summed(call: Arguments) -> Facts:
    """Integers and booleans are widened, unless a dtype is given."""
    total = reduced(call)
    if "dtype" in call.supplied:
        return call.with_dtype(total)
    return total.typed("int64") if total.family in ("int", "bool") else total


def _to_tensor(call: Arguments) -> Facts:
    if "dtype" in call.supplied:
        return call.with_dtype(call.first.like())
    return call.first.floating() if _holds_a_float(call.first) else call.first.like()


def _holds_a_float(data: Facts) -> bool:
    return any((item.is_number and item.family == "float") or _holds_a_float(item) for item in data.items)


def _cross_entropy(call: Arguments) -> Facts:
    return (
        FUNCTIONS["fluid.layers.cross_entropy"](call)
        if call.value("reduction") == "none"
        else call.first.floating().shaped(None)
    )


def _flattened(call: Arguments) -> Facts:
    start = call.integer("start_axis")
    return call.first.like().ranked(start + 1 if call.value("stop_axis") == -1 and start and start > 0 else None, 1)


def _batchwise(call: Arguments) -> Facts:
    result = broadcast(call.first, call.tensor("y"))
    return result.typed("bool") if call.value("symbol") in ("<", "<=", ">", ">=", "==", "!=") else result


def _first_as_it_is(call: Arguments) -> Facts:
    return call.first


_DIFFERENT: dict[str, Rule] = {
    **dict.fromkeys(("paddle.argmax", "paddle.argmin"), _extreme_index),
    "paddle.sum": _summed,
    "paddle.to_tensor": _to_tensor,
    "paddle.shape": lambda call: TENSOR.shaped([call.first.rank]).typed(None, "int").natural(),
    "paddle.nn.functional.cross_entropy": _cross_entropy,
}
_NEW: dict[str, tuple[str, Rule]] = {
    **dict.fromkeys(("paddle.atleast_1d", "support.keep_one_axis"), ("x", _at_least_1d)),
    **dict.fromkeys(
        ("support.with_activation", "support.with_named_activation", "support.with_padding_index"),
        ("layer", _first_as_it_is),
    ),
    "paddle.clone": ("x", lambda call: call.first.like()),
    "paddle.divide": ("x, y", lambda call: broadcast(call.first, call.tensor("y")).typed(None)),
    "paddle.flatten": ("x, start_axis=0, stop_axis=-1", _flattened),
    "paddle.metric.accuracy": ("input", lambda call: TENSOR.shaped([]).typed("float32")),
    "support.activate_by_name": ("x", lambda call: call.first.floating()),
    "support.batchwise": ("x, symbol, y", _batchwise),
    "support.cast_like": ("x, model", lambda call: call.first.typed(None, call.tensor("model").family)),
    "support.with_lod_of": ("source, value", lambda call: call.tensor("value")._replace(is_dense=False)),
    "support.with_ragged_gradient": ("x", lambda call: call.first),
    "support.make_optimizer": ("kind", lambda call: made_by_outside("paddle.optimizer.Optimizer")),
    "support.pruned": ("program", lambda call: PROGRAM),
    "support.clone": ("program", lambda call: PROGRAM),
    **dict.fromkeys(
        ("support.all_parameters", "support.list_vars"),
        ("program", lambda call: several(TENSOR._replace(is_named=True))),
    ),
}
"""Those that succeed no one fluid API, each with its parameters."""
_STATE = mapping(either, [(None, READ_ARRAY)])
_OTHERS: dict[str, Rule] = {
    "fluid.io.load_inference_model": lambda call: several(PROGRAM, several(TEXT), several(TENSOR)),
    "fluid.executor._fetch_var": lambda call: Facts(may_be_read_tensor=True),
    "fluid.executor.as_numpy": lambda call: several(READ_ARRAY)._replace(kinds=ANYTHING.kinds, may_be_read_tensor=True),
    "fluid.io.load_program_state": lambda call: _STATE,
    "fluid.dygraph.load_dygraph": lambda call: several(_STATE, ANYTHING),
}


def understands(name: str) -> bool:
    old = PREDECESSORS.get(name, name)
    return name in _NEW or old in FUNCTIONS or old in _OTHERS or old.startswith(("fluid.layers.", "fluid.nets."))


def result_of_paddle(
    known: Evaluator, module: Module, call: ast.Call, name: str, receiver: ast.expr | None = None
) -> Facts:
    """`receiver` is the first argument of a function that is called as a method."""
    old, is_modern = PREDECESSORS.get(name, name), not fluid_api.is_fluid(name)
    arguments = _arguments(
        known, module, ast.Call(call.func, [receiver, *call.args], call.keywords) if receiver else call, name
    )
    if name in _NEW:
        facts = _NEW[name][1](arguments)
    else:
        rule = _DIFFERENT.get(name) or FUNCTIONS.get(old) or _OTHERS.get(old)
        facts = _with_traits(rule(arguments) if rule else _of_unlisted(module, call), old, arguments)
    is_modern = is_modern and known.is_modern_at_home(module)
    return facts.with_members(lambda each: each._replace(may_be_modern=is_modern))


def _arguments(known: Evaluator, module: Module, call: ast.Call, name: str) -> Arguments:
    if name in _NEW:
        signature, in_fluid = ModernParameters(parse_signature(_NEW[name][0]), {})
    else:
        signature, in_fluid = parameters_of_successor(name) if name in PREDECESSORS else (fluid_api.signature(name), {})
    arguments = arguments_of(known, module, call, signature or parse_signature(""))
    if fluid_api.is_fluid(name):
        return arguments
    return replace(
        arguments,
        supplied={in_fluid.get(key, key): value for key, value in arguments.supplied.items()},
        defaults={in_fluid.get(key, key): value for key, value in arguments.defaults.items()},
        first_name=in_fluid.get(arguments.first_name, arguments.first_name),
        least_rank=0,
    )


def _of_unlisted(module: Module, call: ast.Call) -> Facts:
    """A layer that the table lacks may give several results, unless it is an operand."""
    return TENSOR if isinstance(module.parent(call), ast.BinOp) else ANYTHING


def _with_traits(facts: Facts, name: str, call: Arguments) -> Facts:
    """With what holds for whole groups of APIs."""
    is_dense = lod.gives_dense_result(name, call)
    facts = facts.with_members(lambda each: each._replace(is_dense=is_dense)).made_by(name)
    if name in _REDUCTIONS:
        drops_an_axis = "dim" in call.supplied and call.value("keep_dim") is not True
    else:
        drops_an_axis = name in _WITHOUT_FEATURES or (name in _KEEPING_SHAPE and call.first.may_lack_features)
    is_unbatched = name in _UNBATCHED or (name in _OF_ONE_TENSOR and call.first.is_unbatched)
    return facts._replace(is_named=name in _NAMED, is_unbatched=is_unbatched, may_lack_features=drops_an_axis)
