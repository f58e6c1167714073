"""Uses of the name `fluid` that no import in sight gives."""

import ast

from ....analysis.dialects import fluid_api
from ....analysis.program.module import Module
from ....analysis.program.names import lookup
from ....analysis.program.scopes import position
from ....analysis.program.uses import reads_in
from ...findings import Finding, finding_at
from .results import MANUAL_RULE

_ADVICE = "nothing in sight imports `fluid` here. Add `import paddle.fluid as fluid`, and migrate again."


def unbound_fluid(module: Module) -> list[Finding]:
    """It may come from a library's `import *`, from a notebook's `%run`, or from `to_static`, which lent it in 2.x."""
    reads = sorted(reads_in(module, None, "fluid"), key=position) if "fluid" in module.words else []
    uses = (module.parent(read) for read in reads if lookup(module, module.scope(read), "fluid") is None)
    named = ((use, fluid_api.member("fluid", use.attr)) for use in uses if isinstance(use, ast.Attribute))
    return [
        finding_at(module, use, MANUAL_RULE, f"{name}: {_ADVICE}")
        for use, name in named
        if fluid_api.is_module(name) or use.attr in fluid_api.star_exports("fluid")
    ]
