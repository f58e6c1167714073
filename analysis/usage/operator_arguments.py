"""What a raw operator is given: its dicts and attribute pairs, and the empty variables that it fills."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..program.calls import called_name, callee_of
from ..program.literals import literal, written_items
from ..program.module import Module
from ..program.uses import assigned_name, reads_of, statements_around, user_of
from .unpacking import written_members

_LOOK_BACK = 60
"""How many statements of a block are searched."""
_EMPTY_VARIABLE_MAKERS = ("create_variable_for_type_inference", "_varbase_creator", "_create_tensor")


@dataclass
class Entries:
    """What a dict, or a sequence of names and values, may hold."""

    values: dict[str, list[ast.expr]] = field(default_factory=dict)
    certain: set[str] = field(default_factory=set)
    """The names that it always has."""
    holder: ast.Name | None = None
    """The variable through which it is passed; None if it is written out in the call."""
    statements: list[ast.stmt] = field(default_factory=list)
    """Those that build it."""

    def add(self, members: dict[str, ast.expr], *, is_certain: bool) -> None:
        for name, value in members.items():
            self.values.setdefault(name, []).append(value)
        self.certain.update(members if is_certain else ())


def written_pairs(items: Sequence[ast.expr]) -> Entries | None:
    entries, members = Entries(), _pairs(items)
    entries.add(members or {}, is_certain=True)
    return None if members is None else entries


def entries_of(module: Module, node: ast.expr) -> Entries | None:
    """None unless it is written out here, or built in plain steps just before, and nothing else can change it."""
    entries = Entries()
    if (members := _members(module, node)) is not None:
        entries.add(members, is_certain=True)
        return entries
    if not isinstance(node, ast.Name) or _is_shared(module, node):
        return None
    entries.holder = node
    for statement in _statements_before(module, node):
        for mention in _mentions(statement, node.id):
            step = module.statement(mention)
            if isinstance(module.parent(mention), ast.Starred):
                continue
            if (added := _added_by(module, step, mention)) is None:
                return None
            is_reset = isinstance(step, ast.Assign) and step.targets == [mention]
            if is_reset and step is not statement:
                entries.certain.clear()
            is_certain = step is statement and not any(_resets(each, node.id) for each in entries.statements)
            entries.add(added, is_certain=is_certain)
            entries.statements.append(step)
        if _resets(statement, node.id):
            return entries
    return None


def is_built_only_for(module: Module, entries: Entries) -> bool:
    """Whether the variable is local, is assigned once just before its use, and that value has no other reader."""
    holder = entries.holder
    if not holder or module.scope(holder) is module.index.globals:
        return False
    if entries.statements != statements_around(module, module.statement(holder), range(-1, 0)):
        return False
    others = (entries_of(module, read) for read in reads_of(module, holder) if read is not holder)
    return all(other and entries.statements[0] not in other.statements for other in others)


def is_read_elsewhere(module: Module, entries: Entries) -> bool:
    """Whether anything but an `append_op` reads the dict."""
    reads = reads_of(module, entries.holder) if entries.holder else []
    users = (user_of(module, read) for read in reads if module.statement(read) not in entries.statements)
    return not all(isinstance(user, ast.Call) and called_name(user) == "append_op" for user in users)


@dataclass
class EmptyVariable:
    """A variable that was made for an operator to fill."""

    makers: list[ast.Assign] = field(default_factory=list)
    is_stopped: bool = False
    is_mentioned: bool = False
    """Something names it between its making and the operator."""


def empty_variable(
    module: Module, name: ast.Name, use: ast.AST, allowed: Sequence[ast.stmt] = ()
) -> EmptyVariable | None:
    """None unless rebinding the name at `use` is as good as filling it: only `allowed` statements hold on to it."""
    found = EmptyVariable()
    if _is_shared(module, name):
        return None
    for statement in _statements_before(module, use):
        for mention in _mentions(statement, name.id):
            match step := module.statement(mention):
                case ast.Assign(targets=[ast.Name()], value=value) if maker := _empty_variable_maker(value):
                    found.makers.append(step)
                    found.is_stopped |= len(maker.args) > 1 or any(w.arg == "stop_gradient" for w in maker.keywords)
                case ast.Assign(targets=[ast.Name()], value=ast.Constant(value=None)):
                    found.is_mentioned = True
                case ast.Assign(targets=[ast.Attribute(attr="stop_gradient")], value=ast.Constant()):
                    found.is_stopped = found.is_mentioned = True
                case _ if step in allowed:
                    found.is_mentioned = True
                case _:
                    return None
        if _resets(statement, name.id):
            return found
    bindings = module.scope(name).bindings.get(name.id, ())
    return found if found.makers and not any(isinstance(each, ast.arg) for each in bindings) else None


def used_results(module: Module, call: ast.Call) -> set[int] | None:
    """The places of those of a call's results that may be read; None if they are handed on together."""
    match module.parent(call):
        case ast.Expr():
            return set()
        case ast.Assign(targets=[ast.Tuple(elts=targets) | ast.List(elts=targets)]):
            if any(isinstance(target, ast.Starred) for target in targets):
                return None
            return {place for place, target in enumerate(targets) if is_read(module, target)}
    name = assigned_name(module, call)
    users = [module.parent(read) for read in (reads_of(module, name) if name else [call])]
    places = [literal(user.slice) if isinstance(user, ast.Subscript) else None for user in users]
    return {place for place in places if place is not None} if all(_is_place(place) for place in places) else None


