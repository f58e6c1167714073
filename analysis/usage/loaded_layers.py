"""What a program does with a layer that it loads by `jit.load`."""

import ast

from ..program.calls import method_calls
from ..program.module import Module
from ..program.uses import assigned_name, reads_of
from .readers import files_beside


def is_seen_trained(module: Module, load: ast.AST) -> bool:
    """Whether a file with a backward pass takes the layer's parameters."""
    variable = assigned_name(module, load)
    members = (getattr(module.parent(read), "attr", "") for read in (reads_of(module, variable) if variable else ()))
    return "parameters" in members and _has_backward_pass(module)


def may_be_in_training(module: Module) -> bool:
    return any(map(_has_backward_pass, files_beside(module, "backward")))


def _has_backward_pass(module: Module) -> bool:
    return any(method_calls(module, "backward"))
