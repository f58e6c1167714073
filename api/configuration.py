"""`[tool.unfluid]` in pyproject.toml."""

import difflib
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from packaging.version import VERSION_PATTERN

from ..sources.encoding import decode_loosely
from ..sources.errors import SourceError, os_failure
from ..sources.paths import common_folder, enclosing_folders, shortest

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


@dataclass(frozen=True)
class Configuration:
    #: The folder of the file, which `exclude` counts from.
    root: Path = Path()
    paddle: str | None = None
    target: Literal["2.6", "3"] = "2.6"
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    exclude: Sequence[str] = ()
    force_exclude: bool = False
    inline_helpers: bool = False
    modernize: bool = False


def _is_version(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(VERSION_PATTERN, value, re.VERBOSE | re.IGNORECASE))


def _is_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_KEYS: dict[str, tuple[Callable[[object], bool], str]] = {
    "paddle": (_is_version, 'a version in quotes, such as "1.8.5"'),
    "target": (lambda value: str(value) in ("2.6", "3"), '"2.6" or "3"'),
    "select": (_is_strings, "a list of rule names"),
    "ignore": (_is_strings, "a list of rule names"),
    "exclude": (_is_strings, "a list of patterns"),
    "force-exclude": (lambda value: isinstance(value, bool), "true or false"),
    "inline-helpers": (lambda value: isinstance(value, bool), "true or false"),
    "modernize": (lambda value: isinstance(value, bool), "true or false"),
}


def load_configuration(paths: Sequence[Path], file: Path | None = None) -> Configuration:
    """From `file`, or from the closest pyproject.toml with a `[tool.unfluid]` at or above the paths' common folder."""
    if file:
        table = _read_table(file)
        if table is None:
            raise SourceError(file, "has no [tool.unfluid] table")
        return _validated(table, file)
    for folder in enclosing_folders(common_folder(paths)):
        candidate = shortest(folder / "pyproject.toml")
        if os.path.isfile(candidate) and (table := _read_table(candidate)) is not None:
            return _validated(table, candidate)
    return Configuration()


def _read_table(file: Path) -> object:
    try:
        text = decode_loosely(file.read_bytes())
        tools = tomllib.loads(text).get("tool") if "unfluid" in text else None
    except OSError as error:
        raise os_failure(file, "read", error) from error
    except (ValueError, RecursionError) as error:
        raise SourceError(file, f"is not valid TOML: {error}") from error
    return tools.get("unfluid") if isinstance(tools, dict) else None


def _validated(table: object, file: Path) -> Configuration:
    if not isinstance(table, dict):
        raise SourceError(file, "tool.unfluid must be a table")
    settings: dict[str, Any] = {}
    for key, value in table.items():
        if key not in _KEYS:
            close = difflib.get_close_matches(key, _KEYS, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(_KEYS)}"
            raise SourceError(file, f"[tool.unfluid] has an unknown key {key!r}; {hint}")
        if "\N{REPLACEMENT CHARACTER}" in str(value):
            raise SourceError(file, f"[tool.unfluid] {key} holds text that is not UTF-8; save the file as UTF-8")
        is_valid, expected = _KEYS[key]
        if not is_valid(value):
            raise SourceError(file, f"[tool.unfluid] {key} must be {expected}, not {value!r}")
        settings[key.replace("-", "_")] = str(value) if key == "target" else value
    return Configuration(root=file.parent, **settings)
