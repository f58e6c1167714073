"""One view of both kinds of static program, and the values that go in and out of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Container

from ..graph import Graph, describe
from ..paddle_names import core, is_pir, read
from ..patching import find
from .block_programs import BlockProgram
from .pir_programs import PirProgram

if TYPE_CHECKING:
    from ..journal import Array

    Program = BlockProgram | PirProgram


def view(program: Any) -> Program:
    return PirProgram(program) if is_pir(program) else BlockProgram(program)


def stored_in(scope: Any, name: str) -> Any:
    variable = scope.find_var(name)
    return None if variable is None else variable.get_tensor()


def lod_tensor(array: Array, lod: Any) -> Any:
    if not lod:
        return array
    tensor = (find(core, "LoDTensor") or core.DenseTensor)()
    tensor.set(array, core.CPUPlace())
    tensor.set_lod(lod)
    return tensor


def fitting_lod(tensor: Any) -> list[list[int]]:
    """A fetched tensor's LoD; none if an operator that changed the rows has left one behind."""
    lod = tensor.lod() if hasattr(tensor, "lod") else []
    return lod if lod and lod[-1][-1:] == tensor.shape()[:1] else []


def listed(value: Any) -> list[Any]:
    """An argument that may be one value, several or None."""
    if value is None:
        return []
    return list(value) if isinstance(value, (list, tuple)) else [value]


class Tracing:
    """The extra fetches that give every value of a program's forward graph its sketch."""

    def __init__(self, program: Program, roots: list[Any], parameters: Container[str]) -> None:
        self._graph, self._wanted = program.graph(roots, parameters)
        self.fetches = list(self._wanted.values())

    def graph(self, fetched: list[Any]) -> Graph:
        for index, tensor in zip(self._wanted, fetched):
            array = read(tensor)
            if array is not None:
                describe(self._graph.values[index], array)
        return self._graph
