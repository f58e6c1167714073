"""Lists, tuples and dicts: what is put into them, and what comes out."""

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial
from typing import NamedTuple

from ..program.calls import method_calls, receiver_of
from ..program.literals import UNKNOWN, literal
from ..program.module import Module, per_module
from ..program.uses import variable_of
from . import guesses
from .evaluator import Evaluator
from .facts import ANYTHING, ARRAY, ARRAY_OR_NUMBER, DATA, Facts, Kind, mapping, several
from .origins import Origin, stored_by

_HOLD_ANYTHING = frozenset({Kind.SEQUENCE, Kind.MAPPING, Kind.DATA, Kind.UNKNOWN})
_ADD_ONE = ("append", "appendleft", "add", "insert", "setdefault")
_ADD_ALL = ("extend", "update")


class _Insertion(NamedTuple):
    value: Origin
    keys: tuple[object, ...]
    """The way from the container to the value, such as `("loss", UNKNOWN)`; empty if all its members are added."""


def of_sequence(known: Evaluator, module: Module, node: ast.List | ast.Tuple | ast.Set) -> Facts:
    """A list may be changed out of sight, so only a tuple's items are proved."""
    is_starred = any(isinstance(item, ast.Starred) for item in node.elts)
    if not known.follows_callers and (is_starred or not isinstance(node, ast.Tuple)):
        is_dense = bool(node.elts) and all(known.facts(module, item).is_dense for item in node.elts)
        return several(ANYTHING)._replace(is_dense=is_dense)
    items = [
        any_item(known, known.facts(module, item.value)) if isinstance(item, ast.Starred) else known.facts(module, item)
        for item in node.elts
    ]
    return several(known.join(items)) if is_starred or isinstance(node, ast.Set) else several(*items)


def of_dict(known: Evaluator, module: Module, node: ast.Dict) -> Facts:
    if not known.follows_callers:
        return mapping(known.join, [(UNKNOWN, ANYTHING)])
    pairs = [(key, known.facts(module, value)) for key, value in zip(node.keys, node.values, strict=True)]
    written = mapping(known.join, [(literal(key), value) for key, value in pairs if key])
    return known.join([written, *(other for key, other in pairs if not key)])


def of_comprehension(
    known: Evaluator, module: Module, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
) -> Facts:
    member = ANYTHING
    if known.follows_callers:
        member = known.facts(module, node.value if isinstance(node, ast.DictComp) else node.elt)
    return mapping(known.join, [(UNKNOWN, member)]) if isinstance(node, ast.DictComp) else several(member)


def of_subscript(known: Evaluator, module: Module, node: ast.Subscript) -> Facts:
    source, key = known.facts(module, node.value), literal(node.slice)
    if isinstance(key, str):
        return entry(known, module, source, key)
    if source.is_tensor:
        return _part_of_tensor(known, module, node, source)
    if isinstance(node.slice, ast.Tuple) and source.is_a(Kind.ARRAY) and not source.items:
        keeps_axes = all(isinstance(part, ast.Slice) for part in node.slice.elts)
        return ARRAY._replace(may_be_read_tensor=keeps_axes and source.may_be_read_tensor)
    if not isinstance(node.slice, ast.Slice):
        return item(known, source, key)
    if source.items and not source.is_a(Kind.ARRAY):
        return source._replace(items=(any_item(known, source),))
    return source._replace(shape=None, least_rank=0) if source.is_tensor is False else _unknown_part(source)


def entry(known: Evaluator, module: Module, source: Facts, key: str) -> Facts:
    """What a mapping holds under a key that is written out."""
    if not known.follows_callers:
        return ANYTHING
    if key in source.entries:
        return source.entries[key]
    if source.is_a(Kind.DATA) or not known.guesses:
        return item(known, source, key)
    if kept := guesses.kept_under(module, key):
        return known.once((module, "key", key), partial(known.any_of, kept))
    # Where other keys are known, their values say nothing of this one's.
    return item(known, source, key) if source.items and not source.entries else ANYTHING


def item(known: Evaluator, source: Facts, place: object) -> Facts:
    """One item of a sequence or an array, or one value of a mapping."""
    items = source.items
    if isinstance(place, int) and -len(items) <= place < len(items):
        return items[place]
    if items:
        return known.any_of(items)
    # `loss[0]` is how an array of one number is read, but a loop or a computed index goes through rows.
    may_be_row = source.least_rank > 1 or (place is UNKNOWN and source.rank != 1)
    if source.may_be_read_tensor and may_be_row and not source.is_tensor:
        return (ARRAY if source.is_a(Kind.ARRAY) else ANYTHING)._replace(may_be_read_tensor=True)
    if source.is_tensor and place is UNKNOWN and known.guesses:
        return source.like().shaped(None)
    if source.is_a(Kind.ARRAY, Kind.NUMBER):
        return ARRAY if source.is_a(Kind.ARRAY) else ARRAY_OR_NUMBER
    if source.is_a(Kind.DATA, Kind.TEXT) and known.follows_callers:
        return DATA
    return _unknown_part(source)


