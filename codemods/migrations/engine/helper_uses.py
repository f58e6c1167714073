"""Telling the analysis which calls are those of helpers, which only the library knows."""

import ast

from ....analysis.program.module import Module, per_module
from .earlier_output import library_part, pasted_parts


@per_module
def helpers_named_in(module: Module) -> dict[ast.expr, str]:
    if "_support" not in module.text and not pasted_parts(module):
        return {}
    parts = ((call.func, library_part(module, call)) for call in module.nodes(ast.Call))
    return {function: f"support.{part}" for function, part in parts if part}
