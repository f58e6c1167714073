"""What each fluid function, and each dygraph layer, gives for its arguments."""

from collections.abc import Callable
from functools import reduce

from ..dialects import fluid_api
from ..program.literals import UNKNOWN
from .arguments import Arguments
from .facts import ANYTHING, BATCH, TENSOR, Facts, broadcast, several

Rule = Callable[[Arguments], Facts]

_FLOATS = TENSOR.typed(None, "float")
_INDICES = TENSOR.typed("int64").natural()


def layer_names(names: str) -> frozenset[str]:
    return frozenset(fluid_api.canonical(f"fluid.layers.{name}") for name in names.split())


def _data(call: Arguments) -> Facts:
    return call.with_dtype(TENSOR.shaped(call.integers("shape", none_as=BATCH), 1))


def _batched_data(call: Arguments) -> Facts:
    facts, appends = _data(call), call.value("append_batch_size")
    if facts.shape is None or BATCH in facts.shape or not appends:
        return facts
    if appends is UNKNOWN or None in facts.shape:  # A size that is not known here may be -1.
        return facts.shaped(None, len(facts.shape))
    return facts.shaped([BATCH, *facts.shape])


def _created(call: Arguments) -> Facts:
    return call.with_dtype(TENSOR.shaped(call.integers("shape"), 1))


def _filled(call: Arguments) -> Facts:
    return _created(call).natural(call.tensor("value").is_natural)


def _batch_size_like(call: Arguments) -> Facts:
    facts = _created(call)
    return facts.ranked(facts.rank, 1)


def _cast(call: Arguments) -> Facts:
    return call.with_dtype(call.first.like()).natural(call.first.is_natural)


def _like_first(call: Arguments) -> Facts:
    return call.first.like()


def _elementwise(call: Arguments) -> Facts:
    return broadcast(call.tensor("x"), call.tensor("y"))


def _reshaped(call: Arguments) -> Facts:
    source, sizes = call.first, call.integers("shape")
    facts = source.like().natural(source.is_natural)
    if sizes is None or "actual_shape" in call.supplied:
        return facts.shaped(None, 1)
    old = [*(source.shape or ()), *[None] * len(sizes)]
    inferred = BATCH if BATCH in old and 0 not in sizes else None
    # In a new shape, 0 keeps the old size and -1 takes what is left.
    shape = [inferred if size == -1 else size for size in sizes]
    return facts.shaped([old[axis] if sizes[axis] == 0 else size for axis, size in enumerate(shape)])


def _transposed(call: Arguments) -> Facts:
    source, order = call.first, call.integers("perm")
    if order is None:
        return _resized(call)
    sizes = dict(enumerate(source.shape or ()))
    return source.like().shaped([None if axis is None else sizes.get(axis) for axis in order])


def _resized(call: Arguments) -> Facts:
    """The same rank and elements, other sizes."""
    source = call.first
    return source.like().ranked(source.rank, source.least_rank).natural(source.is_natural)


def without_axes(source: Facts, axes: tuple[int | None, ...] | None, floor: int) -> Facts:
    """`floor` is the least rank of the result: a reduction keeps shape `[1]` where `squeeze` keeps none."""
    if not axes:
        return source.like().shaped(None, floor)
    if source.shape is None or None in axes:
        implied_ranks = [axis + 1 if axis >= 0 else -axis for axis in axes if axis is not None]
        least = max([source.least_rank, *implied_ranks])
        return source.like().shaped(None, max(least - len(axes), floor))
    gone = {axis % max(len(source.shape), 1) for axis in axes if axis is not None}
    return source.like().shaped([size for axis, size in enumerate(source.shape) if axis not in gone] or [1] * floor)


def reduced(call: Arguments) -> Facts:
    source, keeps = call.first, call.value("keep_dim")
    if keeps is UNKNOWN:
        return source.like().shaped(None, call.least_rank)
    if keeps:
        return _resized(call)
    if call.value("dim") is None:
        return source.like().shaped([1] * call.least_rank).natural(source.is_natural)
    return without_axes(source, call.integers("dim"), floor=call.least_rank).natural(source.is_natural)


def _unsqueezed(call: Arguments) -> Facts:
    source, axes = call.first, call.integers("axes")
    if source.shape is None or axes is None or None in axes:
        return source.like().shaped(None, source.least_rank + len(axes or [0]))
    shape = list(source.shape)
    for axis in axes:
        shape.insert((axis or 0) % (len(shape) + 1), 1)
    return source.like().shaped(shape)


def _joined(call: Arguments, added_axes: int = 0) -> Facts:
    """All parts have one rank and dtype, so what is known of any holds for the result."""
    parts = call.listed(call.first_name)
    rank = next((part.rank + added_axes for part in parts if part.rank), None)
    facts = TENSOR.ranked(rank, max([1, *(part.least_rank for part in parts)]) + added_axes if parts else 1)
    typed = max(parts, key=lambda part: (part.dtype is not None, part.family is not None), default=TENSOR)
    return facts.typed(typed.dtype, typed.family)


