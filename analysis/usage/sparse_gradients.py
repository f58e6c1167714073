"""Whether a graph that a file trains may hold a parameter with a sparse gradient."""

import ast
import re

from ..dialects import fluid_api
from ..program.calls import called_name
from ..program.module import Module, per_module
from ..program.outline import importers_of, outline_of
from ..program.scripts import imported_packages
from ..program.whole_programs import PLAIN_PACKAGES

_SPARSE_OPERATOR = re.compile(r"sparse|embedding|lookup_table|hsigmoid|\bnce\b", re.IGNORECASE)
_RUN_UNSEEN_CODE = frozenset({"load_inference_model", "parse_from_string", "__import__", "exec"})


@per_module
def may_have_sparse_gradients(module: Module) -> bool:
    """False only for a script that builds and runs its whole graph by itself, with no sign of one."""
    outline = outline_of(module)
    runs_own_graph = "fluid.Executor" in outline.apis and outline.apis & fluid_api.INPUTS
    is_whole_script = runs_own_graph or "fluid.dygraph.guard" in outline.apis
    packages = {package for statement in module.imports() for package in imported_packages(statement)}
    if not is_whole_script or outline.imports or packages - PLAIN_PACKAGES or importers_of(module):
        return True
    if not _RUN_UNSEEN_CODE.isdisjoint(map(called_name, module.nodes(ast.Call))):
        return True
    # An operator may also be appended by its name.
    texts = (node.value for node in module.nodes(ast.Constant) if isinstance(node.value, str))
    return any(map(_SPARSE_OPERATOR.search, (*outline.apis, *texts)))
