"""The normalization layers of `fluid.dygraph`."""

from ..engine import DYGRAPH, Call, api, mapping
from ..tensors.frozen_inputs import behind_frozen_layer
from .examples import HALF, eager, layer_run, subclass_run
from .layer_forms import refuse_name_scope, with_act, with_dtype

_BATCH_NORM_OPTIONS = (
    "momentum epsilon param_attr bias_attr dtype data_layout in_place moving_mean_name moving_variance_name "
    "do_model_average_for_mean_and_var use_global_stats trainable_statistics"
).split()
_BATCH_NORM_ACTIVATIONS = (None, "relu", "sigmoid", "tanh")
"""Those that `nn.BatchNorm` applies by itself as 1.8.5 did."""


@mapping(
    "dygraph.BatchNorm",
    layer_run("BatchNorm(4)", "img"),
    layer_run("BatchNorm(6, 'relu', True, 0.5, 0.001, moving_mean_name='mean')"),
    layer_run("BatchNorm(9, act='leaky_relu', data_layout='NHWC')", "img"),
    layer_run(f"BatchNorm(4, param_attr={HALF}, use_global_stats=True)", "img"),
    eager("layer = fluid.dygraph.BatchNorm(4, 'tanh')\nlayer(img)\nlayer.eval()\nlayer(img).numpy()"),
    subclass_run("BatchNorm", "4, 'leaky_relu', is_test=True", "img"),
    as_class="paddle.nn.BatchNorm",
    as_base="support.BatchNormBase",
)
def batch_norm(call: Call) -> str:
    """`nn.BatchNorm`. For Paddle 3 `is_test` is dropped: 1.8.5 ignored it in dygraph mode, and Paddle 3 obeys it."""
    refuse_name_scope(call)
    keywords = [f"{name}={name}" for name in _BATCH_NORM_OPTIONS if name in call.supplied]
    if call.target == "3" and call.mode == "dygraph":
        call.ignore("is_test")
    elif not call.is_default("is_test"):
        is_test = "is_test and not paddle.in_dynamic_mode()" if call.target == "3" else "is_test"
        keywords.insert(0, f"is_test={is_test}")
    options = ", ".join(keywords)
    acts = call.value("act").constants if call["act"] else [call.literal("act")]
    if all(act in _BATCH_NORM_ACTIVATIONS for act in acts):
        return f"paddle.nn.BatchNorm(num_channels, act=act, {options})"
    return with_act(call, f"paddle.nn.BatchNorm(num_channels, {options})")


@mapping(
    "dygraph.LayerNorm",
    layer_run("LayerNorm(6)", "seq"),
    layer_run(f"LayerNorm([5, 6], shift=False, epsilon=0.001, param_attr={HALF}, act='relu')", "seq"),
    layer_run("LayerNorm(6, scale=False)"),
    subclass_run("LayerNorm", "6, act='tanh'"),
    as_class="paddle.nn.LayerNorm",
    as_base="support.LayerNormBase",
)
def layer_norm(call: Call) -> str:
    """`nn.LayerNorm`, with False for the attribute of a scale or shift that is off."""
    attrs = "weight_attr=param_attr if scale else False, bias_attr=bias_attr if shift else False"
    return with_act(call, with_dtype(call, f"paddle.nn.LayerNorm(normalized_shape, epsilon=epsilon, {attrs})"))


api(
    "dygraph.InstanceNorm",
    "support.InstanceNormLayer(num_channels, epsilon=epsilon, param_attr=param_attr, bias_attr=bias_attr, dtype=dtype)",
    layer_run("InstanceNorm(4)", "img"),
    layer_run(f"InstanceNorm(5, 0.001, {HALF})", "seq"),
    behind_frozen_layer("img", "fluid.dygraph.InstanceNorm(4)(frozen)", modes=DYGRAPH),
    as_base="support.InstanceNormLayer",
)


@mapping(
    "dygraph.GroupNorm",
    layer_run("GroupNorm(4, 2)", "img", gradients=False),
    layer_run(f"GroupNorm(4, 2, 0.01, {HALF}, {HALF}, 'relu')", "img", gradients=False),
    note="1.8.5's gradient for the input was wrong; the new one agrees with finite differences.",
)
def group_norm(call: Call) -> str:
    """A small layer: 1.8.5 made a scale and a bias only where their attributes were given, unlike `nn.GroupNorm`."""
    options = "epsilon=epsilon, param_attr=param_attr, bias_attr=bias_attr, dtype=dtype"
    call.ignore("data_layout")
    return with_act(call, f"support.GroupNormLayer(channels, groups, {options})")


api(
    "dygraph.SpectralNorm",
    "paddle.nn.SpectralNorm",
    layer_run("SpectralNorm([6, 5])", "w"),
    layer_run("SpectralNorm([6, 5], 1, 3)", "w"),
)
