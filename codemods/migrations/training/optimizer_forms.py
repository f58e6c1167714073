"""What the forms of all optimizers share: their rate, parameters, decay and clip."""

from ....analysis.usage.executors import serves_only_dygraph
from ....analysis.usage.gradient_clearing import gradients_are_cleared
from ..engine import UNKNOWN, Call, Site


def optimizer_form(call: Call, kind: str, settings: str = "") -> str:
    """The template that makes an optimizer of the class `kind`. `settings` holds the keywords that are its own."""
    has_parameters = not call.is_default("parameter_list")
    mode = "dygraph" if has_parameters and serves_only_dygraph(call.module) else call.mode
    if not (has_parameters or call.dialect.has_newer_dygraph or mode == "static"):
        keywords = ", ".join(filter(None, (settings, "weight_decay=regularization, name=name")))
        return f"support.optimizer_of_every_parameter({kind}, learning_rate=learning_rate, {keywords})"
    parameters = "parameter_list"
    may_add_up = (
        has_parameters
        and mode != "static"
        and not gradients_are_cleared(call.module, call.node, call["parameter_list"])
    )
    if may_add_up and overwrites_gradients(call) and not call.goes_plain("overwrite_gradients"):
        parameters = "support.overwrite_gradients(parameter_list)"
    shared = f"parameters={parameters}, weight_decay=regularization, grad_clip=grad_clip, name=name"
    keywords = f"{settings}, {shared}" if settings else shared
    if mode == "dygraph" or (not has_parameters and _has_plain_rate(call)) or call.goes_plain("make_optimizer"):
        return f"{kind}(learning_rate=learning_rate, {keywords})"
    return f"support.make_optimizer({kind}, learning_rate=learning_rate, {keywords})"


def overwrites_gradients(site: Site) -> bool:
    return site.depends_on(lambda dialect: dialect.backward_overwrites_gradients, "`backward()` overwrote gradients")


def _has_plain_rate(call: Call) -> bool:
    """Whether the rate is plainly no variable. Evidence will do, since an optimizer rejects a variable loudly."""
    if not call["learning_rate"]:
        return call.literal("learning_rate") is not UNKNOWN
    return call.value("learning_rate").seems_setting()
