"""Finding the declaration of a name, which for an internal of 2.x may be only a record of where it moved."""

from ....analysis.dialects import fluid_api, releases
from ....analysis.dialects.context import Target
from ....analysis.dialects.dialect import Dialect
from .declarations import REGISTRY, Declaration, Manual, Options

_NOTE = "an internal, which moved with the same arguments. Its results have not been compared with those before."
_NEED_THE_OLD_PROGRAM = ("paddle.static.quantization.", "paddle.static.amp.", "paddle.distributed.transpiler.")
"""On Paddle 3 these exist, but they edit operator descriptions, which its programs lack."""


def declaration_for(name: str, dialect: Dialect, target: Target) -> Declaration | None:
    declared = REGISTRY.covering(name, dialect)
    is_vague = not declared or (isinstance(declared.form, Manual) and fluid_api.is_module(declared.name))
    if not dialect.has_modern_names or not is_vague:
        return declared
    owner = name
    while owner and not releases.successor(owner, target):
        owner = owner.rpartition(".")[0]
    successor = releases.successor(owner, target)
    if not successor or (target == "3" and successor.startswith(_NEED_THE_OLD_PROGRAM)):
        return declared
    options = Options(note=_NOTE, as_class=successor, as_base=successor)
    return Declaration(owner, "api", None, successor, (), options, family="moved")
