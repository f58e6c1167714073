"""Losses that Paddle no longer has in this form."""

from __future__ import annotations

import paddle
import paddle.nn.functional as F


def masked_binary_cross_entropy(
    logits: paddle.Tensor, label: paddle.Tensor, ignore_index: int = -100, normalize: bool = False
) -> paddle.Tensor:
    """The loss of each logit, 0 where the label is `ignore_index`; `normalize` divides by the number of the others."""
    counted = (label != ignore_index).astype(logits.dtype)
    counted.stop_gradient = True
    loss = F.binary_cross_entropy_with_logits(logits, label, reduction="none") * counted
    return loss / paddle.clip(paddle.sum(counted), min=1e-5) if normalize else loss


def smooth_l1(
    x: paddle.Tensor,
    y: paddle.Tensor,
    inside_weight: paddle.Tensor | None = None,
    outside_weight: paddle.Tensor | None = None,
    sigma: float | None = None,
) -> paddle.Tensor:
    """The smooth L1 loss of each sample, summed over its elements, with shape [N, 1]."""
    squared = 1.0 if sigma is None else float(sigma) ** 2
    inside, outside = 1.0, 1.0
    if inside_weight is not None and outside_weight is not None:  # One without the other is ignored.
        inside, outside = inside_weight.detach(), outside_weight.detach()
    difference = (x - y) * inside
    loss = F.smooth_l1_loss(difference, paddle.zeros_like(difference), "none", delta=1 / squared) * squared * outside
    return paddle.sum(paddle.flatten(loss.unsqueeze(-1), 1), axis=1, keepdim=True)


def kl_divergence_loss(x: paddle.Tensor, target: paddle.Tensor, reduction: str) -> paddle.Tensor:
    """`F.kl_div` with shape [1] when it is reduced. Its own `batchmean` fails on an unknown batch size."""
    if reduction == "batchmean":
        return F.kl_div(x, target, "sum").reshape([1]) / paddle.shape(x)[0].astype(x.dtype)
    return paddle.atleast_1d(F.kl_div(x, target, reduction))


def bpr_loss(scores: paddle.Tensor, label: paddle.Tensor) -> paddle.Tensor:
    """The Bayesian personalized ranking loss of each row: its labelled item against each of the others."""
    chosen = F.one_hot(label.squeeze(-1), scores.shape[-1]).astype(scores.dtype)
    margins = scores - paddle.sum(scores * chosen, axis=-1, keepdim=True)
    return paddle.sum(F.softplus(margins) * (1 - chosen), axis=-1, keepdim=True) / (scores.shape[-1] - 1)
