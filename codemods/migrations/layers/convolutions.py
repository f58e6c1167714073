"""Static convolution layers."""

from ..engine import STATIC, Call, Decline, Example, api, mapping
from ..tensors.frozen_inputs import behind_frozen_layer

api(
    "layers.conv2d",
    "paddle.static.nn.conv2d",
    "layers.conv2d(img, 6, 3)",
    "layers.conv2d(img, 6, (3, 2), 2, [1, 0, 2, 1], 2, 2, 'kernel', False, act='relu')",
    "layers.conv2d(img, 8, 3, groups=4, use_cudnn=False, padding='SAME', stride=2)",
    "layers.conv2d(img, 5, 2, data_format='NHWC', name='last', padding=[[0, 0], [1, 0], [0, 1], [0, 0]])",
    "layers.conv2d(img, 9, 2, groups=9, data_format='NHWC', act='relu6')",
    Example("layers.conv2d(free, 3, 3, padding='SAME')", inputs={"free": "float32[N,2,N,N]"}),
    on3="support.conv2d",
    modes=STATIC,
)
api(
    "layers.conv3d",
    "paddle.static.nn.conv3d",
    "layers.conv3d(vol, 4, 3)",
    "layers.conv3d(vol, 4, [1, 2, 3], [1, 2, 1], 1, groups=2, bias_attr=False, act='tanh', name='deep')",
    "layers.conv3d(vol, 3, 2, data_format='NDHWC')",
    on3="support.conv3d",
    modes=STATIC,
)
api(
    "layers.conv2d_transpose",
    "paddle.static.nn.conv2d_transpose",
    "layers.conv2d_transpose(img, 3, filter_size=3)",
    "layers.conv2d_transpose(img, 6, [14, 18], 3, 1, 2, groups=2, act='tanh', bias_attr=False)",
    "layers.conv2d_transpose(img, 2, output_size=[14, 20], stride=2, padding=[1, 0])",
    "layers.conv2d_transpose(img, 4, filter_size=4, stride=2, padding=1, groups=4, name='up')",
    "layers.conv2d_transpose(img, 2, filter_size=[2, 3], dilation=2, data_format='NHWC')",
    "layers.conv2d_transpose(img, 2, [14, 20], stride=2, padding=[[0, 0], [0, 0], [1, 1], [0, 0]])",
    "layers.conv2d_transpose(img, 2, [8, 9], padding=[[0, 0], [1, 0], [0, 2], [0, 0]], data_format='NHWC')",
    on3="support.conv2d_transpose",
    modes=STATIC,
)
api(
    "layers.conv3d_transpose",
    "paddle.static.nn.conv3d_transpose",
    "layers.conv3d_transpose(vol, 3, filter_size=2)",
    "layers.conv3d_transpose(vol, 2, output_size=[8, 10, 12], stride=2, padding=1, act='tanh')",
    "layers.conv3d_transpose(vol, 2, [6, 6, 8], padding=[[0, 0], [0, 0], [1, 1], [0, 0], [1, 0]])",
    on3="support.conv3d_transpose",
    modes=STATIC,
)

_DEFORMED = {"offset": "float32[N,8,6,8]", "mask": "float32[N,4,6,8] in 0..1"}


@mapping(
    "layers.deformable_conv",
    Example("layers.deformable_conv(img, offset, mask, 3, 2, groups=1, deformable_groups=1, im2col_step=1)", _DEFORMED),
    Example("layers.deformable_conv(img, offset, None, 4, 2, 1, 0, 1, 2, 1, 1, 'w', False, False)", _DEFORMED),
    behind_frozen_layer("img", "layers.deformable_conv(frozen, offset, mask, 3, 2, 1, 0, 1, 1, 1, 1)", _DEFORMED),
    Example("layers.deformable_conv(img, offset, mask, 3, 2, 1, 0, 1, 1, 1, 2)", _DEFORMED, left_on=("2.6", "3")),
    modes=STATIC,
)
def deformable_conv(call: Call) -> str:
    """`paddle.static.nn.deform_conv2d`, which is modulated when it has a mask; on Paddle 3, the support module's."""
    if call.constant("im2col_step") != 1:
        raise Decline(
            "with an `im2col_step` other than 1 (the default was 64), 1.8.5 on the CPU mixed up the samples and "
            "channels of the result, or gave zeros for a smaller batch. Paddle now gives the true convolution. "
            "Write `im2col_step=1`, migrate again, and train the layer anew if it learned from the wrong result."
        )
    start = "support.deform_conv2d(input, offset"
    if call.target == "2.6":
        start = "paddle.static.nn.deform_conv2d(support.differentiable(input), support.differentiable(offset)"
    return (
        f"{start}, mask if modulated else None, num_filters, filter_size, stride=stride,"
        " padding=padding, dilation=dilation, groups=groups or 1, deformable_groups=deformable_groups or 1,"
        " weight_attr=param_attr, bias_attr=bias_attr, name=name)"
    )
