"""Whether a tensor may carry LoD, the lengths of the sequences whose steps are its rows."""

import ast
from collections.abc import Iterator

from .dialects import fluid_api
from .dialects.signatures import BindingError
from .origins import Origin, literal, origins
from .program.module import Module, per_module
from .program.outline import Outline, dependents_of, outline_of, reachable_outlines


def _layers(names: str) -> frozenset[str]:
    return frozenset(fluid_api.canonical(f"fluid.layers.{name}") for name in names.split())


_POOLS = _layers("sequence_pool sequence_first_step sequence_last_step") | {"fluid.nets.sequence_conv_pool"}
_SOURCES = _layers(
    "sequence_conv sequence_softmax sequence_concat sequence_slice sequence_expand sequence_expand_as sequence_unpad "
    "sequence_reshape sequence_reverse sequence_enumerate dynamic_lstm dynamic_lstmp dynamic_gru lod_reset lod_append "
    "im2sequence beam_search crf_decoding ctc_greedy_decoder generate_proposals generate_proposal_labels multiclass_nms"
)
_USERS = (
    _POOLS
    | _SOURCES
    | _layers("sequence_pad sequence_scatter linear_chain_crf warpctc chunk_eval edit_distance row_conv")
    | {"fluid.create_lod_tensor"}
)
_DENSE = _layers(
    "sequence_pad mean transpose shape fill_constant fill_constant_batch_size_like create_parameter create_global_var "
    "zeros ones range linear_chain_crf warpctc gather uniform_random gaussian_random"
)
_USER_WORDS = sorted({name.rpartition(".")[2] for name in _USERS})


@per_module
def uses_lod(module: Module) -> bool:
    """Whether this file is part of a program that has an API which needs LoD.

    A program is any file with all that it imports: it may hand what one of them makes to another.
    """
    if any(map(_names_lod, reachable_outlines(module))):
        return True
    project = module.project
    related = project.import_graph.dependencies(dependents_of(module))
    suspects = (project.imported(path) for path in related if project.mentions(path, *_USER_WORDS))
    return any(_names_lod(outline_of(suspect)) for suspect in suspects if suspect)


def has_only_dense_inputs(module: Module) -> bool:
    """Whether this file declares its inputs, and neither it nor a file that it imports computes with LoD."""
    used = frozenset().union(*(outline.fluid_names for outline in reachable_outlines(module)))
    return bool(outline_of(module).fluid_names & fluid_api.INPUTS) and used & _USERS <= {"fluid.create_lod_tensor"}


def may_carry_lod(module: Module, node: ast.AST) -> bool:
    """Follow the operand that passes LoD on. Where the trail is lost, that depends on whether the file uses LoD."""
    seen: set[Origin] = set()
    pending = origins(module, node)
    while pending:
        origin = pending.pop()
        if origin not in seen:
            seen.add(origin)
            for step in _look_back(origin):
                if step is True:
                    return True
                if step:
                    pending += origins(origin.module, step)
    return False


def _names_lod(outline: Outline) -> bool:
    return not _USERS.isdisjoint(outline.fluid_names)


def _look_back(origin: Origin) -> Iterator[ast.AST | bool]:
    """The expressions that the value takes its LoD from, or else the answer."""
    module, node, callee = origin.module, origin.node, origin.callee
    if isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Subscript):
        yield node.value
    elif isinstance(node, ast.List | ast.Tuple) and node.elts:
        yield from node.elts
    elif isinstance(node, ast.Call) and callee and fluid_api.is_fluid(callee):
        yield _passed_on_by(module, node, callee)
    elif isinstance(node, ast.Name) and (whole := _unpacked_value(module, node)):
        yield whole
    elif not isinstance(node, ast.Constant):
        yield uses_lod(module)


def _passed_on_by(module: Module, call: ast.Call, callee: str) -> ast.AST | bool:
    if callee in _SOURCES or callee in _DENSE:
        return callee in _SOURCES
    if callee in _POOLS:
        return _has_nested_lod(module)
    signature = fluid_api.signature(callee)
    try:
        arguments = signature.bind_call(call) if signature else {}
    except BindingError:
        return True
    if callee in fluid_api.INPUTS:
        return "lod_level" in arguments and literal(arguments["lod_level"]) != 0
    return arguments.get(signature.parameters[0], False) if signature and signature.parameters else False


@per_module
def _has_nested_lod(module: Module) -> bool:
    """Pooling takes away one level only."""
    return any(word.arg == "lod_level" and literal(word.value) not in (0, 1) for word in module.nodes(ast.keyword))


def _unpacked_value(module: Module, target: ast.Name) -> ast.expr | None:
    targets = module.parent(target)
    statement = module.parent(targets) if isinstance(targets, ast.Tuple | ast.List) else None
    return statement.value if isinstance(statement, ast.Assign) and isinstance(target.ctx, ast.Store) else None
