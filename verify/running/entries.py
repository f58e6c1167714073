"""What to run: a script, a notebook, a callable, a command or a library, and the inputs that the user declares."""

import math
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from ...sources.changes import Change
from ...sources.paths import absolute
from ..errors import CannotVerify
from ..options import VerifyOptions
from ..probe.python_command import parse_python_command
from .imports import files_of, real
from .libraries import ModuleSet, module_set, modules_below

_INPUT = re.compile(r"\s*([^=\s]+)\s*=\s*(float16|float32|float64|int32|int64|uint8|bool)\s*\[([\d\s,]*)\]\s*")
_MAX_ELEMENTS = 10**9
_CALLABLE = re.compile(r"(.+?\.(?:py|ipynb)):(.+)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PYTHON = re.compile(r"python[\d.]*(\.exe)?")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_OPERATORS = frozenset({"&&", "||", "2>&1"})
_SHELL_LINE = re.compile(rf"#!.*\b({'|'.join(_SHELLS)})\b".encode())
#: Not an indented one, which may have a fallback for when the file is run as a script.
_RELATIVE_IMPORT = re.compile(rb"^from\s+\.[\w.]*\s+import\b", re.MULTILINE)
_ACTS_AS_SCRIPT = re.compile(rb"^(?:if __name__\b|for |while |with )", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    #: The script, the notebook, the launch script, or the file of the module.
    path: Path
    callable: str | None = None
    arguments: tuple[str, ...] = ()
    #: The name for `python -m`, and the folder to start it in.
    module: str | None = None
    module_root: Path | None = None
    #: For a launch script: the shell, with its options.
    shell: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()
    #: What to import in place of running `path`, which is then the file of its first package.
    library: ModuleSet | None = None


def parse_entry(text: str | Path, arguments: Sequence[str] = ()) -> Entry:
    """`text` is a file, `module.py:callable` or a command, which `arguments` continue."""
    words = [*split_command(str(text)), *arguments]
    assignments = list(takewhile(lambda word: _ASSIGNMENT.match(word) and not os.path.exists(word), words))
    if len(assignments) == len(words):
        raise CannotVerify(f"{str(text)!r} names nothing to run")
    variables = tuple((name, value) for name, _, value in (each.partition("=") for each in assignments))
    entry = _entry_of(words[len(assignments) :])
    return replace(entry, variables=(*entry.variables, *variables))


def split_command(text: str) -> list[str]:
    """A file that exists needs no quotes around the spaces in its name."""
    found = _CALLABLE.fullmatch(text)
    if os.path.exists(text) or (found and os.path.isfile(found[1])):
        return [text]
    try:
        return shlex.split(text.replace("\\", "/") if os.name == "nt" else text)
    except ValueError as error:
        raise CannotVerify(f"{text}: {error}") from None


def _entry_of(words: list[str]) -> Entry:
    first, *rest = words
    name = os.path.basename(first)
    options = list(takewhile(lambda word: word.startswith("-"), rest))
    if not _OPERATORS.isdisjoint(words) or (name in _SHELLS and (len(options) == len(rest) or "-c" in options)):
        raise CannotVerify(f"{' '.join(words)}: put the shell's commands into a launch script, and name that")
    if name in _SHELLS:
        script, *arguments = rest[len(options) :]
        return Entry(_existing(script), arguments=tuple(arguments), shell=(first, *options))
    if _PYTHON.fullmatch(name) or (first.startswith("-") and not os.path.exists(first)):
        python_command = parse_python_command(words if first.startswith("-") else rest)
        if python_command is None or python_command.kind not in ("", "-m"):
            raise CannotVerify(f"{shlex.join(words)}: give Python a script or `-m MODULE` to run")
        if python_command.kind == "-m":
            return _module_entry(python_command.target, python_command.arguments)
        first, rest = python_command.target, python_command.arguments
    if os.path.isdir(first):
        return _library_entry(modules_below(Path(first)), rest)
    if (found := _CALLABLE.fullmatch(first)) and not os.path.isfile(first):
        return Entry(_existing(found[1]), found[2], tuple(rest))
    return _file_entry(_existing(first), tuple(rest))


def _library_entry(library: ModuleSet, arguments: Sequence[str]) -> Entry:
    if arguments:
        raise CannotVerify(f"{library.packages[0].name} is a library, which is imported and takes no arguments")
    # Each import is forked from that of its package, and threads of a maths library would not survive that.
    return Entry(library.packages[0] / "__init__.py", variables=(("OMP_NUM_THREADS", "1"),), library=library)


def _existing(name: str) -> Path:
    if not os.path.isfile(name):
        raise CannotVerify(f"{Path(name)}: {'is not a file' if os.path.exists(name) else 'no such file'}")
    return Path(name)


def _module_entry(module: str, arguments: Sequence[str]) -> Entry:
    for root in (Path(), *map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))):
        if files := files_of(root, f"{module}.__main__") or files_of(root, module):
            path = files[-1].relative_to(real(Path())) if files[-1].is_relative_to(real(Path())) else files[-1]
            return Entry(path, arguments=tuple(arguments), module=module, module_root=real(Path()))
    advice = "; name the script that it starts" if module.startswith("paddle.") else ""
    raise CannotVerify(f"-m {module}: no such module in the current folder or on PYTHONPATH{advice}")


def _file_entry(path: Path, arguments: tuple[str, ...]) -> Entry:
    start = b""
    with suppress(OSError), path.open("rb") as file:  # reading it as source will name the cause
        start = file.read(1 << 20)
    if (shell := _SHELL_LINE.match(start)) or path.suffix in (".sh", ".bash"):
        return Entry(path, arguments=arguments, shell=(shell[1].decode() if shell else "bash",))
    if path.suffix != ".py" or not _RELATIVE_IMPORT.search(start):
        return Entry(path, arguments=arguments)
    # Python refuses relative imports in a script, so this one is meant to be run as a module of its package.
    root = real(path).parent.parent
    while (root / "__init__.py").exists():
        root = root.parent
    module = ".".join(real(path).relative_to(root).with_suffix("").parts)
    return Entry(path, arguments=arguments, module=module, module_root=root)


def entry_of(changes: Iterable[Change], options: VerifyOptions) -> Entry:
    """The entry that the user names, else the one existing file that is rewritten, else the library."""
    if options.entry:
        return parse_entry(options.entry, options.arguments)
    existing = [change for change in changes if change.before is not None]
    if options.modules and not (len(existing) == 1 and _ACTS_AS_SCRIPT.search(existing[0].after)):
        return _library_entry(module_set(options.modules), options.arguments)
    if len(existing) != 1:
        raise CannotVerify(f"{len(existing)} files are rewritten; name the one to run with --entry 'SCRIPT ARGS'")
    return parse_entry(absolute(existing[0].path), options.arguments)


def parse_input(text: str) -> tuple[str, str, list[int]]:
    found = _INPUT.fullmatch(text)
    shape = [int(size) for size in re.findall(r"\d+", found[3])] if found else []
    if not found or not shape or 0 in shape:
        raise CannotVerify(f"--input {text!r} is not of the form 'x=float32[2,3,8,8]', with positive sizes")
    if math.prod(shape) > _MAX_ELEMENTS:
        raise CannotVerify(f"--input {text!r} is too large; a small batch proves as much")
    return found[1], found[2], shape
