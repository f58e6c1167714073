"""The one module per project that static graphs need on Paddle 3: its place, its import and its text."""

import ast
import os
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from ....analysis.program.module import Module
from ....analysis.program.scopes import TreeIndex
from ....sources.paths import absolute, common_folder
from ... import library
from ...editing.imports import Import

_STEM = "static_support"
_TITLE = '"""Static-graph support for Paddle 3.'
_DOCSTRING = f'''{_TITLE}

Paddle 3's default static mode (PIR) dropped parts of Paddle 1.x that this project relies on. This module provides
them, with the same parameter names and numbers, and patches nothing in Paddle. Written by `unfluid migrate`, which
adds to it when more files are migrated and keeps your edits. It was tested on Paddle 3.3.1.
"""
'''
_PROJECT_MARKS = (".git", "pyproject.toml", "setup.py")


def support_module_path(roots: Sequence[Path]) -> Path:
    """The project's support module: an existing one, or a free name in the folder that holds all the roots."""
    folder = common_folder(roots)
    while _is_package(folder) and _is_package(folder.parent):
        folder = folder.parent
    above = [folder, *folder.parents]
    top = next((index for index, path in enumerate(above) if any((path / mark).exists() for mark in _PROJECT_MARKS)), 0)
    for path in above[: top + 1]:
        for candidate in sorted(path.glob(f"{_STEM}*.py")):
            if is_support_module(candidate):
                return candidate
    stems = (folder / (_STEM if number == 1 else f"{_STEM}_{number}") for number in count(1))
    free = next(stem for stem in stems if not os.path.lexists(stem) and not os.path.lexists(f"{stem}.py"))
    return free.with_suffix(".py")


def is_support_name(name: str) -> bool:
    return name.startswith(_STEM) and name.isidentifier()


def is_support_module(path: Path) -> bool:
    try:
        return is_support_name(path.stem) and _TITLE.encode() in path.read_bytes()[:2000]
    except OSError:
        return False


def support_import(module: Module, path: Path, spelling: str) -> list[str]:
    """The statements that import the support module however this file is run."""
    name = path.stem if spelling == path.stem else f"{path.stem} as {spelling}"
    folder = absolute(module.path).parent
    steps = Path(os.path.relpath(path.parent, folder)).parts
    on_the_way = [folder, *folder.parents][: len(steps) + 1]
    in_same_package = all(step == ".." for step in steps) and all(map(_is_package, on_the_way))
    if in_same_package and any(statement.level > len(steps) for statement in module.nodes(ast.ImportFrom)):
        return [f"from {'.' * (len(steps) + 1)} import {name}"]
    if not steps and (module.source.is_notebook or not _is_package(folder)):
        return [f"import {name}"]
    # The file may be run, or imported under any name, so only its own location is certain.
    here = "os.getcwd()" if module.source.is_notebook else "os.path.dirname(os.path.abspath(__file__))"
    home = f"os.path.join({here}, {'/'.join(steps)!r})" if steps else here
    missing = [f"import {needed}" for needed in ("os", "sys") if not _imports_first(module, needed)]
    return [*missing, f"sys.path.append({home})", f"import {name}"]


def render_support_module(names: Iterable[str], existing: str | None = None) -> str:
    """The module with these names in it. What `existing` holds stays as it is."""
    text = existing or f"{_DOCSTRING}\nfrom __future__ import annotations\n"
    tree = ast.parse(text)
    standing = TreeIndex(tree).globals.bindings
    parts = [part for part in library.with_dependencies(names) if part.name not in standing]
    imports = {line for part in parts for name, line in part.imports.items() if name not in standing}
    lines = text.split("\n")
    last_import = max(node.end_lineno or 0 for node in tree.body if node is tree.body[0] or isinstance(node, Import))
    lines[last_import:last_import] = _grouped(imports)
    bodies = ("\n".join(line.partition("  # type: ignore")[0] for line in part.text.split("\n")) for part in parts)
    return "\n".join(lines) + "".join(f"\n\n{body}\n" for body in bodies)


def _grouped(imports: set[str]) -> list[str]:
    """The standard library's, then numpy's and Paddle's, each group after a blank line."""
    ordered = sorted(imports, key=lambda line: (line.startswith("from"), line))
    outside = [line for line in ordered if line.split()[1].partition(".")[0] in ("numpy", "paddle")]
    groups = [line for line in ordered if line not in outside], outside
    return [line for group in groups if group for line in ["", *group]]


def _imports_first(module: Module, name: str) -> bool:
    """Whether `import name` comes before any import of Paddle."""
    for statement in module.tree.body:
        plain = statement.names if isinstance(statement, ast.Import) else []
        if any(alias.name == name and not alias.asname for alias in plain):
            return True
        if isinstance(statement, Import) and "paddle" in module.code(statement):
            break
    return False


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()
