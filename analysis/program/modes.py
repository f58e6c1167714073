"""Whether code runs as a static graph or in dygraph mode."""

import ast
from collections.abc import Iterable, Set

from ...sources.paths import absolute
from ..dialects import fluid_api
from ..dialects.signatures import BindingError
from .calls import callee_of, tensor_backward_calls
from .mode_switches import Mode as Mode
from .mode_switches import mode_switched_to
from .module import Module, per_module
from .names import Definition, lineage
from .outline import (
    api_uses,
    dependents_of,
    external_names,
    other_dependents_of,
    outline_of,
    package_mates,
    reachable_apis,
    reachable_modules,
)
from .scopes import Scope
from .scripts import is_conditional


def _fluid(names: str) -> frozenset[str]:
    return frozenset(fluid_api.canonical(f"fluid.{name}") for name in names.split())


EXECUTORS = _fluid("Executor ParallelExecutor")
_RUNS_GRAPHS = EXECUTORS | fluid_api.INPUTS | _fluid("program_guard")
_LAYERS_OF_GRAPHS = _fluid("program_guard embedding layers.fc layers.conv2d layers.embedding")
_ADDS_TO_GRAPH = (
    fluid_api.INPUTS | _LAYERS_OF_GRAPHS | _fluid("layers.batch_norm layers.py_reader layers.While layers.Switch")
)
_STATIC_ONLY = (
    _RUNS_GRAPHS
    | _ADDS_TO_GRAPH
    | _fluid(
        """Program default_main_program default_startup_program CompiledProgram DataFeeder layers.conv3d
        layers.conv2d_transpose layers.layer_norm layers.dynamic_lstm layers.dynamic_gru
        layers.autoincreased_step_counter layers.beam_search_decode"""
    )
)
_ALSO_EAGER = _fluid("embedding layers.fc layers.embedding layers.batch_norm layers.conv2d_transpose")
"""They also ran in dygraph mode, with new parameters at each call."""
_ENTER_DYGRAPH = _fluid("dygraph.guard enable_dygraph")
_GUARDS: dict[str, Mode] = {"fluid.dygraph.guard": "dygraph", "fluid.program_guard": "static"}
_MODE_TESTS = _fluid("in_dygraph_mode dygraph.enabled")
_EITHER_MODE = _MODE_TESTS | _fluid("dygraph.ParallelEnv")
_LAYER_BASES = frozenset({"fluid.dygraph.Layer", "paddle.nn.Layer"})


def mode_at(module: Module, node: ast.AST) -> Mode | None:
    """The mode that this code is written for; None when it shows no sign of one, or signs of both."""
    is_in_layer, inner = False, node
    for outer in module.ancestors(node):
        if mode := _mode_of_block(module, outer, inner):
            return mode
        if isinstance(outer, ast.ClassDef):
            is_in_layer = is_in_layer or not _LAYER_BASES.isdisjoint(lineage(Definition(module, outer)))
        inner = outer
    modes = (own_modes(module) or reachable_modes(module)) | ({"dygraph"} if is_in_layer else set())
    if len(modes) != 1:
        switched = mode_switched_to(module, node) if modes and node is not module.tree else None
        return switched or _mode_of_training(module, module.scope(node))
    if "dygraph" in modes:
        return "dygraph"
    return None if _may_serve_dygraph(module) else "static"


@per_module
def own_modes(module: Module) -> frozenset[Mode]:
    """The modes that the file's own names show."""
    return _modes_of(outline_of(module).apis)


@per_module
def reachable_modes(module: Module) -> frozenset[Mode]:
    return _modes_of(reachable_apis(module))


@per_module
def shows_static_code(module: Module) -> bool:
    """Also what only loads or inspects a program that others build."""
    names = external_names(module).values()
    is_for_graphs = any(name.startswith("paddle.static.") and "InputSpec" not in name for name in names)
    return is_for_graphs or "static" in own_modes(module)


@per_module
def serves_static_code(module: Module) -> bool:
    """Whether it fetches, or names fluid while a file that imports it or shares its package runs a graph."""
    if "fetch_list" in module.words:
        return True
    if not outline_of(module).fluid_names:
        return False
    project = module.project
    others = (*other_dependents_of(module), *package_mates(project, absolute(module.path)))
    return any(project.has_word(path, word) for path in others for word in ("Executor", "fetch_list"))


def guarded_mode(module: Module, block: ast.With) -> Mode | None:
    """The mode inside `with fluid.dygraph.guard():` or `with fluid.program_guard(...):`."""
    calls = (item.context_expr for item in block.items)
    entered = {api_uses(module).get(call.func) for call in calls if isinstance(call, ast.Call)}
    return next((mode for guard, mode in _GUARDS.items() if guard in entered), None)


