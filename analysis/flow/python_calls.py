"""Calls of builtins, the standard library and numpy."""

import json
from collections.abc import Callable
from contextlib import suppress

from . import building, calls, configs, containers, dtypes, long_collections, lookups, objects, scalars, sublayers
from .graph import Tensor
from .state import Interpretation
from .values import (
    ATTRIBUTE_DICTS,
    CONSTANTS,
    MISSING,
    AbstractValue,
    Class,
    EvaluatedCall,
    Function,
    Instance,
    Items,
    Library,
    ModuleMembers,
    Partial,
    Passed,
    RecordType,
    Table,
    Unknown,
    plain,
)

_Handler = Callable[[Interpretation, EvaluatedCall], AbstractValue]
_HANDLERS: dict[str, _Handler] = {}
WITHOUT_TENSORS = (
    *("builtins.", "numpy.", "math.", "os.", "sys.", "time.", "random.", "argparse.", "json.", "yaml.", "logging."),
    *("re.", "cv2.", "PIL.", "pickle.", "scipy."),
)
_RETURN_ANYTHING = ("builtins.locals", "builtins.type")
_RETURN_AN_ARGUMENT = ("builtins.max", "builtins.min", "builtins.abs", "random.choice")
_LONGEST_EXACT_RANGE = 6
_LONGEST_JSON = 1000
_DATA_TYPES = (".str", ".list", ".tuple", ".dict", ".Sequence", ".Iterable")
_CONTAINER_TYPES = {"builtins.list": Items, "builtins.tuple": Items, "builtins.dict": Table}


def call_library(run: Interpretation, name: str, call: EvaluatedCall) -> AbstractValue:
    if name in _HANDLERS:
        return _HANDLERS[name](run, call)
    if not name.startswith(WITHOUT_TENSORS):
        return calls.call_unknown(run, call)
    held = long_collections.search(run, call.values())
    if name in _RETURN_ANYTHING or (held and name in _RETURN_AN_ARGUMENT):
        return calls.call_unknown(run, call)
    for tensor in held:
        tensor.is_read = True
    if name.startswith("builtins."):
        return scalars.call_builtin(name.removeprefix("builtins."), call.values())
    named = (dtypes.named(value) for value in call.values()[1:])
    return Unknown(is_plain=True, dtype=next(filter(None, named), None))


def _handles(*names: str) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        _HANDLERS.update((name if "." in name else f"builtins.{name}", handler) for name in names)
        return handler

    return register


