"""Lines: pairing those of two versions of a file, and giving new text the line ends that the file had."""

import re
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_WINDOW = 300
# This many equal lines in a row are taken to be in step, without asking difflib.
_LOOKAHEAD = 3


def split_lines(text: str) -> list[str]:
    """The lines that Python sees, with their ends. `str.splitlines` would also break at form feeds."""
    return _LINE.findall(text)


def normalize(text: str) -> str:
    """`text` with LF line ends and a final newline."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n"


def restore_line_ends(original: str, new_text: str) -> str:
    """Undo `normalize` for a rewrite of `original`: a kept line has its own end, a new one that of its neighbour."""
    old = split_lines(original)
    bodies = [line.rstrip("\r\n") for line in old]
    ends = [line[len(body) :] for line, body in zip(old, bodies, strict=True)]
    new = new_text.removesuffix("\n").split("\n")
    usual = next(filter(None, ends), "\n")
    has_mixed_ends = len(set(ends) - {""}) > 1
    old_index_of = {j: i for i, j in pair_lines(bodies, new)} if has_mixed_ends else {}

    pieces: list[str] = []
    old_index = -1
    for new_index, body in enumerate(new):
        old_index = old_index_of.get(new_index, old_index + 1)
        end = ends[old_index] if old_index < len(ends) and ends[old_index] else usual
        if not body and end == "\n" and pieces and pieces[-1].endswith("\r"):
            end = "\r"  # CR then LF would read as one line end
        pieces.append(body + end)
    # A blank last line would vanish without its end.
    if not original.endswith(("\n", "\r")) and (new[-1] or len(new) == 1):
        pieces[-1] = new[-1]
    return "".join(pieces)


def pair_lines(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """The indexes in `old` and `new` of each line that stayed, in order."""
    common = set(old) & set(new)
    old_places = [i for i, line in enumerate(old) if line in common]
    new_places = [j for j, line in enumerate(new) if line in common]
    for i, j in _pair_in_windows([old[i] for i in old_places], [new[j] for j in new_places]):
        yield old_places[i], new_places[j]


def _pair_in_windows(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """difflib takes quadratic time or more on a long file with repeated lines, so it sees a window at a time."""
    i = j = 0
    while i < len(old) and j < len(new):
        if old[i : i + _LOOKAHEAD] == new[j : j + _LOOKAHEAD]:
            yield i, j
            i, j = i + 1, j + 1
            continue
        matcher = SequenceMatcher(None, old[i : i + _WINDOW], new[j : j + _WINDOW], autojunk=False)
        blocks = matcher.get_matching_blocks()[:-1]
        # Matches near the far edge of the window may be accidents of where it was cut.
        trusted = [block for block in blocks if max(block.a, block.b) < _WINDOW // 2] or blocks[:1]
        for a, b, size in trusted:
            yield from zip(range(i + a, i + a + size), range(j + b, j + b + size), strict=True)
        a, b, size = trusted[-1] if trusted else (0, 0, _WINDOW)
        i, j = i + a + size, j + b + size
