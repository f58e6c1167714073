"""Whether a program computes with LoD."""

from ..program.module import Module, per_module
from ..program.outline import dependents_of, outline_of, reachable_apis
from ..values.lod import NEED_LOD

_WORDS = sorted({name.rpartition(".")[2] for name in NEED_LOD})


@per_module
def uses_lod(module: Module) -> bool:
    """Whether this file is part of a program that has an API which needs LoD.

    A program is any file with all that it imports: it may hand what one of them makes to another.
    """
    if reachable_apis(module) & NEED_LOD:
        return True
    project = module.project
    related = project.import_graph.dependencies(dependents_of(module))
    suspects = (project.imported(path) for path in related if project.mentions(path, *_WORDS))
    return any(outline_of(suspect).apis & NEED_LOD for suspect in suspects if suspect)
