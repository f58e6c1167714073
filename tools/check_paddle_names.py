"""Print each `paddle` name or keyword in the given files that the running Paddle lacks.

Usage: PYTHON_WITH_PADDLE check_paddle_names.py FILE_OR_FOLDER...
"""

import ast
import importlib
import inspect
import sys
from pathlib import Path


def find(dotted):
    found = importlib.import_module("paddle")
    for part in dotted.split(".")[1:]:
        if inspect.ismodule(found) and not hasattr(found, part):
            importlib.import_module(f"{found.__name__}.{part}")
        found = getattr(found, part)
    return found


def spelling(node, aliases):
    if isinstance(node, ast.Attribute):
        owner = spelling(node.value, aliases)
        return owner and f"{owner}.{node.attr}"
    return aliases.get(node.id) if isinstance(node, ast.Name) else None


def unknown_keywords(callee, call):
    try:
        parameters = inspect.signature(callee).parameters
    except (TypeError, ValueError):
        return []
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return []
    return [keyword.arg for keyword in call.keywords if keyword.arg and keyword.arg not in parameters]


def is_in_untaken_branch(node, parents, aliases):
    """A helper that serves both targets asks with `hasattr` which one it is on."""
    while node in parents:
        part, node = node, parents[node]
        test = node.test if isinstance(node, ast.If) and part is not node.test else None
        if getattr(getattr(test, "func", None), "id", "") == "hasattr":
            owner, name = spelling(test.args[0], aliases), getattr(test.args[1], "value", None)
            # What a value has cannot be told from here, so only the branch for its lack is checked.
            if (bool(owner) and exists(f"{owner}.{name}")) != (part in node.body):
                return True
    return False


def exists(dotted):
    try:
        find(dotted)
    except (AttributeError, ImportError):
        return False
    return True


def problems(tree):
    imported = [alias for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    aliases = {alias.asname: alias.name for alias in imported if alias.asname and alias.name.startswith("paddle.")}
    aliases["paddle"] = "paddle"
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    for node, parent in parents.items():
        name = spelling(node, aliases)
        if not name or isinstance(parent, ast.Attribute) or name.startswith("paddle.fluid"):
            continue
        try:
            found = find(name if isinstance(node.ctx, ast.Load) else name.rpartition(".")[0])
        except (AttributeError, ImportError):
            if not is_in_untaken_branch(node, parents, aliases):
                yield node.lineno, name
            continue
        if isinstance(parent, ast.Call) and parent.func is node:
            yield from ((node.lineno, f"{name}({keyword}=)") for keyword in unknown_keywords(found, parent))


def main(roots):
    for root in map(Path, roots):
        for path in sorted(root.rglob("*.py")) if root.is_dir() else [root]:
            try:
                tree = ast.parse(path.read_bytes())
            except (SyntaxError, ValueError):
                continue
            for line, name in problems(tree):
                print(f"{path}\t{line}\t{name}")


if __name__ == "__main__":
    main(sys.argv[1:])
