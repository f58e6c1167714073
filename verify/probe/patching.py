"""Putting the probe's functions around Paddle's."""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable


def around(original: Any, hook: Callable[..., Any]) -> Any:
    """A function that stands for `original` and calls `hook(original, *args, **kwargs)`."""

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return hook(original, *args, **kwargs)

    return wrapper


def wrap(owner: Any, name: str, hook: Callable[..., Any]) -> None:
    """Hooks an attribute of a class or module, if this version of Paddle has it."""
    if hasattr(owner, name):
        setattr(owner, name, around(getattr(owner, name), hook))


def replace_everywhere(replacements: list[tuple[Any, Any]]) -> None:
    """Replaces objects under every name that Paddle's modules have imported them by."""
    by_identity = {id(old): new for old, new in replacements if old is not None}
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] == "paddle" and module is not None:
            names = vars(module)
            for name in [name for name, value in names.items() if id(value) in by_identity]:
                names[name] = by_identity[id(names[name])]


def wrap_everywhere(*hooks: tuple[Any, Callable[..., Any]]) -> None:
    replace_everywhere([(function, around(function, hook)) for function, hook in hooks if function is not None])


def find(owner: Any, path: str) -> Any:
    """The attribute at a dotted path, or None where this version of Paddle lacks it."""
    for name in path.split("."):
        owner = getattr(owner, name, None)
    return owner


def argument(args: tuple[Any, ...], kwargs: dict[str, Any], position: int, *names: str) -> Any:
    if position < len(args):
        return args[position]
    return next((kwargs[name] for name in names if name in kwargs), None)


class Nesting:
    """Tells a hook whether it runs inside another call of its kind."""

    def __init__(self) -> None:
        self._depth = 0

    def __bool__(self) -> bool:
        return self._depth > 0

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, *exception: object) -> None:
        self._depth -= 1
