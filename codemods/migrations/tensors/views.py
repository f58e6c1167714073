"""Operations that gave a copy in dygraph mode, and now give a view that follows each update of its source."""

import ast

from ....analysis.program.calls import called_name, callee_of
from ....analysis.usage.methods import method_owner
from ....analysis.usage.shared_memory import may_be_state, viewed_by
from ..engine import DYGRAPH, Call, Example, Site, amendment, syntax
from .own_memory import VIEWS_SINCE_2, VIEWS_SINCE_2_6, is_certain_tensor, needs_copy
from .update_examples import across_update


def _is_copied_call(site: Site) -> bool:
    """The site is the call, or at first the name that it calls."""
    call = site.node if isinstance(site.node, ast.Call) else site.module.parent(site.node)
    return isinstance(call, ast.Call) and needs_copy(site, call, callee_of(site.module, call).rpartition(".")[2])


@amendment(
    "copied-view",
    [f"layers.{name}" for name in (*VIEWS_SINCE_2[1:], *VIEWS_SINCE_2_6)],
    _is_copied_call,
    across_update(
        "weight = net.weight\n"
        "kept = [layers.reshape(weight, [-1]), layers.squeeze(weight, []), layers.unsqueeze(input=weight, axes=0)]\n"
        "kept.append(layers.transpose(layers.flatten(weight), [1, 0]))\n"
        "kept.append(layers.slice(weight, [0], [1], [3]))"
    ),
    Example(
        "total = fluid.dygraph.to_variable(np.zeros([2, 1], 'float32'))\nflat = layers.reshape(total, [2])\n"
        "layers.assign(np.ones([2, 1], 'float32'), total)\nflat, total",
        modes=DYGRAPH,
    ),
)
def copied_view(call: Call) -> str | None:
    """`.clone()` after `reshape`, `transpose` and the like, if the result is kept while a parameter is updated, or
    either tensor is written in place."""
    return None if call.usual_template.endswith(".clone()") else f"({call.usual_template}).clone()"


def _may_be_view(node: ast.Subscript | ast.Call) -> bool:
    if isinstance(node, ast.Call):
        return called_name(node) in ("detach", "astype", "transpose", "t", "slice", "strided_slice")
    is_key = isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str)
    is_whole = isinstance(node.slice, ast.Slice) and not (node.slice.lower or node.slice.upper or node.slice.step)
    return isinstance(node.ctx, ast.Load) and not (is_key or is_whole) and getattr(node.value, "attr", "") != "shape"


@syntax(
    "kept-view",
    [ast.Subscript, ast.Call],
    _may_be_view,
    across_update(
        "kept = [net.weight.detach(), net.weight[1], net.weight[:, :2], net.bias[0], net.bias.astype('float32')]"
    ),
    across_update(
        "def snapshot(layer):\n    return {name: value.detach() for name, value in layer.state_dict().items()}\n"
        "def first_row(weight):\n    return weight[0]\n"
        "kept = snapshot(net), [first_row(each) for each in net.parameters()]"
    ),
    across_update(
        "kept = list(map(lambda each: each.detach(), net.parameters()))\n"
        "for each in net.parameters():\n    each = each.detach()\n    kept.append(each)\n"
        "norm = fluid.dygraph.BatchNorm(6)\nkept.append(norm._mean.detach())\nnorm(x)"
    ),
    across_update(
        "class Owner(fluid.dygraph.Layer):\n    def __init__(self):\n        super(Owner, self).__init__()\n"
        "        self.table = self.create_parameter([6, 3])\n"
        "owner = Owner()\nnet.weight = owner.table\nkept = [owner.table[1], layers.unsqueeze(owner.table, [0])]"
    ),
    Example(
        """
        boxes = paddle.tanh(x).detach()
        left, turned = boxes[:, :2], boxes.transpose([1, 0])
        left[0] = 5.0
        boxes[1] = 7.0
        boxes, left, turned
        """,
        modes=DYGRAPH,
        reference="2.4.2",
    ),
)
def kept_view(site: Site) -> str | None:
    """The same after `detach()` and a subscript, and in 2.x code after `transpose` and `slice`."""
    module, node = site.module, site.node
    assert isinstance(node, ast.Subscript | ast.Call)
    operation = called_name(node) if isinstance(node, ast.Call) else ""
    if operation == "astype" and site.target != "3":  # There it gives its receiver if the dtype fits.
        return None
    if operation in VIEWS_SINCE_2_6 and not site.dialect.has_modern_names:
        return None
    if not (source := viewed_by(module, node)) or not needs_copy(site, node, operation):
        return None
    site.bind(view=node)
    tensor = site.value_at(source)
    if callee_of(module, node) or is_certain_tensor(tensor):
        return "view.clone()"
    if operation == "detach":
        return "view.clone()" if method_owner(module, node) == "paddle" else "support.own_copy(view)"
    # Lists and arrays are written in place too, so that says nothing of a value whose kind is not known.
    may_be_tensor = tensor.likely.is_tensor or (tensor.likely.is_tensor is None and may_be_state(module, source))
    return "support.own_copy(view)" if may_be_tensor else None