def needs_static_mode(module: Module, calls: Iterable[str]) -> bool:
    """Whether these calls build a graph. One that suits either mode does, unless dygraph code is within reach."""
    return any(
        (name in _ADDS_TO_GRAPH and (name not in _ALSO_EAGER or reachable_modes(module) != {"dygraph"}))
        or name == "fluid.io.load_inference_model"
        or (name.startswith(("fluid.layers.", "fluid.nets.")) and "dygraph" not in reachable_modes(module))
        for name in calls
    )


def is_static_program(module: Module, calls: Iterable[str]) -> bool:
    """For an entry that makes these calls. Not all can be followed, so static code within reach counts too."""
    own, reachable = own_modes(module), reachable_modes(module)
    if own == {"static"} or reachable == {"static"}:
        return True
    called = set(calls)
    used = called | outline_of(module).fluid_names
    if used & EXECUTORS or needs_static_mode(module, used):
        return True
    return "static" in reachable and not own and not any(name.startswith("fluid.dygraph.") for name in called)


def may_be_called_in_dygraph(module: Module, calls: Iterable[str]) -> bool:
    """For a function that makes these calls: whether it needs no graph, and a `dygraph.guard` elsewhere may call it."""
    return _has_dygraph_user(module) and (_LAYERS_OF_GRAPHS | {"fluid.Executor"}).isdisjoint(calls)


def switches_to_static(module: Module) -> bool:
    """A switch under a condition, as in `if args.use_xpu:`, does not count: the other branch was static too."""
    switches = (node for node, name in external_names(module).items() if name == "paddle.enable_static")
    return not all(is_conditional(module, node) for node in switches)


@per_module
def program_enables_static(module: Module) -> bool:
    """Whether this file, one that it imports or one that imports it may switch to static mode."""
    project = module.project
    users = (project.imported(path) for path in other_dependents_of(module) if project.mentions(path, "enable_static"))
    files = (*reachable_modules(module, "enable_static"), *filter(None, users))
    return any("paddle.enable_static" in external_names(file).values() for file in files)


def _modes_of(apis: Set[str]) -> frozenset[Mode]:
    shown: dict[Mode, bool] = {
        "static": not _STATIC_ONLY.isdisjoint(apis if _ENTER_DYGRAPH.isdisjoint(apis) else apis - _ALSO_EAGER),
        "dygraph": any(name.startswith(("fluid.dygraph.", "paddle.imperative.")) for name in apis - _EITHER_MODE),
    }
    return frozenset(mode for mode, is_shown in shown.items() if is_shown)


def _mode_of_block(module: Module, block: ast.AST, part: ast.AST) -> Mode | None:
    """What a guard or an `if fluid.in_dygraph_mode():` says of one of its parts."""
    if isinstance(block, ast.With):
        return guarded_mode(module, block)
    if isinstance(block, ast.If) and part is not block.test and callee_of(module, block.test) in _MODE_TESTS:
        return "dygraph" if part in block.body else "static"
    return None


def _mode_of_training(module: Module, scope: Scope) -> Mode | None:
    """Where the names do not decide: backward passes, and how optimizers are made."""
    used = outline_of(module).apis
    if scope in _scopes_with_a_backward_pass(module) or ("fluid.dygraph.guard" in used and not used & _RUNS_GRAPHS):
        return "dygraph"
    return "static" if scope in _scopes_with_static_optimizers(module) else None


@per_module
def _has_dygraph_user(module: Module) -> bool:
    if "dygraph" in own_modes(module):
        return True
    project = module.project
    switches = "dygraph.guard", "dygraph_guard", "import guard", "enable_dygraph", "disable_static"
    return any(project.mentions(user, *switches) for user in (dependents_of(module) if project.roots else []))


@per_module
def _may_serve_dygraph(module: Module) -> bool:
    """Dygraph projects copied static files of optimizers, leftovers and all, and added `parameter_list`."""

    def passes_parameters(use: ast.expr) -> bool:
        call = module.parent(use)
        is_plain_call = isinstance(call, ast.Call) and call.func is use and all(word.arg for word in call.keywords)
        return is_plain_call and _may_get_parameters(module, use)

    return not outline_of(module).apis & _RUNS_GRAPHS and any(map(passes_parameters, _optimizer_uses(module)))


@per_module
def _scopes_with_a_backward_pass(module: Module) -> set[Scope]:
    """But not those that build or run a graph too, and so change their mode on the way."""
    graphs = (node for node, name in api_uses(module).items() if name in _RUNS_GRAPHS)
    passes = (call for call in tensor_backward_calls(module) if not call.args)
    return set(map(module.scope, passes)) - set(map(module.scope, graphs))


@per_module
def _scopes_with_static_optimizers(module: Module) -> set[Scope]:
    """Dygraph optimizers needed `parameter_list`, so code whose optimizers all lack it is static.

    A file with no sign of dygraph mode is judged as a whole, and any other function by function.
    """
    uses = _optimizer_uses(module)
    doubtful = {module.scope(use) for use in uses if _may_get_parameters(module, use)}
    if any(name.startswith("fluid.dygraph.") for name in outline_of(module).apis):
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
