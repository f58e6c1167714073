"""Switching static mode on: fluid started in it, and modern Paddle starts in dygraph."""

import ast
from itertools import takewhile

from ....analysis.program.module import Module
from ....analysis.program.names import Definition, lineage
from ....analysis.program.outline import external_names, outline_of, reachable_modes
from ...editing.imports import Import
from ..engine import Script, Site, syntax
from .graph_building import builds_graph, fluid_calls, needs_static_mode
from .script_layout import imported_paths, is_main_block, may_be_imported

_EXECUTORS = frozenset({"fluid.Executor", "fluid.ParallelExecutor"})
_ASK_CALLERS = "must call `paddle.enable_static()` first; unfluid adds that to the scripts that it migrates."

_TRAIN_ONCE = """
x = fluid.data("x", [None, 2])
doubled = x * 2
result = fluid.Executor(fluid.CPUPlace()).run(feed={"x": np.ones((3, 2), "float32")}, fetch_list=[doubled])
"""
_FROM_MAIN = """
def main():
    x = fluid.data("x", [None, 2])
    return fluid.Executor(fluid.CPUPlace()).run(feed={"x": np.ones((3, 2), "float32")}, fetch_list=[x + 1])

if __name__ == "__main__":
    result = main()
"""
_MIXED = """
with fluid.dygraph.guard(fluid.CPUPlace()):
    eager = (fluid.dygraph.to_variable(np.ones((3, 2), "float32")) * 3).numpy()
x = fluid.data("x", [None, 2])
result = fluid.Executor(fluid.CPUPlace()).run(feed={"x": eager}, fetch_list=[x + 1])
with fluid.dygraph.guard(fluid.CPUPlace()):
    result.append((fluid.dygraph.to_variable(result[0]) * 3).numpy())
"""


@syntax("static-mode", [ast.Module], lambda node: True, Script(_TRAIN_ONCE), Script(_FROM_MAIN), Script(_MIXED))
def enable_static(site: Site) -> None:
    """Adds `paddle.enable_static()` to each script, notebook and test file, before anything builds a graph.

    In a file that may also be imported it runs only under `__name__ == "__main__"`, so no import switches the mode.
    """
    module = site.module
    if _already_switches(module):
        return
    body = module.tree.body
    main = next((statement for statement in body if is_main_block(statement)), None)
    is_never_library = module.source.is_notebook or _is_test_file(module)
    is_script = is_never_library or bool(main) or _acts_as_script(module)
    if not is_script and not needs_static_mode(module, fluid_calls(module, body)):
        _note_library(site)
        return
    builder = next((statement for statement in body if builds_graph(module, statement)), None)
    if is_never_library:
        if builder or _is_static_program(module, body):
            _switch_at_top(site, builder, only_as_script=False)
    elif builder and not (main and main.lineno < builder.lineno):
        _switch_for_top_level_graph(site, builder, is_script=is_script, has_main_block=bool(main))
    elif isinstance(main, ast.If):
        if builder or _is_static_program(module, main.body):
            _switch_in_main_block(site, main)
    elif not may_be_imported(module) and _is_static_program(module, body):
        _switch_at_top(site, None, only_as_script=True)
    else:
        _note_library(site)


def _already_switches(module: Module) -> bool:
    """A switch under a condition, as in `if args.use_xpu:`, does not count: the other branch was static too."""

    def is_conditional(node: ast.AST) -> bool:
        return any(isinstance(outer, ast.If) and not is_main_block(outer) for outer in module.ancestors(node))

    switches = (node for node, name in external_names(module).items() if name == "paddle.enable_static")
    return not all(map(is_conditional, switches))


def _switch_for_top_level_graph(site: Site, builder: ast.stmt, *, is_script: bool, has_main_block: bool) -> None:
    """A script switches before the graph is built. A file that others may import asks them to do it."""
    module = site.module
    is_imported = may_be_imported(module)
    runs_graph = not _EXECUTORS.isdisjoint(fluid_calls(module, module.tree.body))
    stands_alone = not module.project.roots
    is_script = is_script or runs_graph or stands_alone
    may_be_library = is_imported or not is_script
    if may_be_library:
        site.note(f"importing this module builds a static graph, so whatever imports it {_ASK_CALLERS}")
    if is_script or (not is_imported and "static" in reachable_modes(module)):
        _switch_at_top(site, builder, only_as_script=has_main_block or may_be_library)


