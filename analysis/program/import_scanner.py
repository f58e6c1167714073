"""The imports in a text, found without parsing it, so that it may be a notebook's JSON or Python 2."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_IMPORT = re.compile(r"import\b[ \t]*(\((?:#.*|[^)#]){0,5000}|(?:\\\r?\n|[\w.,* \t])+)")
_FROM = re.compile(r"\bfrom[ \t]+(\.*)([\w.]*)[ \t]*(?:\\\r?\n[ \t]*)?\Z")
_COMMENT_OR_ALIAS = re.compile(r"#.*|\sas\s+\w+")
_DOTTED_NAME = re.compile(r"[\w.]+|\*")
_LONGEST_FROM_CLAUSE = 200
_DEEPEST_INDENT = 200


class WrittenImport(NamedTuple):
    """One name of `from ..package import name`; a plain import has no package."""

    level: int
    package: str
    name: str
    begins_line: bool
    """Unlike one in a comment."""
    follows_word: bool
    """As in the sentence "it has to import the module"."""

    @property
    def candidates(self) -> list[str]:
        """The modules that it may take the name from, the likelier first."""
        whole = f"{self.package}.{self.name}".lstrip(".")
        return [whole, self.package] if self.package or self.level else [whole]


def scan_imports(text: str) -> Iterator[WrittenImport]:
    """Also those in comments and strings."""
    for match in _IMPORT.finditer(text):
        clause = _FROM.search(text, max(match.start() - _LONGEST_FROM_CLAUSE, 0), match.start())
        level, package = (len(clause[1]), clause[2]) if clause else (0, "")
        start = (clause or match).start()
        before = text[max(start - _DEEPEST_INDENT, 0) : start].rpartition("\n")[2].strip()
        for name in _DOTTED_NAME.findall(_COMMENT_OR_ALIAS.sub("", match[1])):
            yield WrittenImport(level, package, name, not before, before[-1:].isalpha())
