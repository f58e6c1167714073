"""Results that fluid gave shape `[1]`, and modern Paddle gives no axis."""

import ast

from ....analysis.program.literals import literal
from ....analysis.usage.first_elements import read_as_number
from ....analysis.usage.unread_axis import unread_axis
from ..engine import DYGRAPH, Call, Example, Script, Site, api, syntax


def with_one_axis(call: Call, template: str) -> str:
    """The template of a 0-d result, reshaped unless nothing reads its axis."""
    return template if needs_no_axis(call) else f"{template}.reshape([1])"


def single_number(name: str, template: str, *examples: Example | str) -> None:
    """Declare an API whose successor gives a 0-d result."""

    def rule(call: Call) -> str:
        return with_one_axis(call, template)

    rule.__doc__ = f"`{template.replace(', name=name', '')}`, with shape `[1]` unless nothing reads that axis."
    api(name, rule, *examples)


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
    lambda node: literal(node.slice) == 0,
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
    Script("""
        def evaluate():
            x = fluid.data("x", [None, 2])
            cost, total, rows = layers.mean(x), layers.reduce_sum(x), layers.reduce_sum(x, 1)
            exe, feed = fluid.Executor(fluid.CPUPlace()), {"x": np.eye(2, dtype="float32")}
            first, second, third = exe.run(feed=feed, fetch_list=[cost, total.name, rows])
            listed = exe.run(feed=feed, fetch_list=[cost])
            return [float(first[0]), "%.2f" % np.array(second)[0], float(third[0]), float(np.array(listed)[0][0])]
        result = evaluate()
    """),
    when=lambda dialect: not dialect.has_modern_names,
)
def first_of_one(site: Site) -> str | None:
    """`.item()` for the `[0]` of a single number's `.numpy()`, or of its fetched array. It then needs no axis."""
    tensor = read_as_number(site.module, site.node)
    if not tensor:
        return None
    site.bind(tensor=tensor)
    return "tensor.item()"
