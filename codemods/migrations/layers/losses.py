"""Losses. Fluid's give one value for each sample, where Paddle's average by default."""

from ....analysis.program.outline import outline_of
from ..engine import Call, Example, api, manual, mapping
from ..tensors.single_numbers import single_number, with_one_axis

_PAIRS = {"left": "float32[N,1]", "right": "float32[N,1]", "order": "float32[N,1] = [1, -1, -1, 1]"}


@mapping(
    "layers.cross_entropy",
    "layers.cross_entropy(layers.softmax(x), prob, soft_label=True, ignore_index=255)",
    "layers.cross_entropy(prob, label), layers.cross_entropy(input=pos, label=layers.reshape(label, [-1]))",
    "layers.cross_entropy(layers.softmax(x), prob, soft_label=True)",
    Example("layers.cross_entropy(prob, label, ignore_index=2)", {"label": "int64[N,1] = [2, 0, 5, 2]"}),
    Example("layers.cross_entropy(layers.softmax(seq), tags)", {"tags": "int64[N,5,1] in 0..6"}),
    drop="ignore_index",
)
def cross_entropy(call: Call) -> str:
    """`F.cross_entropy` of probabilities, not averaged. With soft labels `ignore_index` did nothing, and goes."""
    soft_label = call.literal("soft_label")
    if soft_label is True:
        ignoring = ""
    elif soft_label is False or call.is_default("ignore_index"):
        ignoring = "ignore_index=ignore_index,"
    else:
        ignoring = "ignore_index=-100 if soft_label else ignore_index,"
    return f"F.cross_entropy(input, label, soft_label=soft_label, {ignoring} reduction='none', use_softmax=False)"


api("layers.square_error_cost", "F.square_error_cost", "layers.square_error_cost(input=x, label=y)")
single_number("layers.mse_loss", "F.mse_loss(input, label)", "layers.mse_loss(x, y)")
api(
    "layers.log_loss",
    "F.log_loss",
    Example(
        "layers.log_loss(p, t), layers.log_loss(input=p, label=t, epsilon=0.1)",
        {"p": "float32[N,1] in 0.1..0.9", "t": "float32[N,1] = [1, 0, 0, 1]"},
    ),
)
api(
    "layers.huber_loss",
    "F.smooth_l1_loss(input, label, reduction='none', delta=delta)",
    Example("layers.huber_loss(left, right, 0.5), layers.huber_loss(left, right, delta=2.0)", _PAIRS),
)
api(
    "layers.rank_loss",
    "F.binary_cross_entropy_with_logits(left - right, label, reduction='none', name=name)",
    Example("layers.rank_loss(layers.cast(order > 0, 'float32'), left, right)", _PAIRS),
)
api(
    "layers.margin_rank_loss",
    "F.relu(margin - (left - right) * label.detach(), name=name)",
    Example("layers.margin_rank_loss(order, left, right), layers.margin_rank_loss(order, left, right, 1.0)", _PAIRS),
)
single_number(
    "layers.dice_loss",
    "F.dice_loss(input, label, epsilon=epsilon, name=name)",
    "layers.dice_loss(prob, label), layers.dice_loss(prob, label, 0.1)",
)
single_number(
    "layers.npair_loss",
    "F.npair_loss(anchor, positive, labels, l2_reg=l2_reg)",
    Example(
        "layers.npair_loss(m, n, classes), layers.npair_loss(m, n, classes, 0.1)",
        {"m": "float32[4,3]", "n": "float32[4,3]", "classes": "float32[4] = [0, 1, 0, 2]"},
        gradients=False,
    ),
)
api("layers.bpr_loss", "support.bpr_loss(input, label)", "layers.bpr_loss(x, label)", drop="name")
api(
    "layers.label_smooth",
    "F.label_smooth(label, prior_dist=prior_dist, epsilon=epsilon, name=name)",
    "layers.label_smooth(layers.one_hot(label, 6)) * x",
    Example("layers.label_smooth(prob, layers.reshape(v, [1, 6]), 0.3, 'float32')", gradients=False),
    drop="dtype",
)


@mapping(
    "layers.smooth_l1",
    "layers.smooth_l1(layers.reshape(x, [-1, 6]) * 2, y), layers.smooth_l1(x, layers.reshape(y, [-1, 6]), sigma=1.0)",
    "layers.smooth_l1(x, y), layers.smooth_l1(seq, seq * 0.2), layers.smooth_l1(seq, seq * 0.2, sigma=3.0)",
    "layers.smooth_l1(x, y, inside_weight=pos, outside_weight=prob, sigma=2.0)",
)
def smooth_l1(call: Call) -> str:
    """`F.smooth_l1_loss` summed over each row; a helper for weights or a `sigma`."""
    is_usual = call.is_default("inside_weight") and call.is_default("outside_weight")
    if is_usual and call.literal("sigma") in (None, 1):
        rows = "" if any(call.value(each).reliable.rank == 2 for each in "xy") else ".flatten(1)"
        return f"F.smooth_l1_loss(x, y, reduction='none'){rows}.sum(axis=1, keepdim=True)"
    return "support.smooth_l1(x, y, inside_weight=inside_weight, outside_weight=outside_weight, sigma=sigma)"


