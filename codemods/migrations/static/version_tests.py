"""Code that asks whether Paddle has fluid, or which version it is."""

import ast

from ....analysis.program.literals import literal
from ....analysis.program.names import qualified_name
from ....analysis.usage.probes import has_other_branch, probe_of
from ....analysis.usage.version_tests import Outcome, may_be_test, may_test_version, version_test
from ..engine import TARGETS, Decline, Example, Site, syntax

_LATEST = {"2.6": "2.6.2", "3": "3.3.1"}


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


@syntax(
    "paddle.__version__",
    [ast.Compare, ast.Call],
    may_be_test,
    Example("assert int(paddle.__version__.split('.')[0]) < 2\nx", left_on=TARGETS),
    Example("x if paddle.version.major == '1' else y", left_on=TARGETS),
    "layers.relu(x) if paddle.__version__ >= '1.6' else None",
    in_files=may_test_version,
)
def asks_for_version(site: Site) -> None:
    """A test of Paddle's version that comes out otherwise on the target gets a TODO; a note if that is not known."""
    assert isinstance(site.node, ast.expr)
    old, new = site.dialect.version, _LATEST[site.target]
    test = version_test(site.module, site.node, old, new)
    if not test:
        return
    if test.outcome is Outcome.REJECTS:
        raise Decline(f"this test rejects Paddle {site.target}. Remove it, or raise its bound.")
    if test.outcome is Outcome.UNKNOWN:
        site.note(f"this depends on Paddle's version. Check that it decides for {new} as it did for {old}.")
        return
    now = "may come out otherwise" if test.is_now_true is None else f"is now {str(test.is_now_true).lower()}"
    if test.asks_for_name:
        site.note(f"this {now}, so the code's own branch for Paddle 2 runs.")
        return
    raise Decline(f"this test {now}, so other code runs than on Paddle {old}. Keep the branch that you want.")
