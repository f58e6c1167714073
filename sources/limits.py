"""How large and how deep a file may be. Past these, parsers exhaust memory or overflow the C stack."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

MEBIBYTE = 1024 * 1024
MAX_CODE_SIZE = 1 * MEBIBYTE
MAX_NOTEBOOK_SIZE = 48 * MEBIBYTE  # with its outputs
MAX_DEPTH = 500

# libcst and black spend several frames on each level of a tree.
_RECURSION_LIMIT = 16 * MAX_DEPTH


@contextmanager
def room_for_deep_trees() -> Iterator[None]:
    """Let recursive code walk any tree that is within `MAX_DEPTH`."""
    previous = sys.getrecursionlimit()
    sys.setrecursionlimit(max(previous, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(previous)
