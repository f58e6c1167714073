"""Mask R-CNN's targets: the polygons of each proposal's object, drawn into the proposal."""

from __future__ import annotations

import paddle

from ..common.proposal_targets import at_most, is_among_first, marks_per_image, pixel_overlaps, places_in_turn
from .image_batches import cut_into_images, pad_images
from .lod import numbers_below, ones_of, owners_for, rows_from, starts_for, steps_for, with_lengths, without_lod


def outline_sizes(outlines: paddle.Tensor, objects: paddle.Tensor) -> tuple[paddle.Tensor, paddle.Tensor]:
    """The polygons of each object and the corners of each polygon. Their LoD is too deep for `lengths_of`."""

    def tally(owners: paddle.Tensor) -> paddle.Tensor:
        return paddle.bincount(without_lod(owners).flatten().astype("int64"))

    ones = ones_of(outlines)
    share = paddle._C_ops.sequence_softmax(ones).reciprocal().round().astype("float64").reciprocal()
    numbers = paddle.arange(objects).astype("float32").unsqueeze(1)
    return tally(paddle._C_ops.sequence_expand(numbers, ones, 1)), tally(paddle.floor(share.cumsum(0) - share / 2))


def rows_of_groups(counts: paddle.Tensor, groups: paddle.Tensor) -> tuple[paddle.Tensor, paddle.Tensor]:
    """All rows of the chosen groups, which have `counts` rows each, and for each row its place among `groups`."""
    sizes = paddle.gather(counts, groups)
    return rows_from(paddle.gather(starts_for(counts), groups), sizes), owners_for(sizes)


def first_rows_below(starts: paddle.Tensor, ends: paddle.Tensor, size: int) -> paddle.Tensor:
    """For each edge and column of a mask, the first row below the edge, or `size` if it does not cross that column.

    As in COCO's masks, an edge is drawn on a grid that is five times as fine, along its longer axis.
    """

    def snapped(values: paddle.Tensor) -> paddle.Tensor:
        return paddle.trunc(values + 0.5)

    starts, ends = snapped(starts.astype("float64") * 5), snapped(ends.astype("float64") * 5)
    extent = paddle.abs(ends - starts)
    is_flat = extent[:, :1] >= extent[:, 1:]
    is_forward = paddle.where(is_flat, starts[:, :1] <= ends[:, :1], starts[:, 1:] <= ends[:, 1:])
    x, y = paddle.split(paddle.where(is_forward, starts, ends), 2, axis=1)
    last_x, last_y = paddle.split(paddle.where(is_forward, ends, starts), 2, axis=1)
    column = paddle.arange(size, dtype="float64") * 5 + 2  # The mask's column lies between this fine one and the next.
    crosses = (paddle.minimum(x, last_x) <= column) & (column < paddle.maximum(x, last_x))

    rise = (last_y - y) / paddle.clip(last_x - x, min=1.0)
    flat_y = paddle.minimum(snapped(y + rise * (column - x)), snapped(y + rise * (column + 1 - x)))
    run = (last_x - x) / paddle.clip(last_y - y, min=1.0)
    steps = paddle.round((column + 0.5 - x) / paddle.where(run == 0, paddle.ones_like(run), run))
    has_crossed = (snapped(x + run * steps) > column) == (run > 0)
    fine_y = paddle.where(is_flat, flat_y, y + steps - has_crossed.astype("float64"))
    rows = paddle.clip(paddle.floor((fine_y + 2.5) / 5), 0, size)
    return paddle.where(crosses, rows, paddle.full_like(rows, size))


