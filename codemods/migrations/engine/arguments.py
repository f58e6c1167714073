"""A call's arguments by parameter name, also where they are unpacked from something certain."""

import ast
from dataclasses import dataclass

from ....analysis.dialects.signatures import BindingError, Signature
from ....analysis.program.module import Module
from ....analysis.usage.unpacking import certain_keys, written_members


class UncertainUnpacking(BindingError):
    """What a `*` or `**` argument holds cannot be seen."""


@dataclass(frozen=True)
class Argument:
    node: ast.expr
    """What the call evaluates."""
    key: str | int | None = None
    """The item of `node`, when that is unpacked with * or **."""
    is_synthetic: bool = False
    """The node is not in the file: it is fluid's default, or a wrapper's parameter."""


def bind_arguments(module: Module, call: ast.Call, signature: Signature) -> dict[str, Argument]:
    positional: list[Argument] = []
    keywords: list[tuple[str, Argument]] = []
    for value in call.args:
        if isinstance(value, ast.Starred):
            positional += _unpack(module, value.value).values()
        else:
            positional.append(Argument(value))
    for keyword in call.keywords:
        if keyword.arg:
            keywords.append((keyword.arg, Argument(keyword.value)))
        else:
            keywords += [(str(key), item) for key, item in _unpack(module, keyword.value).items()]
    return signature.bind(positional, keywords)


def _unpack(module: Module, packed: ast.expr) -> dict[str | int, Argument]:
    if (items := written_members(module, packed)) is not None:
        return {key: Argument(value) for key, value in items.items()}
    if (keys := certain_keys(module, packed)) is not None:
        return {key: Argument(packed, key) for key in keys}
    raise UncertainUnpacking(f"what `{ast.unparse(packed)[:40]}` holds is not certain")
