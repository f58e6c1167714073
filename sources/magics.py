"""IPython's own syntax in a notebook cell: hidden from the parser, and put back after a rewrite."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# Cell magics whose body is Python that runs in the notebook's namespace.
PYTHON_CELL_MAGICS = frozenset({"time", "timeit", "capture", "prun", "debug"})

_REST = r"(?:\\\n|[^\n])*\n"
_MAGIC = re.compile(
    rf"(?P<indent>[ \t]*)(?:[%!?]{_REST}"
    rf"|(?P<targets>[\w.]+(?:[ \t]*,[ \t]*[\w.]+)*)[ \t]*=[ \t]*[%!]{_REST}"
    r"|[\w.*]+\?\??[ \t]*\n)"
)
# IPython runs these without their % when they are alone in a cell.
_AUTOMAGIC = re.compile(
    r"(?P<indent>[ \t]*)(?P<targets>)(?:(?:ls|pwd)[ \t]*\n|"
    r"(?:cat|cd|conda|cp|env|ll|load_ext|ls|matplotlib|mkdir|mv|pip|rm|run)[ \t]+[^\s=(\[,][^\n=]*(?:==[^\n]*)?\n)"
)
_TOKEN = re.compile(
    r"#[^\n]*"
    r"|'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\""
    r"|'(?:\\.|[^\\'\n])*'|\"(?:\\.|[^\\\"\n])*\""
    r"|\\\n|[][(){}\n]",
    re.DOTALL,
)


@dataclass(frozen=True)
class Magic:
    """`text` is a `%magic`, `!command` or `help?` line with its continuations; `mask` has as many lines of Python."""

    line: int
    text: str
    mask: str


def mask_magics(code: str, tag: str) -> tuple[str, tuple[Magic, ...]]:
    """`code` as plain Python with the same line numbers. `tag` makes each mask unique in the notebook."""
    magics: list[Magic] = []
    pieces: list[str] = []
    position, line = 0, 1
    for found in _find_magics(code):
        line += code.count("\n", position, found.start())
        statement = f'{found["targets"]} = "".splitlines()' if found["targets"] else "pass"
        lines = found[0].count("\n")
        comments = [f"# {tag} line {line + offset}\n" for offset in range(lines)]
        magics.append(Magic(line, found[0], f"{found['indent']}{statement}  {''.join(comments)}"))
        pieces += [code[position : found.start()], magics[-1].mask]
        position, line = found.end(), line + lines
    return "".join(pieces) + code[position:], tuple(magics)


def mask_all(code: str, tag: str) -> tuple[str, tuple[Magic, ...]]:
    """As `mask_magics`, for a cell that is no Python."""
    mask = "pass  " + "".join(f"# {tag} line {line + 1}\n" for line in range(code.count("\n")))
    return mask, (Magic(1, code, mask),)


def unmask_magics(code: str, magics: tuple[Magic, ...]) -> str:
    """Raises ValueError if the rewrite did not keep each mask."""
    for magic in magics:
        # The indentation is left out because a rewrite may move a block in or out.
        mask = magic.mask.lstrip(" \t")
        if code.count(mask) != 1:
            raise ValueError(f"the rewrite would lose the line {magic.text.strip()!r}")
        code = code.replace(mask, magic.text.lstrip(" \t"))
    return code


def _find_magics(code: str) -> Iterator[re.Match[str]]:
    alone = sum(1 for line in code.split("\n") if line.strip() and not line.lstrip().startswith("#")) == 1
    position = 0
    while position < len(code):
        found = _MAGIC.match(code, position) or (_AUTOMAGIC.match(code, position) if alone else None)
        if found:
            yield found
        position = found.end() if found else _end_of_logical_line(code, position)


def _end_of_logical_line(code: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(code, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "\n" and depth <= 0:
            return token.end()
    return len(code)
