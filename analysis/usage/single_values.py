"""The results outside fluid that had shape `[1]` up to Paddle 2.4, and have no axis now."""

import ast

from ..program.calls import callee_of, is_method_call, receiver_of
from ..program.literals import literal, written_items
from ..program.module import Module
from ..program.uses import assigned_name, reads_of
from ..values import value_of

_REDUCTIONS = frozenset("sum mean max min prod all any argmax argmin std var median logsumexp norm numel".split())
_KEEP_THE_SHAPE = frozenset("astype cast detach clone cpu abs exp log sqrt square clip scale floor ceil".split())
_DEEPEST = 6


def may_have_lost_axis(module: Module, node: ast.AST, depth: int = _DEEPEST) -> bool:
    origins = value_of(module, node).origins() if depth else []
    return any(_is_single(home, maker, depth - 1) for home, maker in origins)


def holds_single_values(module: Module, node: ast.AST) -> bool:
    """For a list: by what it is written with, and what is appended to it."""
    lists = value_of(module, node).origins()
    items = [(home, item) for home, each in lists for item in written_items(each) or ()]
    items += [(home, each.elt) for home, each in lists if isinstance(each, ast.ListComp)]
    calls = (module.parent(module.parent(read) or read) for read in reads_of(module, node))
    items += [(module, call.args[0]) for call in calls if is_method_call(call, "append") and call.args]
    return any(may_have_lost_axis(home, item) for home, item in items)


def is_listed_and_read_first(module: Module, node: ast.AST) -> bool:
    """Whether the value goes into a list, of whose items the code takes `[0]`."""
    parent = module.parent(node)
    if is_method_call(parent, "append"):
        holder: ast.AST | None = receiver_of(parent)
    else:
        holder = assigned_name(module, parent) if isinstance(parent, ast.ListComp | ast.List) else None
    for read in reads_of(module, holder) if holder else ():
        user = module.parent(read)
        items = reads_of(module, user.target) if isinstance(user, ast.For | ast.comprehension) else []
        if any(_has_first_taken(module, item) for item in ([user] if isinstance(user, ast.Subscript) else items)):
            return True
    return False


def _has_first_taken(module: Module, node: ast.AST) -> bool:
    user = module.parent(node)
    return isinstance(user, ast.Subscript) and user.value is node and literal(user.slice) in (0, -1)


def _is_single(module: Module, maker: ast.AST, depth: int) -> bool:
    if isinstance(maker, ast.BinOp | ast.UnaryOp | ast.AugAssign):
        operands = [each for each in ast.iter_child_nodes(maker) if isinstance(each, ast.expr)]
        is_long = any(value_of(module, each).proved.least_rank > 1 for each in operands)
        return not is_long and any(may_have_lost_axis(module, each, depth) for each in operands)
    if isinstance(maker, ast.Subscript):
        source = value_of(module, maker.value).likely
        is_vector = (source.is_tensor and source.rank == 1) or may_have_lost_axis(module, maker.value, depth)
        return bool(is_vector) and not isinstance(maker.slice, ast.Slice | ast.Tuple)
    return isinstance(maker, ast.Call) and _gives_single(module, maker, depth)


def _gives_single(module: Module, call: ast.Call, depth: int) -> bool:
    callee, keywords = callee_of(module, call), {word.arg: word.value for word in call.keywords}
    if callee and not callee.startswith("paddle."):
        return False
    name = callee.rpartition(".")[2] or getattr(call.func, "attr", "")
    arguments = call.args if callee or not isinstance(call.func, ast.Attribute) else [receiver_of(call), *call.args]
    if name in _REDUCTIONS:
        is_whole = len(arguments) <= 1 and "axis" not in keywords
        return "keepdim" not in keywords and (
            is_whole or value_of(module, arguments[0] if arguments else None).likely.rank == 1
        )
    if callee.startswith("paddle.nn.functional.") and name.endswith(("loss", "entropy", "with_logits", "kl_div")):
        return bool(literal(keywords.get("reduction", ast.Constant("mean"))) != "none")
    if callee == "paddle.to_tensor":
        return bool(arguments) and value_of(module, arguments[0]).proved.is_number
    if callee == "paddle.metric.accuracy":
        return True
    return name in _KEEP_THE_SHAPE and bool(arguments) and may_have_lost_axis(module, arguments[0], depth)
