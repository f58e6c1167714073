"""Lists, tuples and dicts: their items, their methods, and looping over them."""

from . import configs, layers, long_collections
from .graph import ALWAYS, Tensor
from .long_collections import LONGEST
from .state import Interpretation
from .values import (
    CONSTANTS,
    MISSING,
    AbstractValue,
    Choice,
    EvaluatedCall,
    Instance,
    Items,
    Table,
    Unknown,
    is_code,
    plain,
    tensors_in,
)


def elements(run: Interpretation, value: AbstractValue) -> Items:
    """What a loop over the value gives."""
    if isinstance(value, Instance) and (value.children.values or layers.is_container(value)):
        value = value.children
        long_collections.charge(run, value)
    if isinstance(value, Items):
        return value if value.values or value.is_exact else Items([Unknown()], is_exact=False)
    if isinstance(value, Table):
        return elements(run, Items([_key_value(key) for key in value.entries], value.is_exact))
    if isinstance(value, Choice):
        lists = [(guard, elements(run, option)) for guard, option in value.options if option is not None]
        longest = max((len(items.values) for _, items in lists), default=0)
        columns = [
            run.join((guard, items.values[index]) for guard, items in lists if index < len(items.values))
            for index in range(longest)
        ]
        return Items(columns, all(items.is_exact and len(items.values) == longest for _, items in lists))
    if isinstance(value, Unknown):
        return Items([value.part(0), value.part(1)], is_exact=False)
    run.escape([value])
    return Items([plain() if isinstance(value, str) else Unknown()], is_exact=False)


def unpacked(run: Interpretation, value: AbstractValue, count: int) -> list[AbstractValue]:
    """The values for so many assignment targets."""
    if isinstance(value, Choice):
        rows = [(guard, unpacked(run, option, count)) for guard, option in value.options if option is not None]
        return [run.join((guard, row[index]) for guard, row in rows) for index in range(count)]
    if isinstance(value, Unknown):
        return [value.part(index) for index in range(count)]
    if isinstance(value, Tensor) and value.born_stopped:  # An operator with several results.
        return [value, *(_sibling(value) for _ in range(count - 1))]
    items = elements(run, value)
    if len(items.values) == count and not isinstance(value, Tensor):
        _note_guessed_order(items)
        return items.values
    run.escape([items], blur=not isinstance(value, Tensor))
    return [Unknown() for _ in range(count)]


def item_of(run: Interpretation, container: Items | Table, key: AbstractValue) -> AbstractValue:
    if isinstance(container, Table):
        return _entry_of(run, container, key)
    if not (container.is_exact and isinstance(key, int)):
        long_collections.charge(run, container)
    if isinstance(key, slice):
        return _slice_of(container, key)
    values = container.values
    _note_guessed_order(container)
    if isinstance(key, int) and _is_within(key, values):
        return run.narrow(values[key])
    if isinstance(key, int) and values:
        return values[-1]
    return run.any_of(values)


def set_item(run: Interpretation, container: Items | Table, key: AbstractValue, value: AbstractValue) -> None:
    if isinstance(container, Table):
        if container.attributes is container.entries and not isinstance(key, CONSTANTS):
            configs.override(container)
        container.is_exact &= isinstance(key, CONSTANTS) and run.is_certain
        container.sites.pop(key_of(key), None)
        run.store(container.entries, key_of(key), value)
        return
    container.sites = None
    values = container.values
    if isinstance(key, int) and _is_within(key, values):
        values[key] = run.join([(run.guard, value), (ALWAYS, values[key])]) if run.journal is not None else value
    else:
        run.escape(values, blur=True)
        values[:] = elements(run, value).values if isinstance(key, slice) else [value]
        container.is_exact = False


def delete_item(run: Interpretation, container: AbstractValue, key: AbstractValue) -> None:
    if isinstance(container, Choice):
        for _, option in container.options:
            delete_item(run, option, Unknown())
    elif isinstance(container, Items):
        _pop(run, container, key)


def key_of(key: AbstractValue) -> object:
    """The value in a form that equal keys share and that can be hashed."""
    if isinstance(key, Items) and all(isinstance(part, CONSTANTS) for part in key.values):
        return tuple(key.values)
    return repr(key) if isinstance(key, slice) else key


def append(run: Interpretation, items: Items, value: AbstractValue) -> None:
    items.sites = None
    items.is_exact &= run.is_certain and len(items.values) < LONGEST
    if len(items.values) >= LONGEST:
        long_collections.drop(run, [items.values.pop()])
    items.values.append(value)


def concatenated(run: Interpretation, *parts: AbstractValue) -> Items:
    lists = [elements(run, part) for part in parts]
    values = [value for items in lists for value in items.values]
    long_collections.drop(run, values[LONGEST:])
    return Items(values[:LONGEST], len(values) <= LONGEST and all(items.is_exact for items in lists))


