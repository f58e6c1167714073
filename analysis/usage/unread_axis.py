"""Whether anything reads the axis of a result that fluid gave shape `[1]`, so that it must keep it."""

import ast
from enum import Enum, auto
from typing import NamedTuple

from ..dialects.context import Target
from ..program.calls import called_name, callee_of, is_method_call, receiver_of
from ..program.literals import literal, written_items
from ..program.module import Module, per_module
from ..program.outline import api_uses
from ..program.uses import user_of
from ..values import Kind, value_of
from ..values.calls import outside_callee
from .conversions import converted_to_numbers
from .destinations import Holder, Next, Place, Step, is_offered_by_package, places_reached
from .executors import has_only_helper_executors
from .first_elements import read_as_number
from .formulas import ARITHMETIC, ARITHMETIC_CALLS, ELEMENTWISE_CALLS, gets_axis_from_partner
from .methods import method_owner
from .printing import is_printed
from .readers import files_beside

_FLAGS = ("stop_gradient", "persistable")
_OF_OTHER_OBJECTS = frozenset(
    "apply start reset set_batch_generator set_sample_generator set_sample_list_generator".split()
)
"""Functions return loaders and moving averages in one list with their losses."""
_RESHAPES = ("fluid.layers.reshape", "paddle.reshape")
_OF_TENSORS_WHOLE = frozenset(
    "fluid.layers.mean fluid.layers.reduce_sum fluid.layers.reduce_mean paddle.mean paddle.sum".split()
)
_ADD_ITEMS = ("builtins.sum", "fluid.layers.sum", "fluid.layers.sums", "paddle.add_n")
"""They take items with and without the axis together."""
_BACKWARD_PASSES = frozenset({"fluid.backward.append_backward", "fluid.backward.gradients"})
_NUMPY_COPIES = frozenset({"numpy.array", "numpy.asarray"})
_NUMPY_ELEMENTWISE = frozenset(f"numpy.{name}" for name in "exp log sqrt abs isnan isinf isfinite".split())
_OF_ARRAYS_WHOLE = frozenset({"mean", "sum", "max", "min", "average", "any", "all"})
_FORGET_THE_SHAPE = frozenset({"item", "flatten", "ravel", "reshape"})


class UnreadAxis(NamedTuple):
    is_printed: bool
    """It shows as the brackets around a printed number."""
    is_offered: bool
    """A package hands the value to its users."""


class _Form(Enum):
    TENSOR = auto()
    NAME = auto()
    """The name by which it is fetched."""
    ARRAY = auto()
    SCALAR = auto()
    """What NumPy's arithmetic makes of such an array. Unlike that, `+=` cannot change it in place."""
    COLUMN = auto()
    """An array of several such arrays."""


_OF_NUMPY = (_Form.ARRAY, _Form.SCALAR)


def unread_axis(module: Module, result: ast.AST, target: Target, items: tuple[int, ...]) -> UnreadAxis | None:
    """None unless the value only goes into backward passes, numbers, and arithmetic of which the same holds.

    With `items`, the result is a tuple, and those are the values.
    """
    printed, consumed = [], []

    def operate(place: Place) -> Next:
        if _cannot_be_it(place):
            return []
        consumed.append(place)
        if target == "2.6" and _fetched(place) and has_only_helper_executors(place.module):
            return []  # They give a fetched number its axis back.
        is_term = place.module is module and place.form is _Form.TENSOR and not place.steps
        if is_term and gets_axis_from_partner(module, place.node, result):
            return []
        further = _of_holder(place) if place.steps else _OPERATIONS[_Form(place.form)](place)
        if further is None and _is_printed(place):
            printed.append(place)
            return []
        return further

    whole = Place(module, result, _Form.TENSOR)
    places = places_reached([whole.at(result, Step(Holder.SEQUENCE, item)) for item in items] or [whole], operate)
    # What nothing seems to read, or a global that is only trained on, is there for a reader that is out of sight.
    is_global = module.scope(result) is module.index.globals
    if not places or all(is_global and _is_trained_on(each) for each in consumed):
        return None
    return UnreadAxis(bool(printed), is_offered_by_package(places))


def _is_printed(place: Place) -> bool:
    module, node = place.module, place.node
    if place.form in _OF_NUMPY:
        return is_printed(module, node)
    is_fetched = getattr(module.parent(node), "arg", "") == "fetch_list"
    return is_fetched and is_method_call(user_of(module, node), "train_from_dataset", "infer_from_dataset")


