"""Recognises the errors that fluid's backward pass gives, none of which names the user's line or the cause."""

import re
import textwrap
from dataclasses import dataclass, replace

_WIDTH = 110
_LONGEST_HEADLINE = 400


@dataclass(frozen=True)
class Diagnosis:
    op: str | None
    #: The rule that repairs it, if one does.
    rule: str | None
    advice: str
    #: A runtime on which the same code runs.
    runs_on: str | None = None

    def __str__(self) -> str:
        lines = [textwrap.fill(self.advice, _WIDTH), ""]
        if self.op:
            lines.append(f"Operator: {self.op}")
        if self.rule:
            lines.append(f"Rule: {self.rule}. `unfluid check` finds the line; `unfluid explain {self.rule}` says more.")
        else:
            lines.append("`unfluid verify SCRIPT` finds the line.")
        return "\n".join(lines)


_STOP_ARGUMENT = (
    "A computed tensor is used as an index or a label. No gradient flows back through such an argument, but the "
    "operator that computed it expects one. Set `stop_gradient = True` on the tensor that you pass."
)
_STOP_CAST = (
    "The result of a `cast` is used as an index or a label, as in `gather(x, cast(...))`. No gradient flows back "
    "through such an argument, but the `cast` expects one. Set `stop_gradient = True` on the tensor that you pass."
)
_FREE_INPUT = (
    "This operator's gradient needs an input that is stopped. Set `stop_gradient = False` on data or a constant; "
    "for a tensor that was stopped on purpose, do so on a copy made with `layers.assign`."
)
_STOP_INTEGER = "A gradient flows into an integer or bool tensor, which this operator cannot handle. Stop that tensor."
_CRASH = (
    "Paddle crashed. In a backward pass, grid_sampler, stack and linear_chain_crf do so on a stopped input, and "
    "roi_align before 1.8 on boxes that are not stopped (rule index-gradient)."
)

