"""Files that run in one process with fluid code, whether or not they use it themselves."""

from ..program.module import Module, per_module
from ..program.outline import dependents_of, reaches_fluid, reaches_fluid_names


@per_module
def serves_fluid(module: Module) -> bool:
    """Whether it is fluid code, still has a TODO about Paddle, or is imported by fluid code."""
    if reaches_fluid(module) or "TODO(unfluid): paddle." in module.text:
        return True
    project = module.project
    if not project.roots:
        return False
    around = project.import_graph.dependencies(dependents_of(module))
    users = (project.imported(path) for path in around if project.mentions(path, "fluid"))
    return any(reaches_fluid_names(each) for each in users if each)