def _concatenated(call: Arguments) -> Facts:
    facts, axis, parts = _joined(call), call.integer("axis"), call.listed("input")
    if facts.shape is None:
        return facts.shaped(None, max(facts.least_rank, (axis or 0) + 1))
    is_batched = all(part.shape and part.shape[0] == BATCH for part in parts)
    return facts.shaped([BATCH, *facts.shape[1:]]) if is_batched else facts


def _summed(call: Arguments) -> Facts:
    parts = call.listed(call.first_name)
    return reduce(broadcast, parts).like() if parts else TENSOR


def _matrix_product(call: Arguments) -> Facts:
    left, right = call.tensor("x"), call.tensor("y")
    if min(left.least_rank, right.least_rank) < 2:
        return left.floating().shaped(None, max(left.least_rank - 1, right.least_rank - 1, 1))
    rank = max(left.rank, right.rank) if left.rank and right.rank else None
    return left.floating().ranked(rank, max(left.least_rank, right.least_rank))


def _fully_connected(call: Arguments) -> Facts:
    source, kept = call.first, call.integer("num_flatten_dims")
    if kept is None or kept < 1:
        return source.floating().shaped(None, 2)
    padded = [*(source.shape or ()), *[None] * kept]
    return source.floating().shaped([*padded[:kept], call.integer("size")])


def _with_last_size(facts: Facts, size: int | None, replaced: int) -> Facts:
    """With a new last axis, which takes the place of `replaced` old ones."""
    if facts.shape is None:
        return facts.shaped(None, max(facts.least_rank - replaced, 1) + 1)
    return facts.shaped([*facts.shape[: len(facts.shape) - replaced], size])


def _embedded(call: Arguments, replaced: int) -> Facts:
    width = (call.integers("size") or [None])[-1]
    return call.with_dtype(_with_last_size(call.first.like(), width, replaced))


def _one_hot(call: Arguments, replaced: int) -> Facts:
    return _with_last_size(call.first.like(), call.integer("depth"), replaced).typed("float32")


def _per_sample(call: Arguments) -> Facts:
    """A loss with one value for each row."""
    source = call.first
    return source.floating().shaped([source.shape[0] if source.shape else None, 1])


def _softmax_loss(call: Arguments) -> Facts:
    loss, with_softmax = _resized(call).floating(), call.value("return_softmax")
    if loss.shape and call.value("axis") == -1:
        loss = _with_last_size(call.first.floating(), 1, replaced=1)
    if with_softmax is UNKNOWN:
        return ANYTHING
    return several(loss, call.first.floating()) if with_softmax else loss


def _with_indices(call: Arguments) -> Facts:
    values = _resized(call)
    return several(values, values.typed("int64").natural())


def _image(rank: int) -> Rule:
    return lambda call: _batched(call.first_as_proved, rank)


def _batched(source: Facts, rank: int) -> Facts:
    return source.floating().shaped([source.shape[0] if source.shape else None, *[None] * (rank - 1)])


def _extreme_index(call: Arguments) -> Facts:
    return without_axes(call.first, call.integers("axis"), floor=0).typed("int64").natural()


