"""Small edits of a correct migration: a changed constant, two swapped arguments, or a dropped statement."""

import ast
import random
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Mutant:
    kind: str
    line: int
    #: The line before the edit and after it.
    change: str
    text: str


def mutants_of(text: str, chance: random.Random) -> list[Mutant]:
    """Every edit that compiles, in a random order in which the three kinds take turns."""
    tree, by_kind = ast.parse(text), []
    for kind, edits in (("constant", _constants), ("swap", _swaps), ("drop", _drops)):
        found = [_applied(text, kind, splices) for splices in edits(tree, text, chance)]
        by_kind.append([each for each in found if each.text != text and _compiles(each.text)])
        chance.shuffle(by_kind[-1])
    turns = [(position, kind) for kind, found in enumerate(by_kind) for position in range(len(found))]
    return [by_kind[kind][position] for position, kind in sorted(turns)]


_Splices = list[tuple[ast.expr | ast.stmt, str]]


def _constants(tree: ast.Module, text: str, chance: random.Random) -> Iterator[_Splices]:
    for node in ast.walk(tree):
        value = getattr(node, "value", None) if isinstance(node, ast.Constant) else None
        if isinstance(value, bool):
            yield [(node, str(not value))]
        elif isinstance(value, int):
            yield [(node, str(chance.choice([value + 1, max(value - 1, 0), value * 2])))]
        elif isinstance(value, float):
            yield [(node, f"{value * chance.choice([0.1, 0.5, 1.1, 2]) or 0.1:.6g}")]


def _swaps(tree: ast.Module, text: str, chance: random.Random) -> Iterator[_Splices]:
    for node in ast.walk(tree):
        arguments = [node.left, node.right] if isinstance(node, ast.BinOp) else getattr(node, "args", [])
        if isinstance(node, (ast.Call, ast.BinOp)) and len(arguments) > 1:
            first, second = chance.sample(arguments, 2)
            texts = [f"({ast.get_source_segment(text, each)})" for each in (second, first)]
            yield list(zip((first, second), texts, strict=True))


def _drops(tree: ast.Module, text: str, chance: random.Random) -> Iterator[_Splices]:
    """Not of a first assignment, which would give little but a NameError."""
    assigned = set()
    for node in sorted((each for each in ast.walk(tree) if isinstance(each, ast.stmt)), key=lambda each: each.lineno):
        if isinstance(node, ast.Assign):
            target = ast.unparse(node.targets[0])
            is_droppable = target in assigned or "." in target
            assigned.add(target)
        else:
            is_call = isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant)
            is_droppable = is_call or isinstance(node, (ast.AugAssign, ast.Break, ast.If))
        if is_droppable:
            yield [(node, "pass")]


def _applied(text: str, kind: str, splices: _Splices) -> Mutant:
    data, starts = text.encode(), [0]
    for line in data.splitlines(keepends=True):
        starts.append(starts[-1] + len(line))
    for node, new in sorted(splices, key=lambda splice: (splice[0].lineno, splice[0].col_offset), reverse=True):
        start, end = starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset
        data = data[:start] + new.encode() + data[end:]
    number = min(node.lineno for node, _ in splices)
    before, after = (each.splitlines()[number - 1].strip() for each in (text, data.decode()))
    return Mutant(kind, number, f"{before}  ->  {after}", data.decode())


def _compiles(text: str) -> bool:
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True