@_handles("range", "xrange", "six.moves.range", "six.moves.xrange")
def _range(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    bounds = [bound for bound in call.values() if isinstance(bound, int)]
    if len(bounds) == len(call.positional):
        with suppress(TypeError, ValueError):  # Python would refuse these bounds too.
            numbers = range(*bounds)
            if not numbers[_LONGEST_EXACT_RANGE:]:
                return Items(list(numbers))
    return Items([call.get(0) if len(call.positional) > 1 else 0, plain()], is_exact=False)


@_handles("list", "tuple", "set", "frozenset", "iter", "tqdm.tqdm", "collections.deque", "itertools.chain")
def _list(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    first = call.get(0)
    if isinstance(first, Unknown) and len(call.positional) == 1:
        return first
    return containers.concatenated(run, *(argument.value for argument in call.positional))


@_handles("reversed")
def _reversed(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    items = containers.elements(run, call.get(0))
    return Items(items.values[::-1], items.is_exact)


@_handles("sorted")
def _sorted(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    items = containers.elements(run, call.get(0))
    if not call.keywords and all(isinstance(value, str) for value in items.values):
        return Items(sorted(items.values, key=str), items.is_exact)
    return Items(list(items.values), is_exact=False)


@_handles("random.shuffle", "numpy.random.shuffle")
def _shuffle(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    items = call.get(0)
    return containers.call_list_method(run, items, "sort", call) if isinstance(items, Items) else None


@_handles("enumerate")
def _enumerate(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    items, start = containers.elements(run, call.get(0)), call.get(1, "start", 0)
    numbered: list[AbstractValue] = []
    for index, value in enumerate(items.values):
        is_in_place = items.is_exact or index == 0  # A later sample stands for any later item.
        numbered.append(Items([start + index if isinstance(start, int) and is_in_place else plain(), value]))
    return Items(numbered, items.is_exact)


@_handles("zip", "six.moves.zip")
def _zip(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    given = [argument.value for argument in call.positional]
    lists = [containers.elements(run, value) for value in given]
    exact = [len(items.values) for items in lists if items.is_exact]
    length = min(exact) if exact else max((len(items.values) for items in lists), default=0)

    def member(value: AbstractValue, items: Items, index: int) -> AbstractValue:
        return value.part(index) if isinstance(value, Unknown) else items.values[min(index, len(items.values) - 1)]

    rows: list[AbstractValue] = [
        Items([member(value, items, index) for value, items in zip(given, lists, strict=True)], call.is_exact)
        for index in range(length)
    ]
    return Items(rows, len(exact) == len(lists) and call.is_exact)


@_handles("map")
def _map(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    rows = containers.elements(run, _zip(run, EvaluatedCall(call.site, call.positional[1:])))
    arguments = ([Passed(value) for value in containers.elements(run, row).values] for row in rows.values)
    return Items(
        [calls.call_value(run, call.get(0), EvaluatedCall(call.site, row)) for row in arguments], rows.is_exact
    )


@_handles("filter")
def _filter(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    return Items(list(containers.elements(run, call.get(1)).values), is_exact=False)


@_handles("functools.reduce", "six.moves.reduce")
def _reduce(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    items = containers.elements(run, call.get(1))
    total, *rest = call.values()[2:] + items.values or [Unknown()]
    for value in rest:
        total = calls.call_value(run, call.get(0), EvaluatedCall(call.site, [Passed(total), Passed(value)]))
    return plain() if isinstance(total, CONSTANTS) and not items.is_exact else total


@_handles("sum")
def _sum(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    terms = containers.concatenated(run, call.get(0), Items(call.values()[1:]))
    if isinstance(call.get(1), Items):
        return containers.concatenated(run, *terms.values)
    if not any(map(building.may_be_tensor, terms.values)):
        return plain()
    first, *rest = terms.values
    return building.apply_if_tensor(run, "elementwise_add", call.site, {"x": Passed(first), "y": Passed(Items(rest))})


@_handles("next")
def _next(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    given = call.get(0)
    return given.item() if isinstance(given, Unknown) else run.any_of(containers.elements(run, given).values)


@_handles("len")
def _len(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    given = call.get(0)
    if isinstance(given, Items | Table) and given.is_exact:
        return len(given.values if isinstance(given, Items) else given.entries)
    return given.parts.setdefault(len, plain()) if isinstance(given, Unknown) else plain()


@_handles("dict", "collections.OrderedDict")
def _dict(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    return containers.merge(run, Table(), call)


@_handles("collections.defaultdict")
def _defaultdict(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    """A dict of dicts is how a registry keeps several kinds apart."""
    is_of_dicts = len(call.values()) == 1 and getattr(call.get(0), "name", "") in configs.DICTS
    return Table(nests=True) if is_of_dicts else calls.call_unknown(run, call)


@_handles(*ATTRIBUTE_DICTS)
def _attribute_dict(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    return containers.merge(run, configs.attribute_dict(), call)


@_handles("isinstance")
def _isinstance(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    value, wanted = call.get(0), call.get(1)
    verdicts = {_is_instance(run, value, kind) for kind in (wanted.values if isinstance(wanted, Items) else [wanted])}
    if isinstance(wanted, Items) and isinstance(value, Items) and None in verdicts:
        return True  # `(list, tuple)`
    if True in verdicts:
        return True
    return plain() if None in verdicts else False


def _is_instance(run: Interpretation, value: AbstractValue, kind: AbstractValue) -> bool | None:
    if isinstance(value, Instance | Table) and value.cls and isinstance(kind, Class):
        return kind in objects.lineage(run, value.cls)
    if isinstance(value, Function | Class) and isinstance(kind, Library) and kind.name.endswith(_DATA_TYPES):
        return False
    if not isinstance(kind, Library) or not isinstance(value, (*CONSTANTS, Items, Table, Tensor)):
        return None
    if kind.name.endswith((".Variable", ".VarBase")):
        return isinstance(value, Tensor)
    if kind.name in _CONTAINER_TYPES:
        is_alike = isinstance(value, _CONTAINER_TYPES[kind.name])
        return None if is_alike and isinstance(value, Items) else is_alike
    types = {f"builtins.{constant.__name__}": constant for constant in CONSTANTS}
    return isinstance(value, types[kind.name]) if kind.name in types else None


@_handles("getattr")
def _getattr(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    return lookups.look_up(run, call.get(0), call.get(1), call.site)


@_handles("hasattr")
def _hasattr(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    """Decorators ask it of the classes that they register."""
    owner, name = call.get(0), call.get(1)
    if not (isinstance(owner, Class) and isinstance(name, str)) or hasattr(type, name):
        return plain()
    ancestors = objects.lineage(run, owner)
    if objects.class_member(run, ancestors, name, owner, call.site) is not MISSING:
        return True
    return False if all(isinstance(ancestor, Class) for ancestor in ancestors) else plain()


@_handles("globals")
def _globals(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    return ModuleMembers(call.site.module.path)


@_handles("vars")
def _vars(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    return objects.attribute(run, call.get(0), "__dict__", call.site) if call.positional else Unknown()


@_handles("eval")
def _eval(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    """It is mostly given the name of a model."""
    text = call.get(0)
    is_other_code = isinstance(text, str) and text not in call.site.module.index.globals.bindings
    return Unknown() if is_other_code else lookups.look_up(run, call.site.module.path, text, call.site)


@_handles("importlib.import_module")
def _import_module(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    return lookups.import_module(run, call.get(0, "name"), call.site)


@_handles("json.loads")
def _json(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    def converted(data: object) -> AbstractValue:
        if isinstance(data, dict):
            return Table({key: converted(value) for key, value in data.items()})
        return Items(list(map(converted, data))) if isinstance(data, list) else data

    text = call.get(0)
    if isinstance(text, str) and len(text) <= _LONGEST_JSON and len(call.values()) == 1:
        with suppress(ValueError):
            return converted(json.loads(text))
    return plain()


@_handles("setattr")
def _setattr(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    owner, name, value = call.get(0), call.get(1), call.get(2)
    if isinstance(name, str):
        objects.set_attribute(run, owner, name, value, call.site)
    elif isinstance(owner, Table):
        configs.set_attribute(run, owner, name, value)
    else:
        run.escape([value])
        sublayers.assign(run, owner, value, call.site)
        if isinstance(owner, Instance):
            run.store(owner.attributes, containers.key_of(name), value)
    return None


@_handles("functools.partial")
def _partial(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    return Partial(call.get(0), call.without_first())


@_handles("copy.copy", "copy.deepcopy")
def _copy(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    given = call.get(0)
    if isinstance(given, Items):
        return containers.concatenated(run, given)
    return containers.copy_of(given) if isinstance(given, Table) else calls.call_unknown(run, call)


@_handles("collections.namedtuple")
def _namedtuple(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    fields = call.get(1, "field_names")
    if isinstance(fields, str):
        return RecordType(fields.replace(",", " ").split())
    return RecordType(list(map(str, fields.values))) if isinstance(fields, Items) and fields.is_exact else Unknown()


@_handles("types.SimpleNamespace", "argparse.Namespace")
def _namespace(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    return Instance(None, attributes={key: argument.value for key, argument in call.keywords.items()})


@_handles("six.iteritems")
def _iteritems(run: Interpretation, call: EvaluatedCall) -> AbstractValue:
    table = call.get(0)
    return containers.call_dict_method(run, table, "items", call) if isinstance(table, Table) else Unknown()
