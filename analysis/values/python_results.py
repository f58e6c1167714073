"""The results of builtins, numpy and other libraries, and of the methods of their objects."""

import ast

from ..dialects.signatures import parse_signature
from ..program.calls import called_name, unpacks
from ..program.literals import UNKNOWN, literal
from ..program.module import Module
from ..program.names import qualified_name
from .arguments import arguments_of
from .attributes import of_named_attribute
from .containers import any_item, entry, item
from .evaluator import Evaluator
from .facts import ANYTHING, ARRAY, ARRAY_OR_NUMBER, DATA, OBJECT, TEXT, Facts, Kind, mapping, number, several
from .objects import made_by_outside
from .origins import Origin

ASTYPE = parse_signature("dtype")
_ARRAY_OF = parse_signature("object, dtype=None")
_FILLED = parse_signature("shape, dtype='float64'")

_FIXED = {
    **dict.fromkeys(("builtins.str", "builtins.repr", "builtins.format"), TEXT),
    **dict.fromkeys(("builtins.range", "six.moves.range", "six.moves.xrange"), several(number("int"))),
    **dict.fromkeys(("builtins.open", "builtins.bool", "builtins.isinstance", "numpy.load"), DATA),
    "builtins.len": number("int").natural(),
    "builtins.int": number("int"),
    "builtins.float": number("float"),
    "builtins.super": ANYTHING,
    "numpy.random.RandomState": OBJECT.made_by("numpy.random.RandomState"),
}
_COPIES = frozenset({"copy.copy", "copy.deepcopy", "builtins.abs", "builtins.list", "builtins.tuple"})
_REORDERED = frozenset({"builtins.sorted", "builtins.reversed", "builtins.iter", "builtins.set", "tqdm.tqdm"})
_ONE_OF_ITEMS = frozenset(f"builtins.{name}" for name in "sum min max next".split()) | {"random.choice"}
_MAPPINGS = frozenset({"builtins.dict", "collections.OrderedDict"})
_ON_COLLECTIONS = (
    _COPIES
    | _REORDERED
    | _ONE_OF_ITEMS
    | _MAPPINGS
    | {f"builtins.{name}" for name in "zip enumerate map filter getattr".split()}
)
_INTERPRETED = frozenset(
    """functools.partial functools.reduce itertools.chain collections.namedtuple collections.deque
    types.SimpleNamespace""".split()
)
_ELEMENTWISE = frozenset(f"numpy.{name}" for name in "array asarray exp log sqrt abs round power square".split())
_GIVE_PYTHON_OBJECTS = frozenset(
    f"numpy.{name}" for name in "float int bool shape size ndim where nonzero split meshgrid unique histogram".split()
)
_ARRAY_METHODS = frozenset("transpose squeeze repeat sum mean max min clip swapaxes argmax".split())
_DROP_AXES = frozenset(
    """sum mean average max min amax amin prod std var median argmax argmin all any count_nonzero squeeze norm nansum
    nanmean nanmax nanmin percentile quantile dot vdot inner trace ptp tolist tobytes asscalar""".split()
)
"""NumPy's functions and methods that give a plain number for one array, unless they are told which axis."""


def of_library_call(known: Evaluator, module: Module, call: ast.Call, name: str) -> Facts:
    if name in _FIXED:
        return _FIXED[name]
    if name.startswith("numpy.") and name != "numpy.random.choice":
        return _of_numpy(known, module, call, name)
    if name.startswith("math."):
        return number(None)
    if not name.startswith("builtins.") and name not in _ON_COLLECTIONS:
        facts = ANYTHING if name == "numpy.random.choice" else made_by_outside(name)
        return known.lost(module).made_by(name) if name in _INTERPRETED else facts
    if name == "builtins.enumerate" and not known.follows_callers:
        return several(several(number("int"), ANYTHING))
    if not known.follows_callers or name not in _ON_COLLECTIONS:
        return ANYTHING
    if unpacks(call):
        return known.lost(module)
    return _of_collection_function(known, module, call, name)


def of_method(known: Evaluator, module: Module, call: ast.Call, owner: Facts) -> Facts | None:
    name = called_name(call)
    if "numpy.random.RandomState" in owner.makers and len(owner.makers) == 1:
        return _drawn(name)
    if name == "reshape":
        return owner.shaped(None)
    if owner.is_a(Kind.ARRAY, Kind.NUMBER):
        if name in ("copy", "flatten"):
            return owner.shaped(None)
        result = ARRAY if name in _ARRAY_METHODS else DATA
        return result._replace(may_be_read_tensor=owner.may_be_read_tensor and _may_keep_axes(call))
    if name == "copy" and not known.follows_callers:
        return OBJECT if owner.is_tensor is False else DATA  # Tensors have no such method.
    if not known.follows_callers:
        return TEXT if owner.is_a(Kind.TEXT) and name in ("format", "join") else None
    if name in ("copy", "flatten", "round", "clip") and (owner.items or owner.may_be_read_tensor):
        return owner
    if name in ("get", "pop", "setdefault") and call.args and isinstance(key := literal(call.args[0]), str):
        return entry(known, module, owner, key)
    if owner.items and name in ("get", "pop", "popleft", "values", "items"):
        member = item(known, owner, UNKNOWN)
        return {"values": several(member), "items": several(several(ANYTHING, member))}.get(name, member)
    if owner.is_a(Kind.DATA, Kind.TEXT):
        return DATA
    return None


