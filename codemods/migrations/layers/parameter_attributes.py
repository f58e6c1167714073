"""What describes a parameter: `ParamAttr`, initializers and regularizers."""

import ast

from ..engine import STATIC, Call, Decline, Example, Script, api, manual, mapping

_SEED_NOTE = "the initializer's own `seed` is dropped; `paddle.seed` seeds them all, and draws differ from 1.8.5's."


def _initialised(initializer: str, shape: str = "[60, 50]") -> Example:
    return Example(f"layers.create_parameter({shape}, 'float32', default_initializer=fluid.initializer.{initializer})")


def _drawn(initializer: str) -> Script:
    """Enough draws to pin the deviation and the bounds to two digits."""
    return Script(f"""
        with fluid.dygraph.guard(fluid.CPUPlace()):
            drawn = fluid.dygraph.Linear(2000, 1000, fluid.initializer.{initializer}).weight.numpy()
        result = [round(float(value), 2) for value in (drawn.mean(), drawn.std(), drawn.min(), drawn.max())]
    """)


def _regularised(regularizer: str) -> Example:
    return Example(
        f"""
        weight = layers.create_parameter([6], 'float32', attr=fluid.ParamAttr('p', regularizer={regularizer}))
        loss = layers.reduce_sum(x * weight)
        fluid.optimizer.SGD(0.5).minimize(loss)
        loss
        """,
        modes=STATIC,
        gradients=False,
    )


def _drop_seed(call: Call) -> None:
    if not call.is_default("seed"):
        call.note(_SEED_NOTE)
    call.ignore("seed")


api(
    "ParamAttr",
    "paddle.ParamAttr",
    "layers.create_parameter([3], 'float32', attr=fluid.ParamAttr('w', fluid.initializer.Constant(2.0), 0.5))",
    Example("layers.fc(x, 3, param_attr=fluid.ParamAttr(trainable=False))", modes=STATIC, gradients=False),
)
api(
    "initializer.Initializer",
    "paddle.nn.initializer.Initializer",
    "isinstance(fluid.initializer.Constant(), fluid.initializer.Initializer)",
)
api(
    "initializer.Constant",
    "paddle.nn.initializer.Constant(value)",
    _initialised("Constant()"),
    _initialised("Constant(value=0.3, force_cpu=True)"),
    drop="force_cpu",
    as_class="paddle.nn.initializer.Constant",
)
api(
    "initializer.NumpyArrayInitializer",
    "paddle.nn.initializer.Assign",
    _initialised("NumpyArrayInitializer(np.float32([[1, 2, 3]]))", "[1, 3]"),
)
api("initializer.Bilinear", "paddle.nn.initializer.Bilinear", _initialised("Bilinear()", "[2, 1, 4, 4]"))


@mapping(
    "initializer.Uniform",
    _initialised("Uniform()"),
    "layers.create_parameter([60], 'float32', default_initializer=[fluid.initializer.Uniform][0](0.0, high=0.1))",
    _initialised("Uniform(low=-0.1, high=0.4, seed=3)"),
    as_class="paddle.nn.initializer.UniformInitializer",
)
def uniform(call: Call) -> str:
    """`Uniform`."""
    if not isinstance(call.node, ast.Call):
        call.ignore("seed", "diag_step", "diag_val")
        return "support.without_option(paddle.nn.initializer.Uniform(low, high), diag_num, 'diag_num')"
    if call.constant("diag_num") != 0:
        raise Decline(
            "Paddle may ignore `diag_num`. Draw the values with numpy, and pass them to `initializer.Assign`."
        )
    _drop_seed(call)
    return "paddle.nn.initializer.Uniform(low, high)"


@mapping(
    "initializer.Normal",
    _initialised("Normal()"),
    _initialised("Normal(loc=0.5, scale=0.02, seed=1)"),
    as_class="paddle.nn.initializer.NormalInitializer",
)
def normal(call: Call) -> str:
    """`Normal(mean, std)`."""
    _drop_seed(call)
    return "paddle.nn.initializer.Normal(mean=loc, std=scale)"


