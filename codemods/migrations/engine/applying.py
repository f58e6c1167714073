"""Applying one declaration at one place."""

import ast
from collections.abc import Set
from dataclasses import dataclass

from ....analysis.program.literals import UNKNOWN, literal
from ...editing.editor import Code
from ...editing.hoisting import can_hoist
from .declarations import REGISTRY, Declaration, Manual
from .filling import Filled, fill, fill_elsewhere
from .site import REMOVE, Call, Decline, Site
from .templates import Builder, dotted_name, parse_template

_ALWAYS_DROPPED = frozenset({"self"})


@dataclass(frozen=True)
class Rewrite:
    filled: Filled
    is_removal: bool
    helpers: Set[str]


def choose_template(declaration: Declaration, site: Site) -> str | None:
    form = declaration.form_for(site.target)
    if isinstance(form, Manual):
        raise Decline(form.advice)
    template = form if isinstance(form, str) else form(site)
    amendment = amendment_for(declaration, site)
    if template and amendment and isinstance(site, Call):
        site.usual_template = _as_call(template, site)
        return choose_template(amendment, site) or site.usual_template
    return template


def _as_call(template: str, call: Call) -> str:
    """A template that is only a new name, written out with the call's arguments; any other as it is."""
    if not dotted_name(parse_template(template)) or template in call.operands:
        return template
    arguments = ("x" if name == "x" else f"{name}={name}" for name in call.supplied)
    return f"{template}({', '.join(arguments)})"


def amendment_for(declaration: Declaration, site: Site) -> Declaration | None:
    declared = REGISTRY.amendments.get(declaration.name, ())
    return next((each for each in declared if each.is_for(site.dialect) and each.applies(site)), None)


def prepare(declaration: Declaration, site: Site, template: str) -> Rewrite:
    """Fill the template, changing nothing yet."""
    builder = Builder(site)
    tree = builder.build("None" if template == REMOVE else template)
    for statement in site.statements_before + site.statements_after:
        builder.build(statement)
    if isinstance(site, Call):
        if declaration.signature and "name" not in declaration.signature.parameters:
            site.ignore("name")  # 2.x added it to many functions, where it only names a temporary.
        _check_nothing_is_lost(site, builder.named | site.handled | set(declaration.options.get("drop", "").split()))
    return Rewrite(fill(site, tree), template == REMOVE, builder.helpers)


def commit(site: Site, rewrite: Rewrite | None) -> None:
    """Make the edits; a Decline comes before the first of them."""
    editor, node = site.editor, site.node
    before = [code_for(site, template).text for template in site.statements_before]
    after = [code_for(site, template).text for template in site.statements_after]
    if before and isinstance(node, ast.expr) and not can_hoist(site.module, node):
        raise Decline("it needs a statement before it, and none can go here. Move it to a statement of its own.")
    if rewrite and isinstance(node, ast.expr):
        check_fits_in_string(site, rewrite.filled.code)
    if not (rewrite or before or after):
        return
    statement = site.module.statement(node)
    for text in (rewrite.filled.statements if rewrite else []) + before:
        editor.insert_before(statement, text)
    for text in after:
        editor.insert_after(statement, text)
    if not rewrite:
        return
    for needless in site.needless_statements:
        editor.remove(needless)
    for comment in rewrite.filled.comments:
        editor.comment(statement, comment)
    for other, text in site.after_others:
        editor.insert_after(other, text)
    if site.new_variable and isinstance(node, ast.expr):
        editor.insert_before(statement, f"{site.new_variable} = {rewrite.filled.code.text}")
        editor.replace(node, Code(site.new_variable))
    elif rewrite.is_removal and (node is statement or site.is_statement) and rewrite.filled.code.text == "None":
        editor.remove(statement)
    elif rewrite.is_removal and isinstance(statement, ast.With) and site.module.parent(node) is statement.items[0]:
        editor.remove_first_item(statement)
    elif isinstance(node, ast.expr):
        editor.replace(node, rewrite.filled.code)
    else:
        editor.replace_statement(statement, rewrite.filled.code.text)


def code_for(site: Site, template: str) -> Code:
    """A template filled for use anywhere; the operands that it names must be safe to repeat."""
    return fill_elsewhere(site, Builder(site).build(template))


def check_fits_in_string(site: Site, code: Code) -> None:
    """Before Python 3.12, an f-string's field cannot hold its quote or a line break, and `ast` may misplace it."""
    module, node = site.module, site.node
    string = module.enclosing(node, ast.JoinedStr)
    if not string:
        return
    closing = module.code(string)[-3:]
    quote = closing if closing in ('"""', "'''") else closing[-1]
    try:
        is_placed = ast.unparse(ast.parse(module.code(node), mode="eval")) == ast.unparse(node)
    except SyntaxError:
        is_placed = False
    if not is_placed or any(mark in code.text for mark in (quote, "\n", "\\")):
        raise Decline("it cannot be rewritten inside this f-string. Compute it on a line of its own.")


def _check_nothing_is_lost(call: Call, accounted: set[str]) -> None:
    for name in call.supplied:
        if name not in accounted | _ALWAYS_DROPPED and not _has_default_value(call, name):
            raise Decline(
                f"Paddle {call.target} has nothing equal to this call's `{name}`. "
                "If the default will do, remove the argument and migrate again; "
                f"`unfluid explain {call.name}` shows the form."
            )


def _has_default_value(call: Call, name: str) -> bool:
    """As `Call.is_default`, but following names."""
    if call.is_default(name):
        return True
    node = call[name]
    default = literal(call.defaults[name]) if name in call.defaults else UNKNOWN
    return node is not None and default is not UNKNOWN and bool(call.value_at(node).constant == default)
