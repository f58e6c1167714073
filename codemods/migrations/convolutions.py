"""Static convolution layers."""

from .engine import STATIC, api

api(
    "layers.conv2d",
    "paddle.static.nn.conv2d",
    "layers.conv2d(img, 6, 3)",
    "layers.conv2d(img, 6, (3, 2), 2, [1, 0, 2, 1], 2, 2, 'kernel', False, act='relu')",
    "layers.conv2d(img, 8, 3, groups=4, use_cudnn=False, padding='SAME', stride=2)",
    "layers.conv2d(img, 5, 2, data_format='NHWC', name='last', padding=[[0, 0], [1, 0], [0, 1], [0, 0]])",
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
    on3="support.conv2d_transpose",
    modes=STATIC,
)
api(
    "layers.conv3d_transpose",
    "paddle.static.nn.conv3d_transpose",
    "layers.conv3d_transpose(vol, 3, filter_size=2)",
    "layers.conv3d_transpose(vol, 2, output_size=[8, 10, 12], stride=2, padding=1, act='tanh')",
    on3="support.conv3d_transpose",
    modes=STATIC,
)
