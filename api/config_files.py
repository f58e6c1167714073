"""What a project's configuration files name of fluid: its paths, to import, and its results, to fetch."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ..analysis.dialects import fluid_api
from ..codemods.findings import Finding
from ..codemods.migrations import MANUAL_RULE, NOTE_RULE
from ..sources.encoding import read_loosely

#: A larger file is data.
_LARGEST = 256 * 1024
#: A whole value or a YAML tag, and so no word in a sentence.
_VALUE = r"""(?:^\s*|[:,\[=-]\s*|["'!])({})(?=\s*(?:["',(\[\]{{}}#]|$))"""
_PATH = re.compile(_VALUE.format(r"(?:paddle\.)?fluid\.[\w.:]*\w|paddle\.fluid"))
_TEMPORARY = re.compile(_VALUE.format(fluid_api.TEMPORARY.pattern))
_COMMENT = re.compile(r"(?:^|\s)[#;].*")
_IGNORED = re.compile(r"#\s*unfluid\s*:\s*ignore")
_ADVICE = "a path into fluid, which can no longer be imported. Name its successor, which `unfluid explain` shows."
_ADVICE_ON_NAMES = {
    "2.6": "rewritten layers may name their results otherwise. Check the `name` of the variable that is meant.",
    "3": "Paddle 3 gives intermediate values no names, so this finds nothing in a new graph. Use the variable itself.",
}


def fluid_in_configs(paths: Iterable[Path]) -> Iterator[Finding]:
    for name, place in _values(paths, _PATH, "fluid"):
        if name.startswith("paddle.") or fluid_api.signature(fluid_api.canonical(name)):
            yield replace(place, message=f"{name}: {_ADVICE}")


def temporaries_in_configs(paths: Iterable[Path], target: str) -> Iterator[Finding]:
    """Left to do on 3, and notes on 2.6. An export keeps the names of its results."""
    for name, place in _values(paths, _TEMPORARY, ".tmp_"):
        if "." in name and not name.startswith("save_infer_model/"):
            rule = MANUAL_RULE if target == "3" else NOTE_RULE
            yield replace(place, rule=rule, message=f"{name}: {_ADVICE_ON_NAMES[target]}")


def _values(paths: Iterable[Path], pattern: re.Pattern[str], sign: str) -> Iterator[tuple[str, Finding]]:
    """Each with its place. A file without the sign is not searched."""
    for path in paths:
        text = read_loosely(path, _LARGEST)
        for number, line in enumerate(re.split(r"\r\n?|\n", text) if sign in text else (), 1):
            code = line.rstrip() if path.suffix.lower() == ".json" else _COMMENT.sub("", line.rstrip())
            for found in () if _IGNORED.search(line) else pattern.finditer(code):
                place = Finding(
                    path=path,
                    line=number,
                    column=found.start(1) + 1,
                    end_line=number,
                    end_column=found.end(1) + 1,
                    rule=MANUAL_RULE,
                    message="",
                    fixable=False,
                    source_line=line.rstrip(),
                )
                yield found[1], place
