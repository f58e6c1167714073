"""A file's place in its project: its main block, what it imports, and what imports it."""

import ast
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from ....analysis.program.module import Module
from ....analysis.program.names import import_target
from ....analysis.program.outline import importers_of
from ....sources.paths import absolute


def is_main_block(statement: ast.AST) -> bool:
    """Whether this is `if __name__ == "__main__":`, written either way round."""
    if not isinstance(statement, ast.If) or not isinstance(statement.test, ast.Compare):
        return False
    sides = {ast.unparse(side) for side in (statement.test.left, *statement.test.comparators)}
    return sides == {"__name__", "'__main__'"} and not isinstance(statement.test.ops[0], ast.NotEq)


def may_be_imported(module: Module) -> bool:
    """Whether the file is in a package, or another file of the project imports it."""
    if not module.project.roots:
        return False
    return (absolute(module.path).parent / "__init__.py").is_file() or bool(importers_of(module))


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
