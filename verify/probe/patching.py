"""Putting the probe's functions around Paddle's."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import pathlib
import sys
from typing import Any, Callable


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


#: Entered while Paddle works on something of its own, which no hook is to see or change.
UNOBSERVED = Nesting()


def around(original: Any, hook: Callable[..., Any]) -> Any:
    """A function that stands for `original` and calls `hook(original, *args, **kwargs)`."""

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return original(*args, **kwargs) if UNOBSERVED else hook(original, *args, **kwargs)

    return wrapper


def wrap(owner: Any, name: str, hook: Callable[..., Any]) -> None:
    """Hooks an attribute of a class or module, if this version of Paddle has it."""
    if hasattr(owner, name):
        setattr(owner, name, around(getattr(owner, name), hook))


def hook_function(module: Any, name: str, hook: Callable[..., Any]) -> None:
    """Hooks a file function of the standard library, also where that keeps references of its own to it."""
    original = getattr(module, name)
    # A partial, unlike a function, does not become a method when a class stores it.
    hooked = functools.update_wrapper(functools.partial(hook, original), original)
    setattr(module, name, hooked)
    accessor = getattr(pathlib, "_NormalAccessor", None)  # before Python 3.11
    if accessor is not None and vars(accessor).get(name) is original:
        setattr(accessor, name, hooked)
    for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if original in supported:
            supported.add(hooked)


def when_imported(name: str, action: Callable[[Any], None], around_import: Any = contextlib.nullcontext) -> None:
    """Calls `action` with a module as soon as that is loaded, both inside the context that `around_import` gives."""

    def load(execute: Any, module: Any) -> None:
        with around_import():
            execute(module)
            action(sys.modules.get(name, module))

    class Watcher:
        def find_spec(self, wanted: str, path: Any = None, target: Any = None) -> Any:
            if wanted != name:
                return None
            sys.meta_path.remove(self)
            spec = importlib.util.find_spec(name)
            sys.meta_path.insert(0, self)
            if spec is not None and spec.loader is not None:
                vars(spec.loader)["exec_module"] = functools.partial(load, spec.loader.exec_module)
            return spec

    if name in sys.modules:
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, Watcher())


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