def is_read(module: Module, target: ast.expr, ignoring: Sequence[ast.stmt] = ()) -> bool:
    if not isinstance(target, ast.Name):
        return True
    return any(module.statement(read) not in ignoring for read in reads_of(module, target))


def possible_items(module: Module, node: ast.expr) -> list[ast.expr] | None:
    """The items of what a `*` unpacks, if it is written out, or assigned once and never extended."""
    if not isinstance(node, ast.Name):
        return written_items(node)
    for statement in _statements_before(module, node):
        if _resets(statement, node.id) and isinstance(statement, ast.Assign):
            return written_items(statement.value)
        if not all(isinstance(module.parent(each), ast.Starred) for each in _mentions(statement, node.id)):
            break
    return None


def is_looked_up(module: Module, node: ast.AST) -> bool:
    """Whether `getattr` takes a member of it."""
    return callee_of(module, module.parent(node)) == "builtins.getattr"


def _is_place(value: object) -> bool:
    return isinstance(value, int) and value >= 0


def _pairs(items: Sequence[ast.expr]) -> dict[str, ast.expr] | None:
    names = [literal(item) for item in items[::2]]
    is_plain = len(items) % 2 == 0 and not any(isinstance(item, ast.Starred) for item in items)
    return dict(zip(names, items[1::2], strict=True)) if is_plain and all(isinstance(n, str) for n in names) else None


def _members(module: Module, node: ast.expr) -> dict[str, ast.expr] | None:
    if (items := written_items(node)) is not None:
        return _pairs(items)
    members = written_members(module, node)
    return None if members is None else {str(name): value for name, value in members.items()}


def _added_by(module: Module, step: ast.stmt, mention: ast.Name) -> dict[str, ast.expr] | None:
    match step:
        case ast.Assign(targets=[target], value=value) | ast.AugAssign(target=target, op=ast.Add(), value=value):
            if target is mention:
                return _members(module, value)
            if isinstance(target, ast.Subscript) and target.value is mention and isinstance(step, ast.Assign):
                return {key: value} if isinstance(key := literal(target.slice), str) else None
    return None


def _empty_variable_maker(value: ast.expr) -> ast.Call | None:
    made = value.elt if isinstance(value, ast.ListComp) else value
    return made if isinstance(made, ast.Call) and called_name(made) in _EMPTY_VARIABLE_MAKERS else None


def _resets(statement: ast.stmt, name: str) -> bool:
    return isinstance(statement, ast.Assign) and [getattr(each, "id", None) for each in statement.targets] == [name]


def _is_shared(module: Module, name: ast.Name) -> bool:
    """Whether another function can reach the variable."""
    scope = module.scope(name)
    return scope.owner(name.id) is not scope or any(module.scope(read) is not scope for read in reads_of(module, name))


def _mentions(statement: ast.stmt, name: str) -> list[ast.Name]:
    return [node for node in ast.walk(statement) if isinstance(node, ast.Name) and node.id == name]


def _statements_before(module: Module, node: ast.AST) -> Iterator[ast.stmt]:
    """Nearest first, and out through `if` and `with`. A loop ends the search, as its later lines also come first."""
    statement = module.statement(node)
    while True:
        earlier = statements_around(module, statement, range(-_LOOK_BACK, 0))
        yield from reversed(earlier)
        outer = module.parent(statement)
        if len(earlier) == _LOOK_BACK or not isinstance(outer, ast.If | ast.With):
            return
        statement = outer
