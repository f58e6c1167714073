"""Laying out new code the way the file does: its indent, its quotes and its line length."""

import ast
import re
from dataclasses import dataclass
from functools import lru_cache

from ...analysis.program.module import Module

_LINE_LENGTHS = (88, 100, 120)
_NARROWEST = 40
_LONGEST_FORMATTED = 5000
"""A longer statement is a table in its author's layout, and black needs hundreds of bytes for each character."""
_FOUR_SPACE_INDENTS = re.compile(r"^(?:    )+", re.MULTILINE)


@dataclass(frozen=True)
class Style:
    indent: str
    quote: str
    line_length: int

    def reindent(self, code: str, margin: str = "") -> str:
        """Turn four-space indents into the file's own, and put every line but the first at a margin."""
        if self.indent != "    ":
            code = _FOUR_SPACE_INDENTS.sub(lambda match: self.indent * (len(match.group()) // 4), code)
        return re.sub(r"\n(?=.)", "\n" + margin, code)

    def overflows(self, code: str, margin: str) -> bool:
        return any(len(line.expandtabs(4)) > self.line_length for line in (margin + code).split("\n"))

    def format(self, code: str, margin: str) -> str:
        """Lay out a simple statement, or a block's header up to its colon, with black."""
        if len(code) > _LONGEST_FORMATTED or _has_multiline_string(code):
            return code
        body = "\n    pass" if code.endswith(":") else ""
        width = max(self.line_length - len(margin.expandtabs(4)), _NARROWEST)
        try:
            laid_out = _laid_out(code + body, width)
        except (ValueError, RecursionError):
            return code
        return self.reindent(laid_out.removesuffix(f"{body}\n"), margin)


@lru_cache(maxsize=1024)  # Research code repeats itself.
def _laid_out(code: str, width: int) -> str:
    import black  # It takes longer to import than a small file takes to migrate.

    return black.format_str(code, mode=black.Mode(line_length=width, string_normalization=False))


def style_of(module: Module) -> Style:
    bodies = (node.body[0] for node in module.tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.If))
    margins = (module.lines[first.lineno - 1][: first.col_offset].lstrip("\f") for first in bodies)
    indent = next((margin for margin in margins if margin.isspace()), "\t" if "\n\t" in module.text else "    ")
    code = module.text.replace('"""', "")
    quote = "'" if code.count("'") > code.count('"') else '"'
    # A few stray long lines do not make a style, so the longest one in fifty are left out.
    lengths = sorted(map(len, module.lines))
    longest = lengths[-1 - len(lengths) // 50]
    return Style(indent, quote, next((limit for limit in _LINE_LENGTHS if longest <= limit), _LINE_LENGTHS[-1]))


def _has_multiline_string(code: str) -> bool:
    """Reindenting would change such a string's value."""
    return "\n" in code and ('"""' in code or "'''" in code or bool(re.search(r"""['"].*\\\n""", code)))
