"""What the forms of the `fluid.dygraph` layers share. All of them keep `state_dict` keys and parameter names."""

import ast

from ....analysis.values import Kind
from ..engine import Call, Decline
from .activated_calls import moves_to_calls

PLAIN_ACTIVATIONS = ("relu", "relu6", "sigmoid", "tanh", "softmax", "gelu", "elu", "swish", "softplus")
"""Those that `F` has under the same name, with the same defaults."""


def with_dtype(call: Call, layer: str) -> str:
    """The template of a layer, cast to the call's `dtype`, which modern constructors do not take."""
    return layer if call.constant("dtype") == "float32" else f"{layer}.to(dtype=dtype)"


def with_act(call: Call, layer: str) -> str:
    """The template of a layer, with a forward hook that applies the call's `act` unless its callers can."""
    refuse_name_scope(call)
    act = call.literal("act")
    if act is None:
        return layer
    if act in PLAIN_ACTIVATIONS:
        return layer if moves_to_calls(call, f"F.{act}") else f"support.with_activation({layer}, F.{act})"
    return f"support.with_named_activation({layer}, act)"


def refuse_name_scope(call: Call) -> None:
    """Leave a call whose first argument is a name."""
    if not isinstance(call.node, ast.Call) or not call.node.args:
        return
    if call.value_at(call.node.args[0]).seems(Kind.TEXT):
        raise Decline(
            "this is the form of Paddle 1.6, which took a name first and found the input's size by itself. Migrate "
            "the original with `--paddle 1.6`; or drop the name, pass the sizes that 1.8.5 asks for, and migrate again."
        )
