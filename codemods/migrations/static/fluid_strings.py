"""Fluid's paths in strings."""

import ast

from ....analysis.usage.fluid_strings import may_be_path, may_name_fluid_in_string, names_fluid
from ..engine import TARGETS, Decline, Example, Site, syntax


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
