"""Names of intermediate values. Paddle 3 gives them none, and 2.6 may give them others."""

import ast

from ....analysis.dialects.fluid_api import TEMPORARY
from ....analysis.program.calls import callee_of
from ....analysis.program.literals import literal
from ....analysis.program.outline import mentions, outline_of
from ....analysis.values import Kind
from ..engine import STATIC, Decline, Example, Site, syntax
from .example_model import with_model

INTERNALS = frozenset({"op", "desc", "is_data", "error_clip"})
"""The attributes of a variable that get a TODO on Paddle 3, whether they are read or set."""


@syntax(
    "variable-name",
    [ast.Attribute],
    lambda node: node.attr == "name" and isinstance(node.ctx, ast.Load),
    with_model("""
        def names(values):
            return [value.name for value in values]

        class Metric:
            name = "error"

        hidden.persistable = loss.persistable = True
        wanted = names([hidden, loss, x]) + ["fc_0.w_0"]
        result = [exe.run(test, batch, wanted), exe.run(main, batch, wanted + ["fc_1.w_0@GRAD"]), names([Metric, y])]
    """),
    with_model("""
        def build(is_test):
            program = fluid.Program()
            with fluid.program_guard(program, startup), fluid.unique_name.guard("twin_"):
                out = layers.fc(fluid.data("x", [None, 3]), 2, param_attr=weight(3, 2))
                out = layers.dropout(out, 1e-9, is_test, dropout_implementation="upscale_in_train")
                double, triple = layers.scale(out, 2.0), layers.scale(out, 3.0)
                cost = layers.mean(double * triple)
                if not is_test:
                    fluid.optimizer.SGD(0.1).minimize(cost)
            return program, double, triple, cost

        training = build(False)[0]
        testing, double, triple, cost = build(True)
        exe.run(startup)
        result = [exe.run(training, {"x": batch["x"]}, [cost.name, triple.name, double]) for _ in range(2)]
    """),
)
def variable_name(site: Site) -> str | None:
    """For Paddle 3, `name_of(value)` wherever the value may be an intermediate one, which has no name there."""
    node = site.node
    if not site.may_be_static_on_3 or not isinstance(node, ast.Attribute):
        return None
    is_method = getattr(site.module.parent(node), "func", None) is node  # As on the description of a variable.
    if is_method or not _may_be_intermediate(site, node.value):
        return None
    if _is_sought_in_scope(site, node):
        site.note(
            "Paddle 3's scope holds only parameters and global variables. Fetch any other, even if `persistable`."
        )
    site.bind(value=node.value)
    return "support.name_of(value)"


def _is_sought_in_scope(site: Site, name: ast.Attribute) -> bool:
    """Whether it is the argument of `find_var`, and its variable is likely one that a layer computed."""
    call = site.module.parent(name)
    if not isinstance(call, ast.Call) or getattr(call.func, "attr", "") != "find_var":
        return False
    likely = site.value_at(name.value).likely
    return bool(likely.is_tensor) and not likely.is_named


@syntax(
    "name-by-string",
    [ast.Call],
    lambda node: getattr(node.func, "id", "") in ("hasattr", "getattr") and _asks_for_name(node),
    with_model("""
        things = [loss, x, 7, hidden]
        named = [thing.name for thing in things if hasattr(thing, "name")]
        optional = [getattr(thing, "name", thing) for thing in (prediction, "fc_0.w_0")]
        result = exe.run(test, batch, named + optional + [getattr(loss, "name")])
    """),
)
def name_by_string(site: Site) -> str | None:
    """For Paddle 3, where `hasattr(value, "name")` and `getattr` raise for an intermediate value, helpers."""
    node = site.node
    if not site.may_be_static_on_3 or not isinstance(node, ast.Call) or not _may_be_intermediate(site, node.args[0]):
        return None
    site.bind(value=node.args[0])
    if callee_of(site.module, node) == "builtins.hasattr":
        return "support.has_name(value)"
    if len(node.args) == 2:
        return "support.name_of(value)"
    site.bind(default=node.args[2])
    return "support.name_or(value, default)"


