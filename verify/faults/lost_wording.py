"""What a verdict says of each cause of a lost gradient."""

from typing import NamedTuple


class Wording(NamedTuple):
    #: `{what}` is the operator, or the container of a layer.
    why: str
    advice: str = ""
    #: The rule that repairs it in fluid code.
    rule: str | None = None


_INTO_THE_OPTIMIZER = "Create it once, before the optimizer is given the model's parameters."
WORDINGS = {
    "stop_gradient": Wording("the gradient is stopped here"),
    "detach": Wording("the tensor is detached here"),
    "no_grad": Wording("no gradient is recorded from here on"),
    "evaluated part": Wording("after this `eval()` fluid records no gradient, until the next `train()`"),
    "index or label": Wording("`{what}` takes the tensor as an index or a label"),
    "eval": Wording(
        "in fluid, `eval()` of any one Layer ends the recording of gradients for all",
        "Call `train()` of the trained model after it.",
        "eval-stops-training",
    ),
    "discrete result": Wording(
        "the result of `{what}` is discrete, and has no gradient",
        "Compute the loss from the continuous values. If this is meant, set `stop_gradient = True` on the result.",
    ),
    "sorted values": Wording(
        "fluid gives the values of `{what}` no gradient",
        "Pick the values by the indices that it returns, as with `gather_nd` or `one_hot`, or use `reduce_max`.",
    ),
    "no gradient": Wording(
        "`{what}` passes no gradient on this Paddle",
        "Compute it with other operators. If this is meant, set `stop_gradient = True` on the result.",
    ),
    "assign into a constant": Wording(
        "`assign` writes into a tensor that is stopped, as a constant is from its birth",
        "Set `stop_gradient = False` on that tensor.",
        "assign-into-constant",
    ),
    "in place on a stopped input": Wording(
        "`{what}` writes its result into its input, which is stopped",
        "Set `stop_gradient = False` on the input.",
        "silent-gradient",
    ),
    "loop variable": Wording(
        "the loop overwrites this variable, and fluid's gradient through such a variable is absent or wrong",
        "Keep each pass's value in a tensor array, with `array_write` and `array_read`, or unroll the loop. "
        "Setting `stop_gradient = False` on the variable runs, but gives a wrong gradient.",
    ),
    "to_tensor": Wording(
        "`to_tensor` copies the values of a tensor, and not its history",
        "Use the tensor itself, or `paddle.stack` for several. If this is meant, call `detach()`.",
    ),
    "second derivative": Wording(
        "the loss is computed from this gradient, and this Paddle has no second derivative of `{what}`",
        "Write the gradient out with forward operators, or migrate: Paddle 2.6 has more second derivatives.",
    ),
    "grad without create_graph": Wording(
        "the loss is computed from this gradient, which is a constant without `create_graph=True`",
        "Pass `create_graph=True`.",
    ),
    "numpy": Wording(
        "the value leaves Paddle here, and comes back into the loss as a constant",
        "Compute that part with Paddle's operators. If this is meant, call `detach()` first.",
    ),
    "plain container": Wording(
        "`{what}` is a plain list or dict, so `parameters()` does not give what it holds",
        "Hold layers in a `LayerList` and parameters in a `ParameterList`, or register each with `add_sublayer`.",
        "unregistered-layers",
    ),
    "made too late": Wording("the layer is made after the model's `parameters()` were taken", _INTO_THE_OPTIMIZER),
    "made at each step": Wording("the layer is made anew at each step", _INTO_THE_OPTIMIZER),
    "not optimized": Wording("they feed the loss, and are in no optimizer"),
    "overwritten": Wording(
        "in fluid this `backward()` replaces the gradients of the one before, so only the last counts in the update",
        "Add the losses up, and call `backward()` once on the sum.",
    ),
    "repeated index": Wording(
        "an index occurs twice, and fluid's `gather` keeps the gradient of only one of them",
        "Pass `overwrite=False`.",
        "repeated-index",
    ),
    "unknown": Wording("they feed the loss of this backward pass, and no cause was found"),
}
