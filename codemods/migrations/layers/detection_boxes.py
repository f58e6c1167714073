"""Detection: priors and anchors, box geometry and YOLO."""

from ..engine import STATIC, Example, api, in_second_series
from .detection_samples import BOXES, SSD_HEAD

YOLO = {
    "head": "float32[N,14,3,3]",
    "sizes": "int32[N,2] in 60..100",
    "truth": "float32[N,3,4] in 0.2..0.7",
    "classes": "int32[N,3] in 0..2",
    "weights": "float32[N,3] in 0.5..1",
}

api(
    "layers.yolo_box",
    "paddle.vision.ops.yolo_box",
    Example("layers.yolo_box(head, sizes, [10, 13, 16, 30], 2, 0.3, 32)", YOLO, gradients=False),
    Example("layers.yolo_box(head, sizes, [10, 13, 16, 30], 2, 0.01, 8, False, scale_x_y=1.2)", YOLO, gradients=False),
)
api(
    "layers.yolo_box",
    "paddle.vision.ops.yolo_box",
    Example(
        "layers.yolo_box(head, sizes, [10, 13, 16, 30], 1, 0.1, 32, True, None, 1.0, True, iou_aware_factor=0.3)",
        YOLO,
        gradients=False,
        reference="2.2.2",
    ),
    when=in_second_series,
)
api(
    "layers.yolov3_loss",
    "paddle.vision.ops.yolo_loss",
    Example(
        "truth.stop_gradient = True\n"
        "layers.yolov3_loss(head, truth, classes, [9, 9, 40, 50, 60, 30], [1, 2], 2, 0.7, 32)",
        YOLO,
    ),
    Example(
        "truth.stop_gradient = weights.stop_gradient = True\n"
        "layers.yolov3_loss(head, truth, classes, [40, 50, 60, 30], [0, 1], 2, 0.3, 32, weights, False, scale_x_y=1.1)",
        YOLO,
    ),
)
api(
    "layers.prior_box",
    "paddle.vision.ops.prior_box(input, image, min_sizes, max_sizes=max_sizes, aspect_ratios=aspect_ratios, "
    "variance=variance, flip=flip, clip=clip, steps=steps, offset=offset, "
    "min_max_aspect_ratios_order=min_max_aspect_ratios_order, name=name)",
    Example("layers.prior_box(img, picture, min_sizes=[8.0])", BOXES),
    Example(
        "layers.prior_box(img, picture, [8.0], [12.0], [2.0, 3.0], [0.1, 0.2, 0.3, 0.4], True, True, [4.0, 5.0], 0.3,"
        " min_max_aspect_ratios_order=True)",
        BOXES,
    ),
)
api(
    "layers.density_prior_box",
    "support.density_prior_box",
    Example("layers.density_prior_box(img, picture, [2, 1], [8, 16], [1, 2], clip=True, flatten_to_2d=True)", BOXES),
    Example(
        "layers.density_prior_box(img, picture, [3], [9.0], [0.5], [0.1, 0.2, 0.3, 0.4], False, [7.0, 4.0], 0.2)", BOXES
    ),
    on3="support.density_priors",
)
api(
    "layers.anchor_generator",
    "support.anchor_generator",
    "layers.anchor_generator(img, anchor_sizes=[32, 64], aspect_ratios=[0.5, 1.0, 2.0], stride=[16.0, 16.0])",
    "layers.anchor_generator(img, 48, 3.0, [1.0, 1.0, 1.0, 1.0], [8.0, 4.0], offset=0.25)",
)

