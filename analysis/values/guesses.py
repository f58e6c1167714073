"""Every guess from a name or a habit. Each is asked only where the code that made a value is out of sight."""

import ast
import re
from collections import defaultdict

from ..dialects import fluid_api
from ..program.calls import called_name, callee_of, fluid_arguments
from ..program.literals import literal
from ..program.module import Module, per_module
from ..program.uses import VariableKey, variable_of
from .facts import Kind
from .origins import Origin, origins, stored_by

_NAMES = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        Kind.PROGRAM: r"prog(?!ress)|startup",
        Kind.BLOCK: r"(^|_)(block|blk)$",
        Kind.SCHEDULE: r"sched|decay|lr|learning_rate",
        Kind.STRATEGY: r"strategy",
        Kind.DATA: r"(^|_)(args?|cfg|conf|config|flags|opts?|options|hparams|params)$",
        Kind.TEXT: r"(full_name|name_scope)$",
    }.items()
}
_LABELS = re.compile(r"label|gt_class", re.IGNORECASE)
_NORMALIZERS = re.compile(r"(^|_)(norm|(in|out)?degrees?)$", re.IGNORECASE)
_TAKES_ARRAY = re.compile(r"numpy\.(?!(as)?array$).*")
_TELLING_ATTRIBUTES = {
    **dict.fromkeys("global_block current_block list_vars num_blocks".split(), Kind.PROGRAM),
    **dict.fromkeys("append_op create_var has_var iter_parameters".split(), Kind.BLOCK),
    **dict.fromkeys("backward numpy gradient stop_gradient persistable lod_level error_clip".split(), Kind.TENSOR),
}
_OF_TENSORS = frozenset("name shape dtype type block op desc astype detach set_value trainable regularizer".split())
_TAKE_PROGRAMS = ("main_program", "startup_program", "program", "program_or_graph")


def name_like(module: Module, node: ast.AST, kind: Kind) -> str | None:
    """The name by which the value, or what it was assigned from, looks like one of this kind."""
    if kind not in _NAMES:
        return None
    spellings = (node, *(origin.node for origin in origins(module, node, follows_callers=True)))
    return next((name for name in map(_last_name, spellings) if _NAMES[kind].search(name)), None)


def looks_like_labels(module: Module, node: ast.AST) -> bool:
    """Whether it is named so, or may be made in the shape of what is. Labels were fed and fetched as columns."""
    spellings = [node]
    for origin in origins(module, node):
        made = origin.node
        spellings += made.args[:1] if isinstance(made, ast.Call) and origin.callee.endswith("_like") else [made]
    return any(_LABELS.search(_last_name(each)) for each in spellings)


def looks_like_normalizer(node: ast.AST) -> bool:
    """Whether it is named like a norm or a degree, of which there is one for each row."""
    return bool(_NORMALIZERS.search(_last_name(node)))


def kind_by_use(module: Module, node: ast.AST) -> Kind | None:
    """What a variable must be for all that is done with it; OBJECT if that only shows it to be no tensor."""
    return _kinds_by_use(module).get(variable_of(module, node)) if isinstance(node, ast.Name) else None


def is_given_to_numpy(module: Module, node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and variable_of(module, node) in _given_to_numpy(module)


def read_from(module: Module, node: ast.AST) -> list[Origin]:
    """The literals of a formula, and the variables whose attributes and items it reads. None if it has another term."""
    holders: list[Origin] = []
    pending, seen = origins(module, node), set()
    while pending:
        home, term = pending.pop()
        if isinstance(term, ast.BinOp):
            sides = (origin for side in (term.left, term.right) for origin in origins(home, side))
            pending += [] if term in seen else sides
            seen.add(term)
        elif isinstance(term, ast.Attribute | ast.Subscript | ast.Constant | ast.Call):
            while isinstance(term, ast.Attribute | ast.Subscript):
                term = term.value
            holders.append(Origin(home, term))
        else:
            return []
    return holders


def kept_under(module: Module, key: str) -> list[Origin]:
    """What the file keeps under this key in any dictionary. Inputs are commonly kept under their own names."""
    return _values_by_key(module).get(key, [])


def _last_name(node: ast.AST) -> str:
    """The `b` of `b`, `a.b`, `a.b()` or a parameter `b`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.arg(arg=name):
            return name
    return called_name(node) if isinstance(node, ast.Call) else ""


@per_module
def _kinds_by_use(module: Module) -> dict[VariableKey, Kind]:
    kinds: dict[VariableKey, Kind] = {}
    for node in module.nodes(ast.Attribute):
        if isinstance(node.value, ast.Name) and node.attr not in _OF_TENSORS:
            variable = variable_of(module, node.value)
            if node.attr in _TELLING_ATTRIBUTES or variable not in kinds:
                kinds[variable] = _TELLING_ATTRIBUTES.get(node.attr, Kind.OBJECT)
    for call in module.nodes(ast.Call):
        for parameter, value in fluid_arguments(module, call).items():
            if isinstance(value, ast.Name) and parameter in _TAKE_PROGRAMS:
                kinds[variable_of(module, value)] = Kind.PROGRAM
            elif isinstance(value, ast.Name) and parameter.endswith("attr"):
                kinds[variable_of(module, value)] = Kind.OBJECT
    return kinds


@per_module
def _given_to_numpy(module: Module) -> set[VariableKey]:
    """But for those that it only turns into arrays, which are as often lists."""
    return {
        variable_of(module, call.args[0])
        for call in module.nodes(ast.Call)
        if call.args and isinstance(call.args[0], ast.Name) and _TAKES_ARRAY.fullmatch(callee_of(module, call))
    }


@per_module
def _values_by_key(module: Module) -> dict[object, list[Origin]]:
    pairs: list[tuple[ast.AST | None, Origin]] = []
    for table in module.nodes(ast.Dict):
        pairs += [(key, Origin(module, value)) for key, value in zip(table.keys, table.values, strict=True)]
    for target in module.nodes(ast.Subscript):
        if isinstance(target.ctx, ast.Store):
            pairs.append((target.slice, stored_by(module, target)))
    for call in module.nodes(ast.Call):
        if callee_of(module, call) in fluid_api.INPUTS:
            pairs.append((fluid_arguments(module, call).get("name"), Origin(module, call)))
    values: dict[object, list[Origin]] = defaultdict(list)
    for key, value in pairs:
        if isinstance(key, ast.Constant):
            values[literal(key)].append(value)
    return values
