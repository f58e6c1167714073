"""Files that run in one process with fluid code, whether or not they use it themselves."""

from ..program.module import Module, per_module
from ..program.outline import other_related_paths, reaches_fluid, reaches_fluid_names


@per_module
def serves_fluid(module: Module) -> bool:
    """Whether it is fluid code, still has a TODO about Paddle, or is imported by fluid code."""
    if reaches_fluid(module) or "TODO(unfluid): paddle." in module.text:
        return True
    project = module.project
    users = (project.imported(path) for path in other_related_paths(module) if project.mentions(path, "fluid"))
    return any(reaches_fluid_names(each) for each in users if each)
