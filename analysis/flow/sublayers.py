"""Which dygraph Layer holds which, and whether Paddle knows of it."""

from collections.abc import Iterable, Iterator

from .graph import LayerRecord, Location, PlainHolder
from .state import Interpretation
from .values import AbstractValue, Instance, Items, Table, all_within, options_of


def record(run: Interpretation, instance: Instance, name: str, site: Location) -> None:
    if not instance.layer:
        instance.layer = LayerRecord(name, site)
        run.trace.layers.append(instance.layer)


def register(owner: Instance, members: Iterable[AbstractValue]) -> None:
    """Make sublayers of the Layers that these values are or hold."""
    if owner.layer:
        for layer in _layers_in(members):
            layer.owners.append(owner.layer)


def assign(run: Interpretation, owner: AbstractValue, value: AbstractValue, site: Location) -> None:
    """Setting an attribute of a Layer registers a Layer, but not those in a collection."""
    if not (isinstance(owner, Instance) and owner.layer):
        return
    for _, option in options_of(value):
        if isinstance(option, Items | Table):
            run.plain_holders.append((PlainHolder(owner.layer, site), option))
        elif isinstance(option, Instance):
            register(owner, [option])


def lose_sight_of(values: Iterable[AbstractValue]) -> None:
    for layer in _layers_in(values):
        layer.may_be_registered = True


def note_plain_holders(run: Interpretation) -> None:
    """This comes last, as a list is often filled after it is assigned."""
    for holder, collection in run.plain_holders:
        for layer in _layers_in([collection]):
            layer.plain_holder = layer.plain_holder or holder


def _layers_in(values: Iterable[AbstractValue]) -> Iterator[LayerRecord]:
    return (value.layer for value in all_within(values) if isinstance(value, Instance) and value.layer)
