"""Switching static mode on: fluid started in it, and modern Paddle starts in dygraph."""

import ast
from itertools import takewhile

from ....analysis.program.modes import (
    EXECUTORS,
    is_static_program,
    mode_at,
    needs_static_mode,
    reachable_modes,
    switches_to_static,
)
from ....analysis.program.outline import external_names, outline_of
from ....analysis.program.scripts import (
    acts_as_script,
    imported_paths,
    is_imported_by_library,
    is_main_block,
    is_test_file,
    may_be_imported,
)
from ....analysis.usage.graph_building import builds_graph, fluid_calls
from ...editing.imports import Import
from ..engine import Script, Site, syntax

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
    if not site.dialect.starts_in_static_mode or switches_to_static(module):
        return
    body = module.tree.body
    main = next((statement for statement in body if is_main_block(statement)), None)
    is_never_library = module.source.is_notebook or is_test_file(module)
    is_script = is_never_library or bool(main) or acts_as_script(module)
    if not is_script and not needs_static_mode(module, fluid_calls(module, body)):
        _note_library(site)
        return
    builder = next((statement for statement in body if builds_graph(module, statement)), None)
    if is_never_library:
        if builder or is_static_program(module, fluid_calls(module, body)):
            _switch_at_top(site, builder, only_as_script=False)
    elif builder and not (main and main.lineno < builder.lineno):
        _switch_for_top_level_graph(site, builder, is_script=is_script, has_main_block=bool(main))
    elif isinstance(main, ast.If):
        if builder or is_static_program(module, fluid_calls(module, main.body)):
            _switch_in_main_block(site, main)
    elif not may_be_imported(module) and is_static_program(module, fluid_calls(module, body)):
        _switch_at_top(site, None, only_as_script=True)
    else:
        _note_library(site)


def _switch_for_top_level_graph(site: Site, builder: ast.stmt, *, is_script: bool, has_main_block: bool) -> None:
    """A script switches before the graph is built. A file that others may import asks them to do it."""
    module = site.module
    is_imported = may_be_imported(module)
    runs_graph = not EXECUTORS.isdisjoint(fluid_calls(module, module.tree.body))
    stands_alone = not module.project.roots
    is_script = is_script or runs_graph or stands_alone
    may_be_library = is_imported or not is_script
    if runs_graph and not has_main_block and is_imported_by_library(module):
        # No script stands between it and the library's users, and in dygraph mode the import could only fail.
        site.note("importing this module builds and runs a static graph, so it switches static mode on for good.")
        _switch_at_top(site, builder, only_as_script=False)
        return
    if may_be_library:
        site.note(f"importing this module builds a static graph, so whatever imports it {_ASK_CALLERS}")
    is_static = "static" in reachable_modes(module) or mode_at(module, builder) == "static"
    if is_script or (not is_imported and is_static):
        _switch_at_top(site, builder, only_as_script=has_main_block or may_be_library)


def _note_library(site: Site) -> None:
    if EXECUTORS & outline_of(site.module).fluid_names:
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
