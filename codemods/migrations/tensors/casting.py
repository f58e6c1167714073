"""Changing a tensor's dtype."""

from ....analysis.usage.tensor_uses import gets_own_stop_gradient
from ..engine import Call, api, method

api(
    "layers.cast",
    "paddle.cast",
    "layers.cast(a, 'float32'), layers.cast(x=x * 3, dtype='int64'), layers.cast(x, np.float64)",
)


@method(
    "Variable.astype(dtype)",
    "hidden = layers.tanh(x)\nfixed = hidden.astype('float32')\nfixed.stop_gradient = True\nhidden * fixed",
)
def astype(call: Call) -> str | None:
    """`paddle.cast` where the result's `stop_gradient` is set: on Paddle 3, `astype` may return its own receiver."""
    if call.target != "3" or not gets_own_stop_gradient(call.module, call.node):
        return None
    tensor = call.value("self").likely
    is_output = tensor.may_be_modern and not call.dialect.has_modern_names
    return None if tensor.is_tensor is False or is_output else "paddle.cast(self, dtype)"
