"""`# unfluid: ignore[rule]` comments."""

import io
import re
import tokenize

_COMMENT = re.compile(r"#\s*unfluid\s*:\s*ignore(?:\s*\[([^\]]*)\]|(?![\w-]|\s*\[))")
_LAYOUT = (tokenize.NL, tokenize.INDENT, tokenize.DEDENT)
_EVERY_RULE = "*"


class Suppressions:
    """A comment covers the whole statement that it is in; on a line of its own, the next statement."""

    def __init__(self, text: str) -> None:
        self._rules: dict[int, set[str]] = {}
        if _COMMENT.search(text):
            self._read(text)

    def covers(self, line: int, rule: str) -> bool:
        return line in self._rules and not self._rules[line].isdisjoint((rule, _EVERY_RULE))

    def _read(self, text: str) -> None:
        rules: set[str] = set()
        first_line = 0
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.COMMENT:
                for found in _COMMENT.finditer(token.string):
                    rules.update([_EVERY_RULE] if found[1] is None else found[1].replace(",", " ").split())
            elif token.type == tokenize.NEWLINE:
                if rules and first_line:
                    self._rules |= dict.fromkeys(range(first_line, token.start[0] + 1), rules)
                rules, first_line = set(), 0
            elif token.type not in _LAYOUT:
                first_line = first_line or token.start[0]