def call_list_method(run: Interpretation, items: Items, name: str, call: EvaluatedCall) -> AbstractValue:
    first = call.get(0)
    if name in ("append", "add"):
        append(run, items, first)
    elif name in ("extend", "update"):
        added = elements(run, first)
        for value in list(added.values):
            append(run, items, value)
        items.is_exact &= added.is_exact
    elif name == "insert":
        append(run, items, call.get(1))
        items.values.insert(first if isinstance(first, int) else 0, items.values.pop())
        items.is_exact &= isinstance(first, int)
    elif name == "pop":
        return _pop(run, items, -1 if first is None else first)
    elif name == "reverse":
        items.values.reverse()
        items.is_exact &= run.is_certain
        items.sites = None
    elif name == "copy":
        return Items(list(items.values), items.is_exact)
    elif name in ("remove", "sort", "clear", "discard"):
        items.is_exact, items.sites = False, None
    return plain()


def call_dict_method(run: Interpretation, table: Table, name: str, call: EvaluatedCall) -> AbstractValue:
    key = call.get(0)
    if name in ("get", "pop", "setdefault"):
        if key_of(key) in table.entries or not isinstance(key, CONSTANTS) or not table.is_exact:
            found = item_of(run, table, key)
            if name == "pop" and run.is_certain:
                table.entries.pop(key_of(key), None)
            return found
        if name == "setdefault":
            set_item(run, table, key, call.get(1))
        return call.get(1)
    if name in ("update", "__init__"):
        merge(run, table, call)
        return None
    if name in ("__getitem__", "__getattr__"):
        return item_of(run, table, key)
    if name in ("__setitem__", "__setattr__"):
        set_item(run, table, key, call.get(1))
        return None
    if name == "copy":
        return copy_of(table)
    if name == "values":
        return Items(list(table.entries.values()), table.is_exact)
    if name == "items":
        return Items([Items([_key_value(key), value]) for key, value in table.entries.items()], table.is_exact)
    return elements(run, table) if name == "keys" else plain()


def copy_of(table: Table) -> Table:
    copy = Table(dict(table.entries), table.is_exact, dict(table.sites), table.cls, table.attributes)
    if table.attributes is table.entries:
        copy.attributes = copy.entries
    return copy


def merge(run: Interpretation, table: Table, call: EvaluatedCall) -> Table:
    """Do what `dict(...)` and `update(...)` do with their arguments."""
    for given in call.positional:
        if isinstance(given.value, Table):
            pairs = [[_key_value(key), value] for key, value in given.value.entries.items()]
            table.is_exact &= given.value.is_exact
        else:
            items = elements(run, given.value)
            pairs = [unpacked(run, pair, 2) for pair in items.values]
            table.is_exact &= items.is_exact
        for key, value in pairs:
            set_item(run, table, key, value)
    for key, argument in call.keywords.items():
        set_item(run, table, key, argument.value)
        table.sites[key] = argument.site
    table.is_exact &= call.is_exact
    return table


def _entry_of(run: Interpretation, table: Table, key: AbstractValue) -> AbstractValue:
    found = table.entries.get(key_of(key), MISSING)
    if found is not MISSING:
        return run.narrow(found)
    long_collections.charge(run, table)
    if not isinstance(key, CONSTANTS):
        values = list(table.entries.values())
        return run.guess(values) if any(map(is_code, values)) else run.any_of(values)
    if table.nests:
        return table.entries.setdefault(key, Table(is_exact=table.is_exact))
    under_unknown_keys = [value for other, value in table.entries.items() if not isinstance(other, CONSTANTS)]
    return run.any_of(under_unknown_keys) if under_unknown_keys else table.entries.setdefault(key, Unknown())


def _slice_of(items: Items, bounds: slice) -> Items:
    is_known = all(bound is None or isinstance(bound, int) for bound in (bounds.start, bounds.stop, bounds.step))
    if not is_known or bounds.step == 0:
        return Items(list(items.values), is_exact=False)
    if items.is_exact:
        return Items(items.values[bounds])
    return Items(items.values[bounds] or items.values[-1:], is_exact=False)


def _pop(run: Interpretation, items: Items, index: AbstractValue) -> AbstractValue:
    taken = item_of(run, items, index)
    if items.is_exact and run.is_certain and isinstance(index, int) and _is_within(index, items.values):
        del items.values[index]
    else:
        items.is_exact = False
    items.sites = None
    return taken


def _note_guessed_order(items: Items) -> None:
    if not items.is_exact and len(items.values) > 1:
        for tensor in tensors_in(items.values):
            tensor.is_interchangeable = True


def _is_within(index: int, values: list[AbstractValue]) -> bool:
    return -len(values) <= index < len(values)


def _key_value(key: object) -> AbstractValue:
    return Items(list(key)) if isinstance(key, tuple) else key


def _sibling(tensor: Tensor) -> Tensor:
    tensor.op.outputs.append(Tensor(tensor.op, None, tensor.born_stopped))
    return tensor.op.outputs[-1]
