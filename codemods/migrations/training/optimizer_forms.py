"""What the forms of all optimizers share: their rate, parameters, decay and clip."""

import ast
import re

from ....analysis.origins import Origin, origins
from ....analysis.program.module import Module
from ..engine import UNKNOWN, Call
from .gradient_clearing import gradients_are_cleared
from .modes import training_mode

_SETTINGS_NAME = re.compile(r"_?(args?|cfg|conf|config|flags|opts?|options|hparams|params)", re.IGNORECASE)
_DEEPEST_TRAIL = 4


def optimizer_form(call: Call, kind: str, settings: str = "") -> str:
    """The template that makes an optimizer of the class `kind`. `settings` holds the keywords that are its own."""
    mode = training_mode(call)
    has_parameters = not call.is_default("parameter_list")
    parameters = "parameter_list"
    if has_parameters and mode != "static" and not gradients_are_cleared(call):
        parameters = "support.overwrite_gradients(parameter_list)"
    shared = f"parameters={parameters}, weight_decay=regularization, grad_clip=grad_clip, name=name"
    keywords = f"{settings}, {shared}" if settings else shared
    rate = call["learning_rate"]
    is_number = _is_number(call.module, rate) if rate else call.literal("learning_rate") is not UNKNOWN
    if mode == "dygraph" or (is_number and not has_parameters):
        return f"{kind}(learning_rate=learning_rate, {keywords})"
    return f"support.make_optimizer({kind}, learning_rate=learning_rate, {keywords})"


def _is_number(module: Module, node: ast.expr, depth: int = 0) -> bool:
    """Whether a rate is plainly no variable. Evidence will do, since an optimizer rejects a variable loudly."""
    return depth < _DEEPEST_TRAIL and all(_makes_number(origin, depth + 1) for origin in origins(module, node))


def _makes_number(origin: Origin, depth: int) -> bool:
    node = origin.node
    if isinstance(node, ast.BinOp):
        return all(_is_number(origin.module, side, depth) for side in (node.left, node.right))
    if isinstance(node, ast.Attribute | ast.Subscript):
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        return isinstance(node, ast.Name) and bool(_SETTINGS_NAME.fullmatch(node.id))
    return isinstance(node, ast.Constant) or origin.callee in ("builtins.float", "builtins.int", "builtins.len")
