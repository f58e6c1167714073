"""Explains the errors of fluid code on a Paddle that has no fluid, and names the command that mends it."""

import os
import re
import shlex
from pathlib import Path

from ..sources.installations import installation_folder, package_holding

NO_FLUID = re.compile(r"No module named 'paddle\.fluid|'paddle' has no attribute 'fluid'|name 'fluid' from 'paddle'")
#: As Paddle 2.5 fails, which kept the package and removed most of its content.
_PART_OF_FLUID = re.compile(r"'paddle\.fluid[\w.]*' has no attribute|cannot import name '\w+' from 'paddle\.fluid")
#: A frame as Python, IPython 8, older IPython and pytest print it.
_FRAME = re.compile(r'File "(.+?\.py)", line |^File (.+?\.py):\d+|^(\S.*?\.py) in \S|^(\S+\.py):\d+: ', re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_INSTALLED = re.compile(r"(.*[/\\](?:site|dist)-packages[/\\]([^/\\]+))")
_NOT_PADDLES_USERS = re.compile(
    r"[/\\](?:(?:site|dist)-packages[/\\]paddle|lib[/\\](?:python[\d.]+[/\\])?importlib)[/\\]", re.I
)
_CAUSE = "Paddle 2.5 removed most of `paddle.fluid`, and 2.6 the rest."


def explain_missing_fluid(output: str) -> str | None:
    """`output` is an error, with or without its traceback. The files that it names may be on another machine."""
    text = _COLOUR.sub("", output)
    errors = [*NO_FLUID.finditer(text)] or [*_PART_OF_FLUID.finditer(text)]
    if not errors:
        return None
    traceback = text[: errors[-1].start()].rpartition("Traceback (most recent call last)")[2]
    files = [os.path.expanduser("".join(groups)) for groups in _FRAME.findall(traceback)]
    files = [file for file in files if not _NOT_PADDLES_USERS.search(file)]
    if not files:
        return (
            f"{_CAUSE} Rewrite the project or the installed package that uses it:\n\n"
            "    unfluid migrate FOLDER --write\n\n"
            "Given the whole traceback, unfluid names the folder: python SCRIPT 2>&1 | unfluid explain -"
        )
    installed = _INSTALLED.match(files[-1])
    paragraphs = _of_installed(installed[1], installed[2], files) if installed else _of_own_code(Path(files[-1]))
    if not NO_FLUID.search(text):
        paragraphs.append("This Paddle still has a part of fluid. The rewritten code needs Paddle 2.6 or later.")
    return "\n\n".join(paragraphs)


def _of_installed(package: str, name: str, files: list[str]) -> list[str]:
    options = " --target 3" if _has_paddle_3(Path(package)) else ""
    paragraphs = [
        f"The installed package {name.removesuffix('.py')} uses fluid, in {files[-1]}.\n{_CAUSE}",
        "If no later release of the package does without it, rewrite it where it is installed:",
        f"    unfluid migrate {_quoted(package)}{options} --write",
        "Add --verify to import each of its modules on both versions first. Reinstalling the package undoes it.",
    ]
    importers = {found[1]: None for found in map(_INSTALLED.match, files) if found and found[1] != package}
    if others := [each for each in importers if _names_fluid(Path(each))]:
        commands = "\n".join(f"    unfluid migrate {_quoted(each)}{options} --write" for each in others)
        paragraphs += ["It was imported through other code that names fluid:", commands]
    return paragraphs


def _of_own_code(file: Path) -> list[str]:
    folder = package_holding(file) if file.exists() else None
    return [
        f"{file} uses fluid.\n{_CAUSE} Rewrite its project:",
        f"    unfluid migrate {_quoted(str(folder or file.parent))} --write",
        "Name the project's top folder if that lies higher, and add --target 3 for Paddle 3. "
        "Without --write, it prints a diff.",
    ]


def _has_paddle_3(package: Path) -> bool:
    folder = installation_folder(package)
    return folder is not None and any(folder.glob("paddlepaddle*-3.*.dist-info"))


def _names_fluid(package: Path) -> bool:
    files = [package] if package.suffix == ".py" else package.rglob("*.py")
    try:
        return any(re.search(rb"paddle\.fluid|paddle import fluid", file.read_bytes()) for file in files)
    except OSError:
        return False


def _quoted(path: str) -> str:
    is_of_windows = re.match(r"[A-Za-z]:\\", path)
    return f'"{path}"' if is_of_windows else shlex.quote(path)
