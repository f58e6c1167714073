"""A helper's text as it stands in the user's file: without annotations, and with that file's names."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import accumulate

from ...analysis.program.scopes import end_position, position

_FOR_MYPY = re.compile(r" +# type:.*")
_Edit = tuple[int, int, str]


@cache
def adapt(text: str, renames: tuple[tuple[str, str], ...], quote: str) -> str:
    helper = _Text(text)
    helper = _Text(_FOR_MYPY.sub("", helper.edited(helper.annotations())))
    if renames:
        helper = _Text(helper.edited(helper.renamings(dict(renames))))
    return helper.text if quote == '"' else helper.edited(helper.requotings(quote))


class _Text:
    """The library is ASCII, so that `ast` and `tokenize` count columns alike."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._lines = [0, 0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def edited(self, edits: Iterator[_Edit]) -> str:
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def annotations(self) -> Iterator[_Edit]:
        for node in ast.walk(ast.parse(self.text)):
            if isinstance(node, ast.arg) and node.annotation:
                start, end = self._span(node)
                has_default = self.text.startswith(" = ", end)
                yield start, end + len(" = ") * has_default, node.arg + "=" * has_default
            elif isinstance(node, ast.FunctionDef) and node.returns:
                start, end = self._span(node.returns)
                yield self.text.rindex(" -> ", 0, start), end, ""
            elif isinstance(node, ast.AnnAssign) and node.value:
                yield self._span(node.target)[1], self._span(node.annotation)[1], ""
            elif isinstance(node, ast.AnnAssign):  # Its line goes, with the blank ones above it.
                start, end = self._span(node)
                yield len(self.text[:start].rstrip()), end, ""

    def renamings(self, renames: Mapping[str, str]) -> Iterator[_Edit]:
        tree = ast.parse(self.text)
        methods = {each for owner in ast.walk(tree) if isinstance(owner, ast.ClassDef) for each in owner.body}
        for node in ast.walk(tree):
            name = node.id if isinstance(node, ast.Name) else node.arg if isinstance(node, ast.arg) else ""
            if name in renames:
                yield *self._span(node), renames[name]
            elif isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in renames and node not in methods:
                start = self.text.index(f" {node.name}", self._span(node)[0]) + 1
                yield start, start + len(node.name), renames[node.name]

    def requotings(self, quote: str) -> Iterator[_Edit]:
        for token in tokenize.generate_tokens(io.StringIO(self.text).readline):
            match = re.fullmatch(r'([rb]*)"([^"].*|)"', token.string) if token.type == tokenize.STRING else None
            if match and quote not in match[2]:
                yield self._offset(token.start), self._offset(token.end), f"{match[1]}{quote}{match[2]}{quote}"

    def _span(self, node: ast.AST) -> tuple[int, int]:
        return self._offset(position(node)), self._offset(end_position(node))

    def _offset(self, place: tuple[int, int]) -> int:
        return self._lines[place[0]] + place[1]
