"""What a table of results may ask about the arguments of a call."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..dialects.signatures import Signature
from ..program.calls import unpacks
from ..program.literals import UNKNOWN, literal, written_items
from ..program.module import Module
from ..program.names import qualified_name
from . import containers
from .evaluator import Evaluator
from .facts import ANYTHING, FAMILIES, Facts, Kind, Shape
from .origins import constant

_SPELLINGS = {"fp16": "float16", "fp32": "float32", "fp64": "float64", "bool_": "bool"}
_NUMPY_INTEGERS = ("int", "numpy.int", "builtins.int")


@dataclass(frozen=True)
class Arguments:
    known: Evaluator
    module: Module
    supplied: Mapping[str, ast.expr]
    defaults: Mapping[str, ast.expr]
    first_name: str
    least_rank: int = 1
    """Of a reduction's result: fluid kept shape `[1]`."""

    @property
    def first(self) -> Facts:
        return self.tensor(self.first_name)

    @property
    def first_as_proved(self) -> Facts:
        """Following each convolution's input would make every question about a network one about all its users."""
        node = self.supplied.get(self.first_name)
        return self.known.proved_facts(self.module, node) if node else ANYTHING

    def tensor(self, name: str) -> Facts:
        return self.known.facts(self.module, self.supplied[name]) if name in self.supplied else ANYTHING

    def listed(self, name: str) -> list[Facts]:
        """The facts of each item of a list that is written out; else those of any item, if it is a sequence."""
        if (items := written_items(self.supplied.get(name))) is not None:
            return [self.known.facts(self.module, item) for item in items]
        whole = self.tensor(name)
        return [containers.any_item(self.known, whole)] if whole.is_a(Kind.SEQUENCE) else []

    def value(self, name: str) -> Any:
        if name in self.supplied:
            return constant(self.module, self.supplied[name])
        return literal(self.defaults[name]) if name in self.defaults else UNKNOWN

    def integer(self, name: str) -> int | None:
        value = self.value(name)
        return value if isinstance(value, int) else None

    def integers(self, name: str, none_as: int | None = None) -> Shape | None:
        """A list of sizes or axes, with None for each that is no constant; None when even its length is unknown."""
        items = written_items(self.supplied.get(name))
        values = self.value(name) if items is None else [constant(self.module, item) for item in items]
        values = [values] if isinstance(values, int) else values
        if not isinstance(values, list | tuple):
            return None
        sizes = (none_as if value is None else value for value in values)
        return tuple(size if isinstance(size, int) else None for size in sizes)

    def with_dtype(self, facts: Facts, name: str = "dtype") -> Facts:
        """These facts, with the dtype that an argument names."""
        node = self.supplied.get(name)
        if isinstance(node, ast.Attribute) and node.attr == "dtype":
            owner = self.known.facts(self.module, node.value)
            return facts.typed(owner.dtype, owner.family)
        text = self.value(name)
        if node and text is UNKNOWN:
            text = qualified_name(self.module, node) or ""
            root, _, member = text.rpartition(".")
            text = member.lower() if root in ("numpy", "paddle") or root.endswith("VarType") else text
        if text in _NUMPY_INTEGERS:
            return facts.typed(None, "int")
        dtype = _SPELLINGS.get(text, text) if isinstance(text, str) else None
        if dtype in FAMILIES or not node:
            return facts.typed(dtype if dtype in FAMILIES else None)
        passed = self.known.facts(self.module, node)
        if passed.is_a(Kind.TEXT) and passed.family:
            return facts.typed(passed.dtype, passed.family)
        self.known.lost(self.module)
        return facts.typed(None)


def arguments_of(known: Evaluator, module: Module, call: ast.Call, signature: Signature) -> Arguments:
    """What is unpacked may take the place of any default."""
    defaults = {} if unpacks(call) else signature.defaults
    return Arguments(known, module, signature.bind_written(call), defaults, next(iter(signature.parameters), ""))