def _cannot_be_it(place: Place) -> bool:
    """Whether the original would have failed, so that this line only ever gets the value of another branch."""
    if place.steps:
        return _is_trained_on(place) and is_method_call(user_of(place.module, place.node), "minimize")
    match place.node, place.module.parent(place.node):
        case ast.Tuple(elts=[_, _, *_]) | ast.List(elts=[_, _, *_]) as targets, _:
            return place.form is not _Form.COLUMN and not any(isinstance(each, ast.Starred) for each in targets.elts)
        case _, ast.Subscript(slice=ast.Constant(str())):
            return True
        case node, ast.Call(func=called):
            return called is node
        case _, ast.Attribute(attr=name):
            return name in _OF_OTHER_OBJECTS or (name == "name" and place.form is _Form.NAME)
    return False


def _of_tensor(place: Place) -> Next:
    module, node = place.module, place.node
    parent, user = module.parent(node), user_of(module, node)
    match parent:
        case ast.Attribute(attr="numpy") if is_method_call(array := module.parent(parent), "numpy"):
            is_item = read_as_number(module, module.parent(array)) is node
            return [] if is_item else [place.becomes(array, _Form.ARRAY)]
        case ast.Attribute(attr="name"):
            return [place.becomes(parent, _Form.NAME)]
        case ast.Attribute(attr=name):
            return [] if name in ("backward", "item", "dtype", *_FLAGS) else None
    if not isinstance(user, ast.Call):
        return _in_arithmetic(place)
    if _is_trained_on(place) or _is_converted(place):
        return []
    callee = outside_callee(module, user)
    if callee == "support.name_of":
        return [place.becomes(user, _Form.NAME)]
    if callee in _OF_TENSORS_WHOLE and len(user.args) + len(user.keywords) == 1:
        return []
    if callee in ARITHMETIC_CALLS and len(user.args) + len(user.keywords) == 2:
        return [place.at(user)]
    is_first = node in user.args[:1] or getattr(parent, "arg", "") in ("x", "input")
    if is_first and callee in _RESHAPES and _has_fixed_sizes(user):
        return []
    is_scaled = called_name(user) == "scale_loss"
    return [place.at(user)] if is_first and (callee in ELEMENTWISE_CALLS or is_scaled) else _fetched(place)


def _has_fixed_sizes(reshape: ast.Call) -> bool:
    """A size of 0 would copy the axis."""
    sizes = [literal(each) for each in (*reshape.args[1:], *(word.value for word in reshape.keywords))]
    return any(isinstance(each, list | tuple) and 0 not in each for each in sizes)


def _of_name(place: Place) -> Next:
    parent, user = place.module.parent(place.node), user_of(place.module, place.node)
    if is_method_call(user, "var") and not place.steps:
        return [place.becomes(user, _Form.TENSOR)]
    takes_loss = is_method_call(user, "with_data_parallel") or callee_of(place.module, user) == "fluid.ParallelExecutor"
    is_loss_name = takes_loss or getattr(parent, "arg", "") == "loss_name"
    return [] if is_loss_name else _fetched(place)


def _of_array(place: Place) -> Next:
    module, node = place.module, place.node
    parent = module.parent(node)
    if isinstance(parent, ast.Attribute):
        call = module.parent(parent)
        if parent.attr == "astype" and call:
            return [place.at(call)]
        return [] if parent.attr in _FORGET_THE_SHAPE or _is_whole_method(module, parent) else None
    if read_as_number(module, parent) is node:
        return []
    if not isinstance(parent, ast.Call):
        return _in_arithmetic(place)
    if _is_converted(place) or _is_whole_function(module, parent):
        return []
    if callee_of(module, parent) in ("builtins.min", "builtins.max") and len(parent.args) > 1:
        return [place.at(parent)]
    is_kept = callee_of(module, parent) in _NUMPY_COPIES | _NUMPY_ELEMENTWISE and parent.args == [node]
    return [place.becomes(parent, _Form.ARRAY)] if is_kept else None


def _of_column(place: Place) -> Next:
    module, parent = place.module, place.module.parent(place.node)
    if isinstance(parent, ast.Subscript) and isinstance(literal(parent.slice), int):
        return [place.becomes(parent, _Form.SCALAR)]
    is_whole = _is_whole_method(module, parent) or _is_whole_function(module, parent)
    return [] if is_whole or _is_converted(place) else None