def _note_library(site: Site) -> None:
    if _EXECUTORS & outline_of(site.module).fluid_names:
        site.note(f"this module runs static graphs, and importing it does not switch the mode. Callers {_ASK_CALLERS}")


def _switch_in_main_block(site: Site, main: ast.If) -> None:
    """First in the block; but a block that loads Paddle itself may first have to set flags in the environment."""
    module, editor = site.module, site.editor

    def loads_paddle(statement: ast.stmt) -> bool:
        return isinstance(statement, Import) and (
            "paddle" in module.code(statement) or any(imported_paths(module, statement))
        )

    is_loaded_at_top = any(map(loads_paddle, module.tree.body))
    loader = None if is_loaded_at_top else next(filter(loads_paddle, main.body), None)
    if loader and "paddle" in module.code(loader):
        editor.insert_after(loader, f"{site.namespace.module_name('paddle')}.enable_static()")
    elif loader and not editor.new_code() and not external_names(module):  # Nothing else needs `import paddle`.
        editor.insert_before(loader, f"{site.namespace.import_before('paddle', loader)}.enable_static()")
    else:
        editor.insert_before(main.body[0], f"{site.namespace.module_name('paddle')}.enable_static()")


def _is_static_program(module: Module, entry: list[ast.stmt]) -> bool:
    """Calls cannot always be followed, so static code within reach counts unless the entry turns to dygraph."""
    own, reachable = outline_of(module).modes, reachable_modes(module)
    if own == {"static"} or reachable == {"static"}:
        return True
    calls = set(fluid_calls(module, entry))
    used = calls | outline_of(module).fluid_names
    if used & _EXECUTORS or needs_static_mode(module, used):
        return True
    return "static" in reachable and not own and not any(name.startswith("fluid.dygraph.") for name in calls)


def _is_test_file(module: Module) -> bool:
    """Whether a test runner imports the file, so that a main block would not run."""
    if not (module.path.stem.startswith("test") or module.path.stem.endswith("_test")):
        return False
    if any("unittest.TestCase" in lineage(Definition(module, node)) for node in module.nodes(ast.ClassDef)):
        return True
    tests = [node for node in module.nodes(ast.FunctionDef) if node.name.startswith("test_")]
    has_assertion = any(isinstance(node, ast.Assert) for test in tests for node in ast.walk(test))
    return has_assertion and not any(map(is_main_block, module.tree.body))


def _acts_as_script(module: Module) -> bool:
    """Whether the file runs a program, or does something last as in `app.run(main)`, rather than only define things."""
    match module.tree.body[-1]:
        case ast.For() | ast.While() | ast.With() | ast.Expr(value=ast.Call()):
            return True
    return any(
        isinstance(call.func, ast.Attribute) and call.func.attr == "run" and module.scope(call) is module.index.globals
        for call in module.nodes(ast.Call)
    )


def _switch_at_top(site: Site, builder: ast.stmt | None, *, only_as_script: bool) -> None:
    """Below the imports; or among them, when one of them is the statement that first builds a graph."""
    editor, body = site.editor, site.module.tree.body
    end = builder or next((node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)), None)
    imports = [node for node in takewhile(lambda node: node is not end, body) if isinstance(node, Import)]
    if imports and not isinstance(builder, Import):
        editor.insert_after(imports[-1], "")
        editor.insert_after(imports[-1], _switch(site, site.namespace.module_name("paddle"), only_as_script))
    else:
        following = builder or body[-1]
        editor.insert_before(
            following, _switch(site, site.namespace.import_before("paddle", following), only_as_script)
        )


def _switch(site: Site, paddle: str, only_as_script: bool) -> str:
    quote, switch = site.editor.style.quote, f"{paddle}.enable_static()"
    return f"if __name__ == {quote}__main__{quote}:\n    {switch}" if only_as_script else switch
