"""The tensor arrays of a beam search, through which nothing is trained."""

import ast

from ..program.calls import callee_of, fluid_arguments
from ..program.module import Module
from ..program.uses import assigned_name, reads_of, user_of
from ..values.fluid_results import layer_names

_DECODE = "fluid.layers.beam_search_decode"
_USE_ARRAYS = layer_names("array_write array_read array_length beam_search_decode")


def only_serves_beam_search(module: Module, write: ast.AST) -> bool:
    """Whether the array that this call writes to ends in `beam_search_decode`, and is only read on the way there."""
    array = fluid_arguments(module, write).get("array") if isinstance(write, ast.Call) else None
    users = [user_of(module, read) for read in reads_of(module, array or assigned_name(module, write) or write)]
    callees = {callee_of(module, user) for user in users}
    return _DECODE in callees and callees <= _USE_ARRAYS
