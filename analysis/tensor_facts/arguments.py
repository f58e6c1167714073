"""What the table of results may ask about the arguments of a call."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..origins import UNKNOWN, constant, literal
from ..program.module import Module
from ..program.names import qualified_name
from .facts import KINDS, NOTHING, Shape, TensorFacts

_SPELLINGS = {"fp16": "float16", "fp32": "float32", "fp64": "float64", "bool_": "bool"}


@dataclass(frozen=True)
class Arguments:
    module: Module
    supplied: Mapping[str, ast.expr]
    defaults: Mapping[str, ast.expr]
    first_name: str
    facts_of: Callable[[ast.AST], TensorFacts]

    @property
    def first(self) -> TensorFacts:
        return self.tensor(self.first_name)

    def tensor(self, name: str) -> TensorFacts:
        return self.facts_of(self.supplied[name]) if name in self.supplied else NOTHING

    def listed(self, name: str) -> list[TensorFacts]:
        """The facts of each item of a list that is written out; else none."""
        return [self.facts_of(item) for item in self._items(name) or ()]

    def value(self, name: str) -> Any:
        if name in self.supplied:
            return constant(self.module, self.supplied[name])
        return literal(self.defaults[name]) if name in self.defaults else UNKNOWN

    def integer(self, name: str) -> int | None:
        value = self.value(name)
        return value if isinstance(value, int) else None

    def integers(self, name: str, none_as: int | None = None) -> Shape | None:
        """A list of sizes or axes, with None for each that is no constant; None when even its length is unknown."""
        items = self._items(name)
        values = self.value(name) if items is None else [constant(self.module, item) for item in items]
        values = [values] if isinstance(values, int) else values
        if not isinstance(values, list | tuple):
            return None
        sizes = (none_as if value is None else value for value in values)
        return tuple(size if isinstance(size, int) else None for size in sizes)

    def with_dtype(self, facts: TensorFacts, name: str = "dtype") -> TensorFacts:
        """These facts, with the dtype that an argument names."""
        node = self.supplied.get(name)
        if isinstance(node, ast.Attribute) and node.attr == "dtype":
            owner = self.facts_of(node.value)
            return facts.typed(owner.dtype, owner.kind)
        text = self.value(name)
        if node and text is UNKNOWN:
            root, _, member = (qualified_name(self.module, node) or "").rpartition(".")
            text = member.lower() if root == "numpy" or root.endswith("VarType") else None
        dtype = _SPELLINGS.get(text, text) if isinstance(text, str) else None
        return facts.typed(dtype if dtype in KINDS else None)

    def _items(self, name: str) -> list[ast.expr] | None:
        node = self.supplied.get(name)
        if isinstance(node, ast.List | ast.Tuple) and not any(isinstance(item, ast.Starred) for item in node.elts):
            return node.elts
        return None
