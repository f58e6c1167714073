"""Going through a tensor. The elements of a vector had shape `[1]`, and now have no axis."""

import ast

from ....analysis.program.calls import callee_of
from ....analysis.usage.shared_memory import rows_may_follow_update
from ...editing.editor import Code
from ...editing.precedence import Precedence
from ..engine import DYGRAPH, Example, Site, syntax
from .own_memory import is_certain_tensor
from .update_examples import across_update

_ITERATED_ARGUMENTS = {
    **dict.fromkeys(("enumerate", "list", "tuple", "iter", "sorted", "reversed", "sum", "max", "min"), slice(1)),
    **dict.fromkeys(("map", "filter"), slice(1, None)),
    "zip": slice(None),
}
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Iteration = ast.For | _Comprehension | ast.Call | ast.Assign | ast.Starred


def _iterated(node: _Iteration) -> list[ast.expr]:
    if isinstance(node, ast.For):
        return [node.iter]
    if isinstance(node, ast.Assign):
        return [node.value] if isinstance(node.targets[0], ast.Tuple) and not isinstance(node.value, ast.Tuple) else []
    if isinstance(node, ast.Call):
        name = getattr(node.func, "id", "")
        compares_arguments = name in ("max", "min") and len(node.args) > 1
        return [] if compares_arguments else node.args[_ITERATED_ARGUMENTS.get(name, slice(0))]
    if isinstance(node, ast.Starred):
        return [node.value] if isinstance(node.ctx, ast.Load) else []
    return [loop.iter for loop in node.generators]


@syntax(
    "vector-elements",
    [ast.For, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Call, ast.Assign, ast.Starred],
    lambda node: bool(_iterated(node)),
    Example(
        """
        best, found = layers.argmax(fluid.dygraph.to_variable(x), axis=1), []
        for each in best:
            found.append([each.numpy()[0].item(), float(each)])
        first, second = layers.reshape(v[:2], [2])
        pairs = [left * right for left, right in zip(layers.tanh(v), layers.relu(w))]
        found, first, second, pairs, layers.concat(list(layers.reduce_sum(y, 1)))
        """,
        modes=DYGRAPH,
    ),
    Example(
        "sums = layers.reduce_sum(fluid.dygraph.to_variable(y), 1)\n"
        "max(sums), sum(sums), layers.concat([*sums]), list(map(layers.exp, sums))",
        modes=DYGRAPH,
    ),
    across_update("kept = [row for row in net.weight]\nfor row in net.weight:\n    kept.append(row)"),
    across_update("rows = list(net.weight)\nfirst, second, _, _, _, _ = net.weight\nkept = rows, first, second"),
    when=lambda dialect: not dialect.has_modern_names,
)
def vector_elements(site: Site) -> None:
    """In dygraph mode, a vector that is looped over or unpacked becomes a column. A parameter whose rows are kept
    across an update is copied."""
    module, node = site.module, site.node
    assert isinstance(node, _Iteration)
    if not site.may_be_dygraph:
        return
    if isinstance(node, ast.Call) and not callee_of(module, node).startswith("builtins."):
        return
    for source in _iterated(node):
        value = site.value_at(source)
        if not value.likely.is_tensor or value.likely.may_be_modern or site.is_helper_call(source):
            continue
        code = written = site.editor.code(source)
        if is_certain_tensor(value) and rows_may_follow_update(module, source, node):
            code = Code(f"{code.placed(Precedence.ATOM)}.clone()")
        if value.proved.is_tensor and value.proved.rank == 1:
            code = Code(f"{code.placed(Precedence.ATOM)}.unsqueeze(-1)")
        elif value.likely.least_rank <= 1 and (value.proved.is_tensor or not isinstance(node, ast.Assign)):
            code = Code(f"{site.namespace.helper_name('with_element_axis')}({code.placed(Precedence.LAMBDA)})")
        if code is not written:
            site.editor.replace(source, code)
