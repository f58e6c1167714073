"""Paddle's own schedulers, where the loop is in sight and can get their `step()`."""

import ast

from ....analysis.program.literals import written_items
from ....analysis.program.uses import assigned_name
from ....analysis.usage.updates import updates_under
from ...editing.hoisting import can_hoist
from ..engine import Call

_FIRST_STEP = {"noam_decay": 1}


def stock_schedule(call: Call, function: str) -> str | None:
    """The template of the scheduler that equals this `layers` function, or the class that it made."""
    module, node = call.module, call.node
    if not isinstance(node, ast.Call) or call.mode != "dygraph" or not call.dialect.has_newer_dygraph:
        return None
    updates, variable = updates_under(module, node), assigned_name(module, node)
    if not updates or not (variable or can_hoist(module, node)) or not _counts_as_usual(call, function):
        return None
    if not (template := _scheduler(call, function)):
        return None
    call.ignore("dtype")
    if not variable:
        call.new_variable = call.editor.names.new("scheduler")
    call.after_others += [(update, f"{variable.id if variable else call.new_variable}.step()") for update in updates]
    return f"paddle.optimizer.lr.{template}"


def _counts_as_usual(call: Call, function: str) -> bool:
    usual = {"begin": _FIRST_STEP.get(function, 0), "step": 1, "dtype": "float32"}
    return all(call.literal(name) == value for name, value in usual.items() if name in call.operands)


def _scheduler(call: Call, function: str) -> str | None:
    """Paddle's constructors are stricter than fluid's, so each must be seen to accept its arguments."""
    if function == "piecewise_decay":
        has_boundary = all(written_items(origin.node) for origin in call.value("boundaries").origins())
        return "PiecewiseDecay(boundaries, values)" if has_boundary else None
    if call["learning_rate"] and not call.value("learning_rate").seems_setting():
        return None
    if function == "noam_decay":
        return "NoamDecay(d_model, warmup_steps, learning_rate=learning_rate, last_epoch=0)"
    if "decay_steps" not in call.operands:
        return None
    has_whole_steps = call.proved("decay_steps").is_number and call.proved("decay_steps").family == "int"
    if function == "polynomial_decay":
        template = "PolynomialDecay(learning_rate, decay_steps, end_lr=end_learning_rate, power=power, cycle=cycle)"
        return template if has_whole_steps else None
    rate, is_staircase = call.value("decay_rate").constant, call.literal("staircase")
    if not isinstance(rate, float) or not 0 < rate < 1:
        return None
    if is_staircase is True and function == "exponential_decay" and has_whole_steps:
        return "StepDecay(learning_rate, decay_steps, gamma=decay_rate)"
    smooth = {
        "exponential_decay": "ExponentialDecay(learning_rate, decay_rate ** (1 / decay_steps))",
        "natural_exp_decay": "NaturalExpDecay(learning_rate, decay_rate / decay_steps)",
        "inverse_time_decay": "InverseTimeDecay(learning_rate, decay_rate / decay_steps)",
    }
    return smooth[function] if is_staircase is False else None
