"""Modern calls, by the fluid API whose work each does. A half-migrated project mixes the two."""

import re
from functools import cache
from typing import NamedTuple

from . import fluid_api
from .signatures import Signature, parse_signature


def _same_name(home: str, names: str, parameters: str = "", old_home: str = "layers.") -> dict[str, str]:
    return {f"{home}.{name}": f"{old_home}{name}{parameters}" for name in names.split()}


_F = "paddle.nn.functional"
_STATIC_LAYERS = "conv2d conv3d conv2d_transpose conv3d_transpose batch_norm layer_norm group_norm instance_norm prelu"
_SEQUENCE_LAYERS = """sequence_pool sequence_first_step sequence_last_step sequence_conv sequence_softmax sequence_pad
    sequence_unpad sequence_concat sequence_slice sequence_expand sequence_expand_as sequence_reshape sequence_reverse
    sequence_enumerate sequence_scatter row_conv"""
_LOD_HELPERS = """dynamic_lstm dynamic_lstmp dynamic_gru lod_reset lod_append im2sequence beam_search crf_decoding
    ctc_greedy_decoder generate_proposals generate_proposal_labels multiclass_nms linear_chain_crf warpctc chunk_eval
    edit_distance"""
_LOD_HELPERS_ON_3 = {
    "reset_lod": "lod_reset",
    "append_lod": "lod_append",
    "image_sequences": "im2sequence",
    "sequence_lstm": "dynamic_lstm",
    "sequence_lstmp": "dynamic_lstmp",
    "sequence_gru": "dynamic_gru",
    "crf_loss": "linear_chain_crf",
    "crf_decode": "crf_decoding",
    "count_chunks": "chunk_eval",
    "sequence_ctc_loss": "warpctc",
    "ctc_greedy_decode": "ctc_greedy_decoder",
    "sequence_edit_distance": "edit_distance",
    "beam_search_step": "beam_search",
    "lod_generate_proposals": "generate_proposals",
    "lod_proposal_labels": "generate_proposal_labels",
    "lod_multiclass_nms": "multiclass_nms",
}
_PROGRAMS = """Program program_guard default_main_program default_startup_program Executor CompiledProgram BuildStrategy
    ExecutionStrategy"""
_FLOAT_FUNCTIONS = "tanh exp log sqrt rsqrt sin cos acos asin atan floor ceil round reciprocal erf clip"
_ACTIVATIONS = """relu sigmoid softplus softsign softmax leaky_relu relu6 elu selu gelu swish dropout label_smooth
    log_loss"""
_COMPARISONS = "less_than less_equal greater_than greater_equal equal not_equal logical_and logical_or logical_xor"
_ARITHMETIC = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "maximum": "max",
    "minimum": "min",
    "remainder": "mod",
    "floor_divide": "floordiv",
}
_REDUCTION = "(x as input, axis as dim=None, keepdim as keep_dim=False)"

