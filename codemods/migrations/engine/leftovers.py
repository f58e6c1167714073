"""Making a name that awaits a person fail where it is used, and not when its file is imported."""

import ast
import re
from collections.abc import Iterator

from ....analysis.dialects import fluid_api, releases
from ....analysis.dialects.context import Target
from ....analysis.program import names
from ....analysis.program.module import Module
from ....analysis.program.scripts import may_be_imported
from ....analysis.program.stand_ins import STAND_IN, stood_in_for
from ....analysis.usage.import_time import calls_made_on, is_set_aside, runs_at_import
from ....analysis.usage.probes import may_be_missing, probe_of
from ...editing.editor import Code
from ...findings import Finding, finding_at
from .namespace import Namespace
from .results import MANUAL_RULE

LOST_EXPORT = "the package handed this on to its users"
UNSEEN_IMPORT = "what this imported cannot be seen"
_TODO = re.compile(r"(?m)^([ \t]*)# TODO\(unfluid\): (\S+):(.*(?:\n[ \t]*#   .*)*)")


def todos_without_code(module: Module) -> Iterator[Finding]:
    """What an earlier run left to do about an import that it removed. Only the comment still tells of that."""
    for found in _TODO.finditer(module.text) if "TODO(unfluid)" in module.text else ():
        advice = " ".join(found[3].replace("#   ", "").split())
        if advice.startswith((LOST_EXPORT, UNSEEN_IMPORT)):
            line = module.text.count("\n", 0, found.start()) + 1
            width = len(module.lines[line - 1].encode())
            place = ast.Pass(lineno=line, col_offset=len(found[1]), end_lineno=line, end_col_offset=width)
            yield finding_at(module, place, MANUAL_RULE, f"{found[2]}: {advice} Then delete this comment.")


def is_absent(name: object, target: Target) -> bool:
    """Whether it is a name of Paddle that the target lacks."""
    return isinstance(name, str) and (fluid_api.is_fluid(name) or releases.gone_part(name, target) is not None)


def root_of(module: Module, node: ast.expr) -> ast.expr:
    while access := names.attribute_access(module, node):
        node = access[0]
    return node


def write_stand_in(namespace: Namespace, node: ast.expr, name: str) -> bool:
    """Put a stand-in in the name's place, unless the line can stay as it is. Returns whether it did."""
    module = namespace.module
    root = root_of(module, node)
    if stood_in_for(root) or not is_absent(name, namespace.target):
        return False
    is_probed, is_early = bool(probe_of(module, node)), runs_at_import(module, node)
    is_kept_for_later = is_early and is_set_aside(module, node)
    starts_at_paddle = not is_absent(names.resolve(module, root), namespace.target)
    if starts_at_paddle and may_be_missing(module, node):
        return False
    # Paddle's own AttributeError names any other API, and a name that the file imports is bound to a stand-in.
    fails_by_name = not fluid_api.is_fluid(name) if starts_at_paddle else _is_bound_here(module, root)
    if fails_by_name and not (is_probed or is_kept_for_later or (is_early and may_be_imported(module))):
        return False
    calls = calls_made_on(module, node) if is_kept_for_later else 0
    options = ", is_probed=True" if is_probed else f", calls_put_off={calls}" if calls else ""
    code = f"{namespace.helper_name(STAND_IN)}({_quoted(namespace, node, name)}{options})"
    namespace.editor.replace(node, Code(code))
    return True


def stand_in_for_import(namespace: Namespace, alias: ast.alias, name: str) -> str:
    return f"{namespace.helper_name(STAND_IN)}.imported({_quoted(namespace, alias, name)})"


def _is_bound_here(module: Module, root: ast.expr) -> bool:
    return isinstance(root, ast.Name) and module.scope(root).owner(root.id) is not None


def _quoted(namespace: Namespace, place: ast.AST, name: str) -> str:
    quote = namespace.editor.quote_at(place)
    return f"{quote}{'paddle.' if fluid_api.is_fluid(name) else ''}{name}{quote}"
