"""Where a variable or the result of an expression goes."""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from .literals import literal
from .module import Module, per_module
from .scopes import COMPREHENSIONS, Function, Scope, position
from .scripts import may_be_imported

VariableKey = tuple[Scope | None, str]
_MAY_REPEAT = (ast.For, ast.While, ast.Lambda, ast.ClassDef, *COMPREHENSIONS)


def user_of(module: Module, node: ast.AST) -> ast.AST | None:
    """The node that takes this value: its parent, or the call if it is passed by keyword."""
    parent = module.parent(node)
    return module.parent(parent) if isinstance(parent, ast.keyword) else parent


def variable_of(module: Module, name: ast.Name) -> VariableKey:
    return module.scope(name).owner(name.id), name.id


def reads_of(module: Module, node: ast.AST) -> list[ast.Name]:
    """Every read of this variable in the file, inner functions included; none if the node is not a name."""
    if not isinstance(node, ast.Name):
        return []
    return reads_in(module, *variable_of(module, node))


def reads_in(module: Module, owner: Scope | None, name: str) -> list[ast.Name]:
    return _reads(module).get((owner, name), [])


def assigned_target(module: Module, value: ast.AST) -> ast.expr | None:
    """The `x` of `x = value`."""
    parent = module.parent(value)
    return parent.targets[0] if isinstance(parent, ast.Assign) and parent.value is value else None


def only_target(module: Module, value: ast.AST) -> ast.expr | None:
    """The `x` of `x = value`, but not of `x = y = value`."""
    match module.parent(value):
        case ast.Assign(targets=[target], value=assigned) if assigned is value:
            return target
    return None


def assigned_name(module: Module, value: ast.AST) -> ast.Name | None:
    target = assigned_target(module, value)
    return target if isinstance(target, ast.Name) else None


def uses_of_target(module: Module, target: ast.expr) -> Sequence[ast.expr]:
    """The file's reads of a variable, or all its attributes of the same name."""
    return attributes_named(module, target.attr) if isinstance(target, ast.Attribute) else reads_of(module, target)


def keywords_given(module: Module, value: ast.AST) -> set[str | None]:
    """The keywords under which the file passes the variable or attribute that this value is assigned to."""
    parent = module.parent(value)
    targets = parent.targets if isinstance(parent, ast.Assign) else []
    uses = (use for target in targets for use in uses_of_target(module, target))
    return {word.arg for word in map(module.parent, uses) if isinstance(word, ast.keyword)}


def only_assignment_for(module: Module, use: ast.Name) -> ast.Assign | None:
    """The one assignment to a local variable that nothing else reads."""
    owner = module.scope(use).owner(use.id)
    if not owner or owner is module.index.globals or len(owner.bindings[use.id]) > 1:
        return None
    (binding,) = owner.bindings[use.id]
    statement = module.statement(binding)
    is_plain = isinstance(statement, ast.Assign) and statement.targets == [binding]
    return statement if isinstance(statement, ast.Assign) and is_plain and reads_of(module, use) == [use] else None


def statements_around(module: Module, statement: ast.stmt, offsets: range) -> list[ast.stmt]:
    """Those of its block that stand so far from it: `range(-1, 0)` gives the one before, if there is one."""
    block = module.block(statement)
    place = bisect_left(block, position(statement), key=position)
    return block[max(place + offsets.start, 0) : max(place + offsets.stop, 0)]


def attributes_named(module: Module, name: str) -> list[ast.Attribute]:
    return _attributes(module).get(name, [])


def is_in_loop(module: Module, node: ast.AST) -> bool:
    return any(isinstance(outer, ast.For | ast.While) for outer in module.ancestors(node))


def may_run_again(module: Module, node: ast.AST) -> bool:
    """Within one call of its function."""
    scope = module.scope(node)
    return any(isinstance(outer, _MAY_REPEAT) for outer in module.ancestors(node) if module.scope(outer) is scope)


def runs_at_most_once(module: Module, node: ast.AST, depth: int = 3) -> bool:
    """In a file that nothing imports. `depth` is how many functions may lead to it."""
    for outer in module.ancestors(node):
        if isinstance(outer, _MAY_REPEAT):
            return False
        if isinstance(outer, Function):
            mentions = reads_in(module, module.scope(outer), outer.name)
            if outer.decorator_list or len(mentions) != 1 or not depth:
                return False
            is_called = getattr(module.parent(mentions[0]), "func", None) is mentions[0]
            return is_called and runs_at_most_once(module, mentions[0], depth - 1)
    return True


def is_result_unused(module: Module, call: ast.AST, index: int) -> bool:
    """Whether one of a call's two results is thrown away: by a subscript, or by a name that nothing reads."""
    match module.parent(call):
        case ast.Subscript(slice=taken):
            return bool(literal(taken) == 1 - index)
        case ast.Assign(targets=[ast.Tuple(elts=[_, _] as pair) | ast.List(elts=[_, _] as pair)]):
            target = pair[index]
            return isinstance(target, ast.Name) and _is_never_read(module, target)
    return False


def _is_never_read(module: Module, target: ast.Name) -> bool:
    """Another file may read a global, or an attribute of a class."""
    owner = module.scope(target).owner(target.id)
    is_shared = owner is not None and isinstance(owner.node, ast.Module | ast.ClassDef) and target.id != "_"
    return not reads_of(module, target) and not (is_shared and may_be_imported(module))


@per_module
def _reads(module: Module) -> dict[VariableKey, list[ast.Name]]:
    reads: dict[VariableKey, list[ast.Name]] = defaultdict(list)
    for name in module.nodes(ast.Name):
        if isinstance(name.ctx, ast.Load) or isinstance(module.parent(name), ast.AugAssign):
            reads[variable_of(module, name)].append(name)
    return reads


@per_module
def _attributes(module: Module) -> dict[str, list[ast.Attribute]]:
    attributes: dict[str, list[ast.Attribute]] = defaultdict(list)
    for node in module.nodes(ast.Attribute):
        attributes[node.attr].append(node)
    return attributes