_MULTI_BOX_HEAD = (
    "support.multi_box_head({}, inputs, image, base_size, num_classes, aspect_ratios, min_ratio=min_ratio, "
    "max_ratio=max_ratio, min_sizes=min_sizes, max_sizes=max_sizes, steps=steps, step_w=step_w, step_h=step_h, "
    "offset=offset, variance=variance, flip=flip, clip=clip, kernel_size=kernel_size, pad=pad, stride=stride, "
    "min_max_aspect_ratios_order=min_max_aspect_ratios_order)"
)
api(
    "layers.multi_box_head",
    _MULTI_BOX_HEAD.format("paddle.static.nn.conv2d"),
    Example("layers.multi_box_head([img, img, img], picture, 30, 3, [[2.0], 2.0, [2.0, 3.0]], 20, 90)", BOXES),
    Example(
        "layers.multi_box_head([img, img], picture, 30, 2, [[2.0], [3.0]], min_sizes=[4.0, 8.0], max_sizes=[[], 12.0],"
        " steps=[3.0, 4.0], flip=False, clip=True, kernel_size=3, pad=1)",
        BOXES,
    ),
    modes=STATIC,
    drop="name",
    on3=_MULTI_BOX_HEAD.format("support.conv2d"),
)
api(
    "layers.box_coder",
    "paddle.vision.ops.box_coder(prior_box, prior_box_var, target_box, code_type=code_type, "
    "box_normalized=box_normalized, axis=axis, name=name)",
    Example("layers.box_coder(priors, variances, boxes)", BOXES, gradients=False),
    Example(
        "layers.box_coder(priors, [0.1, 0.1, 0.2, 0.2], offsets, 'decode_center_size', False)",
        {**BOXES, **SSD_HEAD},
        gradients=False,
    ),
)
api(
    "layers.iou_similarity",
    "support.run_without_gradient('iou_similarity', {'X': x, 'Y': y}, {'Out': x.dtype}, "
    "box_normalized=box_normalized)[0]",
    Example("layers.iou_similarity(boxes, priors)", BOXES, gradients=False),
    Example("layers.iou_similarity(gt_boxes, priors)", BOXES, STATIC, gradients=False),
    Example("layers.iou_similarity(boxes, priors, box_normalized=False)", BOXES, gradients=False),
    drop="name",
    on3="support.pairwise_iou",
)
api(
    "layers.box_clip",
    "support.run_without_gradient('box_clip', {'Input': input, 'ImInfo': im_info}, {'Output': input.dtype})[0]",
    Example("layers.box_clip(rois * 2, im_info)", BOXES, gradients=False),
    Example(
        "decoded = layers.box_coder(rois, [0.1, 0.1, 0.2, 0.2], moves, 'decode_center_size', False, axis=1)\n"
        "layers.box_clip(decoded, im_info * 1.5)",
        {**BOXES, "moves": "float32[3,2,4] in -4..4"},
        gradients=False,
    ),
    modes=STATIC,
    drop="name",
    on3="support.clip_to_images",
)
api(
    "layers.box_decoder_and_assign",
    "support.run_without_gradient('box_decoder_and_assign', {'PriorBox': prior_box, 'PriorBoxVar': prior_box_var, "
    "'TargetBox': target_box, 'BoxScore': box_score}, {'DecodeBox': prior_box.dtype, "
    "'OutputAssignBox': prior_box.dtype}, box_clip=box_clip)",
    Example(
        "layers.box_decoder_and_assign(priors, spread, deltas, chances, 4.135)",
        {**BOXES, "spread": "float32[4] in 0.1..0.2", "deltas": "float32[6,12]", "chances": "float32[6,3] in 0..1"},
        gradients=False,
    ),
    Example(
        "layers.box_decoder_and_assign(rois, spread, deltas, chances, 0.1)",
        {**BOXES, "spread": "float32[4] in 0.1..0.2", "deltas": "float32[3,12]", "chances": "float32[3,3] in 0..1"},
        gradients=False,
    ),
    modes=STATIC,
    drop="name",
    on3="support.decode_and_assign",
)
api(
    "layers.polygon_box_transform",
    "support.run_without_gradient('polygon_box_transform', {'Input': input}, {'Output': input.dtype})[0]",
    Example("layers.polygon_box_transform(img)", gradients=False),
    drop="name",
    on3="support.polygon_corners",
)
