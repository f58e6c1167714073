"""What a source map would tell, for code that has none: a migration by hand, or the output of an earlier run."""

import ast
from functools import cache

from ...codemods import library
from ...sources.source import Source
from ...sources.support_marks import is_support_module
from ...sources.syntax import parse

_Definition = ast.FunctionDef | ast.ClassDef


def helpers_by_content(source: Source) -> list[range]:
    """The whole of a support module; elsewhere, the copies of the library's definitions, whatever they are called."""
    if is_support_module(source.path):
        return [range(1, len(source.lines) + 1)]
    statements = parse(source.text, source.path).body
    helpers = [each for each in statements if isinstance(each, _Definition) and _mark(each) in _library_marks()]
    return [
        range(min(part.lineno for part in (each, *each.decorator_list)), (each.end_lineno or each.lineno) + 1)
        for each in helpers
    ]


@cache
def _library_marks() -> frozenset[str]:
    parts = [*library.parts().values(), *library.repair_parts().values()]
    statements = (ast.parse(part.text).body[0] for part in parts)
    return frozenset(_mark(each) for each in statements if isinstance(each, _Definition))


def _mark(definition: _Definition) -> str:
    """What a copy keeps when it is renamed or edited: the first line of its docstring."""
    return (ast.get_docstring(definition) or "").partition("\n")[0] or definition.name
