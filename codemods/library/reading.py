"""The library's source, cut into top-level parts."""

import ast
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...analysis.dialects.signatures import Signature, signature_of
from ...analysis.program.scopes import TreeIndex, bound_name, end_position

MODULES = {
    "paddle": "paddle",
    "F": "paddle.nn.functional",
    "np": "numpy",
    **{name: name for name in "builtins collections contextlib copy functools itertools math numbers os".split()},
    **{name: name for name in "dis gc importlib logging operator pickle struct sys types warnings weakref".split()},
}
"""What templates and helpers may name without declaring it."""
MODULE_IMPORTS = {
    alias: f"import {dotted}" if alias == dotted else f"import {dotted} as {alias}" for alias, dotted in MODULES.items()
}


@dataclass(frozen=True)
class Part:
    name: str
    folder: str
    text: str
    references: frozenset[str]
    """The global names that it reads."""
    imports: Mapping[str, str]
    """The import statement that binds each of those that is imported."""
    signature: Signature | None
    base: str | None
    """The class whose constructor it inherits."""
    private_name: str | None
    """What it stands for, if it only names an internal of Paddle."""

    @property
    def is_pastable(self) -> bool:
        return self.folder != "paddle3" and not self.private_name


@cache
def parts() -> dict[str, Part]:
    """What migrations may use."""
    return _read("common", "paddle2", "paddle3")


@cache
def private_names() -> dict[str, str]:
    """The part that stands for each internal of Paddle."""
    return {part.private_name: part.name for part in parts().values() if part.private_name}


@cache
def repair_parts() -> dict[str, Part]:
    return _read("fluid")


def with_dependencies(names: Iterable[str], present: Container[str] = ()) -> list[Part]:
    """These parts and all that they refer to, each after what it needs; but not those that are present."""
    ordered: list[Part] = []
    seen: set[str] = set()

    def visit(name: str) -> None:
        if name in parts() and name not in seen and name not in present:
            seen.add(name)
            for reference in sorted(parts()[name].references):
                visit(reference)
            ordered.append(parts()[name])

    for name in sorted(names):
        visit(name)
    return ordered


def _read(*folders: str) -> dict[str, Part]:
    found: dict[str, Part] = {}
    for folder in folders:
        for path in sorted(Path(__file__).with_name(folder).glob("*.py")):
            for part in parts_in(path.read_text(encoding="utf-8"), folder):
                if found.setdefault(part.name, part) is not part:
                    raise ValueError(f"{path}: `{part.name}` is already defined in another module of the library")
    return found


def parts_in(text: str, folder: str = "") -> Iterable[Part]:
    tree, lines = ast.parse(text), text.split("\n")
    index = TreeIndex(tree)
    imports = dict(_imports_of(tree))
    free: dict[int, list[str]] = defaultdict(list)
    for item in index.by_type[ast.Name]:
        if isinstance(item, ast.Name) and index.scope_of[item].owner(item.id) in (index.globals, None):
            free[item.lineno].append(item.id)
    for node in tree.body:
        name = _defined_name(node)
        if name:
            first = min(item.lineno for item in [node, *getattr(node, "decorator_list", ())]) - 1
            while first and lines[first - 1].startswith("#"):
                first -= 1
            own_lines = range(first + 1, end_position(node)[0] + 1)
            references = frozenset(each for line in own_lines for each in free.get(line, ())) - {name}
            used = {key: imports[key] for key in references if key in imports}
            code = "\n".join(lines[first : node.end_lineno])
            yield Part(
                name, folder, code, references, used, _signature(node), _inherited_from(node), _private_name(node)
            )


def _imports_of(tree: ast.Module) -> Iterable[tuple[str, str]]:
    for node in tree.body:
        if isinstance(node, ast.Import):
            yield from ((bound_name(alias), ast.unparse(ast.Import([alias]))) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (
                (bound_name(alias), ast.unparse(ast.ImportFrom(node.module, [alias], 0))) for alias in node.names
            )


def _defined_name(node: ast.stmt) -> str | None:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node.name
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return target.id if isinstance(target, ast.Name) else None


def _private_name(node: ast.stmt) -> str | None:
    value = ast.unparse(node.value) if isinstance(node, ast.Assign) and isinstance(node.value, ast.Attribute) else ""
    return value if value.startswith("paddle.base.") else None


def _signature(node: ast.stmt) -> Signature | None:
    if isinstance(node, ast.ClassDef):
        node = next((item for item in node.body if getattr(item, "name", "") == "__init__"), node)
    return signature_of(node.args) if isinstance(node, ast.FunctionDef) else None


def _inherited_from(node: ast.stmt) -> str | None:
    if isinstance(node, ast.ClassDef) and len(node.bases) == 1 and _signature(node) is None:
        return ast.unparse(node.bases[0])
    return None
