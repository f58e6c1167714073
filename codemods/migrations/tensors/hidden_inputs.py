"""Notes on inputs whose operators may have changed out of sight."""

import ast

from ....analysis.usage.feeds import declared_inputs
from ....analysis.values import BATCH
from ..engine import STATIC, Example, Site, syntax


@syntax("inputs-of-one-axis", [ast.Module], lambda node: True, Example("x - layers.reduce_sum(x, 1)", modes=STATIC))
def inputs_of_one_axis(site: Site) -> None:
    """A note on float inputs of shape `[None]`, which may meet a `[None, 1]` where unfluid cannot follow them."""
    inputs = ((call, site.value_at(call).proved) for call in declared_inputs(site.module))
    lines = sorted({call.lineno for call, facts in inputs if facts.shape == (BATCH,) and facts.family == "float"})
    if lines and site.dialect.aligns_operands_by_axis:
        site.note(
            f"the input on line {', '.join(map(str, lines))} has only a batch axis. In 1.8.5 `[N, 1] - [N]` gave "
            "`[N, 1]`; it now gives `[N, N]`. Operators are rewritten where such an input is seen to arrive. Where it "
            "travels through code that unfluid cannot follow, add `.unsqueeze(-1)`; `--verify` shows it."
        )