@mapping(
    "layers.cos_sim",
    "layers.cos_sim(x, y), layers.cos_sim(X=layers.reshape(x, [-1, 6]), Y=layers.reshape(v, [1, 6]))",
    "layers.cos_sim(seq, seq + 1)",
)
def cos_sim(call: Call) -> str:
    """`F.cosine_similarity` of the flattened samples, with shape `[N, 1]`."""
    if not outline_of(call.module).apis.isdisjoint(("fluid.layers.reduce_max", "fluid.layers.reduce_min")):
        call.note(
            "equal rows may now differ in their last bit. A maximum over them, as of repeated negative samples, then "
            "passes the gradient to one row, where 1.8.5 passed it to each."
        )
    is_flat = 2 in (call.proved("X").rank, call.proved("Y").rank)
    operands = "X, Y" if is_flat else "X.flatten(1), Y.flatten(1)"
    return f"F.cosine_similarity({operands}).unsqueeze(1)"


@mapping(
    "layers.softmax_with_cross_entropy",
    "layers.softmax_with_cross_entropy(x, label)",
    "layers.softmax_with_cross_entropy(logits=x, label=prob, soft_label=True)",
    Example("layers.softmax_with_cross_entropy(x, label, return_softmax=True)", gradients=False),
    Example("layers.softmax_with_cross_entropy(seq, tags, axis=1)", {"tags": "int64[N,1,6] in 0..5"}),
    Example(
        "layers.softmax_with_cross_entropy(x, label, ignore_index=255, numeric_stable_mode=False)",
        {"label": "int64[N,1] = [255, 0, 5, 2]"},
        gradients=False,
    ),
    drop="numeric_stable_mode",
)
def softmax_with_cross_entropy(call: Call) -> str:
    """`F.softmax_with_cross_entropy`, which still gives one loss for each sample."""
    if not call.is_default("ignore_index"):
        call.note("1.8.5 on the CPU sent a gradient to ignored samples too; now they get none.")
    return (
        "F.softmax_with_cross_entropy(logits, label, soft_label=soft_label, ignore_index=ignore_index, "
        "return_softmax=return_softmax, axis=axis)"
    )


@mapping(
    "layers.sigmoid_cross_entropy_with_logits",
    "layers.sigmoid_cross_entropy_with_logits(x, pos)",
    Example(
        """
        [
            layers.sigmoid_cross_entropy_with_logits(left, order, ignore_index=-1),
            layers.sigmoid_cross_entropy_with_logits(x=left, label=order, ignore_index=-1, normalize=True),
            layers.sigmoid_cross_entropy_with_logits(x, pos, normalize=True),
        ]
        """,
        _PAIRS,
    ),
)
def sigmoid_cross_entropy_with_logits(call: Call) -> str:
    """`F.binary_cross_entropy_with_logits`, not averaged; a helper for `ignore_index` and `normalize`."""
    if call.is_default("ignore_index") and call.is_default("normalize"):
        return "F.binary_cross_entropy_with_logits(x, label, reduction='none', name=name)"
    call.ignore("name")
    return "support.masked_binary_cross_entropy(x, label, ignore_index=ignore_index, normalize=normalize)"


@mapping(
    "layers.kldiv_loss",
    "[layers.kldiv_loss(x, prob), layers.kldiv_loss(x, prob, 'none'), layers.kldiv_loss(x, prob, reduction='sum')]",
    Example("layers.kldiv_loss(x, prob, 'batchmean')"),
)
def kldiv_loss(call: Call) -> str:
    """`F.kl_div`, with shape `[1]` where it is reduced and something may read that axis."""
    reduction = call.literal("reduction")
    if reduction in ("none", "mean", "sum"):
        loss = "F.kl_div(x, target, reduction=reduction, name=name)"
        return loss if reduction == "none" else with_one_axis(call, loss)
    call.ignore("name")
    return "support.kl_divergence_loss(x, target, reduction)"


manual(
    "layers.teacher_student_sigmoid_loss",
    "Paddle has no function for it. Add two `F.binary_cross_entropy_with_logits` terms, one for the click that the "
    "label encodes and one for the teacher's score.",
)
manual(
    "layers.sampled_softmax_with_cross_entropy",
    "Paddle has no sampled softmax with this sampler. Use the full `F.softmax_with_cross_entropy`, or sample classes "
    "with `F.class_center_sample`.",
)
