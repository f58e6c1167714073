"""Code that asks whether Paddle has fluid."""

import ast

from ....analysis.program.literals import literal
from ....analysis.program.names import qualified_name
from ....analysis.usage.probes import has_other_branch, probe_of
from ..engine import TARGETS, Decline, Example, Site, syntax


def _asks_for_fluid(call: ast.Call) -> bool:
    return len(call.args) > 1 and literal(call.args[1]) == "fluid"


@syntax(
    "test-for-fluid",
    [ast.Call],
    _asks_for_fluid,
    "result = x\nif hasattr(paddle, 'fluid'):\n    result = layers.abs(x)\nresult",
    "layers.abs(x) if hasattr(paddle, 'fluid') else paddle.abs(x)",
    Example("getattr(paddle, 'fluid', None) is None", left_on=TARGETS),
)
def asks_for_fluid(site: Site) -> str | None:
    """`hasattr(paddle, "fluid")` becomes `True`, since what it guards is migrated, unless it has an `else` to take."""
    call = site.node
    assert isinstance(call, ast.Call)
    if not probe_of(site.module, call.args[0]) or qualified_name(site.module, call.args[0]) != "paddle":
        return None
    if len(call.args) > 2:
        raise Decline("this now gives its default. Write `import paddle.fluid`, and migrate again.")
    if has_other_branch(site.module, call):
        site.note("this is now false, so the code's own branch for a Paddle without fluid runs.")
        return None
    return "True"
