"""All the packages that a program imports and its runtime lacks, so that the user can add them in one go."""

import ast
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...sources.errors import SourceError
from ...sources.syntax import parse
from ..runtimes.interpreters import absent_modules
from .trials import Side

_Block = ast.FunctionDef | ast.ClassDef | ast.With | ast.For | ast.While
_RUN_AT_IMPORT = (ast.ClassDef, ast.With, ast.For, ast.While)
#: A run on the CPU does not reach these, and what the index has under their names is something else.
_FOR_THE_GPU = ("nvidia", "tensorrt", "pycuda", "cupy")
#: Where the name to install is not the name to import.
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "Crypto": "pycryptodome",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "faiss": "faiss-cpu",
    "Levenshtein": "python-Levenshtein",
    "mpl_toolkits": "matplotlib",
    "PIL": "pillow",
    "pkg_resources": "setuptools<81",
    "ruamel": "ruamel.yaml",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    "zmq": "pyzmq",
}


def missing_modules(sides: Iterable[Side], first: str) -> list[str]:
    """`first`, on which a run failed, and what else the project imports without a fallback and a side lacks."""
    missing = {first.partition(".")[0]: None}
    for side in sides:
        missing |= dict.fromkeys(_absent(side, (*_RUN_AT_IMPORT, ast.FunctionDef)))
    return list(missing)


def missing_at_import(side: Side, first: Iterable[str]) -> list[str]:
    """The same for a library, none of whose functions is called."""
    return list(dict.fromkeys([*first, *_absent(side, _RUN_AT_IMPORT)]))


def _absent(side: Side, blocks: tuple[type[_Block], ...]) -> list[str]:
    names: set[str] = set()
    known = {"paddle", *_FOR_THE_GPU, *(path.stem for path in side.code.changes)}
    for path, source in side.code.project_sources.items():
        known.update(path.with_suffix("").parts)
        with suppress(SourceError):
            names.update(_imported(parse(source.text, path).body, blocks))
    library = side.code.entry.library
    beside = {package.parent for package in library.packages} if library else set()
    for folder in beside or {path.parent for path in side.code.project_sources} | {side.code.folder}:
        known.update(name for name in names if (folder / name).is_dir() or any(folder.glob(f"{name}.*")))
    return absent_modules(side.runtime.python, sorted(names - known))


def how_to_add(modules: Iterable[str]) -> str:
    packages = dict.fromkeys(_DISTRIBUTIONS.get(module, module) for module in modules)
    options = " ".join(f"--with {shlex.quote(package)}" for package in packages)
    return f"use --python or --requirements, or add: {options}"


def _imported(statements: list[ast.stmt], blocks: tuple[type[_Block], ...]) -> Iterator[str]:
    """Not under `try` or a test of Python's version, where an import is expected to fail at times."""
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.If) and not _tests_the_python(node.test):
            yield from _imported(node.body + node.orelse, blocks)
        elif isinstance(node, blocks):
            yield from _imported(node.body, blocks)


def _tests_the_python(test: ast.expr) -> bool:
    return any(word in ast.unparse(test) for word in ("PY2", "PY3", "version", "platform", "TYPE_CHECKING"))
