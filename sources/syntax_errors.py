"""Saying why code does not parse. Fluid-era files are often written for Python 2, or for 3.6."""

import re

_PYTHON_2_FORMS = {
    r"(^|[:;])\s*print\s*[^\s(=.,)\]]": "a print statement; write print(...)",
    r"(^|[:;])\s*exec\s+[^\s(=]": "an exec statement; write exec(...)",
    r"^\s*except\s*([\w.]+|\(.*\))\s*,\s*\w+\s*:": "`except E, e:`; write `except E as e:`",
    r"(^|[:;])\s*raise\s+[\w.]+\s*,": "`raise E, message`; write `raise E(message)`",
    r"`.+`": "backticks; write repr(...)",
    r"<>": "the <> operator; write !=",
    r"\b(0[xX][0-9a-fA-F]+|\d+)[lL]\b": "a long literal; drop the L",
    r"(?<![\w.])0+[1-7][0-7]*\b(?!\.)": "an octal literal; write 0o...",
    r"\b[uU][rR]['\"]": "a ur'' string; write r''",
    r"\blambda\s*\(|\bdef\s+\w+\((\s*|.*,\s*)\(\w+\s*,": "a tuple parameter; unpack it in the body",
}
_KEYWORD_AS_NAME = re.compile(r"\b(async|await)\s*[=,):.]|\.(async|await)\b")
_STRING_OR_COMMENT = re.compile(r"""(["'])(?:\\.|(?!\1).)*\1|#.*""")
# The patterns above backtrack, so they see only the start of a very long line.
_LONGEST_LINE = 1000


def is_python2(cause: str) -> bool:
    """Whether `describe_syntax_error` blamed that."""
    return "Python 2" in cause


def describe_syntax_error(error: SyntaxError, text: str) -> str:
    if isinstance(error, TabError):
        return "indentation mixes tabs and spaces, which only Python 2 allows; indent with one of them"
    if error.msg.startswith("too many"):
        return f"nested too deeply for Python: {error.msg}"
    lines, number = text.split("\n"), error.lineno or 1
    line = lines[number - 1] if number <= len(lines) else ""
    code = _STRING_OR_COMMENT.sub(lambda found: "''" if found[1] else "", line[:_LONGEST_LINE])
    for pattern, form in _PYTHON_2_FORMS.items():
        if re.search(pattern, code):
            return f"Python 2 syntax: {form}. `migrate --modernize` converts the file"
    if found := _KEYWORD_AS_NAME.search(code):
        return f"`{found[1] or found[2]}` is used as a name, but is a keyword since Python 3.7; rename it"
    return error.msg if error.msg.startswith("invalid syntax") else f"invalid syntax: {error.msg}"
