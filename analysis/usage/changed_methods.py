"""Where a method of tensors may be called whose arguments changed after 2.x."""

import ast

from ..dialects.changed_arguments import method_names
from ..program.calls import is_method_call
from ..program.module import Module
from ..program.outline import other_related_paths


def may_be_changed_method(call: ast.Call) -> bool:
    """A quick test of the node alone."""
    return is_method_call(call, *method_names())


def may_call_changed_method(module: Module) -> bool:
    """A file that imports nothing may still be handed tensors by the rest of its program."""
    if not any(f".{name}(" in module.text for name in method_names()):
        return False
    return "paddle" in module.text or any(
        module.project.mentions(path, "paddle") for path in other_related_paths(module)
    )
