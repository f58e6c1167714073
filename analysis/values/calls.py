"""The facts of a call: of Paddle in any version, of a method, of a layer, or of the project's own code."""

import ast
from functools import partial

from ..dialects import fluid_api
from ..dialects.successors import PREDECESSORS
from ..program.calls import called_definition, callee_of, class_of_self, receiver_of, unpacks
from ..program.functions import exits_of
from ..program.literals import literal, written_items
from ..program.module import Module
from ..program.names import Definition, find_method
from . import python_results
from .arguments import arguments_of
from .attributes import BLOCK, PROGRAM
from .callers import RUN_BY_CALLING, invoked, methods_named_like
from .evaluator import Evaluator
from .facts import ANYTHING, ARRAY, DATA, OBJECT, READ_ARRAY, TENSOR, Facts, Kind, number, several
from .fluid_results import LAYERS
from .objects import instance_of, made_by_outside, maker_order
from .origins import Origin, origins, results_of
from .paddle_results import result_of_paddle, understands

_PARAMETERS = several(TENSOR.typed(None, "float")._replace(is_named=True, is_unbatched=True))
_VARIABLES = several(TENSOR._replace(is_named=True))
_BY_NAME_ALONE = {
    **dict.fromkeys(("global_block", "current_block"), BLOCK),
    **dict.fromkeys(("all_parameters", "iter_parameters", "parameters"), _PARAMETERS),
    **dict.fromkeys(("numpy", "gradient", "copy_to_cpu", "as_ndarray", "__array__"), READ_ARRAY),
    "get_tensor": Facts(may_be_read_tensor=True),
    "list_vars": _VARIABLES,
    "with_data_parallel": OBJECT,
    "parse_args": DATA,
    "item": number(None),
    "index": number("int"),
}
"""Methods whose names tell their results, unless the project defines them."""
_RESULT_OF_METRIC = Facts(may_be_read_tensor=True)
"""A metric's result has the shape of what it was fed."""
_ARGUMENTS_UP_TO_FETCH_LIST = 3


def outside_callee(module: Module, call: ast.Call) -> str:
    """The name of a library's function or class; or `support.x` for a helper that an earlier run wrote."""
    return module.project.helpers_named_in(module).get(call.func) or callee_of(module, call)


def of_outside_call(known: Evaluator, module: Module, call: ast.Call, name: str) -> Facts:
    if not fluid_api.is_paddle(name) and not name.startswith("support."):
        return python_results.of_library_call(known, module, call, name)
    if understands(name):
        return result_of_paddle(known, module, call, name)
    facts = made_by_outside(PREDECESSORS.get(name, name))
    return facts._replace(may_be_modern=not fluid_api.is_fluid(name) and known.is_modern_at_home(module))


def of_call(known: Evaluator, module: Module, call: ast.Call) -> Facts:
    """Of anything but a library's function."""
    called = called_definition(module, call)
    if called and isinstance(called.node, ast.ClassDef):
        return instance_of(called)
    if not called and isinstance(call.func, ast.Attribute) and (facts := _of_method(known, module, call)):
        return facts
    if not called and (facts := _of_layer(known, module, call)):
        return facts
    if known.follows_callers and called and _is_plain_generator(called):
        return _returned_by(known, [called])
    if known.guesses and (functions := [called] if called else invoked(module, call)):
        return _returned_by(known, functions)
    if known.guesses and (namesakes := methods_named_like(module, call)):
        return known.once((module, "method", namesakes[0].node.name), partial(_returned_by, known, namesakes))
    return known.lost(module) if known.facts(module, call.func) == OBJECT else ANYTHING  # A function that is a value.


def _of_method(known: Evaluator, module: Module, call: ast.Call) -> Facts | None:
    assert isinstance(call.func, ast.Attribute)
    name, owner = call.func.attr, known.facts(module, call.func.value)
    classes = [maker for maker in owner.makers if isinstance(maker, Definition)]
    if methods := [method for maker in classes if (method := find_method(maker, name))]:
        is_followed = known.guesses or (known.follows_callers and len(methods) == len(owner.makers))
        return _returned_by(known, sorted(methods, key=maker_order)) if is_followed else ANYTHING
    if owner.is_tensor and name in ("numpy", "detach"):
        copy = owner._replace(is_named=False)
        return copy if name == "detach" else copy.of_kind(Kind.ARRAY)._replace(may_be_read_tensor=True)
    if name == "astype":
        cast = arguments_of(known, module, call, python_results.ASTYPE).with_dtype(owner)
        return cast._replace(is_named=False)
    if owner.is_tensor and understands(f"paddle.{name}"):  # Fluid's tensors had no other methods.
        return result_of_paddle(known, module, call, f"paddle.{name}", receiver=receiver_of(call))
    if name == "run" and (facts := _fetched(known, module, owner, call)):
        return facts
    if name == "add_sublayer" and len(call.args) == 2:
        return known.facts(module, call.args[1])
    if name == "scale_loss" and len(call.args) == 1:
        return known.facts(module, call.args[0])._replace(is_named=False)
    if name == "create_parameter" and owner.is_a(Kind.LAYER):
        return _PARAMETERS.items[0].typed(None)
    if name == "clone" and (owner.is_a(Kind.PROGRAM) or any(word.arg == "for_test" for word in call.keywords)):
        return PROGRAM
    if name == "_prune" and owner.is_a(Kind.PROGRAM):
        return PROGRAM
    if name == "block" and owner.is_a(Kind.PROGRAM):
        return BLOCK
    if name == "ravel":
        return ARRAY._replace(may_be_read_tensor=owner.may_be_read_tensor)
    if name == "eval":
        return _RESULT_OF_METRIC._replace(items=(_RESULT_OF_METRIC,), nesting=1)
    return _BY_NAME_ALONE.get(name) or python_results.of_method(known, module, call, owner)


