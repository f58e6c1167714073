"""Paddle 2.6 exports its own copy of zlib. If the system's is loaded after it, decompressing anything crashes."""

import ast

from ....analysis.program.scripts import imported_packages, imported_paths, may_decompress, may_start_process
from ...editing.imports import last_header_statement
from ..engine import Script, Site, syntax

_LOAD_ZLIB = frozenset({"zlib", "gzip", "zipfile", "numpy"})
_LINE = "import zlib  # noqa: F401 - loaded after Paddle 2.6, it would crash"


@syntax("zlib-before-paddle", [ast.Module], lambda node: True, Script("result = np.random.RandomState(0).rand(2)"))
def zlib_first(site: Site) -> None:
    """For 2.6, imports `zlib` before Paddle in a script that may decompress data, or use `numpy.random`.

    Otherwise the script dies of a segmentation fault in `inflateReset2`. Importing numpy first serves as well.
    """
    module = site.module
    if site.target != "2.6" or module.source.is_notebook or not may_start_process(module):
        return
    # The migration may add `import paddle` just below the last import of the header.
    last = last_header_statement(module)
    last = last if last and imported_packages(last) - {"__future__"} else None
    for statement in module.tree.body:
        packages = imported_packages(statement)
        if "paddle" in packages or any(imported_paths(module, statement)):
            following = last if last and "paddle" not in packages and last.lineno < statement.lineno else statement
            if ";" not in module.lines[following.lineno - 1] and may_decompress(module):
                site.editor.insert_before(following, _LINE)
            return
        if packages & _LOAD_ZLIB:
            return
    if last and may_decompress(module):  # Paddle is loaded later, by a function or by that new import.
        site.editor.insert_before(last, _LINE)
