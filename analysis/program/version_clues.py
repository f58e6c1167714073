"""What in one file shows the Paddle that it was written for."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..dialects import fluid_api, releases
from ..dialects.additions import spans_needed
from ..dialects.releases import RECORDED
from ..dialects.signatures import parse_signature
from ..dialects.versions import BETA
from .calls import callee_of, is_on_super, method_calls, tensor_backward_calls, unpacks
from .literals import literal
from .modes import EXECUTORS
from .module import Module, per_module
from .outline import external_names, outline_of, reachable_apis, reachable_modules
from .scripts import is_conditional, is_main_block, may_start_process

ANY = frozenset({*RECORDED, BETA})
FIRST_SERIES = frozenset({BETA, *(release for release in RECORDED if release.startswith("1."))})
"""With the beta, which computes as they do."""
SECOND_SERIES = ANY - FIRST_SERIES
_ENTER_DYGRAPH = (".dygraph.guard", ".imperative.guard", ".enable_dygraph", ".enable_imperative", "_dygraph_guard")
_TRUSTED_HOMES = ("fluid.layers.", "fluid.dygraph.", "fluid.contrib.slim.")
"""Elsewhere a module may hand on a name that it no longer lists."""


class Clue(NamedTuple):
    fits: frozenset[str]
    """The releases on which this line can run."""
    path: Path
    line: int
    reason: str
    is_in_branch: bool


def clues_in(module: Module) -> list[Clue]:
    """One for each set of releases. Code that tries, or tests first, may be meant for another release than the rest."""
    found: dict[tuple[frozenset[str], bool], Clue] = {}
    for fits, node, reason in (*_of_names(module), *_of_mode(module), *_of_dygraph_habits(module)):
        if not fits or fits == ANY or (fits, False) in found or is_guarded(module, node):
            continue
        is_in_branch = is_conditional(module, node)
        found.setdefault((fits, is_in_branch), Clue(fits, module.path, node.lineno, reason, is_in_branch))
    return [clue for clue in found.values() if not clue.is_in_branch or (clue.fits, False) not in found]


def allows_for_first_series(module: Module) -> bool:
    """Whether it calls `enable_static()` only where that exists, which shows that it is meant to run on 1.x too."""
    return any(
        name == "paddle.enable_static" and is_guarded(module, node) for node, name in external_names(module).items()
    )


def _of_names(module: Module) -> Iterator[tuple[frozenset[str], ast.expr, str]]:
    for node, name in external_names(module).items():
        call = module.parent(node)
        if not fluid_api.is_fluid(name):
            if releases.is_only_in_beta(name) or name.startswith("paddle.imperative."):
                yield frozenset({BETA}), node, f"only 2.0 beta has `{name}`"
            elif releases.is_since_2(name) and not (name == "paddle.enable_static" and is_conditional(module, node)):
                yield SECOND_SERIES | (set() if releases.is_after_beta(name) else {BETA}), node, f"1.x has no `{name}`"
        elif name.startswith("fluid.core.ops."):
            yield ANY - {"2.4.2", "2.5.2"}, node, "2.4 no longer runs `core.ops`"
        else:
            having = _releases_with(name)
            yield _with_beta(having), node, f"not every release has `{name}`"
            if isinstance(call, ast.Call) and call.func is node:
                taking = frozenset(release for release in having if _takes(release, name, call))
                yield _with_beta(taking), node, f"not every release's `{name}` takes these arguments"


def _with_beta(fitting: frozenset[str]) -> frozenset[str]:
    """Its fluid lies between those of its neighbours."""
    return fitting | {BETA} if fitting & {"1.8.5", "2.0.2"} else fitting - {BETA}


def _releases_with(name: str) -> frozenset[str]:
    if name == "fluid.dygraph.FC":  # The other names that 1.8.5 lacks were still in 1.7, which is read as 1.8.5.
        return frozenset({"1.6.1"})
    if later := fluid_api.releases_that_added(name):
        return later
    lacking = {release for release in RECORDED if releases.lacks(release, name)}
    return ANY - (lacking if name.startswith(_TRUSTED_HOMES) else lacking & {"1.6.1", "2.5.2"})


def _takes(release: str, name: str, call: ast.Call) -> bool:
    changed = releases.changed_signature(release, name)
    signature = fluid_api.signature(name) if changed is None else parse_signature(changed)
    if not signature or signature.is_open or any(isinstance(each, ast.Starred) for each in call.args):
        return True
    if signature.parameters[:1] == ("name_scope",) and "name_scope" not in signature.defaults:
        if not _may_start_with_name(call):
            return False
    elif _starts_with_name(call) and _took_a_name(name):
        return False
    keywords = [word.arg for word in call.keywords if word.arg]
    if release == "1.6.1" and spans_needed(name, keywords):
        return False
    given = {*signature.positional[: len(call.args)], *keywords}
    is_complete = len(keywords) < len(call.keywords) or given >= set(signature.parameters) - set(signature.defaults)
    return is_complete and len(call.args) <= len(signature.positional) and given <= set(signature.parameters)


def _took_a_name(name: str) -> bool:
    now = fluid_api.signature(name)
    was = releases.changed_signature("1.6.1", name) or ""
    return was.startswith("name_scope") and now is not None and "name_scope" not in now.parameters


def _starts_with_name(call: ast.Call) -> bool:
    first = next(iter(call.args), None)
    is_full_name = isinstance(first, ast.Call) and getattr(first.func, "attr", "") == "full_name"
    return is_full_name or (
        first is not None and isinstance(literal(first), str) and literal(first) not in ("all", "channel", "element")
    )


def _may_start_with_name(call: ast.Call) -> bool:
    return not call.args or not isinstance(literal(call.args[0]), int | list | tuple)


def _of_mode(module: Module) -> Iterator[tuple[frozenset[str], ast.expr, str]]:
    """1.x starts in static mode and 2.x in dygraph mode, so a script that never switches shows which it is for."""
    if not outline_of(module).fluid_names or not may_start_process(module):
        return
    uses = external_names(module)
    if not reachable_apis(module).isdisjoint(EXECUTORS | fluid_api.INPUTS):
        inputs = [node for node, name in uses.items() if name in EXECUTORS | fluid_api.INPUTS]
        if inputs and not any(reachable_modules(module, "enable_static")):
            yield FIRST_SERIES, inputs[0], "it runs a graph without `enable_static()`"
    elif not any(name.endswith(_ENTER_DYGRAPH) for name in reachable_apis(module)):
        eager: list[ast.expr] = [node for node, name in uses.items() if name == "fluid.dygraph.to_variable"]
        eager += [*method_calls(module, "numpy"), *(call for call in tensor_backward_calls(module) if not call.args)]
        if eager and not any(reachable_modules(module, "torch")):
            yield SECOND_SERIES | {BETA}, eager[0], "it runs dygraph calls with no guard"


def _of_dygraph_habits(module: Module) -> Iterator[tuple[frozenset[str], ast.expr, str]]:
    """1.6 needed a name scope for every Layer, and no list of parameters for an optimizer."""
    for node, name in external_names(module).items():
        user = module.parent(node)
        if name == "fluid.dygraph.Layer" and isinstance(user, ast.ClassDef) and len(user.bases) == 1:
            for call in _base_constructors(module).get(user, ()):
                if not call.args and not call.keywords:
                    yield ANY - {"1.6.1"}, call, "a Layer of 1.6 needs a name scope"
        elif getattr(user, "func", None) is node and _lacks_parameter_list(name, user):
            reason = "since 1.7 a dygraph optimizer needs `parameter_list`"
            if _is_in_dygraph_guard(module, node):
                yield frozenset({"1.6.1"}), node, reason


@per_module
def _base_constructors(module: Module) -> dict[ast.AST | None, list[ast.Call]]:
    found: dict[ast.AST | None, list[ast.Call]] = {}
    for call in method_calls(module, "__init__"):
        if is_on_super(module, call):
            found.setdefault(module.enclosing(call, ast.ClassDef), []).append(call)
    return found


def _lacks_parameter_list(name: str, call: ast.AST | None) -> bool:
    if not name.startswith("fluid.optimizer.") or not isinstance(call, ast.Call):
        return False
    signature = fluid_api.signature(name)
    if not signature or "parameter_list" not in signature.positional:
        return False
    if unpacks(call):
        return False
    return "parameter_list" not in {*signature.positional[: len(call.args)], *(word.arg for word in call.keywords)}


def _is_in_dygraph_guard(module: Module, node: ast.AST) -> bool:
    blocks = (outer for outer in module.ancestors(node) if isinstance(outer, ast.With))
    return any(callee_of(module, item.context_expr) == "fluid.dygraph.guard" for each in blocks for item in each.items)


def is_guarded(module: Module, node: ast.AST) -> bool:
    """Whether it stands under `try`, `hasattr` or a version test, and so need not run on every release."""
    for outer in module.ancestors(node):
        if isinstance(outer, ast.Try) and outer.handlers:
            return True
        if isinstance(outer, ast.If | ast.IfExp) and not is_main_block(outer):
            test = module.code(outer.test).lower()
            if "hasattr" in test or "version" in test:
                return True
    return False
