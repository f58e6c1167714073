"""Reading a LoD: of a variable, and of the tensors that a run gives. Paddle 3 has lost some of the means."""

import ast

from ....analysis.program.calls import called_definition
from ....analysis.usage.lod import may_hold_lod
from ..engine import STATIC, Call, Example, Script, Site, amendment, method, syntax

_FETCH = """
    words = fluid.data("words", [None, 6], lod_level=1)
    place = fluid.CPUPlace()
    exe = fluid.Executor(place)
    feed = {"words": fluid.create_lod_tensor(np.arange(30, dtype="float32").reshape(5, 6), [[2, 0, 3]], place)}
    kept = [words * 2, layers.sequence_pool(words, "sum")]
"""
_ASK = Script(
    _FETCH
    + """
    tensors = [*exe.run(feed=feed, fetch_list=kept, return_numpy=False), fluid.LoDTensor()]
    tensors[-1].set(np.ones([4, 1]), place)
    tensors[-1].set_lod([[0, 1, 2], [0, 1, 4]])
    result = [(each.recursive_sequence_lengths(), each.has_valid_recursive_sequence_lengths()) for each in tensors]
    tensors[-1].set(np.ones([3, 1]), place)
    result.append(tensors[-1].has_valid_recursive_sequence_lengths())
    """
)


def _is_paddles_on_3(call: Call) -> bool:
    return call.target == "3" and not (isinstance(call.node, ast.Call) and called_definition(call.module, call.node))


@method("Tensor.recursive_sequence_lengths()", _ASK)
def sequence_lengths(call: Call) -> str | None:
    """For Paddle 3, a helper that works them out from `lod()`."""
    return "support.recursive_sequence_lengths(self)" if _is_paddles_on_3(call) else None


@method("Tensor.has_valid_recursive_sequence_lengths()", _ASK)
def has_valid_lengths(call: Call) -> str | None:
    """For Paddle 3, a helper that checks `lod()`."""
    return "support.has_valid_lod(self)" if _is_paddles_on_3(call) else None


@syntax(
    "lod-level",
    [ast.Attribute],
    lambda node: node.attr == "lod_level" and isinstance(node.ctx, ast.Load),
    Example(
        "pooled = layers.sequence_pool(nested, 'sum')\n"
        "[each.lod_level for each in (x, nested, layers.fc(nested, 2), pooled, layers.sequence_last_step(pooled))]",
        {"nested": "float32[9,6] lod [[2, 2], [2, 1, 4, 2]]"},
    ),
    modes=STATIC,
)
def lod_level(site: Site) -> str | None:
    """For Paddle 3, whose variables have no `lod_level`, a helper that traces it through the graph."""
    node = site.node
    if not site.may_be_static_on_3 or not isinstance(node, ast.Attribute):
        return None
    if ast.unparse(node.value) == "self" or site.value_at(node.value).likely.is_tensor is False:
        return None
    site.bind(variable=node.value)
    return "support.lod_level(variable)"


@amendment(
    "fetched-lod",
    ["Executor"],
    lambda site: site.target == "3" and may_hold_lod(site.module),
    Script(
        _FETCH
        + """
    lost = [layers.reduce_sum(words, dim=1, keep_dim=True), layers.cos_sim(words, words + 1)]
    result = [exe.run(feed=feed, fetch_list=kept + lost, return_numpy=False) for _ in range(2)]
    """
    ),
)
def sequence_executor(call: Call) -> str:
    """For Paddle 3, in code that uses LoD, an executor whose results have the LoD that they had."""
    return f"support.SequenceExecutor({call.same_arguments()})"
