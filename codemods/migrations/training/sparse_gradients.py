"""Whether a graph that a file trains may hold a parameter with a sparse gradient."""

import ast
import re
import sys

from ....analysis.dialects import fluid_api
from ....analysis.program.module import Module, per_module
from ....analysis.program.outline import importers_of, outline_of

_PLAIN_PACKAGES = sys.stdlib_module_names | {"paddle", "numpy", "PIL", "cv2", "matplotlib", "six"}
_SPARSE_OPERATOR = re.compile(r"sparse|embedding|lookup_table|hsigmoid|\bnce\b")
_UNSEEN_CODE = re.compile(r"load_inference_model|parse_from_string|importlib|__import__|\b(exec|imp|runpy)\b")


@per_module
def may_have_sparse_gradients(module: Module) -> bool:
    """False only for a script that builds and runs its whole graph by itself, with no sign of one."""
    outline = outline_of(module)
    is_whole_script = "fluid.Executor" in outline.fluid_names and outline.fluid_names & fluid_api.INPUTS
    if not is_whole_script or outline.imports or _imported_packages(module) - _PLAIN_PACKAGES:
        return True
    shows_a_sign = _SPARSE_OPERATOR.search(module.text) or _UNSEEN_CODE.search(module.text)
    return bool(shows_a_sign or importers_of(module))


def _imported_packages(module: Module) -> set[str]:
    """A relative import counts as the package without a name."""
    plain = [alias.name for statement in module.nodes(ast.Import) for alias in statement.names]
    sources = ["" if statement.level else str(statement.module) for statement in module.nodes(ast.ImportFrom)]
    return {dotted.partition(".")[0] for dotted in plain + sources}
