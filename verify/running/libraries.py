"""A library, which has no script to run: its packages and the modules in them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...sources.discovery import discover
from ...sources.installations import package_holding
from ...sources.paths import absolute
from ..errors import CannotVerify
from .imports import real

#: What a library's repository holds beside its packages, and is no part of it.
_AROUND_A_LIBRARY = frozenset({"setup.py", "conftest.py", "noxfile.py", "docs", "doc", "tests", "test", "build"})


@dataclass(frozen=True)
class ModuleSet:
    #: The folders of the top packages.
    packages: tuple[Path, ...]
    #: The file of each module, by its dotted name.
    modules: dict[str, Path]
    #: Files of the packages that are not meant to be imported, such as `__main__.py`.
    left_out: tuple[Path, ...]


def library_among(files: Sequence[Path], folders: Sequence[Path]) -> list[Path]:
    """Those of `files` that make a library. None do if there is a script among them. `folders` are the named ones."""
    named = [absolute(folder) for folder in folders]
    own = [file for file in files if not _is_around_a_library(absolute(file), named)]
    return own if named and all(map(package_holding, own)) else []


def _is_around_a_library(file: Path, named: Sequence[Path]) -> bool:
    tops = [folder for folder in named if file.is_relative_to(folder) and not package_holding(folder / "__init__.py")]
    return any(file.relative_to(top).parts[0] in _AROUND_A_LIBRARY for top in tops)


def modules_below(folder: Path) -> ModuleSet:
    files = library_among(discover([folder]).files, [folder])
    if not files:
        raise CannotVerify(f"{folder}: is a folder, and not a package or a library; name the script to run")
    return module_set(files)


def module_set(files: Iterable[Path]) -> ModuleSet:
    packages: dict[str, Path] = {}
    modules: dict[str, Path] = {}
    left_out = []
    for file in map(absolute, files):
        package = package_holding(file)
        if package is None:
            raise CannotVerify(f"{file} is in no package; name the script to run with --entry 'SCRIPT ARGS'")
        if packages.setdefault(package.name, package) != package:
            raise CannotVerify(f"{packages[package.name]} and {package} have one name; verify each by itself")
        parts = file.relative_to(package.parent).with_suffix("").parts
        # A name that `import` cannot spell can still be loaded, unless it has a dot.
        is_hidden = file.stem != "__init__" and (file.with_suffix("") / "__init__.py").is_file()
        if file.suffix != ".py" or file.stem == "__main__" or is_hidden or any("." in part for part in parts):
            left_out.append(real(file))
        else:
            modules[".".join(parts).removesuffix(".__init__")] = real(file)
    if not modules:
        raise CannotVerify("there is no module to import; name the script to run with --entry 'SCRIPT ARGS'")
    return ModuleSet(tuple(packages.values()), dict(sorted(modules.items())), tuple(left_out))
