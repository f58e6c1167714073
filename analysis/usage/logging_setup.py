"""How a project sets up the root logger."""

import ast

from ..program.calls import called_name, callee_of
from ..program.module import Module, per_module
from ..program.outline import other_related_paths
from ..program.scripts import imported_packages, imported_paths, may_be_imported
from .fluid_company import serves_fluid
from .import_time import runs_at_import


def may_configure_logging(module: Module) -> bool:
    return "basicConfig" in module.text and serves_fluid(module)


def runs_before_paddle(module: Module, call: ast.Call) -> bool:
    """Whether a script makes the call above every import that could load Paddle."""
    if not runs_at_import(module, call) or may_be_imported(module):
        return False
    above = [each for each in module.imports() if each.lineno < call.lineno]
    return not any("paddle" in "".join(imported_packages(each)) or any(imported_paths(module, each)) for each in above)


def is_only_setup(module: Module, call: ast.Call) -> bool:
    """Whether nothing else in the process gives the root logger a handler, as far as the project's text shows."""
    opens_file = any(word.arg in ("filename", "handlers", None) for word in call.keywords)
    if _count_setups(module) > 1 or "addHandler(" in module.text:
        return False
    if opens_file and module.scope(call) is not module.index.globals:  # It may be called again.
        return False
    return not any(module.project.mentions(path, "basicConfig", "addHandler(") for path in other_related_paths(module))


@per_module
def _count_setups(module: Module) -> int:
    calls = module.nodes(ast.Call)
    return sum(called_name(call) == "basicConfig" or callee_of(module, call) == "logging.basicConfig" for call in calls)
