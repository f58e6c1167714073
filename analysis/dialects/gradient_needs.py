"""What the backward ops of single operators insist on, and in which versions."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from .operators import INPUTS_WITHOUT_GRADIENT
from .versions import ALL, BEFORE_1_8, NONE, SINCE_1_7, SINCE_1_8, span_in_words


@dataclass(frozen=True, eq=False)
class Need:
    """An operator whose backward op fails unless it may write the gradient of these arguments."""

    operator: str
    slots: Mapping[str, str]
    """The arguments, each with the input of the graph's operator that it fills."""
    error: str | None
    """None if it computes wrong gradients instead."""
    _: KW_ONLY
    static: str = NONE
    dygraph: str = NONE
    partners: str = ""
    """It only fails while one of these arguments is free; by default, any other."""
    when_all_stopped: str = NONE
    """The versions that build its backward op in a static graph even if every input is stopped.

    Sound code for later versions often does that, so it counts only when such a version is known to be in use.
    """

    def __str__(self) -> str:
        modes = [(self.static, "static graphs"), (self.dygraph, "dygraph")]
        if self.static == self.dygraph:
            modes = [(self.static, "both modes")]
        where = "; ".join(f"{mode}, {span_in_words(span)}" for span, mode in modes if span != NONE)
        return f"`{self.operator}`: {' or '.join(f'`{name}`' for name in self.slots)} ({where})"


_CRASH = "Segmentation fault"
_NO_X = "Output(X@GRAD) should be not null"

BATCH_NORM_NEED = Need(
    "batch_norm", {"input": "X"}, "No Output(X@GRAD) found for BatchNormGrad operator", static=ALL, dygraph=ALL
)
NEEDS = (
    Need(
        "instance_norm", {"input": "X"}, "No Output(X@GRAD) found for InstanceNormGrad", static=ALL, dygraph=SINCE_1_8
    ),
    Need("grid_sampler", {"x": "X", "grid": "Grid"}, _CRASH, static=ALL, dygraph=ALL),
    Need("stack", {"x": "X"}, _CRASH, static=ALL, dygraph=SINCE_1_8, when_all_stopped=BEFORE_1_8),
    Need(
        "sums",
        {"input": "X", "x": "X"},
        "Output(Out) of ScaleOp should not be null",
        static=BEFORE_1_8,
        dygraph=BEFORE_1_8,
        when_all_stopped=BEFORE_1_8,
    ),
    Need("lstm_unit", {"cell_t_prev": "C_prev"}, "Output(C_prev@GRAD) should hold one element", static=ALL),
    Need("dynamic_lstmp", {"input": "Input"}, "Output(Input@GRAD) should hold one element", static=ALL),
    Need(
        "margin_rank_loss",
        {"left": "X1", "right": "X2"},
        "No Output(X1@GRAD) found for margin_rank_loss_grad",
        static=ALL,
        dygraph=ALL,
    ),
    Need("hsigmoid", {"input": "X"}, "No Output(X@Grad) found for hsigmoid_grad", static=ALL),
    Need("linear_chain_crf", {"input": "Emission"}, _CRASH, static=ALL),
    Need("affine_channel", {"scale": "Scale"}, "Output(Scale@GRAD) should not be null", static=ALL, partners="bias"),
    Need(
        "affine_channel",
        {"bias": "Bias"},
        "No Output(Bias@GRAD) found for AffineChannelGrad",
        static=ALL,
        dygraph=ALL,
        partners="scale",
    ),
    Need("cross_entropy", {"input": "X"}, _NO_X, dygraph=BEFORE_1_8, partners="label"),
    Need("softmax_with_cross_entropy", {"logits": "Logits"}, _NO_X, dygraph=BEFORE_1_8, partners="label"),
    Need("sigmoid_cross_entropy_with_logits", {"x": "X"}, _NO_X, dygraph=BEFORE_1_8, partners="label"),
    Need("log_loss", {"input": "Predicted"}, _NO_X, dygraph=BEFORE_1_8, partners="label"),
    Need("kldiv_loss", {"x": "X"}, _CRASH, dygraph=BEFORE_1_8, partners="target"),
    Need("expand_as", {"x": "X"}, _CRASH, dygraph=BEFORE_1_8, partners="target_tensor"),
)
SILENT_NEEDS = (
    Need("inplace_abn", {"input": "X"}, None, static=SINCE_1_8),
    Need("sequence_concat", {"input": "X"}, None, static=ALL),
    Need("affine_channel", {"scale": "Scale"}, None, dygraph=ALL, partners="bias"),
)


class MissingKernel(NamedTuple):
    kind: str
    """`int` or `bool`."""
    span: str


MISSING_KERNELS = {"pad": MissingKernel("int", SINCE_1_7), "expand_as": MissingKernel("bool", ALL)}
"""The operators that have no backward kernel for a kind of dtype."""

DEMANDING_OPERATORS = frozenset(
    {
        *("expand", "batch_norm"),
        *INPUTS_WITHOUT_GRADIENT,
        *(need.operator for need in (*NEEDS, *SILENT_NEEDS)),
        *MISSING_KERNELS,
    }
)
"""Those whose backward pass fails on some flag or dtype of an argument."""