def any_item(known: Evaluator, source: Facts) -> Facts:
    """What a loop over the value gives."""
    return ANYTHING if Kind.MAPPING in source.kinds else item(known, source, UNKNOWN)


def with_later_members(known: Evaluator, module: Module, holder: ast.AST, facts: Facts) -> Facts:
    """The facts of a variable or an attribute, with all that the file puts into it."""
    if facts.kinds.isdisjoint(_HOLD_ANYTHING):
        return facts
    key = _holder_key(module, holder)
    if not (insertions := _insertions(module).get(key)):
        return facts
    added = known.once((module, "members", key), lambda: known.join([_inserted(known, each) for each in insertions]))
    both = known.join([facts, added])
    return facts._replace(items=both.items, entries=both.entries, nesting=both.nesting)


def _unknown_part(source: Facts) -> Facts:
    return Facts(is_dense=source.is_dense, may_be_modern=source.may_be_modern)


def _part_of_tensor(known: Evaluator, module: Module, node: ast.Subscript, source: Facts) -> Facts:
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    picks = [part for part in parts if not isinstance(part, ast.Slice)]
    result = source.like()._replace(is_natural=source.is_natural, is_dense=source.is_dense)
    if any(known.facts(module, part).family != "int" for part in picks):  # It may hold a slice or a tuple.
        return result.shaped(None, 1)
    if source.shape is None or len(parts) > len(source.shape):
        return result.shaped(None, max(max(source.least_rank, len(parts)) - len(picks), 1))
    sliced = [
        _sliced_size(part, size) for part, size in zip(parts, source.shape, strict=False) if isinstance(part, ast.Slice)
    ]
    return result.shaped([*sliced, *source.shape[len(parts) :]] or [1])


def _sliced_size(bounds: ast.Slice, size: int | None) -> int | None:
    if not (bounds.lower or bounds.upper or bounds.step):
        return size
    start, end = (literal(bound) if bound else None for bound in (bounds.lower, bounds.upper))
    is_one = isinstance(start, int) and end == (start + 1 or None) and size is not None and -size <= start < size
    return 1 if is_one and not bounds.step else None


def _inserted(known: Evaluator, insertion: _Insertion) -> Facts:
    """A container that holds nothing else."""
    facts = known.facts(*insertion.value)
    if not insertion.keys:
        members = facts.items or (_unknown_part(facts),)
        return facts if facts.is_a(Kind.MAPPING) else several(known.join(members))
    for key in reversed(insertion.keys):
        facts = mapping(known.join, [(key, facts)]) if isinstance(key, str) else several(facts)
    return facts


def _holder_key(module: Module, holder: ast.AST) -> Hashable:
    """A variable; or an attribute, of whatever object."""
    return variable_of(module, holder) if isinstance(holder, ast.Name) else getattr(holder, "attr", None)


@per_module
def _insertions(module: Module) -> dict[Hashable, list[_Insertion]]:
    found: dict[Hashable, list[_Insertion]] = defaultdict(list)
    for holder, (value, keys) in _written_insertions(module):
        while isinstance(holder, ast.Subscript):
            keys = (literal(holder.slice), *keys)
            holder = holder.value
        if isinstance(holder, ast.Name | ast.Attribute):
            found[_holder_key(module, holder)].append(_Insertion(value, keys))
    return found


def _written_insertions(module: Module) -> Iterator[tuple[ast.expr, _Insertion]]:
    for target in module.nodes(ast.Subscript):
        if isinstance(target.ctx, ast.Store) and not isinstance(target.slice, ast.Slice):
            yield target.value, _Insertion(stored_by(module, target), (literal(target.slice),))
    for call in method_calls(module, *_ADD_ONE):
        if call.args and not isinstance(call.args[-1], ast.Starred):
            key = literal(call.args[0]) if len(call.args) > 1 else UNKNOWN
            yield receiver_of(call), _Insertion(Origin(module, call.args[-1]), (key,))
    for call in method_calls(module, *_ADD_ALL):
        if len(call.args) == 1:
            yield receiver_of(call), _Insertion(Origin(module, call.args[0]), ())
        for word in call.keywords:
            yield receiver_of(call), _Insertion(Origin(module, word.value), (word.arg,) if word.arg else ())
