"""Results that fluid gave shape `[1]`, and modern Paddle gives no axis."""

import ast

from ....analysis.usage.unread_axis import tensor_read_as_number, unread_axis
from ..engine import DYGRAPH, Call, Example, Site, syntax


def with_one_axis(call: Call, template: str) -> str:
    """The template of a 0-d result, reshaped unless nothing reads its axis."""
    return template if needs_no_axis(call) else f"{template}.reshape([1])"


def needs_no_axis(call: Call, *items: int) -> bool:
    """Whether nothing reads the axis of the call's result, or of these items of it. Adds the notes that this takes."""
    is_plain = isinstance(call.node, ast.Call) and not call.dialect.has_modern_names
    unread = unread_axis(call.module, call.node, call.target, items) if is_plain else None
    if not unread:
        return False
    if unread.is_printed:
        call.note("the result has no axis now, so it is printed without brackets.")
    if unread.is_offered:
        call.note("the result has no axis now. No code in sight reads one; any other must use `.item()` for `[0]`.")
    return True


@syntax(
    "first-of-one",
    [ast.Subscript],
    lambda node: isinstance(node.value, ast.Call) and getattr(node.value.func, "attr", "") == "numpy",
    Example(
        """
        def step(weight):
            loss = layers.mean(x * weight) - 2 * layers.reduce_sum(y)
            total = 0
            total = total + loss
            total.backward()
            kept = layers.mean(y)
            return [float(loss.numpy()[0]), float(total), float(kept.numpy()[0]), kept.shape, weight.gradient()]
        step(layers.create_parameter([6], 'float32', default_initializer=fluid.initializer.Constant(2.0)))
        """,
        modes=DYGRAPH,
        gradients=False,
    ),
    when=lambda dialect: not dialect.has_modern_names,
)
def first_of_one(site: Site) -> str | None:
    """`.item()` for the `.numpy()[0]` of a tensor with one element, which then needs no axis."""
    tensor = tensor_read_as_number(site.module, site.node)
    if not tensor:
        return None
    site.bind(tensor=tensor)
    return "tensor.item()"
