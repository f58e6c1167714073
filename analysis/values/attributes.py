"""The facts of an attribute, from what its class and the file store in it."""

import ast
from functools import partial

from ..program.calls import class_of_self
from ..program.literals import literal
from ..program.module import Module, per_module
from ..program.names import Definition, find_method, resolve
from ..program.uses import attributes_named
from .evaluator import Evaluator
from .facts import ANYTHING, ARRAY, DATA, OBJECT, TENSOR, TEXT, Facts, Kind, number, several
from .objects import outside_value, project_classes
from .origins import Origin, attribute_stores, constant, containers_of, origins, results_of, stored_by

PROGRAM, BLOCK = OBJECT.of_kind(Kind.PROGRAM), OBJECT.of_kind(Kind.BLOCK)
_SIZES = several(number("int"))
_OF_PADDLE = {
    (Kind.TENSOR, "shape"): _SIZES,
    (Kind.TENSOR, "name"): TEXT,
    (Kind.TENSOR, "block"): BLOCK,
    (Kind.ARRAY, "shape"): _SIZES,
    (Kind.ARRAY, "size"): number("int").natural(),
    (Kind.ARRAY, "T"): ARRAY,
    (Kind.BLOCK, "program"): PROGRAM,
    (Kind.PROGRAM, "blocks"): several(BLOCK),
}
_LAYERS_WITH_MATRIX = frozenset(
    f"fluid.dygraph.{name}" for name in "Linear Conv2D Conv3D Conv2DTranspose Conv3DTranspose Embedding".split()
)
_WEIGHTED_LAYERS = _LAYERS_WITH_MATRIX | {"fluid.dygraph.BatchNorm"}
_HABITS = {"shape": _SIZES, "block": BLOCK}
"""What these attributes are on an object that is not known."""


def of_attribute(known: Evaluator, module: Module, node: ast.Attribute) -> Facts:
    if symbol := resolve(module, node):
        return outside_value(symbol) if isinstance(symbol, str) else OBJECT
    owner, name = known.facts(module, node.value), node.attr
    if len(owner.kinds) == 1 and (facts := _OF_PADDLE.get((next(iter(owner.kinds)), name))):
        return facts
    # Only a guess, since either is None where its attribute is False.
    if name in ("weight", "bias") and known.guesses and owner.makers and owner.makers <= _WEIGHTED_LAYERS:
        is_table = name == "weight" and owner.makers <= _LAYERS_WITH_MATRIX
        return (
            TENSOR.typed(None, "float").shaped(None, 2 if is_table else 1)._replace(may_be_modern=owner.may_be_modern)
        )
    if not known.follows_callers:
        return ANYTHING
    classes = project_classes(owner)
    found = [known.once((maker, name), partial(_of_class, known, maker, name)) for maker in classes]
    if owner.is_a(Kind.DATA):
        found.append(DATA)
    elif not classes and name in _HABITS and known.guesses:
        return _HABITS[name]
    elif not classes or None in owner.makers:
        found.append(ANYTHING)
    if _outside_stores(module, name):
        found.append(known.once((module, "attribute", name), partial(known.any_of, _outside_stores(module, name))))
    stored = [each for each in found if each.kinds]
    # A field of a dataclass, say, or what `setattr` sets.
    return known.any_of(stored) if stored else known.lost(module)


def of_named_attribute(known: Evaluator, module: Module, call: ast.Call) -> Facts:
    """Of `getattr(self, name)`, where the name is written out or is taken from a list that is."""
    owner = class_of_self(module, call.args[0]) if len(call.args) in (2, 3) else None
    names = _possible_names(module, call.args[1]) if owner and known.guesses else []
    if not owner or not names:
        return known.lost(module)
    found = [known.once((owner, name), partial(_of_class, known, owner, name)) for name in names]
    if not all(each.kinds for each in found):
        return known.lost(module)
    return known.any_of([*found, *(Origin(module, default) for default in call.args[2:])])


def _possible_names(module: Module, node: ast.expr) -> list[str]:
    listed = [literal(origin.node) for rows in containers_of(module, node) for origin in origins(*rows)]
    names = [name for each in listed for name in (each if isinstance(each, list | tuple) else [None])]
    names = names or [constant(module, node)]
    return [str(name) for name in names] if all(isinstance(name, str) for name in names) else []


def _of_class(known: Evaluator, owner: Definition, name: str) -> Facts:
    """Of no kind if the class never sets it."""
    if method := find_method(owner, name):
        is_property = any(ast.unparse(mark).endswith("property") for mark in method.node.decorator_list)
        results = results_of(method.module, method.node) if isinstance(method.node, ast.FunctionDef) else []
        return known.any_of(results) if is_property else OBJECT
    stores = list(attribute_stores(owner, name))
    return known.any_of(stores) if stores else Facts(frozenset())


@per_module
def _outside_stores(module: Module, name: str) -> list[Origin]:
    """Where the file sets an attribute of this name on anything but `self`."""
    targets = (node for node in attributes_named(module, name) if isinstance(node.ctx, ast.Store))
    return [stored_by(module, target) for target in targets if not class_of_self(module, target.value)]
