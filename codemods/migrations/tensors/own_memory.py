"""When the result of an operation that now gives a view must be copied."""

import ast

from ....analysis.usage.shared_memory import is_rebinding, may_be_kept, sharing_may_show
from ....analysis.values import Value
from ..engine import Site

VIEWS_SINCE_2 = ("detach", "reshape", "squeeze", "unsqueeze")
VIEWS_SINCE_2_6 = ("flatten", "transpose", "t", "slice", "strided_slice")


def needs_copy(site: Site, node: ast.AST, operation: str = "") -> bool:
    module = site.module
    if not may_be_kept(module, node) or not (site.may_be_dygraph or operation == "detach"):
        return False
    if site.is_helper_call(module.parent(node)):
        return False
    # Few values but parameters are detached in order to be kept. `state = state.detach()` mostly just cuts a graph.
    trusts_unknown = operation != "detach" or is_rebinding(module, node)
    assigns_items = site.dialect.has_modern_names
    if not sharing_may_show(module, node, trusts_unknown=trusts_unknown, assigns_items=assigns_items):
        return False
    return operation not in VIEWS_SINCE_2 or site.depends_on(
        lambda dialect: dialect.copies_in_detach_and_reshape, f"`{operation}` made a copy"
    )


def is_certain_tensor(source: Value) -> bool:
    """For a value that is subscripted or has a method called, and so is not None."""
    is_of_layer = isinstance(source.node, ast.Attribute) and source.node.attr in ("weight", "bias")
    return bool(source.reliable.is_tensor or (is_of_layer and source.likely.is_tensor))


def with_own_memory(site: Site, template: str) -> str:
    """The template of a subscript of a tensor, copied where sharing would show."""
    if not needs_copy(site, site.node):
        return template
    return f"({template}).clone()" if is_certain_tensor(site.value("source")) else f"support.own_copy({template})"