def _of_holder(place: Place) -> Next:
    module, (step, *inner) = place.module, place.steps
    parent = module.parent(place.node)
    if inner or step.holder is not Holder.SEQUENCE:
        return None
    if isinstance(parent, ast.Call) and outside_callee(module, parent) in _ADD_ITEMS and not parent.keywords:
        return [_computed(place, parent)]
    if place.form in (_Form.TENSOR, _Form.NAME):
        return _fetched(place)
    if isinstance(parent, ast.BinOp) and isinstance(place.node, ast.Tuple) and isinstance(step.key, int):
        return [] if place.node.elts[step.key] in converted_to_numbers(module, parent) else None
    if place.form is _Form.COLUMN:
        return None
    is_alike = step.is_among_its_like or len(written_items(place.node) or ()) == 1
    if not is_alike or not isinstance(parent, ast.Call):  # NumPy cannot stack arrays of two ranks.
        return None
    if callee_of(module, parent) in _NUMPY_COPIES | _NUMPY_ELEMENTWISE:
        return [place.becomes(parent, _Form.COLUMN)]
    return [] if _is_whole_function(module, parent) else None


def _fetched(place: Place) -> Next:
    """For a value in the `fetch_list` of an executor's run."""
    module, node = place.module, place.node
    run = user_of(module, node)
    if not is_method_call(run, "run") or _may_run_own_executor(module):
        return None
    # A `ParallelExecutor` takes the list first, where an `Executor` takes the program.
    is_by_position = node in run.args[:3:2] and value_of(module, receiver_of(run)).likely.is_a(Kind.EXECUTOR)
    if not is_by_position and getattr(module.parent(node), "arg", "") != "fetch_list":
        return None
    is_alone = not place.steps or len(written_items(node) or ()) == 1
    steps = (Step(Holder.SEQUENCE, 0, is_among_its_like=True),) if is_alone else place.steps
    return [place.becomes(run, _Form.ARRAY).at(run, *steps)]


@per_module
def _may_run_own_executor(module: Module) -> bool:
    """Whether a program with this file defines a `run` that takes a `fetch_list`."""
    files = files_beside(module, "fetch_list")
    methods = (each for file in files for each in file.nodes(ast.FunctionDef) if each.name == "run")
    return any(parameter.arg == "fetch_list" for method in methods for parameter in method.args.args)


def _in_arithmetic(place: Place) -> Next:
    module, node = place.module, place.node
    match parent := module.parent(node):
        case ast.AugAssign(target=target) if target is node and place.form is _Form.ARRAY:
            return None  # A 0-d array cannot take in one that kept its axis.
        case ast.UnaryOp(op=ast.USub()):
            return [place.at(parent)]
        case ast.BinOp(left, op, right) | ast.AugAssign(left, op, right) if isinstance(op, ARITHMETIC):
            other = value_of(module, right if node is left else left).proved
            return [] if other.is_tensor and other.least_rank > 1 else [_computed(place, parent)]
        case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
            return [place.at(parent)]
    return [] if _is_converted(place) else None


def _computed(operand: Place, result: ast.AST) -> Place:
    return operand.becomes(result, _Form.SCALAR if operand.form in _OF_NUMPY else operand.form)


def _is_whole_method(module: Module, method: ast.AST | None) -> bool:
    """As the `array.mean` of `array.mean()`."""
    call = module.parent(method) if isinstance(method, ast.Attribute) else None
    return is_method_call(call, *_OF_ARRAYS_WHOLE) and not call.args and not call.keywords


def _is_whole_function(module: Module, call: ast.AST | None) -> bool:
    library, _, name = callee_of(module, call).partition(".")
    is_alone = isinstance(call, ast.Call) and len(call.args) == 1 and not call.keywords
    return is_alone and library == "numpy" and name in _OF_ARRAYS_WHOLE


def _is_trained_on(place: Place) -> bool:
    module, node = place.module, place.node
    user = user_of(module, node)
    if not isinstance(user, ast.Call):
        return getattr(user, "attr", "") == "backward"
    if outside_callee(module, user) == "support.minimize":
        return node in user.args[1:2]
    is_loss = node in user.args[:1] or getattr(module.parent(node), "arg", None) == "loss"
    if is_method_call(user, "minimize", "backward"):
        return is_loss and method_owner(module, user) == "paddle"
    return is_loss and api_uses(module).get(user.func) in _BACKWARD_PASSES


def _is_converted(place: Place) -> bool:
    parent = place.module.parent(place.node)
    return parent is not None and place.node in converted_to_numbers(place.module, parent)


_OPERATIONS = {
    _Form.TENSOR: _of_tensor,
    _Form.NAME: _of_name,
    _Form.ARRAY: _of_array,
    _Form.SCALAR: _of_array,
    _Form.COLUMN: _of_column,
}
