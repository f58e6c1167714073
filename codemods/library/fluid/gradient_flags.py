"""Setting `stop_gradient` in places where no statement can go."""

from paddle import Tensor, fluid
from paddle.fluid.layers import assign


def without_gradient(tensor: Tensor) -> Tensor:
    """A copy of the tensor at which the backward pass stops."""
    copy = assign(tensor)
    copy.stop_gradient = True
    return copy


def with_gradient(tensor: Tensor) -> Tensor:
    """A copy of the tensor that takes a gradient. The tensor keeps its own flag."""
    copy = assign(tensor)
    copy.stop_gradient = False
    return copy


def stop_if_bool(tensor: Tensor) -> Tensor:
    """Paddle has no backward kernel for bool tensors."""
    if tensor.dtype == fluid.core.VarDesc.VarType.BOOL:
        tensor.stop_gradient = True
    return tensor