# Each value is a fluid name. Parentheses hold the modern parameters, if those differ, with fluid's name after `as`.
# `support.` stands for unfluid's helpers.
_TABLE: dict[str, str] = {
    **_same_name("paddle.static", f"data {_PROGRAMS}", old_home=""),
    **_same_name("support", "Executor ParallelExecutor CompiledProgram DataFeeder", old_home=""),
    **_same_name("paddle.base", "DataFeeder create_lod_tensor", old_home=""),
    **_same_name("paddle.static.nn", f"{_STATIC_LAYERS} {_SEQUENCE_LAYERS} cond while_loop"),
    **_same_name("support", _SEQUENCE_LAYERS),
    **{f"support.{helper}": f"layers.{name}" for helper, name in _LOD_HELPERS_ON_3.items()},
    **_same_name("paddle.static.nn.control_flow", "While Switch"),
    **_same_name("support", f"{_STATIC_LAYERS} {_LOD_HELPERS} fc While Switch cond while_loop l2_normalize smooth_l1"),
    **_same_name("paddle", f"{_FLOAT_FUNCTIONS} abs square sign scale increment zeros_like ones_like logical_not"),
    **_same_name("paddle", f"cast assign transpose slice strided_slice scatter matmul unstack {_COMPARISONS}"),
    **_same_name("paddle", "zeros ones", "(shape, dtype='float32')"),
    **_same_name("paddle", "gather gather_nd", "(x as input, index)"),
    **_same_name("paddle", "squeeze unsqueeze", "(x as input, axis as axes=None)"),
    **_same_name("paddle", "argmax argmin", "(x, axis=None, keepdim=False)"),
    **_same_name(_F, f"{_ACTIVATIONS} square_error_cost softmax_with_cross_entropy sequence_mask"),
    **{f"paddle.{new}": f"layers.elementwise_{old}" for new, old in _ARITHMETIC.items()},
    **{f"paddle.{name}": f"layers.reduce_{name}{_REDUCTION}" for name in "mean max min prod all any".split()},
    **dict.fromkeys(("paddle.create_parameter", "support.create_parameter"), "layers.create_parameter"),
    **dict.fromkeys(("paddle.static.create_global_var", "support.create_global_var"), "layers.create_global_var"),
    **dict.fromkeys(("paddle.static.nn.embedding", "support.embedding"), "embedding"),
    **dict.fromkeys(("paddle.static.load_inference_model", "support.load_inference_model"), "io.load_inference_model"),
    **dict.fromkeys(("paddle.base.io.PyReader", "support.GeneratorLoader"), "io.PyReader"),
    **dict.fromkeys(
        ("paddle.base.io.DataLoader.from_generator", "support.from_generator"), "io.DataLoader.from_generator"
    ),
    **dict.fromkeys((f"{_F}.max_pool2d", f"{_F}.avg_pool2d", f"{_F}.adaptive_avg_pool2d"), "layers.pool2d(x as input)"),
    **dict.fromkeys(("support.larger_of", "support.smaller_of"), "layers.elementwise_max"),
    "paddle.sum": "layers.reduce_sum(x as input, axis as dim=None, dtype=None, keepdim as keep_dim=False)",
    "paddle.static.nn.fc": "layers.fc(x as input, size, num_flatten_dims=1)",
    "paddle.full": "layers.fill_constant(shape, fill_value as value, dtype='float32')",
    "paddle.arange": "layers.range(start=0, end=None, step=1, dtype=None)",
    "paddle.uniform": "layers.uniform_random",
    "paddle.reshape": "layers.reshape(x, shape)",
    "paddle.concat": "layers.concat(x as input, axis=0)",
    "paddle.stack": "layers.stack",
    "paddle.add_n": "layers.sums(inputs as input)",
    "paddle.split": "layers.split(x as input)",
    "paddle.tile": "layers.expand(x)",
    "paddle.flip": "layers.reverse",
    "paddle.topk": "layers.topk(x as input, k)",
    "paddle.nonzero": "layers.where(x as condition)",
    "paddle.shape": "layers.shape",
    "paddle.to_tensor": "dygraph.to_variable(data as value, dtype=None)",
    "paddle.ParamAttr": "ParamAttr",
    "paddle.base.dygraph.guard": "dygraph.guard",
    "paddle.disable_static": "dygraph.enable_dygraph",
    "paddle.base.core.EOFException": "core.EOFException",
    "paddle.distributed.ParallelEnv": "dygraph.ParallelEnv",
    "paddle.base.layer_helper.LayerHelper": "layer_helper.LayerHelper",
    f"{_F}.one_hot": "one_hot(x as input, num_classes as depth)",
    f"{_F}.cross_entropy": "layers.cross_entropy(input, label, weight=None, ignore_index=-100, reduction='mean')",
    "support.load_from_prefix": "io.load_inference_model",
    "support.LayerHelper": "layer_helper.LayerHelper",
    "support.input_data": "layers.data",
    "support.input_or_spec": "data",
    "support.lod_input": "data",
    "support.started_reader": "layers.create_py_reader_by_data",
    **dict.fromkeys(("support.StepCountingExecutor", "support.DataParallelExecutor"), "Executor"),
    **{f"support.{kind}Executor": "ParallelExecutor" for kind in ("SingleDevice", "AllDevices", "EveryDevice")},
    **dict.fromkeys(("support.with_data_parallel", "support.spread_over_devices"), "CompiledProgram"),
    "support.SequenceExecutor": "Executor",
    "support.ensure_tensor": "dygraph.to_variable",
    "support.use_dygraph": "dygraph.enable_dygraph",
    "support.divide_keeping_dtype": "layers.elementwise_div",
    "support.truncated_floor_divide": "layers.elementwise_floordiv",
    "support.truncated_remainder": "layers.elementwise_mod",
    "support.clip_strictly": "layers.clip",
    "support.topk_without_gradient": "layers.topk",
    **_same_name("paddle.nn", "Layer Sequential LayerList Linear Embedding Dropout", old_home="dygraph."),
    **_same_name("paddle.nn", "Conv2D Conv3D Conv2DTranspose Conv3DTranspose BatchNorm LayerNorm", old_home="dygraph."),
    **dict.fromkeys(
        ("paddle.nn.MaxPool2D", "paddle.nn.AvgPool2D", "paddle.nn.AdaptiveAvgPool2D", "support.PoolLayer"),
        "dygraph.Pool2D",
    ),
    **_same_name("paddle.optimizer.lr", "StepDecay MultiStepDecay LambdaDecay", old_home="dygraph."),
    "support.ScopedLayer": "dygraph.Layer",
    "paddle.DataParallel": "dygraph.DataParallel",
}
_RENAMED = re.compile(r"(\w+) as (\w+)")

PREDECESSORS = {name: fluid_api.canonical(f"fluid.{entry.partition('(')[0]}") for name, entry in _TABLE.items()}


class ModernParameters(NamedTuple):
    signature: Signature | None
    in_fluid: dict[str, str]
    """Fluid's name for each parameter that it called otherwise."""


@cache
def parameters_of_successor(name: str) -> ModernParameters:
    written = _TABLE[name].partition("(")[2].removesuffix(")")
    if not written:
        return ModernParameters(fluid_api.signature(PREDECESSORS[name]), {})
    return ModernParameters(parse_signature(_RENAMED.sub(r"\1", written)), dict(_RENAMED.findall(written)))
