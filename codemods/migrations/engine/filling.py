"""Printing a template with the user's arguments, each still evaluated once and in order, comments kept."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass, field

from ....analysis.program.scopes import COMPREHENSIONS, position
from ...editing.comments import comments_in
from ...editing.editor import Code
from ...editing.hoisting import can_hoist, has_effects, is_repeatable, names_assigned_in, reads_any
from ...editing.precedence import Precedence, precedence_of, required_precedence
from .site import Call, Decline, Site
from .templates import Slot

_BRACKETS = (ast.List, ast.Tuple, ast.Dict, ast.keyword)


@dataclass(frozen=True)
class _Place:
    slot: Slot
    parent: ast.AST | None
    is_deferred: bool
    """It may be evaluated later, more than once or never."""


@dataclass
class Filled:
    code: Code
    statements: list[str] = field(default_factory=list)
    """Assignments to temporaries, which must come first."""
    comments: list[str] = field(default_factory=list)
    """Comments that lost their place inside the expression."""


def fill(site: Site, tree: ast.AST) -> Filled:
    """The code that replaces the site."""
    early = _to_evaluate_early(site, list(_places(tree)))
    if early and _follow_written_order(tree):
        early = _to_evaluate_early(site, list(_places(tree)))
    used = {place.slot.argument.node for place in _places(tree)} if early else set()
    temporaries = {node: _temporary_name(site, node) for node in early}
    comments = _comments_by_operand(site)
    code = _printed(site, tree, temporaries, comments)
    filled = Filled(code, comments=[comment for group in comments.values() for comment in group])
    filled.comments += _comments_lost(site, filled, early)
    if not early:
        return filled
    values = [site.editor.code(node).placed(Precedence.LAMBDA) for node in early]
    if isinstance(site.node, ast.expr) and can_hoist(site.module, site.node):
        for node, value in zip(early, map(_on_one_logical_line, values), strict=True):
            filled.statements.append(f"{temporaries[node]} = {value}" if node in used else value)
    else:
        filled.code = Code(f"(lambda {', '.join(temporaries.values())}: {code.text})({', '.join(values)})")
    return filled


def fill_elsewhere(site: Site, tree: ast.AST) -> Code:
    """Code that stands beside the site, and so evaluates its operands once more."""
    for place in _places(tree):
        argument = place.slot.argument
        if not argument.is_synthetic and not is_repeatable(argument.node):
            raise Decline(f"`{ast.unparse(argument.node)[:40]}` would be evaluated twice. Give it a name first.")
    return _printed(site, tree, temporaries={}, comments={})


def _printed(site: Site, tree: ast.AST, temporaries: dict[ast.expr, str], comments: dict[ast.AST, list[str]]) -> Code:
    """The comments that find a place in the code are taken out of `comments`."""
    for place in _places(tree):
        place.slot.id = _slot_text(site, place, temporaries, comments)
    precedence = _operand_code(site, tree, temporaries).precedence if isinstance(tree, Slot) else precedence_of(tree)
    return Code(_print(tree, site.editor.quote_at(site.node)), precedence)


def _places(node: ast.AST, parent: ast.AST | None = None, is_deferred: bool = False) -> Iterator[_Place]:
    if isinstance(node, Slot):
        yield _Place(node, parent, is_deferred)
        return
    children = list(ast.iter_child_nodes(node))
    certain: list[ast.AST] = children
    if isinstance(node, ast.IfExp | ast.BoolOp):
        certain = [node.test if isinstance(node, ast.IfExp) else node.values[0]]
    elif isinstance(node, (ast.Lambda, *COMPREHENSIONS)):
        certain = [*getattr(node, "generators", ())][:1]
    for child in children:
        yield from _places(child, node, is_deferred or child not in certain)


def _to_evaluate_early(site: Site, places: list[_Place]) -> list[ast.expr]:
    """The operands that need a temporary, in the order in which they are written."""
    written = [place for place in places if not place.slot.argument.is_synthetic]
    uses = Counter(place.slot.argument.node for place in written)  # In the template's order.
    deferred = {place.slot.argument.node for place in written if place.is_deferred}
    early = {node for node, count in uses.items() if (count > 1 or node in deferred) and not is_repeatable(node)}

    effects = _operands_with_effects(site, uses.keys())
    early.update(node for node in effects if node not in uses)  # Dropped from the call, but still evaluated.
    staying = [node for node in effects if node not in early]
    if [node for node in uses if node in staying] != staying:  # The template would change their order.
        early.update(effects)
    # An effect that moves up takes along those that came before it.
    last = max((position(node) for node in effects if node in early), default=(0, 0))
    early.update(node for node in effects if position(node) < last)
    return sorted(early, key=position)


def _operands_with_effects(site: Site, used: Set[ast.expr]) -> list[ast.expr]:
    """In the order written. An unused operand does not count if the template uses a part of it instead."""
    module = site.module
    supplied = site.supplied.values() if isinstance(site, Call) else ()
    unused = {argument.node for argument in supplied if not argument.is_synthetic} - set(used)
    dropped = (node for node in unused if not any(node in module.ancestors(part) for part in used))
    assigned = names_assigned_in(site.node) if module.nodes(ast.NamedExpr) else set()
    return sorted(
        (node for node in (*used, *dropped) if has_effects(module, node) or reads_any(node, assigned)), key=position
    )


def _follow_written_order(tree: ast.AST) -> bool:
    """Sort keywords as the user wrote them, which often makes temporaries needless."""

    def written_at(keyword: ast.keyword) -> tuple[float, int]:
        arguments = [node.argument for node in ast.walk(keyword) if isinstance(node, Slot)]
        written = (position(argument.node) for argument in arguments if not argument.is_synthetic)
        return min(written, default=(float("inf"), 0))

    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and len(node.keywords) > 1]
    for call in calls:
        call.keywords.sort(key=written_at)
    return bool(calls)


def _temporary_name(site: Site, node: ast.expr) -> str:
    roles = (name if item.key is None else "arguments" for name, item in site.operands.items() if item.node is node)
    stem = re.sub(r"\W", "_", f"{site.name.rpartition('.')[2]}_{next(roles, 'item')}").lower().lstrip("_")
    return site.editor.names.new(stem, site.node)


def _operand_code(site: Site, slot: Slot, temporaries: dict[ast.expr, str]) -> Code:
    node, key = slot.argument.node, slot.argument.key
    if slot.argument.is_synthetic:
        if isinstance(node, ast.Constant) and node.value is ...:
            raise Decline(f"fluid's default for `{slot.operand}` cannot be written out. Pass it explicitly.")
        fresh = ast.parse(ast.unparse(node), mode="eval").body  # Printing changes a tree, and defaults are shared.
        return Code(_print(fresh, site.editor.quote_at(site.node)), precedence_of(node))
    code = Code(temporaries[node]) if node in temporaries else site.editor.code(node)
    if key is None:
        return code
    index = _quoted(key, site.editor.quote_at(site.node)) if isinstance(key, str) else key
    return Code(f"{code.placed(Precedence.ATOM)}[{index}]")


def _slot_text(site: Site, place: _Place, temporaries: dict[ast.expr, str], comments: dict[ast.AST, list[str]]) -> str:
    slot, parent = place.slot, place.parent
    code = _operand_code(site, slot, temporaries)
    text = code.placed(required_precedence(parent, slot)) if parent else code.text
    if isinstance(parent, _BRACKETS) or (isinstance(parent, ast.Call) and slot is not parent.func):
        return text + "".join(f"  {comment}\n" for comment in comments.pop(slot.argument.node, ()))
    return _on_one_logical_line(text)


def _on_one_logical_line(text: str) -> str:
    """Parenthesise an expression that breaks across lines outside any bracket of its own."""
    if "\n" in text:
        try:
            ast.parse(text, mode="eval")
        except SyntaxError:
            return f"({text})"
    return text


def _comments_by_operand(site: Site) -> dict[ast.AST, list[str]]:
    """The comments inside the node but outside what the template may copy, by the operand that they follow."""
    module = site.module
    start, end = module.span(site.node)
    if "#" not in module.text[start:end]:
        return {}
    nodes = {argument.node for argument in site.operands.values() if not argument.is_synthetic}
    strings = {node for node in ast.walk(site.node) if isinstance(node, ast.Constant | ast.JoinedStr)}
    comments: dict[ast.AST, list[str]] = {}
    owner: ast.AST = site.node
    for node in sorted(nodes | strings, key=lambda node: (module.span(node)[0], -module.span(node)[1])):
        first, last = module.span(node)
        if start <= first and last <= end:
            comments.setdefault(owner, []).extend(comments_in(module.text[start:first]))
            owner, start = node, last
    comments.setdefault(owner, []).extend(comments_in(module.text[start:end]))
    return comments


def _comments_lost(site: Site, filled: Filled, early: list[ast.expr]) -> list[str]:
    """Those inside an operand that the template takes apart, or does without."""
    start, end = site.module.span(site.node)
    if not isinstance(site.node, ast.expr) or "#" not in site.module.text[start:end]:
        return []
    kept = [filled.code.text, *filled.comments, *(site.editor.code(node).text for node in early)]
    operands = {each.node for each in site.operands.values() if not each.is_synthetic}
    inside = (node for node in sorted(operands, key=position) if site.node in site.module.ancestors(node))
    present = (comment for node in inside for comment in comments_in(site.editor.code(node).text))
    return [comment for comment in dict.fromkeys(present) if not any(comment in text for text in kept)]


def _print(tree: ast.AST, quote: str) -> str:
    return ast.unparse(_Plain(quote).visit(tree))


class _Plain(ast.NodeTransformer):
    """Makes a tree printable: slots become names, and strings get the file's quotes."""

    def __init__(self, quote: str) -> None:
        self.quote = quote

    def visit_Slot(self, node: Slot) -> ast.AST:
        return ast.Name(node.id)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Name(_quoted(node.value, self.quote)) if isinstance(node.value, str) else node


def _quoted(value: str, quote: str) -> str:
    text = repr(value)
    return text if "'" in value or '"' in value else f"{quote}{text[1:-1]}{quote}"