_RULES: dict[str, Rule] = {
    "data": _batched_data,
    "zeros ones uniform_random gaussian_random create_parameter create_global_var": _created,
    "fill_constant": _filled,
    "fill_constant_batch_size_like uniform_random_batch_size_like gaussian_random_batch_size_like": _batch_size_like,
    "range linspace": lambda call: call.with_dtype(TENSOR.ranked(1)),
    "create_tensor": lambda call: call.with_dtype(TENSOR),
    "sequence_mask": lambda call: call.with_dtype(_with_last_size(call.first.like(), None, replaced=0)).natural(),
    "shape": lambda call: TENSOR.shaped([call.first.rank]).typed("int32").natural(),
    "size array_length": lambda call: _INDICES.shaped([1]),
    "cast": _cast,
    "assign scale pow abs square relu sign cumsum reverse increment zeros_like ones_like scatter scatter_nd_add "
    "logical_not lod_reset": _like_first,
    "sigmoid tanh exp log sqrt rsqrt sin cos acos asin atan floor ceil round reciprocal erf softplus softsign "
    "logsigmoid softmax leaky_relu relu6 elu selu gelu swish hard_swish hard_sigmoid brelu prelu clip "
    "dropout batch_norm layer_norm group_norm instance_norm l2_normalize label_smooth lrn affine_channel log_loss "
    "sigmoid_cross_entropy_with_logits huber_loss sequence_softmax": lambda call: call.first.floating(),
    "elementwise_add elementwise_sub elementwise_mul elementwise_div elementwise_max elementwise_min elementwise_pow "
    "elementwise_mod elementwise_floordiv logical_and logical_or logical_xor": _elementwise,
    "less_than less_equal greater_than greater_equal equal not_equal": lambda call: (
        _elementwise(call).typed("bool").natural()
    ),
    "square_error_cost": lambda call: broadcast(call.first, call.tensor("label")).floating(),
    "reduce_sum reduce_mean reduce_max reduce_min reduce_prod reduce_all reduce_any": reduced,
    "mean mse_loss dice_loss": lambda call: call.first.floating().shaped([1]),
    "accuracy": lambda call: TENSOR.shaped([1]).typed("float32"),
    "reshape": _reshaped,
    "transpose": _transposed,
    "flatten": lambda call: call.first.like().ranked(2),
    "squeeze": lambda call: without_axes(call.first, call.integers("axes"), floor=0),
    "unsqueeze": _unsqueezed,
    "slice strided_slice expand expand_as gather crop crop_tensor sequence_pool sequence_last_step "
    "sequence_first_step sequence_expand sequence_expand_as": _resized,
    "pad gather_nd": lambda call: call.first.like().shaped(None, 1),
    "concat": _concatenated,
    "stack": lambda call: _joined(call, added_axes=1),
    "sum sums": _summed,
    "split": lambda call: several(_resized(call)),
    "unstack": lambda call: several(without_axes(call.first, call.integers("axis"), floor=0)),
    "topk argsort": _with_indices,
    "argmax argmin": _extreme_index,
    "where": lambda call: _INDICES.shaped([None, call.first.rank]),
    "matmul": _matrix_product,
    "mul": lambda call: call.first.floating().shaped(None, 2),
    "fc": _fully_connected,
    "embedding": lambda call: _embedded(call, replaced=1),
    "one_hot": lambda call: _one_hot(call, replaced=1),
    "conv2d conv2d_transpose pool2d pad2d resize_bilinear resize_nearest": _image(4),
    "conv3d conv3d_transpose pool3d resize_trilinear": _image(5),
    "dynamic_gru sequence_conv": _image(2),
    "dynamic_lstm": lambda call: several(_batched(call.first, 2)),
    "cos_sim smooth_l1": _per_sample,
    "cross_entropy": lambda call: (
        call.tensor("label").like().typed(call.first.dtype, "float").ranked(call.tensor("label").rank, 1)
    ),
    "softmax_with_cross_entropy": _softmax_loss,
    "hard_shrink softshrink soft_relu stanh tanh_shrink thresholded_relu mish log1p clamp clip_by_norm "
    "add_position_encoding spectral_norm data_norm row_conv sigmoid_focal_loss temporal_shift shuffle_channel": (
        lambda call: call.first.floating()
    ),
    "flip roll tril triu sequence_reverse lod_append shard_index": _like_first,
    "index_select sequence_slice sequence_reshape": _resized,
    "index_sample sequence_unpad sequence_enumerate": lambda call: call.first.like().shaped(None, 1),
    "image_resize image_resize_short interpolate": lambda call: _resized(call).floating(),
    "grid_sampler deformable_conv pixel_shuffle space_to_depth maxout": _image(4),
    "roi_align roi_pool psroi_pool prroi_pool": lambda call: call.first_as_proved.floating().shaped([None] * 4),
    "log_softmax": lambda call: call.with_dtype(call.first) if "dtype" in call.supplied else call.first.floating(),
    "bmm dot addmm logsumexp kldiv_loss rank_loss margin_rank_loss bpr_loss npair_loss nce hsigmoid warpctc ssd_loss "
    "yolov3_loss linear_chain_crf bilinear_tensor_product iou_similarity box_coder box_clip affine_grid unfold "
    "fsp_matrix im2sequence multiclass_nms": lambda call: _FLOATS.shaped(None, 1),
    "crf_decoding autoincreased_step_counter": lambda call: _INDICES.shaped(None, 1),
    "isfinite is_empty": lambda call: TENSOR.typed("bool").natural(),
    "has_inf has_nan sampling_id": lambda call: TENSOR.natural(),  # The graph declares another dtype than they give.
}

FUNCTIONS: dict[str, Rule] = {
    **{f"fluid.layers.{name}": rule for names, rule in _RULES.items() for name in names.split()},
    "fluid.data": _data,
    "fluid.embedding": lambda call: _embedded(call, replaced=0),
    "fluid.one_hot": lambda call: _one_hot(call, replaced=0),
    "fluid.dygraph.to_variable": _like_first,
    "fluid.nets.simple_img_conv_pool": _image(4),
    "fluid.nets.img_conv_group": _image(4),
    "fluid.nets.sequence_conv_pool": _image(2),
}

_LAYERS: dict[str, Callable[[Facts], Facts]] = {
    "Linear": lambda source: source.floating().ranked(source.rank, max(source.least_rank, 1)),
    "Conv2D Conv2DTranspose Pool2D": lambda source: _batched(source, 4),
    "Conv3D Conv3DTranspose": lambda source: _batched(source, 5),
    "BatchNorm LayerNorm GroupNorm InstanceNorm Dropout PRelu": Facts.floating,
    "Embedding": lambda source: _with_last_size(_FLOATS.shaped(source.shape, source.least_rank), None, replaced=0),
}

LAYERS = {f"fluid.dygraph.{name}": rule for names, rule in _LAYERS.items() for name in names.split()}
