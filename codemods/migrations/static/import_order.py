"""Paddle 2.6 exports its own copy of zlib. If the system's is loaded after it, decompressing anything crashes."""

import ast
import re
from contextlib import suppress

from ....analysis.program.module import Module
from ....analysis.program.outline import reachable_outlines
from ...editing.imports import Import, last_header_statement
from ..engine import Script, Site, syntax
from .script_layout import imported_paths, is_main_block, may_be_imported

# Recent builds of numpy.random decompress their own constants when they are imported.
_DECOMPRESSES = re.compile(rb"\b(np|numpy)\.(random|load)\b|\b(gzip|tarfile|zipfile|zlib|paddle\.dataset)\b")
_LOAD_ZLIB = frozenset({"zlib", "gzip", "zipfile", "numpy"})
_LINE = "import zlib  # noqa: F401 - loaded after Paddle 2.6, it would crash"


@syntax("zlib-before-paddle", [ast.Module], lambda node: True, Script("result = np.random.RandomState(0).rand(2)"))
def zlib_first(site: Site) -> None:
    """For 2.6, imports `zlib` before Paddle in a script that may decompress data, or use `numpy.random`.

    Otherwise the script dies of a segmentation fault in `inflateReset2`. Importing numpy first serves as well.
    """
    module = site.module
    if site.target != "2.6" or module.source.is_notebook:
        return
    for statement in module.tree.body:
        packages = _packages(statement)
        if "paddle" in packages or any(imported_paths(module, statement)):
            if ";" not in module.lines[statement.lineno - 1] and _is_at_risk(module):
                site.editor.insert_before(statement, _LINE)
            return
        if packages & _LOAD_ZLIB:
            return
    # Paddle is loaded later, by a function or by an import that the migration adds below this one.
    last = last_header_statement(module)
    if last and _packages(last) - {"__future__"} and _is_at_risk(module):
        site.editor.insert_before(last, _LINE)


def _packages(statement: ast.stmt) -> set[str]:
    if not isinstance(statement, Import):
        return set()
    names = [statement.module or ""] if isinstance(statement, ast.ImportFrom) else [a.name for a in statement.names]
    return {name.partition(".")[0] for name in names}


def _is_script(module: Module) -> bool:
    body = module.tree.body
    if any(map(is_main_block, body)):
        return True
    has_calls = any(isinstance(getattr(statement, "value", None), ast.Call) for statement in body)
    has_blocks = any(isinstance(statement, ast.For | ast.With) for statement in body)
    return (has_calls or has_blocks) and not may_be_imported(module)


def _is_at_risk(module: Module) -> bool:
    """Whether this is a script, and it or a file that it imports may decompress something."""
    if not _is_script(module):
        return False
    if _DECOMPRESSES.search(module.text.encode(errors="replace")):
        return True
    for path in sorted({path for outline in reachable_outlines(module) for path in outline.imports}):
        with suppress(OSError):
            if _DECOMPRESSES.search(path.read_bytes()):
                return True
    return False
