"""A graph's inputs, and what fills them."""

import ast
from collections import defaultdict

from ..dialects import fluid_api
from ..program.calls import callee_of, is_method_call, method_calls
from ..program.module import Module, per_module
from ..program.reaching import reaching_bindings
from ..program.uses import assigned_name, attributes_named, reads_of
from ..values import value_of


@per_module
def declared_inputs(module: Module) -> list[ast.Call]:
    return [call for call in module.nodes(ast.Call) if callee_of(module, call) in fluid_api.INPUTS]


def is_filled_by_feeder(module: Module, declaration: ast.AST) -> bool:
    """Whether the input is listed in a `DataFeeder`, which gives it the declared dtype and rank."""
    name = assigned_name(module, declaration)
    listed = (use for use in reads_of(module, name) if isinstance(module.parent(use), ast.List)) if name else ()
    return any(callee_of(module, module.enclosing(use, ast.Call)) == "fluid.DataFeeder" for use in listed)


def goes_to_other_program(module: Module, feed: ast.expr) -> bool:
    """Whether one value of this variable is also fed to a run of another program."""
    if not isinstance(feed, ast.Name):
        return False
    programs = _programs_by_feed(module)
    return any(len(programs.get(binding, ())) > 1 for binding in reaching_bindings(module, feed))


@per_module
def values_written_by_name(module: Module) -> set[ast.AST]:
    """The values whose `name` is fed or looked up in a scope, which a reshaped copy would not follow."""
    named = (attribute.value for attribute in attributes_named(module, "name") if _is_key(module, attribute))
    return {origin.node for node in named for origin in value_of(module, node).origins(follows_callers=True)}


@per_module
def _programs_by_feed(module: Module) -> dict[ast.AST, set[str]]:
    """For each binding of a variable that is fed, the code of the programs that get it."""
    signature = fluid_api.signature("fluid.Executor.run")
    assert signature
    programs = defaultdict(set)
    for arguments in map(signature.bind_written, method_calls(module, "run")):
        if isinstance(feed := arguments.get("feed"), ast.Name):
            for binding in reaching_bindings(module, feed):
                programs[binding].add(ast.unparse(arguments.get("program", ast.Constant(None))))
    return programs


def _is_key(module: Module, node: ast.expr) -> bool:
    user = module.parent(node)
    if isinstance(user, ast.Dict):
        return node in user.keys
    return isinstance(user, ast.Subscript) or is_method_call(user, "find_var", "var")
