"""What `explain` and the API table say, made from the declarations."""

import inspect
import textwrap

from ....analysis.dialects.context import TARGETS
from .declarations import REGISTRY, Declaration, Form, Manual, full_name


def describe_form(form: Form) -> str:
    if isinstance(form, Manual):
        return f"Left with a TODO: {form.advice}"
    return f"`{form}`" if isinstance(form, str) else " ".join((inspect.getdoc(form) or "").split())


def find_declaration(name: str) -> Declaration | None:
    for spelling in (name, f"layers.{name}", f"dygraph.{name}", f"optimizer.{name}", f"io.{name}"):
        wanted = full_name(spelling)
        exact = next((item for item in REGISTRY.every if item.name in (wanted, name)), None)
        if exact:
            return exact
    return REGISTRY.covering(full_name(name))


def describe(declaration: Declaration, examples: dict[str, str]) -> str:
    """`examples` holds the first example as written, and as each target has it."""
    signature = f"({declaration.signature.text})" if declaration.signature else ""
    forms = {target: describe_form(declaration.form_for(target)) for target in TARGETS}
    sections = {"Paddle 2.6 and 3": forms["2.6"]}
    if forms["2.6"] != forms["3"]:
        sections = {f"Paddle {target}": text for target, text in forms.items()}
    if "drop" in declaration.options:
        sections["Arguments that are dropped, since they do not change the result"] = ", ".join(
            declaration.options["drop"].split()
        )
    if "note" in declaration.options:
        sections["What differs"] = declaration.options["note"]
    wrapped = {title: textwrap.fill(text, 96, break_on_hyphens=False) for title, text in sections.items()}
    blocks = (f"{title}:\n{textwrap.indent(text, '    ')}" for title, text in {**wrapped, **examples}.items())
    return "\n\n".join([declaration.name + signature, *blocks])
