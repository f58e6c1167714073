"""Normalization layers."""

from ..engine import STATIC, Example, Manual, Script, api, manual
from ..tensors.frozen_inputs import behind_frozen_layer

api(
    "layers.batch_norm",
    "paddle.static.nn.batch_norm",
    "layers.batch_norm(img)",
    "layers.batch_norm(x, 'relu', False, 0.5, 0.001, 'scale', 'shift', moving_mean_name='mean', name='norm')",
    "layers.batch_norm(img, data_layout='NHWC', moving_variance_name='variance')",
    "layers.batch_norm(seq, use_global_stats=True)",
    "layers.batch_norm(layers.conv3d(vol, 2, 2, bias_attr=False))",
    "layers.batch_norm(x, momentum=layers.fill_constant([1], 'float32', 0.5))",
    Example("layers.batch_norm(img * 2, 'tanh', in_place=True)", gradients=False),
    Example("layers.batch_norm(img, is_test=True)", gradients=False),
    Script("""
        x = fluid.data("x", [None, 3])
        out = layers.batch_norm(x, momentum=0.5)
        test = fluid.default_main_program().clone(for_test=True)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        feed = {"x": np.arange(12, dtype="float32").reshape(4, 3)}
        result = [exe.run(program, feed, [out]) for program in (fluid.default_main_program(), test, test)]
    """),
    on3="support.batch_norm",
    modes=STATIC,
)
api(
    "layers.layer_norm",
    "paddle.static.nn.layer_norm",
    "layers.layer_norm(seq)",
    "layers.layer_norm(seq, False, True, 2, 0.001, bias_attr='shift', act='tanh')",
    "layers.layer_norm(x, shift=False, name='norm')",
    "layers.layer_norm(x, False, False)",
    Example("layers.layer_norm(free, begin_norm_axis=2)", inputs={"free": "float32[N,N,5]"}),
    on3="support.layer_norm",
    modes=STATIC,
)
api(
    "layers.group_norm",
    "paddle.static.nn.group_norm",
    Example("layers.group_norm(img, 2)", gradients=False),
    Example("layers.group_norm(img, 3, 0.001, 'scale', 'shift', 'tanh', 'NHWC')", gradients=False),
    on3="support.group_norm",
    modes=STATIC,
    note="1.8.5's gradient for the input was wrong on the CPU; the new one is right.",
)
api(
    "layers.instance_norm",
    "paddle.static.nn.instance_norm(support.differentiable(input), epsilon=epsilon,"
    " param_attr=param_attr or paddle.ParamAttr(), bias_attr=bias_attr or paddle.ParamAttr(), name=name)",
    "layers.instance_norm(img)",
    "layers.instance_norm(seq, 0.001, 'scale', name='norm')",
    behind_frozen_layer("img", "layers.instance_norm(frozen)"),
    on3="support.instance_norm",
    modes=STATIC,
)
api(
    "layers.spectral_norm",
    "paddle.static.nn.spectral_norm",
    "layers.spectral_norm(w)",
    "layers.spectral_norm(layers.create_parameter([3, 4, 2, 2], 'float32'), 1, 3, name='norm')",
    on3="support.spectral_norm",
    modes=STATIC,
)
api(
    "layers.data_norm",
    "paddle.static.nn.data_norm",
    Example("layers.data_norm(x)", gradients=False),
    Script("""
        start = {"batch_size": 10.0, "batch_sum": 1.0, "batch_square": 20.0}
        x = fluid.data("x", [None, 3]) * layers.create_parameter([3], "float32", is_bias=True) + 2
        out = layers.data_norm(x, "tanh", param_attr=start, name="norm")
        fluid.optimizer.SGD(0.1).minimize(layers.reduce_mean(out))
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        result = [exe.run(feed={"x": np.eye(3, dtype="float32")}, fetch_list=[out]) for _ in range(3)]
    """),
    on3=Manual("Paddle 3 has no such operator. Normalize the features beforehand; `--target 2.6` handles it."),
    modes=STATIC,
)
manual(
    "layers.inplace_abn",
    "the fused operator is gone. Use `batch_norm` with the same attributes and `name='inplace_abn_0'` (and so on, to "
    "load checkpoints), then `F.leaky_relu(x, act_alpha)` or `F.elu(x, act_alpha)`.",
)
