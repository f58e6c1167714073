"""Subclasses of `dict`, and above all those that configurations are kept in, whose keys are attributes too."""

import re

from ..program.module import Module, per_module
from . import containers, objects, relevance
from .graph import Location
from .state import Interpretation, Store
from .values import ATTRIBUTE_DICTS, CONSTANTS, MISSING, AbstractValue, Class, Items, Method, Table, Unknown, plain

DICTS = frozenset({"builtins.dict", "collections.OrderedDict", *ATTRIBUTE_DICTS})
_DICT_METHODS = frozenset({*dir(dict), "iteritems", "itervalues", "iterkeys", "has_key"})
_LOADS_SETTINGS = re.compile(r"yaml|yacs|json|argv|argparse|literal_eval")


def attribute_dict() -> Table:
    table = Table()
    table.attributes = table.entries
    return table


def new_table(run: Interpretation, cls: Class, base: str) -> Table:
    """An empty object of a subclass of `dict`. What its `__getattr__` and the like do is taken for granted."""
    own = (ancestor for ancestor in objects.lineage(run, cls) if isinstance(ancestor, Class))
    is_attribute_style = base in ATTRIBUTE_DICTS or any(
        re.search(r"__getattr__|__dict__", ancestor.frame.module.code(ancestor.node)) for ancestor in own
    )
    table = attribute_dict() if is_attribute_style else Table(attributes={})
    table.cls = cls
    return table


def attribute(run: Interpretation, table: Table, name: str, site: Location) -> AbstractValue:
    if name == "__dict__":
        return table if table.attributes is table.entries else Unknown()
    found = objects.class_member(run, objects.lineage(run, table.cls), name, table, site) if table.cls else MISSING
    if found is not MISSING:
        return found
    if name in _DICT_METHODS:
        return Method(table, name)
    if table.attributes is None or table.attributes is table.entries:  # These classes convert the dicts within them.
        return containers.item_of(run, table, name)
    return run.narrow(table.attributes.setdefault(name, Unknown()))


def set_attribute(run: Interpretation, table: Table, name: AbstractValue, value: AbstractValue) -> None:
    if name == "__dict__":
        return
    if table.attributes is None or table.attributes is table.entries:
        containers.set_item(run, table, name, value)
    else:
        run.store(table.attributes, containers.key_of(name), value)


def note_configurations(module: Module, values: list[AbstractValue]) -> None:
    """A module's defaults do not say what runs, if there is a way to load other settings."""
    for table in values:
        if isinstance(table, Table) and table.attributes is table.entries:
            homes = [module, table.cls.frame.module] if table.cls else [module]
            if any(map(_loads_settings, homes)):
                override(table)


def override(configuration: Table) -> None:
    """Forget the constants in a configuration, at any depth."""
    if configuration.is_overridden:
        return
    configuration.is_overridden = True
    pending: list[Store] = [configuration.entries]
    seen = {id(configuration.entries)}
    while pending:
        store = pending.pop()
        for key, value in store.items():
            if isinstance(value, CONSTANTS) or (isinstance(value, Items) and relevance.is_data(value)):
                store[key] = plain()
            elif isinstance(value, Table | Unknown):
                inner = value.entries if isinstance(value, Table) else value.parts
                if id(inner) not in seen:
                    seen.add(id(inner))
                    pending.append(inner)


@per_module
def _loads_settings(module: Module) -> bool:
    return bool(_LOADS_SETTINGS.search(module.text))
