"""Up to 2.4, `paddle.mean` and the like gave shape `[1]`. They now give no axis, which fails where one is needed."""

import ast

from ....analysis.dialects.dialect import Dialect
from ....analysis.program.calls import callee_of, is_method_call, receiver_of
from ....analysis.program.literals import literal, written_items
from ....analysis.usage.single_values import holds_single_values, is_listed_and_read_first, may_have_lost_axis
from ...editing.editor import Code
from ...editing.precedence import Precedence
from ..engine import DYGRAPH, Example, Site, syntax


def _had_one_axis(dialect: Dialect) -> bool:
    return dialect.has_modern_names and dialect.keeps_one_axis


def _eager(code: str) -> Example:
    return Example(code, modes=DYGRAPH, reference="2.4.2")


def _takes_first(node: ast.Subscript) -> bool:
    return isinstance(node.ctx, ast.Load) and literal(node.slice) in (0, -1)


@syntax(
    "first-of-no-axis",
    [ast.Subscript],
    _takes_first,
    _eager(
        """
        def shown(value):
            return float(np.sum(value.numpy()[0]))
        total, read = paddle.mean(x), x.sum().numpy()
        loss = paddle.nn.functional.mse_loss(x, y)
        firsts = [float(total.numpy()[0]), float(read[0]), float(loss.numpy()[0]), total.shape[0]]
        firsts, shown(x), eval('shown')(total)
        """
    ),
    _eager("paddle.max(x)[0].numpy()[0], paddle.argmax(v).numpy()[0], v[1].numpy()[0]"),
    when=_had_one_axis,
)
def first_of_no_axis(site: Site) -> str | None:
    """`.numpy()[0]` becomes `.item()` on a result without an axis, and gets `np.atleast_1d` where that may be so."""
    node = site.node
    assert isinstance(node, ast.Subscript)
    source = node.value
    if is_method_call(source, "numpy") and not source.args:
        tensor = site.value_at(receiver_of(source))
        if _keeps_axis(site, receiver_of(source)) or tensor.likely.is_tensor is False:
            return None
        site.bind(tensor=receiver_of(source), array=source, index=node.slice)
        return (
            "tensor.item()"
            if tensor.reliable.is_tensor and tensor.reliable.shape == ()
            else "np.atleast_1d(array)[index]"
        )
    if isinstance(source, ast.Attribute) and source.attr == "shape":
        _give_axis(site, source.value)
    elif isinstance(source, ast.Name) and _is_read_from_no_axis(site, source):
        site.bind(array=source, index=node.slice)
        return "np.atleast_1d(array)[index]"
    elif isinstance(source, ast.Name | ast.Call) and not _is_item(site, source):
        _give_axis(site, source)
    return None


@syntax(
    "listed-without-axis",
    [ast.Call],
    lambda node: is_method_call(node, "numpy") and not node.args,
    _eager(
        """
        losses = [x.mean(), y.sum()]
        arrays = [loss.numpy() for loss in losses]
        log = []
        log.append(x.max().numpy())
        [float(array[0]) for array in arrays], float(log[-1][0])
        """
    ),
    when=_had_one_axis,
)
def listed_without_axis(site: Site) -> str | None:
    """`np.atleast_1d` around the array of such a result, if it goes into a list whose items are read with `[0]`."""
    node = site.node
    assert is_method_call(node, "numpy")
    if not is_listed_and_read_first(site.module, node) or _keeps_axis(site, receiver_of(node)):
        return None
    site.bind(tensor=receiver_of(node))
    return "np.atleast_1d(tensor.numpy())"


@syntax(
    "joined-without-axis",
    [ast.Call],
    lambda node: bool(node.args) and getattr(node.func, "attr", getattr(node.func, "id", "")) in ("concat", "len"),
    _eager(
        """
        sums = [row.sum() for row in (x, y)]
        sums.append(paddle.mean(v))
        sizes = paddle.concat([paddle.shape(x)[0], paddle.shape(img)[1:3]]).astype('float32')
        paddle.concat(sums), paddle.concat([x.max(), v, paddle.mean(y) * 2]), sizes, len(x.sum())
        """
    ),
    when=_had_one_axis,
)
def joined_without_axis(site: Site) -> None:
    """`paddle.atleast_1d` around such a result in `concat` and `len`."""
    node = site.node
    assert isinstance(node, ast.Call)
    callee, first = callee_of(site.module, node), node.args[0]
    if callee == "builtins.len" and not _is_item(site, first):
        _give_axis(site, first)
    if callee not in ("paddle.concat", "paddle.tensor.concat", "fluid.layers.concat"):
        return
    if (items := written_items(first)) is not None:
        for item in items:
            _give_axis(site, item)
    elif not isinstance(first, ast.Starred) and holds_single_values(site.module, first):
        each, paddle = site.editor.names.new("part", node), site.namespace.module_name("paddle")
        parts = site.editor.code(first).placed(Precedence.OR)
        site.editor.replace(first, Code(f"[{paddle}.atleast_1d({each}) for {each} in {parts}]"))


def _give_axis(site: Site, node: ast.expr) -> None:
    if may_have_lost_axis(site.module, node) and site.value_at(node).likely.is_tensor is not False:
        paddle, code = site.namespace.module_name("paddle"), site.editor.code(node)
        site.editor.replace(node, Code(f"{paddle}.atleast_1d({code.placed(Precedence.LAMBDA)})"))


def _is_item(site: Site, node: ast.expr) -> bool:
    """An item that is subscripted or measured is one of nested lists, and hardly ever an element of a vector."""
    return all(isinstance(origin.node, ast.Subscript) for origin in site.value_at(node).origins())


def _keeps_axis(site: Site, node: ast.expr) -> bool:
    """The facts of an element are those of fluid, which kept its axis."""
    if is_method_call(node, "reshape") or site.is_helper_call(node, "keep_one_axis"):
        return True
    tensor = site.value_at(node).reliable
    if tensor.least_rank > 1 or (tensor.shape and tensor.shape != (1,)):
        return True
    return tensor.least_rank > 0 and not isinstance(node, ast.Subscript) and not may_have_lost_axis(site.module, node)


def _is_read_from_no_axis(site: Site, array: ast.Name) -> bool:
    reads = (origin for origin in site.value_at(array).origins() if is_method_call(origin.node, "numpy"))
    return any(may_have_lost_axis(home, receiver_of(read)) for home, read in reads)
