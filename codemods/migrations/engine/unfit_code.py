"""What stops code without fluid on the target: a name of an early 2.x, or on 3 the output of a migration to 2.6."""

import ast
from collections.abc import Iterator
from functools import cache

from ....analysis.dialects import releases
from ....analysis.dialects.context import Target
from ....analysis.dialects.static_twins import fails_on_3
from ....analysis.program.calls import method_calls
from ....analysis.program.module import Module
from ....analysis.program.outline import external_names
from ....analysis.program.version_clues import is_guarded
from ... import library
from ...findings import Finding, finding_at
from .earlier_output import library_part, pasted_parts
from .helper_uses import helpers_named_in
from .results import MANUAL_RULE

_GONE = "the target no longer has this name. Replace it by hand."
_NOT_ON_3 = (
    "this does not run on Paddle 3. If unfluid wrote it for 2.6, migrate the original with `--target 3`; "
    "else name the version that it was written for with `--paddle`."
)


def unfit_for(module: Module, target: Target) -> list[Finding]:
    """The code is modern, so it gets no TODO comment."""
    pasted = pasted_parts(module)
    return [
        finding_at(module, node, MANUAL_RULE, f"{name}: {_GONE if releases.gone_part(name, '2.6') else _NOT_ON_3}")
        for node, name in (_failing_on_3(module) if target == "3" else _failing_on_2(module))
        if pasted.keys().isdisjoint(module.ancestors(node))
    ]


def _failing_on_2(module: Module) -> Iterator[tuple[ast.expr, str]]:
    for node, name in external_names(module).items():
        if releases.gone_part(name, "2.6") and not is_guarded(module, node):
            yield node, name


def _failing_on_3(module: Module) -> Iterator[tuple[ast.expr, str]]:
    for node, name in external_names(module).items():
        if fails_on_3(name) or releases.gone_part(name, "3"):
            yield node, name
    for node, helper in helpers_named_in(module).items():
        if _needs_paddle_2(helper.removeprefix("support.")):
            yield node, ast.unparse(node)
    for call in method_calls(module, "clone"):
        if any(keyword.arg == "for_test" for keyword in call.keywords) and not library_part(module, call):
            yield call, "Program.clone"


@cache
def _needs_paddle_2(part: str) -> bool:
    return any(each.folder == "paddle2" for each in library.with_dependencies([part]))