def _asks_for_name(call: ast.Call) -> bool:
    return len(call.args) > 1 and literal(call.args[1]) == "name"


@syntax(
    "gradient-name",
    [ast.Attribute],
    lambda node: node.attr == "grad_name" and isinstance(node.ctx, ast.Load),
    with_model("result = exe.run(main, batch, [each.grad_name for each in main.all_parameters()])"),
    with_model("result = exe.run(main, batch, [hidden.grad_name])", only_2_6=True),
)
def gradient_name(site: Site) -> str | None:
    """For Paddle 3, the name under which a parameter's or an input's gradient can be fetched."""
    node = site.node
    if not site.may_be_static_on_3 or not isinstance(node, ast.Attribute):
        return None
    value = site.value_at(node.value)
    if value.likely.is_tensor is False:
        return None
    if value.likely.is_tensor and not value.likely.is_named:
        raise Decline(
            "on Paddle 3 only the gradients of parameters and inputs can be fetched by name. Get this one from "
            "`paddle.static.gradients`; --target 2.6 keeps it."
        )
    site.bind(value=node.value)
    return "value.name + '@GRAD'"


@syntax(
    "variable-internals",
    [ast.Attribute],
    lambda node: node.attr in INTERNALS,
    Example("layers.relu(x).op.type", left_on=("3",)),
    Example("(lambda var: [var.stop_gradient, var.is_data])(layers.relu(x))", left_on=("3",)),
    modes=STATIC,
)
def variable_internals(site: Site) -> None:
    """For Paddle 3, a TODO where a variable's operator or description is read."""
    node = site.node
    if not site.may_be_static_on_3 or not isinstance(node, ast.Attribute):
        return
    value = site.value_at(node.value)
    if value.likely.is_tensor or value.kind_by_use is Kind.TENSOR:
        raise Decline(
            f"Paddle 3's values have no `{node.attr}`. Keep what you need of a variable where it is built; "
            "--target 2.6 keeps this code."
        )


def _may_be_intermediate(site: Site, node: ast.expr) -> bool:
    value = site.value_at(node)
    is_already_modern = value.likely.may_be_modern and not site.dialect.has_modern_names
    if value.likely.is_tensor is False or is_already_modern or value.reliable.is_named:
        return False
    if value.likely.is_tensor or value.kind_by_use:
        return value.kind_by_use in (None, Kind.TENSOR)
    handles_variables = bool(outline_of(site.module).fluid_names) or mentions(site.module, "fetch_list")
    return handles_variables and not value.seems(Kind.DATA)


@syntax(
    "temporary-by-name",
    [ast.Constant],
    lambda node: isinstance(node.value, str) and "tmp_" in node.value and bool(TEMPORARY.fullmatch(node.value)),
    with_model('result = exe.run(test, batch, fetch_list=["fc_0.tmp_1"])', only_2_6=True),
)
def temporary_by_name(site: Site) -> None:
    """A literal such as "fc_0.tmp_1" gets a TODO for Paddle 3, and a note for 2.6, where the name may have moved."""
    module, name = site.module, literal(site.node)
    if site.mode == "dygraph" or name.startswith("save_infer_model/"):
        return
    if "." not in name and "fetch" not in module.code(module.statement(site.node)):  # A bare "tmp_0" may be anything.
        return
    used = outline_of(module).apis
    if used & {"fluid.io.load_inference_model", "fluid.core.AnalysisConfig"} and "fluid.data" not in used:
        site.note(f"`{name}` exists in a model that 1.x saved; one that the migrated code saves may name it otherwise.")
    elif site.target == "3":
        raise Decline(
            f"Paddle 3 gives intermediate values no names, so `{name}` finds nothing. Use the variable that the layer "
            "returns; --target 2.6 still names them."
        )
    else:
        site.note(f"rewritten layers may name their results otherwise than `{name}`. Use the variable itself.")
