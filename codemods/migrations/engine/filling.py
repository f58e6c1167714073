"""Printing a template with the user's arguments, each still evaluated once and in order, comments kept."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from ....analysis.scopes import COMPREHENSIONS, position
from ...editing.editor import Code
from ...editing.hoisting import can_hoist, has_effects, is_repeatable
from ...editing.precedence import Precedence, precedence_of, required_precedence
from .site import Call, Decline, Site
from .templates import Slot

_BRACKETS = (ast.List, ast.Tuple, ast.Dict, ast.keyword)
_COMMENT = re.compile(r"#.*")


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


def fill(site: Site, tree: ast.AST, *, may_hoist: bool = True) -> Filled:
    places = list(_places(tree))
    early = _to_evaluate_early(site, places, may_hoist)
    if early and _follow_written_order(tree):
        places = list(_places(tree))
        early = _to_evaluate_early(site, places, may_hoist)
    if early and not may_hoist:
        raise Decline(f"`{ast.unparse(early[0])[:40]}` would be evaluated twice. Give it a name first.")
    temporaries = {node: _temporary_name(site, node) for node in early}
    comments = _comments_by_operand(site) if may_hoist else {}
    for place in places:
        place.slot.id = _slot_text(site, place, temporaries, comments)
    code = Code(_print(tree, quote_at(site)), _precedence(site, tree, temporaries))
    filled = Filled(code, comments=[comment for group in comments.values() for comment in group])
    if not early:
        return filled
    values = [site.editor.code(node).placed(Precedence.LAMBDA) for node in early]
    if isinstance(site.node, ast.expr) and can_hoist(site.module, site.node):
        used = {place.slot.argument.node for place in places}
        for node, value in zip(early, values, strict=True):
            value = _on_one_logical_line(value)
            filled.statements.append(f"{temporaries[node]} = {value}" if node in used else value)
    else:
        filled.code = Code(f"(lambda {', '.join(temporaries.values())}: {code.text})({', '.join(values)})")
    return filled


def quote_at(site: Site) -> str:
    """The file's quote; inside an f-string, the other one than that string's."""
    template = site.module.enclosing(site.node, ast.JoinedStr)
    if template:
        return "'" if site.module.code(template).endswith('"') else '"'
    return site.editor.style.quote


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


def _to_evaluate_early(site: Site, places: list[_Place], is_replacement: bool) -> list[ast.expr]:
    """The operands that need a temporary, in the order in which they are written."""
    module = site.module
    written = [place for place in places if not place.slot.argument.is_synthetic]
    counts = Counter(place.slot.argument.node for place in written)
    early = {
        place.slot.argument.node
        for place in written
        if not is_repeatable(place.slot.argument.node)
        and (place.is_deferred or counts[place.slot.argument.node] > 1 or not is_replacement)
    }
    if not is_replacement:
        return list(early)
    supplied = site.supplied if isinstance(site, Call) else {}
    operands = {argument.node for argument in supplied.values() if not argument.is_synthetic} | set(counts)
    effects = sorted((node for node in operands if has_effects(module, node)), key=position)
    # An operand whose own parts the template names, such as the receiver of a method, is accounted for by them.
    effects = [node for node in effects if node in counts or not any(node in module.ancestors(part) for part in counts)]
    early.update(node for node in effects if node not in counts)
    if [node for node in counts if node in effects and node not in early] != [
        node for node in effects if node not in early
    ]:
        early.update(effects)
    last = max((position(node) for node in effects if node in early), default=(0, 0))
    return sorted(early.union(node for node in effects if position(node) < last), key=position)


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
    roles = (
        ("arguments" if item.key is not None else name) for name, item in site.operands.items() if item.node is node
    )
    stem = re.sub(r"\W", "_", f"{site.name.rpartition('.')[2]}_{next(roles, 'item')}").lower().lstrip("_")
    return site.editor.fresh_name(stem, site.node)


def _operand_code(site: Site, slot: Slot, temporaries: dict[ast.expr, str]) -> Code:
    node, key = slot.argument.node, slot.argument.key
    if slot.argument.is_synthetic:
        if isinstance(node, ast.Constant) and node.value is ...:
            raise Decline(f"fluid's default for `{slot.operand}` cannot be written out. Pass it explicitly.")
        return Code(_print(ast.parse(ast.unparse(node), mode="eval").body, quote_at(site)), precedence_of(node))
    code = Code(temporaries[node]) if node in temporaries else site.editor.code(node)
    if key is None:
        return code
    return Code(f"{code.placed(Precedence.ATOM)}[{_quoted(key, quote_at(site)) if isinstance(key, str) else key}]")


def _slot_text(site: Site, place: _Place, temporaries: dict[ast.expr, str], comments: dict[ast.AST, list[str]]) -> str:
    slot, parent = place.slot, place.parent
    code = _operand_code(site, slot, temporaries)
    text = code.placed(required_precedence(parent, slot)) if parent else code.text
    if isinstance(parent, _BRACKETS) or (isinstance(parent, ast.Call) and slot is not parent.func):
        return text + "".join(f"  {comment}\n" for comment in comments.pop(slot.argument.node, ()))
    return _on_one_logical_line(text)


def _precedence(site: Site, tree: ast.AST, temporaries: dict[ast.expr, str]) -> Precedence:
    return _operand_code(site, tree, temporaries).precedence if isinstance(tree, Slot) else precedence_of(tree)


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
            comments.setdefault(owner, []).extend(_COMMENT.findall(module.text[start:first]))
            owner, start = node, last
    comments.setdefault(owner, []).extend(_COMMENT.findall(module.text[start:end]))
    return comments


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
