"""Strings that name a part of fluid, for the program to import or evaluate."""

import ast
import re

from ..dialects import fluid_api
from ..program.calls import called_name
from ..program.module import Module, per_module
from ..program.names import lookup
from ..program.outline import mentions
from ..program.stand_ins import stood_in_for

_PATH = re.compile(r"paddle\.fluid\b[\w.:%{}]*\Z")
_IMPORT = re.compile(
    r"(?m)(?:^|;)[ \t]*(?:import paddle\.fluid|from paddle\.fluid[\w.]* import|from paddle import fluid)\b"
)
_FIRST_NAME = re.compile(r"([A-Za-z_]\w*)\.(?:[\w%{]|\Z)")
_EVALUATES = re.compile(r"(?<![\w.])(?<!def )(?:eval|exec)\(")
# Each starts with a literal, which a search finds many times quicker than a choice of characters.
_GLANCES = (
    re.compile(r"""paddle\.fluid(?<=["']paddle\.fluid)"""),
    *(re.compile(rf"{mark}(?:.*(?:import|from) paddle\b.*fluid|{mark * 2}\\?\s*(?:import|from) )") for mark in "'\""),
)


def may_name_fluid_in_string(module: Module) -> bool:
    if "paddle" not in module.text and "fluid" not in module.text:
        return False
    return _evaluates(module) or (mentions(module, "fluid") and any(each.search(module.text) for each in _GLANCES))


def may_be_path(node: ast.Constant) -> bool:
    """A quick test of the node alone."""
    return isinstance(node.value, str) and ("fluid" in node.value or bool(_FIRST_NAME.match(node.value)))


def names_fluid(module: Module, node: ast.Constant) -> bool:
    """Docstrings, messages and the names of loggers do not count."""
    text, user = str(node.value), module.parent(node)
    if isinstance(user, ast.Expr) or stood_in_for(user):
        return False
    if isinstance(user, ast.Call) and called_name(user) in ("getLogger", "print"):
        return False
    if _PATH.match(text) or _IMPORT.search(text):
        return True
    if not _evaluates(module) or not (first := _FIRST_NAME.match(text)):
        return False
    meaning = lookup(module, module.scope(node), first[1])
    return fluid_api.is_fluid(meaning) if isinstance(meaning, str) else meaning is None and first[1] == "fluid"


@per_module
def _evaluates(module: Module) -> bool:
    return not module.words.isdisjoint(("eval(", "exec(")) and bool(_EVALUATES.search(module.text))
