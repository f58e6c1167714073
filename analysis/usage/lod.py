"""Whether a program computes with LoD.

A program is any file with all that it imports: it may hand what one of them makes to another.
"""

import ast
from collections.abc import Iterator

from ..program.literals import literal
from ..program.module import Module, per_module
from ..program.outline import api_uses, outline_of, related_paths
from ..values.lod import MAKE_LOD, NEED_LOD

_READING_WORDS = sorted({name.rpartition(".")[2] for name in NEED_LOD})
_MAKING_WORDS = sorted({"lod_level", "set_lod", "sequence_lengths", *(name.rpartition(".")[2] for name in MAKE_LOD)})
_LEVEL_POSITIONS = {"fluid.data": 3, "fluid.layers.data": 4, "fluid.layers.py_reader": 3}


@per_module
def may_hold_lod(module: Module) -> bool:
    """Whether this file has an API which needs LoD, or is part of a program that makes one.

    It is not enough that another file has such an API: a library may wrap them all for callers that use none.
    """
    if outline_of(module).apis & NEED_LOD or _makes_lod(module):
        return True
    return any(map(_makes_lod, _related_files(module, _MAKING_WORDS)))


@per_module
def uses_lod(module: Module) -> bool:
    """Whether this file may hold a LoD that an API of its program needs."""
    if outline_of(module).apis & NEED_LOD:
        return True
    return may_hold_lod(module) and any(
        outline_of(other).apis & NEED_LOD for other in _related_files(module, _READING_WORDS)
    )


@per_module
def _makes_lod(module: Module) -> bool:
    """Whether the file declares an input with a LoD, or gives a tensor one."""
    if outline_of(module).apis & MAKE_LOD:
        return True
    if any(node.attr in ("set_lod", "set_recursive_sequence_lengths") for node in module.nodes(ast.Attribute)):
        return True
    levels = [word.value for word in module.nodes(ast.keyword) if word.arg in ("lod_level", "lod_levels")]
    for callee, name in api_uses(module).items():
        if name in _LEVEL_POSITIONS and isinstance(call := module.parent(callee), ast.Call):
            levels += call.args[_LEVEL_POSITIONS[name] :][:1]
    items = (item for node in levels for item in (node.elts if isinstance(node, ast.List | ast.Tuple) else [node]))
    # `lod_level=other.lod_level` only hands one on.
    return any(literal(item) not in (0, None) and getattr(item, "attr", "") != "lod_level" for item in items)


def _related_files(module: Module, words: list[str]) -> Iterator[Module]:
    """The files of the programs that hold this one, if they mention one of the words."""
    project = module.project
    suspects = (project.imported(path) for path in related_paths(module) if project.mentions(path, *words))
    return filter(None, suspects)
