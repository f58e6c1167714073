"""Pieces of template that several families of tensor operations share."""

from ....analysis.program.literals import written_items
from ..engine import Call

_PLAIN_ACTIVATIONS = {"relu": "F.relu", "sigmoid": "F.sigmoid", "tanh": "paddle.tanh", "softmax": "F.softmax"}


def with_activation(call: Call, template: str) -> str:
    """The template, followed by the call's `act`."""
    act = call.literal("act")
    if act is None:
        return template
    if isinstance(act, str) and act in _PLAIN_ACTIVATIONS:
        return f"{_PLAIN_ACTIVATIONS[act]}({template})"
    return f"support.activate_by_name({template}, act)"


def stored_in(call: Call, name: str, template: str) -> str:
    """The template, with its value written into the tensor that an argument such as `out` gives."""
    return template if call.literal(name) is None else f"paddle.assign({template}, {name})"


def unsqueezed(operand: str, axes: list[int]) -> str:
    """The operand with new axes of size 1 at its end, which will have these numbers."""
    return f"{operand}.unsqueeze({axes if len(axes) > 1 else -1})"


def batch_shape(call: Call, size: str = "paddle.shape(input)[input_dim_idx]") -> str:
    """`shape`, with the size that a `*_batch_size_like` call copies from `input`."""
    place, rank = call.literal("output_dim_idx"), len(written_items(call["shape"]) or ())
    if isinstance(place, int) and 0 <= place < rank:
        call.ignore("shape")
        sizes = [size if axis == place else f"shape[{axis}]" for axis in range(rank)]
        return f"[{', '.join(sizes)}]"
    if place == 0:
        return f"[{size}, *shape[1:]]"
    return f"[*shape[:output_dim_idx], {size}, *shape[output_dim_idx + 1:]]"


def is_integer_list(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, int) for item in value)
