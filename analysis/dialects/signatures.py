"""Binding a call's arguments to parameter names."""

import ast
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile
from typing import TypeVar

T = TypeVar("T")


class BindingError(Exception):
    """The arguments do not fit the signature, or cannot be told apart."""


@dataclass(frozen=True)
class Signature:
    text: str
    positional: tuple[str, ...]
    keyword_only: tuple[str, ...]
    defaults: Mapping[str, ast.expr]
    is_open: bool
    """It has `*args` or `**kwargs`."""

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return self.positional + self.keyword_only

    def without(self, names: Collection[str]) -> "Signature":
        """What stood behind one of these can only be given by keyword, so that no argument takes another's place."""
        positional = list(takewhile(lambda name: name not in names, self.positional))
        others = [name for name in self.parameters if name not in names and name not in positional]
        words = positional + (["*", *others] if others else [])
        written = (f"{word}={ast.unparse(self.defaults[word])}" if word in self.defaults else word for word in words)
        return parse_signature(", ".join(written))

    def bind(self, positional: Iterable[T], keywords: Iterable[tuple[str, T]]) -> dict[str, T]:
        """The supplied arguments by parameter name, in the order written."""
        values = list(positional)
        if len(values) > len(self.positional):
            raise BindingError(f"it has {len(values)} positional arguments, and fluid names {len(self.positional)}")
        bound = dict(zip(self.positional, values, strict=False))
        for name, value in keywords:
            if name in bound:
                raise BindingError(f"`{name}` is given twice")
            if name not in self.parameters and "**" in self.text:
                raise BindingError(f"`{name}` is not one of its named arguments, and only those are rewritten")
            if name not in self.parameters:
                raise BindingError(f"fluid has no argument `{name}` here")
            bound[name] = value
        for name in self.parameters:
            if name not in bound and name not in self.defaults:
                raise BindingError(f"the argument `{name}` that fluid requires is missing")
        return bound

    def bind_call(self, call: ast.Call) -> dict[str, ast.expr]:
        keywords = [(keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg]
        if len(keywords) < len(call.keywords) or any(isinstance(value, ast.Starred) for value in call.args):
            raise BindingError("its arguments are unpacked with * or **")
        return self.bind(call.args, keywords)

    def bind_written(self, call: ast.Call) -> dict[str, ast.expr]:
        """The arguments whose parameter can be told, even if the call does not fit or unpacks others."""
        positional = takewhile(lambda value: not isinstance(value, ast.Starred), call.args)
        keywords = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        return dict(zip(self.positional, positional, strict=False)) | keywords


def signature_of(arguments: ast.arguments, *, skip_self: bool = False) -> Signature:
    positional = [argument.arg for argument in arguments.posonlyargs + arguments.args]
    keyword_only = [argument.arg for argument in arguments.kwonlyargs]
    defaults = dict(zip(reversed(positional), reversed(arguments.defaults), strict=False))
    defaults.update((name, value) for name, value in zip(keyword_only, arguments.kw_defaults, strict=True) if value)
    is_open = bool(arguments.vararg or arguments.kwarg)
    return Signature(ast.unparse(arguments), tuple(positional[skip_self:]), tuple(keyword_only), defaults, is_open)


@cache
def parse_signature(text: str) -> Signature:
    """Read a parameter list such as `x, axis=-1`."""
    function = ast.parse(f"lambda {text}: 0", mode="eval").body
    assert isinstance(function, ast.Lambda)
    return signature_of(function.args)
