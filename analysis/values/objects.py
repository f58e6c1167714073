"""What kind of object a class or a library makes."""

from functools import cache

from ..dialects import fluid_api
from ..dialects.successors import PREDECESSORS
from ..flow.python_calls import WITHOUT_TENSORS
from ..program.names import Definition, lineage
from .facts import ANYTHING, DATA, OBJECT, Facts, Kind, Maker

LAYER_CLASSES = frozenset(
    f"fluid.dygraph.{name}"
    for name in (
        "Layer Sequential LayerList DataParallel Linear Conv2D Conv3D Conv2DTranspose Conv3DTranspose Embedding "
        "BatchNorm LayerNorm GroupNorm InstanceNorm SpectralNorm GRUUnit PRelu BilinearTensorProduct Pool2D Dropout FC"
    ).split()
)
_KINDS = {
    fluid_api.canonical(f"fluid.{name}"): kind
    for names, kind in {
        "Program default_main_program default_startup_program": Kind.PROGRAM,
        "Executor ParallelExecutor": Kind.EXECUTOR,
        "dygraph.StepDecay dygraph.MultiStepDecay dygraph.LambdaDecay": Kind.SCHEDULE,
        "dygraph.BackwardStrategy": Kind.STRATEGY,
        "ParamAttr WeightNormParamAttr core.PaddleTensor CompiledProgram layer_helper.LayerHelper": Kind.OBJECT,
    }.items()
    for name in names.split()
} | dict.fromkeys(LAYER_CLASSES, Kind.LAYER)
_OPTIMIZERS = ("fluid.optimizer.", "paddle.optimizer.")
_PLAIN_LIBRARIES = (
    *WITHOUT_TENSORS,
    *("tempfile.", "pathlib.", "tarfile.", "io.", "threading.", "configparser.", "easydict.", "absl.", "datetime."),
)


def bases_of(maker: Maker) -> set[str]:
    """The outside classes that a class is or derives from, by fluid's names where fluid had them."""
    ancestors = lineage(maker) if isinstance(maker, Definition) else [maker]
    return {PREDECESSORS.get(base, base) for base in ancestors if isinstance(base, str)}


def maker_order(maker: Maker) -> tuple[str, int]:
    """A key by which a set of makers is gone through in the same order in every run."""
    return (str(maker.module.path), maker.node.lineno) if isinstance(maker, Definition) else (str(maker), 0)


def project_classes(value: Facts) -> list[Definition]:
    """Those of the value's makers that the project defines, in the same order in every run."""
    return sorted((maker for maker in value.makers if isinstance(maker, Definition)), key=maker_order)


def instance_of(maker: Definition) -> Facts:
    """An object of a class of the project."""
    kinds = (kind for base in sorted(bases_of(maker)) if (kind := _kind_made_by(base)))
    return OBJECT.of_kind(next(kinds, Kind.OBJECT)).made_by(maker)


def made_by_outside(name: str) -> Facts:
    """What is known from the name alone of an outside class or function."""
    kind = _kind_made_by(name)
    return (OBJECT.of_kind(kind) if kind else outside_value(name)).made_by(name)


def outside_value(name: str) -> Facts:
    """A module or a member of one, such as `os.name` or `FLAGS.rate`."""
    return DATA if f"{name}.".startswith(_PLAIN_LIBRARIES) else ANYTHING


@cache
def _kind_made_by(name: str) -> Kind | None:
    if name.startswith(_OPTIMIZERS) and not name.startswith("paddle.optimizer.lr."):
        return Kind.OPTIMIZER
    return _KINDS.get(name)
