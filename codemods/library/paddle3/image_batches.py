"""The LoD of a detector's tensors, which holds one sequence of boxes for each image."""

from __future__ import annotations

import paddle

from .lod import lengths_of, sequence_pad, with_lengths


def box_counts(boxes: paddle.Tensor) -> paddle.Tensor:
    """The number of boxes in each image, which their LoD holds."""
    return lengths_of(boxes).astype("int32")


def pad_images(rows: paddle.Tensor) -> tuple[paddle.Tensor, paddle.Tensor]:
    """The rows of each image, padded with zeros, and their number."""
    return sequence_pad(rows, 0)


def cut_into_images(rows: paddle.Tensor, counts: paddle.Tensor) -> paddle.Tensor:
    """The rows with a LoD of `counts` for each image, as a constant for the backward pass."""
    if paddle.in_dynamic_mode():  # There nothing can read a LoD.
        return rows.detach()
    rows = with_lengths(rows, counts)
    rows.stop_gradient = True
    return rows
