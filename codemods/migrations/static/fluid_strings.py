"""Fluid's paths in strings. The first rule takes those that it can rewrite, and the second reports the rest."""

import ast

from ....analysis.dialects import fluid_api
from ....analysis.usage.fluid_strings import may_be_path, may_name_fluid_in_string, names_fluid
from ..engine import TARGETS, Decline, Example, Manual, Script, Site, bind_wrapper, syntax
from ..engine.declarations import REGISTRY

_IMPORTED = Script("""
    import importlib

    class Registered:
        plain = "paddle.fluid.layers.tanh"
        helped = "paddle.fluid.layers.matrix_nms"

    def resolve(path):
        module, _, name = path.rpartition(".")
        return getattr(importlib.import_module(module), name)

    boxes, scores = fluid.data("boxes", [1, 2, 4]), fluid.data("scores", [1, 2, 2])
    rows = resolve(Registered.helped)(boxes, resolve(Registered.plain)(x=scores), 0.1, 0.1, nms_top_k=2, keep_top_k=2)
    feed = {"boxes": np.float32([[[0, 0, 1, 1], [0, 0, 1, 2]]]), "scores": np.float32([[[1, 1], [2, 1]]])}
    result = np.array(fluid.Executor(fluid.CPUPlace()).run(feed=feed, fetch_list=[rows], return_numpy=False)[0])
""")


@syntax(
    "function-path",
    [ast.Constant],
    lambda node: isinstance(node.value, str) and node.value.startswith("paddle.fluid.layers."),
    _IMPORTED,
)
def function_path(site: Site) -> str | None:
    """A layer's dotted path that is assigned to a name becomes the path of a function with the same arguments."""
    node = site.node
    if not isinstance(node, ast.Constant) or not isinstance(site.module.parent(node), ast.Assign | ast.AnnAssign):
        return None
    name = fluid_api.canonical(str(node.value).removeprefix("paddle."))
    declaration = REGISTRY.declared(name, site.dialect)
    form = declaration.form_for(site.target) if declaration and declaration.signature else None
    if form is None or isinstance(form, Manual) or not name.rpartition(".")[2].islower():
        return None
    site.note("this text is taken for a path to import, and now names the function that replaces the layer.")
    if isinstance(form, str) and form.replace(".", "_").isidentifier() and "." in form:
        if form.startswith("support."):
            return f"support.dotted_path({form})"
        return repr(f"paddle.nn.functional{form[1:]}" if form.startswith("F.") else form)
    return f"support.dotted_path({bind_wrapper(site, name)})"


@syntax(
    "paddle.fluid-in-string",
    [ast.Constant],
    may_be_path,
    Example("import importlib\nimportlib.import_module('paddle.fluid.layers').relu(x)", left_on=TARGETS),
    Example("eval('layers.' + 'relu')(x)", left_on=TARGETS),
    in_files=may_name_fluid_in_string,
)
def fluid_in_string(site: Site) -> None:
    """A string that is a path into fluid, or code that uses it, gets a TODO."""
    assert isinstance(site.node, ast.Constant)
    if names_fluid(site.module, site.node):
        raise Decline(
            "this string names a part of fluid, which can no longer be imported or evaluated. Write the use as code "
            "and migrate again, or name its successor, which `unfluid explain` shows."
        )
