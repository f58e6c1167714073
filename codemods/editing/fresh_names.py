"""Names for new variables and functions."""

import ast
from collections.abc import Iterator
from functools import cached_property
from itertools import count

from ...analysis.program import names
from ...analysis.program.module import Module


def numbered(stem: str) -> Iterator[str]:
    """`stem`, `stem_2`, `stem_3` and so on."""
    return (stem if number == 1 else f"{stem}_{number}" for number in count(1))


class FreshNames:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._untried: dict[tuple[ast.AST, str], Iterator[str]] = {}
        self._given: set[tuple[ast.AST, str]] = set()

    def new(self, stem: str, near: ast.AST | None = None) -> str:
        """A name that nothing in the file uses; unique within the scope of `near`, or else the whole file."""
        top = self._module.tree
        home = self._module.scope(near).node if near else top
        for name in self._untried.setdefault((home, stem), numbered(stem)):
            if not self.is_taken(name) and not self._given & {(home, name), (top, name)}:
                break
        self._given.add((home, name))
        return name

    def is_taken(self, name: str) -> bool:
        return name in self._in_file or bool(names.lookup(self._module, self._module.index.globals, name))

    @cached_property
    def _in_file(self) -> set[str]:
        bound = {name for scope in self._module.index.opened_by.values() for name in scope.bindings}
        return bound | {node.id for node in self._module.nodes(ast.Name)}
