"""What each fluid operator does with dtypes, flags and gradients. One that is not named here is differentiable.

An operator goes by the name of its function in `fluid.layers`; `op_types` gives its names in a real graph.
"""

from enum import Enum, auto
from functools import cache
from typing import NamedTuple


class Role(Enum):
    """What an operator's backward pass does with an argument."""

    GRADIENT = auto()
    NO_GRADIENT = auto()
    """An index or a label: it gets none, yet old Paddle builds the backward pass of whatever made it."""
    SETTING = auto()
    """A shape or the like, which fluid stops by itself."""
    UNSURE = auto()


class OperatorInput(NamedTuple):
    """An input of an operator, as code and as a real graph name it."""

    argument: str
    slot: str


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


UNKNOWN = "unknown"
PARAMETER = "parameter"
COMPARISON = "comparison"
"""`x > y`, which unlike `greater_than(x, y)` is born free."""

DATA = _names("data to_variable read_file")
CONSTANTS = _names(
    "fill_constant fill_constant_batch_size_like zeros ones zeros_like full full_like range arange eye diag"
)
_NAMED_COMPARISONS = _names("less_than less_equal greater_than greater_equal equal not_equal is_empty")
BORN_STOPPED = (
    DATA
    | CONSTANTS
    | _NAMED_COMPARISONS
    | _names(
        """detach topk one_hot sequence_mask sequence_enumerate hash shard_index array_length create_global_var randperm
        autoincreased_step_counter prior_box density_prior_box anchor_generator multiclass_nms matrix_nms
        locality_aware_nms detection_output retinanet_detection_output generate_proposals generate_proposal_labels
        generate_mask_labels collect_fpn_proposals"""
    )
)
ARG_EXTREMES = _names("argmax argmin")
SELECTIONS = ARG_EXTREMES | _names("topk argsort where nonzero multiclass_nms matrix_nms locality_aware_nms")
"""They pick the best of some scores, as decoding does."""
_BOOLEAN = _NAMED_COMPARISONS | _names(
    "comparison logical_and logical_or logical_xor logical_not reduce_all reduce_any has_inf has_nan isfinite"
)
RANDOM = _names(
    """uniform_random gaussian_random uniform_random_batch_size_like gaussian_random_batch_size_like randn randint
    randperm sampling_id random_crop"""
)
NEVER_DIFFERENTIATED = (
    ARG_EXTREMES
    | _NAMED_COMPARISONS
    | _names("shape one_hot sequence_mask accuracy auc where fill_constant_batch_size_like zeros_like range detach")
)
"""They read tensors and give them no gradient, whatever the version and the flags."""
DISCRETE_ARITHMETIC = ("elementwise_mod", "elementwise_floordiv", "logical_not", "reduce_any")
"""They have no gradient, yet a dialect that `enters_gradient_free_operators` waits for one from them."""
WITHOUT_GRADIENT = (
    BORN_STOPPED
    | NEVER_DIFFERENTIATED
    | frozenset(DISCRETE_ARITHMETIC)
    | _BOOLEAN
    | RANDOM
    | _names(
        """size rank nonzero ones_like linspace mean_iou chunk_eval edit_distance crf_decoding ctc_greedy_decoder unique
        unique_with_counts iou_similarity box_coder box_clip bipartite_match target_assign yolo_box
        polygon_box_transform gather_tree parameter"""
    )
)
BORN_STOPPED |= {"argsort"}  # But it has a gradient, if it is freed.
RESULT_DTYPES = {
    **dict.fromkeys(_BOOLEAN, "bool"),
    **dict.fromkeys(("argmax", "argmin", "where", "nonzero", "size", "sampling_id", "crf_decoding"), "int64"),
    **dict.fromkeys(("shape", "rank"), "int32"),
    **dict.fromkeys(("one_hot", "embedding", "accuracy"), "float32"),
}
SPLITS = _names("split unstack")
WITH_INDICES = _names("topk argsort")
"""Their second result is a stopped int64 tensor."""
RESULT_COUNTS = {
    **dict.fromkeys(("lstm_unit", "dynamic_lstm", "dynamic_lstmp", "sequence_pad"), 2),
    **dict.fromkeys(("gru_unit", "lstm"), 3),
}
NOT_FOLLOWED = _names(
    """py_func rnn dynamic_decode array_read array_write create_array create_tensor
    tensor_array_to_tensor increment beam_search beam_search_decode multi_box_head rpn_target_assign
    retinanet_target_assign distribute_fpn_proposals meshgrid load"""
)
LAYOUT = _names(
    """reshape slice strided_slice transpose flatten squeeze unsqueeze expand split unstack stack concat gather cast
    assign lod_reset"""
)
"""They move values and compute nothing."""
LOSSES = _names(
    """cross_entropy softmax_with_cross_entropy sigmoid_cross_entropy_with_logits square_error_cost mse_loss smooth_l1
    linear_chain_crf nce hsigmoid warpctc"""
)