def _fetched(known: Evaluator, module: Module, owner: Facts, call: ast.Call) -> Facts | None:
    """The results of `run`, if that may be an executor's."""
    keywords = {word.arg: word.value for word in call.keywords}
    is_executor = owner.is_a(Kind.EXECUTOR) or "fetch_list" in keywords
    if not is_executor and not (known.guesses and not owner.kinds.isdisjoint((Kind.EXECUTOR, Kind.UNKNOWN))):
        return None
    gives_arrays = "return_numpy" not in keywords or literal(keywords["return_numpy"]) is True
    may_keep_tensors = unpacks(call) or not gives_arrays or len(call.args) > _ARGUMENTS_UP_TO_FETCH_LIST
    if not is_executor or may_keep_tensors:
        return several(_RESULT_OF_METRIC)
    wanted = written_items(keywords.get("fetch_list"))
    if not wanted or any(isinstance(each, ast.Starred) for each in wanted):
        return several(READ_ARRAY)
    return several(*(_fetched_array(known, module, each) for each in wanted))


def _fetched_array(known: Evaluator, module: Module, wanted: ast.expr) -> Facts:
    """A single number has the shape that one device gives it. No guess needs that, so none follows the tensor."""
    variable = wanted.value if isinstance(wanted, ast.Attribute) and wanted.attr == "name" else wanted
    if not known.guesses and (tensor := known.facts(module, variable)).is_tensor and tensor.shape == (1,):
        return READ_ARRAY.shaped([1])._replace(may_be_modern=tensor.may_be_modern)
    return READ_ARRAY.shaped(None, known.proved_facts(module, wanted).least_rank)


def _of_layer(known: Evaluator, module: Module, call: ast.Call) -> Facts | None:
    """A sublayer counts as what its class makes it, since other code does not swap it for another kind."""
    layer = known.facts(module, call.func)
    if isinstance(call.func, ast.Attribute) and class_of_self(module, call.func.value) and not known.follows_callers:
        stored = origins(module, call.func, follows_callers=True)
        layer = known.any_of(each if isinstance(each.node, ast.Call) else ANYTHING for each in stored)
    results: list[Facts] = []
    for maker in sorted(layer.makers, key=maker_order):
        methods = (find_method(maker, name) for name in RUN_BY_CALLING) if isinstance(maker, Definition) else ()
        if method := next(filter(None, methods), None):
            is_followed = known.guesses or not method.node.decorator_list
            results.append(_returned_by(known, [method]) if is_followed else ANYTHING)
        elif isinstance(maker, str) and maker in LAYERS:
            result = LAYERS[maker](known.facts(module, call.args[0]) if call.args else ANYTHING)
            if maker == "fluid.dygraph.Embedding" and _may_have_name_scope(module, call.func):
                result = result.ranked(None, 1)  # In 1.6 the vectors took the place of the ids' last axis.
            results.append(result._replace(may_be_modern=layer.may_be_modern))
        else:
            return None
    return known.any_of(results) if results else None


def _may_have_name_scope(module: Module, embedding: ast.expr) -> bool:
    """Whether it may have been made with something before its size."""
    for origin in origins(module, embedding, follows_callers=True):
        made = origin.node
        if isinstance(made, ast.Call) and callee_of(origin.module, made) == "fluid.dygraph.Embedding":
            named = [word for word in made.keywords if word.arg in ("name_scope", "size")]
            if len(made.args) + len(named) > 1 and not (made.args and isinstance(made.args[0], ast.List | ast.Tuple)):
                return True
    return False


def _is_plain_generator(function: Definition) -> bool:
    node = function.node
    exits = exits_of(function.module, node) if isinstance(node, ast.FunctionDef) and not node.decorator_list else []
    return bool(exits) and all(isinstance(each, ast.Yield) and each.value for each in exits)


def _returned_by(known: Evaluator, functions: list[Definition]) -> Facts:
    return known.any_of(known.once(function, partial(_result_of, known, function)) for function in functions)


def _result_of(known: Evaluator, function: Definition) -> Facts:
    module, node = function.module, function.node
    yields = [each.value for each in exits_of(module, node) if isinstance(each, ast.Yield) and each.value]
    if yields and known.follows_callers:
        return several(known.any_of(Origin(module, value) for value in yields))
    return known.any_of(results_of(module, node)) if isinstance(node, ast.FunctionDef) else ANYTHING
