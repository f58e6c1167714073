"""Reads Python's own command line."""

from __future__ import annotations

import getopt
from typing import NamedTuple

_OPTIONS = "bBdEiIOPqRsSuvxW:X:c:m:"


class PythonCommand(NamedTuple):
    #: "-c", "-m", "-" for standard input, or "" for a script.
    kind: str
    target: str
    arguments: list[str]


def parse_python_command(words: list[str]) -> PythonCommand | None:
    """None for what runs no program, such as `--version`. Options that only tune the interpreter are dropped."""
    # Word by word, since all that follows the program belongs to it.
    for end in range(1, len(words) + 1):
        try:
            options, rest = getopt.getopt(words[:end], _OPTIONS)
        except getopt.GetoptError as error:
            if f"{error.opt}:" in _OPTIONS and end < len(words):  # its value is the next word
                continue
            return None
        if rest:
            return PythonCommand("-", "", words[end:]) if rest == ["-"] else PythonCommand("", rest[0], words[end:])
        if options and options[-1][0] in ("-c", "-m"):
            return PythonCommand(*options[-1], words[end:])
    return PythonCommand("-", "", [])
