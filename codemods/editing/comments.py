"""Finding the comments in a piece of code."""

import re

_STRING_OR_COMMENT = re.compile(r"""(?s:"{3}.*?"{3}|'{3}.*?'{3})|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(#.*)""")


def comments_in(code: str) -> list[str]:
    """The code must not start or end inside a string."""
    return [comment for comment in _STRING_OR_COMMENT.findall(code) if comment] if "#" in code else []
