"""Attributes that a program sets on a graph tensor. Fluid's variables took any, and Paddle 3's values take few."""

import ast

from ....analysis.program.literals import literal
from ....analysis.program.uses import attributes_named
from ....analysis.values import Kind
from ..engine import STATIC, Decline, Example, Site, syntax
from .example_model import with_model
from .variable_names import INTERNALS

_SETTABLE = frozenset(
    """do_model_average dtype is_distributed name need_clip optimize_attr persistable regularizer shape stop_gradient
    trainable""".split()
)


def _sets_other_attribute(node: ast.Assign) -> bool:
    match node.targets:
        case [ast.Attribute(value=ast.Name(id=owner), attr=name)]:
            return owner != "self" and name not in _SETTABLE and name not in INTERNALS
    return False


@syntax(
    "attribute-on-variable",
    [ast.Assign],
    _sets_other_attribute,
    Example("z = layers.relu(x) / 2\nif len(z.shape):\n    z.gradient = True\nz.stop_gradients = True\nz * y"),
    with_model("hidden.weight = 2\nresult = exe.run(test, batch, [hidden])[0] * hidden.weight", only_2_6=True),
    "fluid.default_main_program()\nz = layers.tanh(x)\nz._stop_gradient = True\nz * y + x",
    modes=STATIC,
)
def attribute_on_variable(site: Site) -> str | None:
    """`_stop_gradient`, which a 1.x graph obeyed, becomes `stop_gradient`. For Paddle 3, a misspelt `stop_gradient` is
    removed, and any other attribute of the program's own gets a TODO."""
    node = site.node
    assert isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Attribute)
    target = node.targets[0]
    is_old_flag = target.attr == "_stop_gradient" and not site.dialect.has_modern_names and site.mode == "static"
    if is_old_flag and site.value_at(target.value).likely.is_tensor:
        site.bind(variable=target.value, flag=node.value)
        return "variable.stop_gradient = flag"
    if is_old_flag and site.value_at(target.value).likely.is_tensor is None:
        site.note("if this is a tensor, set `stop_gradient`: a graph no longer obeys `_stop_gradient`.")
    if not site.may_be_static_on_3 or not site.value_at(target.value).proved.is_a(Kind.TENSOR):
        return None
    is_read = any(isinstance(each.ctx, ast.Load) for each in attributes_named(site.module, target.attr))
    is_misspelt = "grad" in target.attr and not target.attr.startswith("_")
    if is_misspelt and isinstance(literal(node.value), bool) and not is_read:
        site.note(f"setting `{target.attr}` had no effect, and is removed. `stop_gradient` may have been meant.")
        site.editor.remove(node)
    elif site.mode == "static":
        raise Decline(
            f"Paddle 3's values take no attribute `{target.attr}`. Keep it beside the tensor; "
            "--target 2.6 keeps this code."
        )
    else:
        site.note(f"in a static graph, Paddle 3's values take no attribute `{target.attr}`, and this line raises.")
    return None
