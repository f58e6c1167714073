"""APIs that are not called where they are named: classes, base classes, and functions passed as values."""

import ast
from collections.abc import Callable

from ....analysis.dialects.signatures import Signature
from ....analysis.program.module import Module
from ....analysis.program.names import qualified_name
from ...editing.editor import Code
from .applying import choose_template, prepare
from .arguments import Argument
from .declarations import REGISTRY, Declaration
from .site import Call, Decline, Site

_CLASS_TESTS = ("builtins.isinstance", "builtins.issubclass")


def class_template(site: Site, declaration: Declaration) -> str | None:
    """The declared form for a class in this place, if the place only names the class."""
    module, node = site.module, site.node
    parent = module.parent(node)
    if node in getattr(parent, "decorator_list", ()):
        return _chosen(declaration.options.get("as_decorator"), site)
    if isinstance(parent, ast.ClassDef) and node in parent.bases:
        if "as_base" not in declaration.options:
            raise Decline(
                "its successor takes other arguments, so a subclass must be adapted by hand; "
                f"`unfluid explain {declaration.name}` shows them."
            )
        return _chosen(declaration.options["as_base"], site)
    if _only_names_a_class(module, node):
        if "as_class" not in declaration.options:
            raise Decline(
                f"Paddle has no one class that stands for it; `unfluid explain {declaration.name}` shows its form."
            )
        return _chosen(declaration.options["as_class"], site)
    return None


def _chosen(form: str | Callable[[Site], str] | None, site: Site) -> str | None:
    return form(site) if callable(form) else form


def _only_names_a_class(module: Module, node: ast.AST) -> bool:
    """Whether it stands, alone or in a list, in `isinstance`, `issubclass`, `except`, a comparison or an annotation."""
    parent = module.parent(node)
    if isinstance(parent, ast.Tuple | ast.List):
        node, parent = parent, module.parent(parent)
    if isinstance(parent, ast.Call):
        return node in parent.args[1:] and qualified_name(module, parent.func) in _CLASS_TESTS
    is_annotation = node in (getattr(parent, "annotation", None), getattr(parent, "returns", None))
    return is_annotation or isinstance(parent, ast.ExceptHandler | ast.Compare)


def bind_wrapper(site: Site, api: str) -> str:
    """Let the site's template name the wrapper of a declared API. Returns the name to use there."""
    operand = api.replace(".", "_")
    site.bind_variable(operand, wrapper(site, REGISTRY.apis[api]).text)
    return operand


def wrapper(site: Site, declaration: Declaration) -> Code:
    """The name of a function that takes fluid's arguments and does what the API did."""
    signature = declaration.signature_in(site.dialect)
    if not signature or signature.is_open or "..." in signature.text:
        raise Decline("its arguments cannot be seen here. Call it directly, in a lambda if need be, and migrate again.")
    try:
        return _wrapper_taking(site, declaration, signature)
    except Decline:
        older = declaration.signature.parameters if declaration.signature else signature.parameters
        added = [name for name in signature.parameters if name not in older]
        if not added:
            raise
    code = _wrapper_taking(site, declaration, signature.without(added))
    site.note("its function lacks the arguments that 2.x added, and raises TypeError if it is given one.")
    return code


def _wrapper_taking(site: Site, declaration: Declaration, signature: Signature) -> Code:
    namespace, node = site.namespace, site.node
    # `getattr(...)` or a stand-in names the API; a rule must not take it for its call.
    while isinstance(node, ast.Call):
        node = node.args[0]
    parameters = {name: Argument(ast.Name(name, ast.Load()), is_synthetic=True) for name in signature.parameters}
    call = Call(namespace, node, declaration.name, parameters, declaration.defaults_in(site.dialect))
    try:
        template = choose_template(declaration, call)
        if template is None or call.statements_before or call.statements_after:
            raise Decline("its form is more than one expression.")
        with namespace.wrapper_body():
            body = prepare(declaration, call, template).filled.code.text
    except Decline as error:
        reason = str(error).partition(". ")[0].rstrip(".")
        raise Decline(
            f"its arguments cannot be seen here, and not every call has a form ({reason}). "
            "Call it with explicit arguments, in a lambda if need be, and migrate again."
        ) from error
    site.version_notes += call.version_notes
    site.notes += [note for note in call.notes if note not in site.notes]
    return Code(namespace.wrapper_name(declaration.name, signature.text, body))
