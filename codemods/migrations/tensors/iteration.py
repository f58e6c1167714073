"""Going through a tensor. The elements of a vector had shape `[1]`, and now have no axis."""

import ast

from ....analysis.program.calls import callee_of
from ...editing.editor import Code
from ...editing.precedence import Precedence
from ..engine import DYGRAPH, Example, Site, syntax

_ITERATE = frozenset({"enumerate", "zip", "list", "tuple", "iter", "sorted", "reversed"})
_Iteration = ast.For | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp | ast.Call | ast.Assign


def _iterated(node: _Iteration) -> list[ast.expr]:
    if isinstance(node, ast.For):
        return [node.iter]
    if isinstance(node, ast.Assign):
        return [node.value] if isinstance(node.targets[0], ast.Tuple) and not isinstance(node.value, ast.Tuple) else []
    if isinstance(node, ast.Call):
        return node.args if isinstance(node.func, ast.Name) and node.func.id in _ITERATE else []
    return [loop.iter for loop in node.generators]


@syntax(
    "vector-elements",
    [ast.For, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Call, ast.Assign],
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
    when=lambda dialect: not dialect.has_modern_names,
)
def vector_elements(site: Site) -> None:
    """In dygraph mode, a vector that is looped over or unpacked becomes a column."""
    module, node = site.module, site.node
    assert isinstance(node, _Iteration)
    if not site.may_be_dygraph:
        return
    if isinstance(node, ast.Call) and not callee_of(module, node).startswith("builtins."):
        return
    for source in _iterated(node):
        value = site.value_at(source)
        if not value.likely.is_tensor or value.likely.least_rank > 1 or value.likely.may_be_modern:
            continue
        if site.is_helper_call(source) or (isinstance(node, ast.Assign) and not value.proved.is_tensor):
            continue
        code = site.editor.code(source)
        if value.proved.is_tensor and value.proved.rank == 1:
            site.editor.replace(source, Code(f"{code.placed(Precedence.ATOM)}.unsqueeze(-1)"))
        else:
            helper = site.namespace.helper_name("with_element_axis")
            site.editor.replace(source, Code(f"{helper}({code.placed(Precedence.LAMBDA)})"))
