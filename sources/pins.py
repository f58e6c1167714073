"""The version of Paddle that a project's requirements ask for."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from .encoding import read_loosely
from .limits import MAX_CODE_SIZE
from .paths import enclosing_folders

_FILE_NAME = re.compile(
    r"(.*requirement|constraints).*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile|environment.*\.ya?ml",
    re.IGNORECASE,
)
_CLAUSE = r"(?:===?|~=|[<>]=?|!=|[=^~])?\s*v?\d[\w.*+]*(?:-(?:alpha|beta|rc|a|b)\d*)?"
_REQUIREMENT = re.compile(
    rf"""
    (?<![\w./-]) paddlepaddle (?:[-_](?:gpu|tiny))? (?:\[[\w, -]*\])?
    (?: ["']? \s*=\s* (?:{{\s*version\s*=\s*)? ["']  # Pipfile and Poetry: name = "^1.8"
      | \s* \(? (?=[=<>~!])                          # pip: name==1.8.5, and conda: name=1.8.5
    )
    (?P<clauses> {_CLAUSE} (?:\s*,\s* {_CLAUSE})* )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Old GPU builds are installed by the address of their wheel, which is also what `pip freeze` then prints.
_WHEEL = re.compile(r"(?<![\w.-])paddlepaddle(?:_(?:gpu|tiny))?-(?P<clauses>\d[\w.]*)-[\w.-]+\.whl", re.IGNORECASE)
# Paddle's nightly builds all have this version.
_NIGHTLY = "0.0.0"
# A range that holds none of these keeps a project on fluid. The last stands for all that are to come.
_MODERN_RELEASES = ("2.0.0", "2.0.2", "2.1.3", "2.2.2", "2.3.2", "2.4.2", "2.5.2", "2.6.2", "3.3.1", "99")


@dataclass(frozen=True)
class Pin:
    path: Path
    line: int
    column: int
    line_text: str
    requirement: str
    specifiers: SpecifierSet

    @property
    def version(self) -> str | None:
        """The one release or series that is allowed, as `1.8.5` or `1.7`; None for a wider range."""
        for specifier in self.specifiers:
            version = Version(specifier.version.removesuffix(".*"))
            if specifier.operator == "==" and len(version.release) > 1:
                # GPU builds carry their CUDA version as a post-release: 1.8.5.post107.
                return version.base_version + "".join(map(str, version.pre or ()))
            if specifier.operator == "~=" and len(version.release) > 2:
                return f"{version.major}.{version.minor}"
        return None

    @property
    def is_fluid_era(self) -> bool:
        """Whether it keeps the project on 1.x or a pre-release of 2.0."""
        bounds = [Version(specifier.version.removesuffix(".*")) for specifier in self.specifiers]
        names_old = any(bound <= Version("2.0.0") for bound in bounds)
        return names_old and not any(self.specifiers.contains(release) for release in _MODERN_RELEASES)


class PinFinder:
    """Reads each folder's requirements once."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, list[Pin]] = {}
        self._nearest: dict[Path, list[Pin]] = {}

    def nearest(self, folder: Path) -> list[Pin]:
        """The pins of `folder`, or else of the closest folder above it in the same project."""
        if folder not in self._nearest:
            self._nearest[folder] = self._search_upwards(folder)
        return self._nearest[folder]

    def deciding_pin(self, folder: Path) -> Pin | None:
        """The pin that says which Paddle the code in `folder` runs on; None if there is none or they disagree."""
        pins = [pin for pin in self.nearest(folder) if pin.version]
        return pins[0] if len({pin.version for pin in pins}) == 1 else None

    def _search_upwards(self, start: Path) -> list[Pin]:
        for folder in enclosing_folders(start):
            if folder not in self._by_folder:
                self._by_folder[folder] = [pin for file in _pin_files(folder) for pin in _read_pins(file)]
            if self._by_folder[folder] or os.path.exists(folder / "setup.py"):
                return self._by_folder[folder]
        return []


def requirements_text(start: Path) -> str:
    """All that the requirement files of this folder, and of those above it in the project, say."""
    files = (file for folder in enclosing_folders(start) for file in _pin_files(folder))
    return "\n".join(read_loosely(file, MAX_CODE_SIZE) for file in files)


def _pin_files(folder: Path) -> list[Path]:
    files: list[Path] = []
    with suppress(OSError):
        files += (folder / name for name in os.listdir(folder) if _FILE_NAME.fullmatch(name))
        files += (folder / "requirements").glob("*.txt")
    return sorted(files)


def _read_pins(path: Path) -> Iterator[Pin]:
    for number, line in enumerate(read_loosely(path, MAX_CODE_SIZE).splitlines(), 1):
        yield from pins_in_line(path, number, line)


def pins_in_line(path: Path, number: int, line: str) -> Iterator[Pin]:
    code = line.partition("#")[0]
    for found in (*_REQUIREMENT.finditer(code), *_WHEEL.finditer(code)):
        with suppress(InvalidSpecifier):
            specifiers = SpecifierSet(",".join(map(_as_specifier, found["clauses"].split(","))))
            pin = Pin(path, number, found.start() + 1, line, found[0], specifiers)
            if pin.version != _NIGHTLY:
                yield pin


def _as_specifier(clause: str) -> str:
    version = clause.lstrip("=<>!~^ \t")
    operator = clause.removesuffix(version).strip()
    if operator == "^":
        return f">={version},=={version.split('.')[0]}.*"
    return {"": "==", "=": "==", "===": "==", "~": "~="}.get(operator, operator) + version
