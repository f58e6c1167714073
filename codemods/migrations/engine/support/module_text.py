"""A support module's text: writing it, knowing it again, and adding to it."""

import ast
import builtins
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from .....analysis.dialects.context import Target
from .....analysis.program.scopes import TreeIndex
from .....sources.errors import SourceError
from .....sources.source import read_source
from .....sources.support_marks import RELEASED_STEM, STEM, TITLE, is_support_module
from .....sources.syntax import parse
from .... import library
from ....editing.fresh_names import numbered
from ....editing.imports import Import
from ....library.adapting import adapt

Standing = Callable[[Path], Path | None]
"""The support module that a folder already has."""

_DOCSTRING = '''"""{title}

Each part does what no single call of modern Paddle does, with the same parameter names and numbers as before. Nothing
in Paddle is patched. Written by `unfluid migrate`, which adds to this file when more is migrated and keeps your edits.
"""
'''


class Wrapper(NamedTuple):
    """A function with a fluid API's signature. `text` follows its name, from the opening parenthesis on."""

    usual_name: str
    text: str

    def definition(self, name: str) -> str:
        return f"def {name}{self.text}"


@dataclass(frozen=True)
class SupportNeeds:
    """What one file takes from the support module at `path`."""

    path: Path
    parts: frozenset[str] = frozenset()
    #: With the name by which the file calls each.
    wrappers: Mapping[Wrapper, str] = field(default_factory=dict)


def standing_module(folder: Path, target: Target) -> Path | None:
    """A `static_support.py` says by its name that it is for Paddle 3."""
    for stem in (STEM, RELEASED_STEM) if target == "3" else (STEM,):
        if found := next(filter(is_support_module, sorted(folder.glob(f"{stem}*.py"))), None):
            return found
    return None


def wrapper_name(api: str) -> str:
    """The API's own name, unless the module's other code could mean something else by it."""
    name = api.rpartition(".")[2].lstrip("_")
    is_taken = name in library.parts() or hasattr(builtins, name) or name in library.MODULES
    return f"fluid_{name}" if is_taken else name


def tidy(code: str) -> str:
    """Laid out like the library, whatever the style of the file that it was made for."""
    import black  # It takes longer to import than a small file takes to migrate.

    return black.format_str(code, mode=black.Mode(line_length=120)).rstrip()


def wrapper_renames(path: Path, needs: Iterable[SupportNeeds]) -> dict[Wrapper, str]:
    """Numbered names for the wrappers whose usual one the module gives to other code."""
    wrappers = sorted({wrapper for each in needs for wrapper in each.wrappers})
    given = _definitions_in(path) if wrappers else {}
    renames = {}
    for wrapper in wrappers:
        for name in numbered(wrapper.usual_name):
            code = ast.dump(ast.parse(wrapper.definition(name)).body[0])
            if given.setdefault(name, code) == code:
                break
        if name != wrapper.usual_name:
            renames[wrapper] = name
    return renames


def render_support_module(needs: Iterable[SupportNeeds], target: Target, existing: str | None = None) -> str:
    """The module with all that these files need in it. What `existing` holds stays as it is."""
    needs = list(needs)
    text = existing or _DOCSTRING.format(title=TITLE.format(target))
    tree = ast.parse(text)
    standing = TreeIndex(tree).globals.bindings
    named = {name: wrapper for each in needs for wrapper, name in each.wrappers.items() if name not in standing}
    wrappers = [part for name in sorted(named) for part in library.parts_in(named[name].definition(name))]
    wanted = {name for each in needs for name in each.parts} | {name for each in wrappers for name in each.references}
    parts = library.with_dependencies(wanted, present=standing)
    bodies = [*(adapt(part.text, (), '"') for part in parts), *(part.text for part in wrappers)]
    known = library.MODULE_IMPORTS | {name: line for part in parts for name, line in part.imports.items()}
    read = {name for body in bodies for name in _names_read(body)}
    imports = {known[name] for name in read if name in known and name not in standing}
    return _with_imports(text, tree, imports) + "".join(f"\n\n{body}\n" for body in bodies)


@cache
def _names_read(body: str) -> frozenset[str]:
    """Each project of a run asks about the same few parts."""
    return frozenset(name for part in library.parts_in(f"\n{body}") for name in part.references)


def retitled(text: str, old: str, new: Target) -> str:
    return text.replace(TITLE.format(old), TITLE.format(new), 1)


def _definitions_in(path: Path) -> dict[str, str]:
    try:
        tree = parse(read_source(path).text, path)
    except SourceError:  # There is none yet; or it is broken, which extending it reports.
        return {}
    return {name: ast.dump(nodes[-1]) for name, nodes in TreeIndex(tree).globals.bindings.items()}


def _with_imports(text: str, tree: ast.Module, imports: set[str]) -> str:
    """Below the opening imports: the standard library's, then numpy's and Paddle's, each group after a blank line."""
    ordered = sorted(imports, key=lambda line: (line.startswith("from"), line))
    outside = [line for line in ordered if re.match(r"\w+ (numpy|paddle)\b", line)]
    groups = [line for line in ordered if line not in outside], outside
    last = [tree.body[0], *takewhile(lambda node: isinstance(node, Import), tree.body[1:])][-1].end_lineno
    lines = text.split("\n")
    lines[last:last] = [line for group in groups if group for line in ["", *group]]
    return "\n".join(lines)
