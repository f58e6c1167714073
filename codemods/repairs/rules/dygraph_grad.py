from collections.abc import Iterator

from ....analysis.dialects import operators
from ....analysis.flow.graph import ALWAYS, Op
from ..rule import PassFacts, RuleExample, Symptom, repair

_MERGING = """
    def saliency(x):
        y = layers.tanh(layers.tanh(x) + x)
        return fluid.dygraph.grad([y], [x])
    """
_EXAMPLES = [
    RuleExample("two branches from `x` merge.", _MERGING, _MERGING, "1.8.3"),
    RuleExample(
        "there is one branch.",
        """
        def saliency(x):
            return fluid.dygraph.grad([layers.tanh(layers.tanh(x))], [x])
        """,
        paddle="1.8.3",
    ),
]


@repair("dygraph-grad", applies=lambda dialect: not dialect.grad_merges_branches, examples=_EXAMPLES)
def dygraph_grad(facts: PassFacts) -> Iterator[Symptom]:
    """`dygraph.grad` fails on Paddle 1.8.3 where two branches from its input merge, as in self-attention.

    This is a bug that 1.8.4 fixed, and no flag avoids it, so the code is left: upgrade Paddle. It is a fault when
    `--paddle` or the project's pin names 1.8.3, and a note when no version is known.
    """
    backward = facts.start
    if backward.api != "grad":
        return
    sources = backward.sources or []
    is_between = facts.backward.descends_from_sources
    last = {root.op for root in backward.roots}

    def merges(op: Op) -> bool:
        branches = (use for use in op.gradient_inputs if use.tensor in sources or is_between(use.tensor.op))
        return len({(use.parameter, use.item) for use in branches}) > 1

    if any(op not in last and merges(op) for op in facts.backward.reached):
        message = "two branches from the input merge, which `dygraph.grad` cannot handle on Paddle 1.8.3"
    elif any(op.name == operators.UNKNOWN and op.outputs[0] not in sources for op in facts.backward.reached):
        message = "`dygraph.grad` fails on Paddle 1.8.3 if two branches from the input merge in the code out of sight"
    else:
        return
    call = Op("grad", backward.site, backward.time, ALWAYS, "dygraph", backward.activation)
    yield Symptom(call, None, message, "Target var ...@GRAD should not be nullptr", (), "Upgrade to 1.8.4 or later.")
