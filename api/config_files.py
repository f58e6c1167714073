"""Fluid's paths in the configuration files of a project, from which it imports by name."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..analysis.dialects import fluid_api
from ..codemods.findings import Finding
from ..codemods.migrations import MANUAL_RULE
from ..sources.encoding import read_loosely

#: A larger file is data.
_LARGEST = 256 * 1024
#: A whole value or a YAML tag, and so no word in a sentence.
_PATH = re.compile(
    r"""(?:^\s*|[:,\[=-]\s*|["'!])((?:paddle\.)?fluid\.[\w.:]*\w|paddle\.fluid)(?=\s*(?:["',(\[\]{}#]|$))"""
)
_COMMENT = re.compile(r"(?:^|\s)[#;].*")
_IGNORED = re.compile(r"#\s*unfluid\s*:\s*ignore")
_ADVICE = "a path into fluid, which can no longer be imported. Name its successor, which `unfluid explain` shows."


def fluid_in_configs(paths: Iterable[Path]) -> Iterator[Finding]:
    for path in paths:
        text = read_loosely(path, _LARGEST)
        for number, line in enumerate(re.split(r"\r\n?|\n", text) if "fluid" in text else (), 1):
            code = line.rstrip() if path.suffix.lower() == ".json" else _COMMENT.sub("", line.rstrip())
            for found in () if _IGNORED.search(line) else _PATH.finditer(code):
                if found[1].startswith("paddle.") or fluid_api.signature(fluid_api.canonical(found[1])):
                    yield Finding(
                        path=path,
                        line=number,
                        column=found.start(1) + 1,
                        end_line=number,
                        end_column=found.end(1) + 1,
                        rule=MANUAL_RULE,
                        message=f"{found[1]}: {_ADVICE}",
                        fixable=False,
                        source_line=line.rstrip(),
                    )
