"""The numbers in a line of text, without those that belong to a date, a duration, a path, a name or a version."""

import math
import re
from typing import NamedTuple

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NOT_RESULTS = re.compile(
    "|".join(
        (
            r"\x1b\[[\d;]*[A-Za-z]",  # colours
            r"(?:[A-Z][a-z]{2},? ){1,2} ?\d{1,2},? \d\d:\d\d:\d\d(?: \d{4})?",  # as `time.ctime` writes
            r"(?<![\d.])\d{4}[-/]\d\d[-/]\d\d(?:[-_T]\d\d[-_:]\d\d(?:[-_:]\d\d)?)?",
            r"(?<![\d.])(?:\d+ days?, |\d\d-\d\d )?\d+:\d\d:\d\d(?:[.,]\d+)?",
            r"(?<![\w.])v?\d+\.\d+\.\d+[\w.+]*",
            r"\b0x[0-9a-fA-F]+",
            # From the root or a dot, or with a suffix: `loss/train:0.5` and `3/10` are no paths.
            r"(?<![\w./\\])(?:~|\.{1,2}|[A-Z]:)?[/\\][\w.~@+-]*[A-Za-z_][\w./\\~@+-]*",
            r"(?<![\w./\\@+-])[\w./\\@+-]*[/\\][\w@+-]*[A-Za-z_][\w@+-]*[/\\][\w./\\@+-]*",
            r"(?<![\w./\\@+-])[\w./\\@+-]*\.(?:pd\w+|np[yz]|pkl|txt|json|csv|log|jpe?g|png|py|gz|tar|zip|ya?ml)\b",
            r"(?<=\],) +shape=\([\d, ]*\)",  # which numpy 2 adds to a shortened array
            r"\b(?:CUDAPlace|Place)\([\w:]*\)",
        )
    )
)
_FOUND = re.compile(rf"(?<![A-Za-z_\d])(?<![\w][.])({_NUMBER}|[-+]?(?:nan|inf)\b)(?![\d_]|\.\d)")
_UNIT_OF_TIME = re.compile(
    r" ?(?:[mµun]?s|secs?|seconds?|mins?|minutes?|h|hours?|\w+/s(?:ec)?|fps|[KMG]i?B|秒)(?![\w:=]| +[-+]?\d)"
)
_BRACKETS = re.compile(r"\[[^\[\]]*\]|^[^\[\]]*\]|\[[^\[\]]*$", re.MULTILINE)


class Number(NamedTuple):
    value: float
    text: str
    #: The largest finite one in the same row of an array, against which rounding is measured; else 0.
    neighbourhood: float

    @property
    def last_digit(self) -> float:
        """What one unit in its last place is worth."""
        mantissa, _, exponent = self.text.lower().partition("e")
        return float(f"1e{int(exponent or 0) - len(mantissa.partition('.')[2])}")

    @property
    def decimals(self) -> int:
        return len(self.text.lower().partition("e")[0].partition(".")[2])


def numbers_in(text: str) -> list[Number]:
    """A truth value counts too: libraries of different ages give a flag as `0` or as `False`."""
    text = re.sub(r"\b(?:(True)|False)\b", lambda found: "1" if found[1] else "0", _NOT_RESULTS.sub(" ", text))
    rows = [found.span() for found in _BRACKETS.finditer(text)]
    matches = [each for each in _FOUND.finditer(text) if not _UNIT_OF_TIME.match(text, each.end())]
    finite = [each for each in matches if math.isfinite(float(each[1]))]
    largest = {
        row: max((abs(float(each[1])) for each in finite if row[0] <= each.start() < row[1]), default=0) for row in rows
    }
    return [
        Number(float(each[1]), each[1], next((largest[row] for row in rows if row[0] <= each.start() < row[1]), 0))
        for each in matches
    ]


def wording_of(text: str) -> str:
    """What the lines that one statement prints have in common."""
    return "".join(re.findall(r"[^\W\d_]+", _FOUND.sub("", _NOT_RESULTS.sub("", text))))
