from collections.abc import Iterator

from ..patterns import Need, stopped_arguments
from ..rule import Example, Flow, Symptom, repair
from ..versions import ALL, OLD, SINCE_1_8

_CRASH = "Segmentation fault"
_NO_X = "Output(X@GRAD) should be not null"

NEEDS = (
    Need("instance_norm", "input", "No Output(X@GRAD) found for InstanceNormGrad", static=ALL, dygraph=SINCE_1_8),
    Need("grid_sampler", "x grid", _CRASH, static=ALL, dygraph=ALL),
    Need("stack", "x", _CRASH, static=ALL, dygraph=SINCE_1_8, when_all_stopped=OLD),
    Need("sums", "input x", "Output(Out) of ScaleOp should not be null", static=OLD, dygraph=OLD, when_all_stopped=OLD),
    Need("lstm_unit", "cell_t_prev", "Output(C_prev@GRAD) should hold one element", static=ALL),
    Need("dynamic_lstmp", "input", "Output(Input@GRAD) should hold one element", static=ALL),
    Need(
        "margin_rank_loss", "left right", "No Output(X1@GRAD) found for margin_rank_loss_grad", static=ALL, dygraph=ALL
    ),
    Need("hsigmoid", "input", "No Output(X@Grad) found for hsigmoid_grad", static=ALL),
    Need("linear_chain_crf", "input", _CRASH, static=ALL),
    Need("affine_channel", "scale", "Output(Scale@GRAD) should not be null", static=ALL, partners="bias"),
    Need(
        "affine_channel",
        "bias",
        "No Output(Bias@GRAD) found for AffineChannelGrad",
        static=ALL,
        dygraph=ALL,
        partners="scale",
    ),
    Need("cross_entropy", "input", _NO_X, dygraph=OLD, partners="label"),
    Need("softmax_with_cross_entropy", "logits", _NO_X, dygraph=OLD, partners="label"),
    Need("sigmoid_cross_entropy_with_logits", "x", _NO_X, dygraph=OLD, partners="label"),
    Need("log_loss", "input", _NO_X, dygraph=OLD, partners="label"),
    Need("kldiv_loss", "x", _CRASH, dygraph=OLD, partners="target"),
    Need("expand_as", "x", _CRASH, dygraph=OLD, partners="target_tensor"),
)

_EXAMPLES = [
    Example(
        "a constant is stacked with a learned value.",
        """
        def pair(x):
            start = layers.zeros([4, 3], "float32")
            return layers.stack([start, layers.fc(x, 3)])
        """,
        """
        def pair(x):
            start = layers.zeros([4, 3], "float32")
            start.stop_gradient = False
            return layers.stack([start, layers.fc(x, 3)])
        """,
    ),
    Example(
        "`concat` accepts stopped inputs.",
        """
        def pair(x):
            return layers.concat([layers.zeros([4, 3], "float32"), layers.fc(x, 3)])
        """,
    ),
]


@repair("stopped-input", paddle=ALL, examples=_EXAMPLES, table=[str(need) for need in NEEDS])
def stopped_input(flow: Flow) -> Iterator[Symptom]:
    """An operator's backward op must write the gradient of an input that is stopped.

    Several of these end in a segmentation fault, with no message. The repair frees float data or a constant. A tensor
    that was stopped on purpose, holds integers or has other uses keeps its flag, and a free copy is passed, so nothing
    that was frozen is trained.

    Paddle 1.7 and older also fail on a static `stack` or `sums` whose inputs are all stopped. That is reported only
    when `--paddle` or the project's pin names such a version.
    """
    return stopped_arguments(flow, NEEDS)
