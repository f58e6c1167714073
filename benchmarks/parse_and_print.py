"""The floor for any whole-file libcst tool: parse every file of a folder and print it again."""

import contextlib
import sys
from pathlib import Path

import libcst

for path in Path(sys.argv[1]).rglob("*.py"):
    with contextlib.suppress(libcst.ParserSyntaxError, SyntaxError, UnicodeError):
        print(libcst.parse_module(path.read_bytes()).code)
