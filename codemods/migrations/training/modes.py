"""The mode of a training call. Files that only make optimizers or schedules show little of it."""

import ast

from ....analysis.dialects import fluid_api
from ....analysis.dialects.signatures import BindingError
from ....analysis.program.module import Module, per_module
from ....analysis.program.names import qualified_name
from ....analysis.program.outline import Mode, external_names, outline_of
from ....analysis.program.scopes import Scope
from ..engine import Site
from .receivers import tensor_backward_calls

_MODE_TESTS = ("fluid.in_dygraph_mode", "fluid.dygraph.enabled")
# Dygraph scripts often name the default programs too, but only to seed them.
_RUNS_GRAPHS = frozenset(f"fluid.{name}" for name in "Executor ParallelExecutor program_guard data layers.data".split())


def training_mode(site: Site) -> Mode | None:
    """As `site.mode`, with more evidence: tests of the mode, backward passes, and how optimizers are made."""
    module = site.module
    if mode := _tested_mode(module, site.node):
        return mode
    if site.mode == "static" and _may_serve_dygraph(module):
        return None
    if site.mode:
        return site.mode
    scope = module.scope(site.node)
    if scope in _scopes_with_a_backward_pass(module):
        return "dygraph"
    used = outline_of(module).fluid_names
    if "fluid.dygraph.guard" in used and not used & _RUNS_GRAPHS:
        return "dygraph"
    return "static" if scope in _scopes_with_static_optimizers(module) else None


def _tested_mode(module: Module, node: ast.AST) -> Mode | None:
    """The mode of a branch of `if fluid.in_dygraph_mode()`."""
    for parent in module.ancestors(node):
        if isinstance(parent, ast.If) and node is not parent.test and _is_mode_test(module, parent.test):
            return "dygraph" if node in parent.body else "static"
        node = parent
    return None


def _is_mode_test(module: Module, test: ast.expr) -> bool:
    return isinstance(test, ast.Call) and qualified_name(module, test.func) in _MODE_TESTS


@per_module
def _may_serve_dygraph(module: Module) -> bool:
    """Dygraph projects copied static files of optimizers, leftovers and all, and added `parameter_list`."""

    def passes_parameters(use: ast.expr) -> bool:
        call = module.parent(use)
        is_plain_call = isinstance(call, ast.Call) and call.func is use and all(word.arg for word in call.keywords)
        return is_plain_call and _may_get_parameters(module, use)

    return not outline_of(module).fluid_names & _RUNS_GRAPHS and any(map(passes_parameters, _optimizer_uses(module)))


@per_module
def _scopes_with_a_backward_pass(module: Module) -> set[Scope]:
    return {module.scope(call) for call in tensor_backward_calls(module) if not call.args}


@per_module
def _scopes_with_static_optimizers(module: Module) -> set[Scope]:
    """Dygraph optimizers needed `parameter_list`, so code whose optimizers all lack it is static.

    A file with no sign of dygraph mode is judged as a whole, and any other function by function.
    """
    uses = _optimizer_uses(module)
    doubtful = {module.scope(use) for use in uses if _may_get_parameters(module, use)}
    if any(name.startswith("fluid.dygraph.") for name in external_names(module).values()):
        return {module.scope(use) for use in uses} - doubtful
    return set(module.index.opened_by.values()) if uses and not doubtful else set()


def _optimizer_uses(module: Module) -> list[ast.expr]:
    """Mentions of an optimizer class, or of their module, from which one may be taken by name."""
    return [node for node, name in external_names(module).items() if f"{name}.".startswith("fluid.optimizer.")]


def _may_get_parameters(module: Module, use: ast.expr) -> bool:
    """False only where this mention of an optimizer class is a call that plainly lacks `parameter_list`."""
    call, signature = module.parent(use), fluid_api.signature(external_names(module)[use])
    if not isinstance(call, ast.Call) or call.func is not use or not signature:
        return True
    try:
        return "parameter_list" in signature.bind_call(call)
    except BindingError:
        return True