#: The first pattern that matches decides, so the specific ones come before the general.
_TABLE: tuple[tuple[str, Diagnosis], ...] = (
    (
        r"Target var \S*@GRAD should not be nullptr",
        Diagnosis(
            "dygraph.grad",
            "dygraph-grad",
            "Paddle 1.8.3's `dygraph.grad` fails where two branches of the input merge, as in self-attention. "
            "Upgrade to 1.8.4 or later.",
            "1.8.5",
        ),
    ),
    (
        r"The Op (?P<op>\w+)_grad doesn't have any grad op",
        Diagnosis(
            None,
            None,
            "`dygraph.grad(create_graph=True)` needs a second derivative that this operator lacks in fluid. "
            "`create_graph=False` runs, but drops the second-order terms; Paddle 2.6 has more of them.",
        ),
    ),
    (
        r"Scale@GRAD\) and Output\(Bias@GRAD\) must be null or not be null|Scale@GRAD\) and Output\(Bias@GRAD\) should",
        Diagnosis(
            "batch_norm", None, "Only one of batch norm's scale and bias is trained. Train both, or freeze both."
        ),
    ),
    (
        r"scatter_nd_add_grad does not have kernel",
        Diagnosis("scatter_nd_add", None, "Paddle 1.6 cannot differentiate it, whatever the flags. Use 1.7.", "1.7.1"),
    ),
    (
        r"GradOpMaker has not been registered|backward\.py.*IndexError: list index out of range",
        Diagnosis(
            "gradients",
            None,
            "An operator on the way to the loss has no gradient. If it is the result of `fluid.gradients` that was "
            "stopped, stop a scaled copy of it instead.",
        ),
    ),
    (
        r"expand_grad does not have kernel for data_type\[bool",
        Diagnosis("expand", "expand-bool", "`expand` has no gradient for bool. Stop its output, not its input."),
    ),
    (
        r"expand op bool date type must set the stop_gradient",
        Diagnosis(
            "expand",
            "expand-bool",
            "`expand` refuses a stopped bool tensor, and fails later on a free one. Cast to float before expanding.",
        ),
    ),
    (
        r"expand_grad does not have kernel for data_type\[int",
        Diagnosis(
            "expand",
            "expand-integer",
            "Paddle 1.5 has no integer gradient for `expand`. Where a parameter feeds the tensor, cast after "
            "expanding; otherwise stop the integer.",
            "1.6.1",
        ),
    ),
    (
        r"\b(?P<op>\w+)_grad does not have kernel for data_type\[(?:int|bool)",
        Diagnosis(None, "integer-gradient", _STOP_INTEGER),
    ),
    (
        r"Not supported data type int\w* for AddTo|Gradient accumulation of data type \(int",
        Diagnosis(None, "integer-gradient", "An integer tensor that is not stopped is used twice. Stop it."),
    ),
    (
        r"\bsum does not have kernel for data_type\[bool",
        Diagnosis(None, "integer-gradient", "A bool tensor that is not stopped is used twice. Stop it."),
    ),
    (
        r"No Input\(X\) found for Concat|Cannot find variable \S+@GRAD",
        Diagnosis(None, "label-gradient", _STOP_ARGUMENT),
    ),
    (
        r"holds float, but desires to be int64",
        Diagnosis(
            "split", "integer-gradient", "In a backward pass, a part of a split integer is unused. Stop the integer."
        ),
    ),
    (
        r"X@GRAD\) found for BatchNormGrad|batch_norm_op\.cc",
        Diagnosis("batch_norm", "batch-norm-input", _FREE_INPUT),
    ),
    (
        r"X@GRAD\) found for InstanceNormGrad|instance_norm_op\.cc",
        Diagnosis("instance_norm", "stopped-input", _FREE_INPUT),
    ),
    (r"@GRAD\) found for grid_sampler", Diagnosis("grid_sampler", "stopped-input", _FREE_INPUT)),
    (r"Output\(C_prev@GRAD\) should hold one", Diagnosis("lstm_unit", "stopped-input", _FREE_INPUT)),
    (r"Output\(Input@GRAD\) should hold one", Diagnosis("dynamic_lstmp", "stopped-input", _FREE_INPUT)),
    (r"Output\(X[12]@GRAD\)", Diagnosis("margin_rank_loss", "stopped-input", _FREE_INPUT)),
    (r"X@Grad\) found for hsigmoid", Diagnosis("hsigmoid", "stopped-input", _FREE_INPUT)),
    (
        r"Output\(Out\) of ScaleOp should not be null|Cannot find output Out",
        Diagnosis("sums", "stopped-input", _FREE_INPUT, "1.8.5"),
    ),
    (
        r"Output\(Scale@GRAD\) should not be null|No Output\(Bias@GRAD\) found",
        Diagnosis("affine_channel", "stopped-input", _FREE_INPUT),
    ),
    (
        r"Output\(X@GRAD\) should hold one element",
        Diagnosis(
            "scatter",
            "scatter-constant",
            "Paddle 1.5 needs a gradient for the tensor that `scatter` writes into. Set `stop_gradient = False` on it.",
            "1.6.1",
        ),
    ),
    (
        r"No Output\(\w+@GRAD\) found|Output\(\w+@GRAD\) (?:should|shouldn't) (?:not )?be (?:not )?null",
        Diagnosis(None, "stopped-input", _FREE_INPUT),
    ),
    (
        r"The input(?:\(X\))? of cast op must be set|_Map_base::at",
        Diagnosis("cast", "index-gradient", _STOP_CAST, "1.8.5"),
    ),
    (
        r"Tensor in the (?P<op>\w+?)2?_grad Op's Input Variable Out@GRAD",
        Diagnosis(None, "label-gradient", _STOP_ARGUMENT, "1.8.5"),
    ),
    (
        r"Input Variable\(Out@GRAD\) of (?P<op>\w+?)2?_grad Op",
        Diagnosis(None, "index-gradient", _STOP_ARGUMENT, "1.8.5"),
    ),
    (r"Input\(Out@GRAD\).{0,40}null", Diagnosis(None, "index-gradient", _STOP_ARGUMENT, "1.8.5")),
    (r"Segmentation fault|SIGSEGV", Diagnosis(None, "stopped-input", _CRASH)),
)


def diagnose(text: str) -> Diagnosis | None:
    """What an error of Paddle means. `text` may be the message or a whole log, wrapped anywhere between words."""
    text = " ".join(text.split())
    for pattern, diagnosis in _TABLE:
        if found := re.search(pattern, text, re.IGNORECASE):
            op = diagnosis.op or found.groupdict().get("op") or failing_operator(text)
            return replace(diagnosis, op=op)
    return None


def failing_operator(text: str) -> str | None:
    found = re.search(r"\[operator < ([\w.]+) > error\]", text)
    return found[1] if found else None


def headline(text: str) -> str:
    """The message itself, without the C++ and Python stacks that Paddle puts before it."""
    for marker in ("Error Message Summary:", "PaddleCheckError:", "PaddleEnforceError."):
        text = text.rpartition(marker)[2]
    lines = [line.strip() for line in text.splitlines() if line.strip(" -")]
    # Paddle 2 and 3 begin with the operator's Python stack.
    messages = (index for index, line in enumerate(lines) if re.match(r"\w+Error: ", line))
    start = next(messages, 0) if "In user code:" in text else 0
    message = re.sub(r"\s*\(?at [\[(]?\S*/(\w+\.(?:cc|h):\d+)[\])]", r" (\1)", " ".join(lines[start : start + 3]))
    message = re.sub(r" \[Hint: .*\.\](?= \(|$)", "", message)
    return message if len(message) <= _LONGEST_HEADLINE else message[: _LONGEST_HEADLINE - 3] + "..."
