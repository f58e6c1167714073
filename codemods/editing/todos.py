"""The comment that tells a person what is left to do."""

import ast
import textwrap
from collections.abc import Iterable

from ...analysis.program.module import Module
from .layout import Style
from .lines import comments_above, margin_of

_NARROWEST = 60


def todo_lines(
    module: Module, style: Style, statement: ast.stmt, subject: str, advice: str, added: Iterable[str]
) -> list[str]:
    """No lines if a TODO with this subject or this advice stands above the statement, or is among the `added` lines."""
    heading = f"# TODO(unfluid): {subject}:"
    comments = [*reversed(comments_above(module, statement)), *added]
    said = " ".join(comment.lstrip("# ") for comment in comments)
    if any(comment.startswith(heading) for comment in comments) or f": {advice}" in said:
        return []
    width = max(style.line_length - len(margin_of(module, statement)), _NARROWEST, len(heading))
    return textwrap.wrap(
        f"{heading} {advice}", width, subsequent_indent="#   ", break_long_words=False, break_on_hyphens=False
    )