def _truncated_normal_on_3(call: Call) -> str:
    """`TruncatedNormal` with its bounds at two deviations: Paddle 3 takes them as absolute values."""
    _drop_seed(call)
    bounds = "a=-2 * scale, b=2 * scale" if call.literal("loc") == 0 else "a=loc - 2 * scale, b=loc + 2 * scale"
    if call.literal("loc") == 0 and isinstance(scale := call.literal("scale"), int | float):
        bounds = f"a={-2 * scale}, b={2 * scale}"
    return f"paddle.nn.initializer.TruncatedNormal(mean=loc, std=scale, {bounds})"


@mapping(
    "initializer.TruncatedNormal",
    _initialised("TruncatedNormal(scale=0.02)"),
    _drawn("TruncatedNormal(loc=1.0, scale=0.25)"),
    on3=_truncated_normal_on_3,
    as_class="paddle.nn.initializer.TruncatedNormal",
)
def truncated_normal(call: Call) -> str:
    """`TruncatedNormal(mean, std)`."""
    _drop_seed(call)
    return "paddle.nn.initializer.TruncatedNormal(mean=loc, std=scale)"


def _uniform_or_normal(call: Call, family: str, arguments: str) -> str:
    _drop_seed(call)
    stem = f"paddle.nn.initializer.{family}"
    return f"({stem}Uniform if uniform else {stem}Normal)({arguments})"


@mapping(
    "initializer.Xavier",
    _initialised("Xavier()"),
    _initialised("Xavier(uniform=False)", "[20, 10, 3, 3]"),
    _initialised("Xavier(fan_in=3, fan_out=7)"),
    as_class="paddle.nn.initializer.XavierInitializer",
)
def xavier(call: Call) -> str:
    """`XavierUniform`, or `XavierNormal` for `uniform=False`."""
    return _uniform_or_normal(call, "Xavier", "fan_in=fan_in, fan_out=fan_out")


@mapping(
    "initializer.MSRA",
    _initialised("MSRA()", "[200, 20]"),
    _initialised("MSRA(uniform=False)", "[40, 10, 3, 3]"),
    _initialised("MSRA(fan_in=3)"),
    as_class="paddle.nn.initializer.MSRAInitializer",
)
def msra(call: Call) -> str:
    """`KaimingUniform`, or `KaimingNormal` for `uniform=False`."""
    gain = ", negative_slope=negative_slope, nonlinearity=nonlinearity" if "nonlinearity" in call.operands else ""
    return _uniform_or_normal(call, "Kaiming", f"fan_in=fan_in{gain}")


for _name in ("L1Decay", "L2Decay"):
    api(
        f"regularizer.{_name}",
        f"paddle.regularizer.{_name}(regularization_coeff)",
        _regularised(f"fluid.regularizer.{_name}(regularization_coeff=0.3)"),
        as_class=f"paddle.regularizer.{_name}",
    )


@mapping(
    "regularizer.WeightDecayRegularizer",
    "isinstance(fluid.regularizer.L2Decay(0.1), fluid.regularizer.WeightDecayRegularizer)",
    as_class="paddle.regularizer.WeightDecayRegularizer",
)
def any_regularizer(call: Call) -> str:
    """The same class in `paddle.regularizer`, where it is only tested for."""
    raise Decline("it is an abstract class. Use `paddle.regularizer.L1Decay` or `L2Decay`.")


manual(
    "regularizer.append_regularization_ops",
    "it is now a method of the optimizer. Call `optimizer.append_regularization_ops(params_grads, regularizer)`.",
)
manual(
    "WeightNormParamAttr",
    "its successor in `paddle.static` can fail in the backward pass. In dygraph use `paddle.nn.utils.weight_norm`; "
    "in a static graph create the direction and the length as two parameters, and multiply them.",
)
