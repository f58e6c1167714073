"""Names outside fluid that were fluid's own objects in 2.x, and need the same forms: most of them only on Paddle 3."""

from . import fluid_api

_LAYERS = """batch_norm bilinear_tensor_product case cond conv2d conv2d_transpose conv3d conv3d_transpose crf_decoding
    create_parameter data_norm group_norm instance_norm layer_norm multi_box_head nce prelu py_func row_conv
    spectral_norm switch_case sequence_concat sequence_conv sequence_enumerate sequence_expand sequence_expand_as
    sequence_first_step sequence_last_step sequence_pad sequence_pool sequence_reshape sequence_reverse
    sequence_scatter sequence_slice sequence_softmax sequence_unpad"""
_HOMES = {
    "fluid": "BuildStrategy CompiledProgram ExecutionStrategy Executor ParallelExecutor Variable WeightNormParamAttr",
    "fluid.backward": "append_backward gradients",
    "fluid.io": "load load_program_state load_vars save save_vars set_program_state",
    "fluid.layers": "accuracy auc create_global_var create_parameter py_func",
    "fluid.optimizer": "ExponentialMovingAverage",
}
LOADER_MAKERS = ("paddle.io.DataLoader.from_generator", "paddle.io.DataLoader.from_dataset")
"""Both targets have the class, but without these methods."""
_TWINS = {
    **{name: name.replace("paddle.", "fluid.") for name in LOADER_MAKERS},
    **{f"paddle.static.{name}": f"{home}.{name}" for home, names in _HOMES.items() for name in names.split()},
    **{f"paddle.static.nn.{name}": f"fluid.layers.{name}" for name in _LAYERS.split()},
    "paddle.static.nn.embedding": "fluid.embedding",
}
_LAYERS_THAT_RUN_ON_3 = frozenset("case cond create_parameter py_func spectral_norm switch_case".split())
_FAIL_ON_3 = frozenset(
    {f"paddle.static.nn.{name}" for name in (*_LAYERS.split(), "embedding", "deform_conv2d")}
    - {f"paddle.static.nn.{name}" for name in _LAYERS_THAT_RUN_ON_3}
    | {f"paddle.static.{name}" for name in ("CompiledProgram", "ExponentialMovingAverage", "create_global_var")}
)


def fails_on_3(name: str) -> bool:
    """Whether Paddle 3 has the name, but raises when it is called in its default mode."""
    return name in _FAIL_ON_3


def fluid_twin(name: str) -> str | None:
    """Fluid's name for it, also for a member such as `paddle.static.BuildStrategy.ReduceStrategy`."""
    owner = name
    while owner and owner not in _TWINS:
        owner = owner.rpartition(".")[0]
    return fluid_api.canonical(_TWINS[owner] + name.removeprefix(owner)) if owner else None
