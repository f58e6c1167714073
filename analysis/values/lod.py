"""Which results carry LoD, the lengths of the sequences whose steps are a tensor's rows."""

import ast

from ..dialects import fluid_api
from ..program.literals import literal
from ..program.module import Module, per_module
from .arguments import Arguments
from .fluid_results import layer_names

POOLS = layer_names("sequence_pool sequence_first_step sequence_last_step") | {"fluid.nets.sequence_conv_pool"}
_SOURCES = layer_names(
    "sequence_conv sequence_softmax sequence_concat sequence_slice sequence_expand sequence_expand_as sequence_unpad "
    "sequence_reshape sequence_reverse sequence_enumerate dynamic_lstm dynamic_lstmp dynamic_gru lod_reset lod_append "
    "im2sequence beam_search crf_decoding ctc_greedy_decoder generate_proposals generate_proposal_labels multiclass_nms"
)
_DENSE = layer_names(
    "sequence_pad mean transpose shape fill_constant fill_constant_batch_size_like create_parameter create_global_var "
    "zeros ones range linear_chain_crf warpctc gather uniform_random gaussian_random"
)
NEED_LOD = (
    POOLS
    | _SOURCES
    | layer_names("sequence_pad sequence_scatter linear_chain_crf warpctc chunk_eval edit_distance row_conv DynamicRNN")
    | {"fluid.create_lod_tensor"}
)
MAKE_LOD = layer_names(
    "sequence_unpad lod_reset lod_append im2sequence generate_proposals generate_proposal_labels multiclass_nms "
    "detection_output"
) | {"fluid.create_lod_tensor", "fluid.create_random_int_lodtensor"}
"""They give a LoD though no input has one."""


def gives_dense_result(name: str, call: Arguments) -> bool:
    """Any API that is not listed passes on the LoD of its first argument."""
    if name in _SOURCES or name in _DENSE:
        return name in _DENSE
    if name in POOLS:
        return not has_nested_lod(call.module)
    if name in fluid_api.INPUTS:
        return bool(call.value("lod_level") == 0)
    # Only what is proved is asked about LoD, so callers need not be followed for it.
    return not call.known.follows_callers and call.first.is_dense


@per_module
def has_nested_lod(module: Module) -> bool:
    """Pooling takes away one level only."""
    return any(word.arg == "lod_level" and literal(word.value) not in (0, 1) for word in module.nodes(ast.keyword))