def drawn_objects(
    points: paddle.Tensor,
    polygon_counts: paddle.Tensor,
    corner_counts: paddle.Tensor,
    objects: paddle.Tensor,
    boxes: paddle.Tensor,
    size: int,
) -> paddle.Tensor:
    """For each box, the pixels inside any polygon of its object: [boxes, size * size]."""

    def added_up(rows: paddle.Tensor, owners: paddle.Tensor, groups: paddle.Tensor) -> paddle.Tensor:
        totals = paddle.zeros([paddle.shape(groups)[0], size * size], "int32")
        return paddle.scatter_nd_add(totals, owners.unsqueeze(1), rows)

    polygons, box_of_polygon = rows_of_groups(polygon_counts, objects)
    corners, polygon_of_corner = rows_of_groups(corner_counts, polygons)
    lengths = paddle.gather(corner_counts, polygons)
    steps = steps_for(lengths)
    following = corners - steps + (steps + 1) % paddle.gather(lengths, polygon_of_corner)

    frame = paddle.gather(boxes, paddle.gather(box_of_polygon, polygon_of_corner))
    sides = paddle.clip(frame[:, 2:] - frame[:, :2], min=1.0)
    starts, ends = ((paddle.gather(points, rows) - frame[:, :2]) * size / sides for rows in (corners, following))
    mask_rows = paddle.arange(size, dtype="float64").unsqueeze(1)
    is_below = (mask_rows >= first_rows_below(starts, ends, size).unsqueeze(1)).astype("int32").flatten(1)
    is_inside = added_up(is_below, polygon_of_corner, polygons) % 2
    return (added_up(is_inside, box_of_polygon, objects) > 0).astype("int32")


def mask_targets(
    im_info: paddle.Tensor,
    gt_classes: paddle.Tensor,
    is_crowd: paddle.Tensor,
    gt_segms: paddle.Tensor,
    rois: paddle.Tensor,
    labels_int32: paddle.Tensor,
    num_classes: int,
    resolution: int,
) -> tuple[paddle.Tensor, ...]:
    """The foreground proposals, their places in their images, and their masks, which are -1 for other classes.

    An image without foreground gives its first proposal, with nothing but -1.
    """
    (boxes, box_numbers), (classes, object_counts) = pad_images(rois), pad_images(gt_classes)
    boxes, labels = boxes / im_info[:, 2:3].unsqueeze(2), pad_images(labels_int32)[0].flatten(1)
    foreground = labels > 0
    stand_in = at_most(is_among_first(box_numbers, boxes) & (labels == 0), 1) & (marks_per_image(foreground) == 0)
    places, is_foreground, counts = places_in_turn(foreground, stand_in)

    points, (polygon_counts, corner_counts) = without_lod(gt_segms), outline_sizes(gt_segms, object_counts.sum())
    object_of_point = paddle.gather(owners_for(polygon_counts), owners_for(corner_counts))
    hulls = [
        paddle.geometric.segment_min(points, object_of_point),
        paddle.geometric.segment_max(points, object_of_point),
    ]
    hulls = pad_images(with_lengths(paddle.concat(hulls, axis=1), object_counts))[0]
    is_usable = (classes > 0) & (pad_images(is_crowd)[0] == 0)
    overlaps = (pixel_overlaps(boxes, hulls) + 1) * is_usable.astype(boxes.dtype).transpose([0, 2, 1])
    objects = paddle.argmax(overlaps, axis=2) + starts_for(object_counts).unsqueeze(1)

    chosen, kinds = paddle.gather_nd(boxes, places), paddle.gather_nd(labels, places).unsqueeze(1)
    masks = drawn_objects(points, polygon_counts, corner_counts, paddle.gather_nd(objects, places), chosen, resolution)
    is_own_class = (is_foreground & (kinds.astype("int64") == numbers_below(num_classes))).astype("int32")
    masks = (is_own_class.unsqueeze(2) * (masks.unsqueeze(1) + 1) - 1).reshape([-1, num_classes * resolution**2])
    results = chosen * paddle.gather(im_info[:, 2:3], places[:, 0]), places[:, 1:].astype("int32"), masks
    return tuple(cut_into_images(result, counts) for result in results)