def _of_collection_function(known: Evaluator, module: Module, call: ast.Call, name: str) -> Facts:
    if name == "builtins.getattr":
        return of_named_attribute(known, module, call)
    given = [known.facts(module, argument) for argument in call.args]
    if name in _MAPPINGS:
        return _of_dict_call(known, module, call, given)
    if not given:
        return several()
    if name in _COPIES:
        return given[0] if Kind.MAPPING not in given[0].kinds or name.startswith("copy.") else several(ANYTHING)
    if name in _REORDERED:
        return several(any_item(known, given[0]))
    if name in _ONE_OF_ITEMS:
        is_among_arguments = len(given) > 1 and name in ("builtins.min", "builtins.max")
        return known.any_of(given) if is_among_arguments else any_item(known, given[0])
    if name == "builtins.zip":
        columns = [any_item(known, column) for column in given]
        return several(several(*columns))
    if name == "builtins.enumerate":
        return several(several(number("int"), any_item(known, given[0])))
    if name == "builtins.map" and len(given) == 2 and qualified_name(module, call.args[0]) in _ELEMENTWISE:
        return several(_elementwise(any_item(known, given[1])))
    return known.lost(module)


def _of_dict_call(known: Evaluator, module: Module, call: ast.Call, given: list[Facts]) -> Facts:
    found = [mapping(known.join, [(word.arg, known.facts(module, word.value)) for word in call.keywords])]
    for source in given:
        is_copied = source.is_a(Kind.MAPPING)
        found.append(source if is_copied else mapping(known.join, [(UNKNOWN, item(known, any_item(known, source), 1))]))
    return known.any_of(found)


def _of_numpy(known: Evaluator, module: Module, call: ast.Call, name: str) -> Facts:
    """Arrays matter for what `to_variable` and `assign` make of them, and where one is taken for a number."""
    if name.startswith("numpy.random."):
        return _drawn(name.rpartition(".")[2])
    if name in _GIVE_PYTHON_OBJECTS:
        return ARRAY_OR_NUMBER
    if name in ("numpy.zeros", "numpy.ones"):
        arguments = arguments_of(known, module, call, _FILLED)
        shape = arguments.integers("shape") or ([None] if arguments.tensor("shape").is_number else None)
        return arguments.with_dtype(ARRAY.shaped(shape))
    arguments = arguments_of(known, module, call, _ARRAY_OF)
    facts = _elementwise(arguments.first) if name in _ELEMENTWISE else _worked_out(known, module, call)
    source = arguments.supplied.get("object")
    if isinstance(source, ast.List) and name in _ELEMENTWISE:  # Scripts work out a perplexity as `np.exp([cost])`.
        facts = facts._replace(may_be_read_tensor=True)
    if name in ("numpy.array", "numpy.asarray") and source:
        facts = _with_written_numbers(facts, source)
        return arguments.with_dtype(facts) if "dtype" in arguments.supplied else facts
    is_typed = any(word.arg == "dtype" for word in call.keywords)
    if (
        name == "numpy.arange"
        and not is_typed
        and all(known.facts(module, bound).family == "int" for bound in call.args)
    ):
        return facts.ranked(1).typed(None, "int")
    return arguments.with_dtype(facts) if is_typed else facts


def _elementwise(source: Facts) -> Facts:
    """A list of one array has one element too."""
    rows = tuple(map(_as_array, source.items))
    return _as_array(source)._replace(may_be_read_tensor=_is_read(source), items=rows, nesting=int(bool(rows)))


def _worked_out(known: Evaluator, module: Module, call: ast.Call) -> Facts:
    """The result of any other function of NumPy, which may pass on the axes of what it is given."""
    given = call.args if known.guesses and _may_keep_axes(call) else []
    # Joined with an array, so that the result need not wait for an operand that is worked out from it.
    return ARRAY._replace(may_be_read_tensor=_is_read(known.any_of([ARRAY, *(Origin(module, each) for each in given)])))


def _may_keep_axes(call: ast.Call) -> bool:
    return called_name(call) not in _DROP_AXES or any(word.arg in ("axis", "keepdims") for word in call.keywords)


def _is_read(source: Facts) -> bool:
    return any(each.may_have_tensor_axes for each in (source, *source.items))


def _as_array(source: Facts) -> Facts:
    is_fetched_number = source.kinds == {Kind.ARRAY} and source.may_be_read_tensor and source.shape == (1,)
    return source if is_fetched_number else ARRAY._replace(may_be_read_tensor=source.may_have_tensor_axes)


def _drawn(distribution: str) -> Facts:
    if distribution == "choice":
        return ANYTHING
    return ARRAY_OR_NUMBER.typed(None, "int") if distribution in ("randint", "permutation") else ARRAY_OR_NUMBER


def _with_written_numbers(array: Facts, node: ast.expr) -> Facts:
    """With the shape and family that numpy gives to nested lists of numbers."""
    level, shape = [literal(node)], []
    while all(isinstance(value, list | tuple) and value for value in level):
        shape.append(len(level[0]))
        level = [member for value in level for member in value]
    types = {type(value) for value in level}
    if not shape or not types <= {int, float}:
        return array
    return array.shaped(shape).typed(None, "float" if float in types else "int")
