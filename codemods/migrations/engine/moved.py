"""Finding the declaration of a name, which for an internal of 2.x may be only a record of where it moved."""

from ....analysis.dialects import fluid_api, releases
from ....analysis.dialects.context import Target
from ....analysis.dialects.dialect import Dialect
from ....analysis.dialects.static_twins import LOADER_MAKERS, fluid_twin
from .declarations import REGISTRY, Declaration, Manual, Options

_NOTE = "an internal, which moved with the same arguments. Its results have not been compared with those before."
_NEED_THE_OLD_PROGRAM = ("paddle.static.quantization.", "paddle.static.amp.", "paddle.distributed.transpiler.")
"""On Paddle 3 these exist, but they edit operator descriptions, which its programs lack."""


def name_to_migrate(name: str, dialect: Dialect, target: Target) -> str:
    """Fluid's name for one outside fluid that the target needs rewritten in the same way."""
    twin = fluid_twin(name) if dialect.has_modern_names and not REGISTRY.declared(name, dialect) else None
    return twin if twin and (target == "3" or name in LOADER_MAKERS or releases.gone_part(name, target)) else name


def declaration_for(name: str, dialect: Dialect, target: Target) -> Declaration | None:
    declared = REGISTRY.covering(name, dialect)
    is_vague = not declared or (isinstance(declared.form, Manual) and fluid_api.is_module(declared.name))
    # Code for 1.x may have a branch for a name that only 2.x had.
    if not is_vague or not (dialect.has_modern_names or fluid_api.releases_that_added(name)):
        return declared
    owner = name
    while owner and not releases.successor(owner, target):
        owner = owner.rpartition(".")[0]
    successor = releases.successor(owner, target)
    if not successor or (target == "3" and successor.startswith(_NEED_THE_OLD_PROGRAM)):
        return declared
    member = name.removeprefix(owner)
    if member.startswith("._") and not member.startswith(".__"):
        advice = f"its class is now `{successor}`, which may lack this private member. Look up what replaces it there."
        return Declaration(name, "api", None, Manual(advice), (), Options(), family="moved")
    options = Options(note=_NOTE, as_class=successor, as_base=successor)
    return Declaration(owner, "api", None, successor, (), options, family="moved")