INDEX_INPUTS = {
    "gather": OperatorInput("index", "Index"),
    "gather_nd": OperatorInput("index", "Index"),
    "scatter": OperatorInput("index", "Ids"),
    "scatter_nd": OperatorInput("index", "Index"),
    "scatter_nd_add": OperatorInput("index", "Index"),
    "multiplex": OperatorInput("index", "Ids"),
    "embedding": OperatorInput("input", "Ids"),
    "roi_align": OperatorInput("rois", "ROIs"),
    "roi_pool": OperatorInput("rois", "ROIs"),
    "expand_as": OperatorInput("target_tensor", "target_tensor"),
}
LABEL_INPUTS = {
    **dict.fromkeys(
        _names(
            """cross_entropy softmax_with_cross_entropy sigmoid_cross_entropy_with_logits bpr_loss rank_loss
            margin_rank_loss sigmoid_focal_loss teacher_student_sigmoid_loss center_loss hsigmoid nce"""
        ),
        OperatorInput("label", "Label"),
    ),
    "log_loss": OperatorInput("label", "Labels"),
    "kldiv_loss": OperatorInput("target", "Target"),
}
INPUTS_WITHOUT_GRADIENT = INDEX_INPUTS | LABEL_INPUTS
_TRAINED_LABELS = _names("square_error_cost mse_loss huber_loss label_smooth")

TENSOR_PARAMETERS = _names(
    """x y X Y input inputs label logits index updates ref rois grid theta left right target target_tensor x_t
    hidden hidden_t_prev cell_t_prev condition"""
)
"""An unknown value that is passed as one of these is a tensor."""
_SETTINGS = _names(
    """shape actual_shape out_shape expand_times starts ends strides axes axis dim k depth maxlen num_or_sections
    offsets paddings start end step value name"""
)
_SELDOM_TRAINED = _names(
    """label labels index ids rois length sequence_length input_length label_length fg_num im_info img_size gt_box
    gt_boxes gt_label gt_score inside_weight outside_weight"""
)

_OP_TYPES = {
    "argmax": ("arg_max",),
    "argmin": ("arg_min",),
    "cross_entropy": ("cross_entropy", "cross_entropy2"),
    "dynamic_lstmp": ("lstmp",),
    "embedding": ("lookup_table", "lookup_table_v2"),
    "hsigmoid": ("hierarchical_sigmoid",),
    "one_hot": ("one_hot", "one_hot_v2"),
    "sums": ("sum",),
    "where": ("where_index",),
    "zeros_like": ("fill_zeros_like",),
}
_OPERATOR_OF_TYPE = {op_type: operator for operator, types in _OP_TYPES.items() for op_type in types}


def op_types(operator: str) -> tuple[str, ...]:
    """What a real graph may call the operator."""
    return _OP_TYPES.get(operator, (operator,))


def operator_of(op_type: str) -> str:
    """The inverse of `op_types`."""
    return _OPERATOR_OF_TYPE.get(op_type, op_type)


@cache
def role_of(operator: str, parameter: str) -> Role:
    if parameter in _SETTINGS:
        return Role.SETTING
    index_or_label = INPUTS_WITHOUT_GRADIENT.get(operator)
    if operator in WITHOUT_GRADIENT or (index_or_label and parameter == index_or_label.argument):
        return Role.NO_GRADIENT
    if operator == UNKNOWN or (parameter in _SELDOM_TRAINED and operator not in _TRAINED_LABELS):
        return Role.UNSURE
    return Role.GRADIENT


def is_loss(operator: str) -> bool:
    return operator in LOSSES or operator.lower().endswith("loss")
