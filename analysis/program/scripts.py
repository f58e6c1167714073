"""A file's place in its project: its main block, what it imports, and what imports it."""

import ast
import re
import sys
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from ...sources.glances import text_of
from ...sources.paths import absolute
from ...sources.support_marks import is_support_module
from .calls import method_calls
from .module import Module, per_module
from .names import Definition, import_target, lineage
from .outline import importers_of, reachable_outlines, reachable_paths

# Recent builds of numpy.random decompress their own constants when they are imported. Paddle imports it to shuffle, to
# seed a loader's workers, in its transforms, and when it converts code to a graph.
_DECOMPRESSES = re.compile(
    r"\b(np|numpy)\.(random|load)\b|from numpy import|\b(gzip|tarfile|zipfile|zlib|paddle\.dataset)\b"
    r"|DataLoader\(|Sampler\(|\b(transforms|to_static|declarative|jit)\b"
)
_NEVER_DECOMPRESS = sys.stdlib_module_names | {"paddle", "numpy", "six"}
"""Other than by the names above."""


def is_main_block(statement: ast.AST) -> bool:
    """Whether this is `if __name__ == "__main__":`, written either way round."""
    if not isinstance(statement, ast.If) or not isinstance(statement.test, ast.Compare):
        return False
    sides = {ast.unparse(side) for side in (statement.test.left, *statement.test.comparators)}
    return sides == {"__name__", "'__main__'"} and not isinstance(statement.test.ops[0], ast.NotEq)


def is_conditional(module: Module, node: ast.AST) -> bool:
    """1.x scripts gained such switches as `if args.use_xpu: paddle.enable_static()`."""
    return any(isinstance(outer, ast.If) and not is_main_block(outer) for outer in module.ancestors(node))


@per_module
def is_in_package(module: Module) -> bool:
    return bool(module.project.roots) and absolute(module.path).with_name("__init__.py").is_file()


def may_be_imported(module: Module) -> bool:
    """Whether the file is in a package, or another file of the project imports it."""
    return is_in_package(module) or bool(importers_of(module))


def is_imported_by_library(module: Module) -> bool:
    """Whether a file of a package imports this one, and is no script itself."""
    paths = (path for path in importers_of(module) if path.with_name("__init__.py").is_file())
    importers = map(module.project.imported, paths)
    return any(importer and not may_start_process(importer) for importer in importers)


def imported_paths(module: Module, statement: ast.stmt) -> Iterator[Path]:
    """The project's files that a top-level statement imports, also inside `try` and `if`."""
    for node in ast.walk(statement) if isinstance(statement, ast.Try | ast.If | ast.With) else [statement]:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        package, level = getattr(node, "module", None), getattr(node, "level", 0)
        for alias in node.names:
            dotted = f"{package}.{alias.name}" if package else alias.name
            for prefix in accumulate(dotted.split("."), lambda outer, inner: f"{outer}.{inner}"):
                target = import_target(module, prefix, level)
                if isinstance(target, Path) and target.suffix == ".py":
                    yield target


def imported_packages(statement: ast.stmt) -> set[str]:
    """The top-level packages that an import statement names. A relative import counts as one without a name."""
    if isinstance(statement, ast.ImportFrom):
        return {"" if statement.level else str(statement.module).partition(".")[0]}
    return {alias.name.partition(".")[0] for alias in statement.names} if isinstance(statement, ast.Import) else set()


def is_test_file(module: Module) -> bool:
    """Whether a test runner imports the file, so that a main block would not run."""
    if not (module.path.stem.startswith("test") or module.path.stem.endswith("_test")):
        return False
    if any("unittest.TestCase" in lineage(Definition(module, node)) for node in module.nodes(ast.ClassDef)):
        return True
    tests = [node for node in module.nodes(ast.FunctionDef) if node.name.startswith("test_")]
    has_assertion = any(isinstance(node, ast.Assert) for test in tests for node in ast.walk(test))
    return has_assertion and not any(map(is_main_block, module.tree.body))


def acts_as_script(module: Module) -> bool:
    """Whether the file runs a program, or does something last as in `app.run(main)`, rather than only define things."""
    match module.tree.body[-1]:
        case ast.For() | ast.While() | ast.With() | ast.Expr(value=ast.Call()):
            return True
    return any(module.scope(call) is module.index.globals for call in method_calls(module, "run"))


def may_start_process(module: Module) -> bool:
    """Whether the file has a main block, or does anything at its top level while nothing imports it."""
    body = module.tree.body
    if any(map(is_main_block, body)):
        return True
    has_calls = any(isinstance(getattr(statement, "value", None), ast.Call) for statement in body)
    has_blocks = any(isinstance(statement, ast.For | ast.With) for statement in body)
    return (has_calls or has_blocks) and not may_be_imported(module)


@per_module
def is_whole_program(module: Module) -> bool:
    """Whether it is a script that nothing imports, and that holds all the Paddle code of its process."""
    if may_be_imported(module) or not may_start_process(module):
        return False
    return sum(bool(outline.apis) for outline in reachable_outlines(module)) == 1


def may_decompress(module: Module) -> bool:
    """Whether this file, or one that it imports, may call zlib. Any other library may, as pandas and Pillow do."""
    # Outlines leave out the packages around a file, but a script inside one may be the first to import it.
    loaded = [path for statement in module.tree.body for path in imported_paths(module, statement)]
    starts = [module, *filter(None, (module.project.imported(path) for path in loaded if path.name == "__init__.py"))]
    if any(not outline.libraries <= _NEVER_DECOMPRESS for start in starts for outline in reachable_outlines(start)):
        return True
    paths = {*loaded, *(path for start in starts for path in reachable_paths(start))}
    texts = (text_of(path) for path in paths if not is_support_module(path))
    return bool(_DECOMPRESSES.search(module.text)) or any(map(_DECOMPRESSES.search, texts))
