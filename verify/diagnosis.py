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
    #: Where the text has several causes: the rules of some of them. Only the graph can tell.
    possible_rules: tuple[str, ...] = ()
    #: Whether Paddle 2.6 and 3 give it too.
    is_modern: bool = False

    def __str__(self) -> str:
        lines = [textwrap.fill(self.advice, _WIDTH), ""]
        if self.op:
            lines.append(f"Operator: {self.op}")
        if self.rule:
            lines.append(f"Rule: {self.rule}. `unfluid check` finds the line; `unfluid explain {self.rule}` says more.")
        elif self.possible_rules:
            lines.append(f"Rules that may apply: {', '.join(self.possible_rules)}.")
            lines.append("`unfluid verify SCRIPT` finds the cause and the line.")
        else:
            lines.append("`unfluid verify SCRIPT` finds the line.")
        return "\n".join(lines)


STOP_ARGUMENT = (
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
    "roi_align before 1.8 on boxes that are not stopped. Paddle 2.6 and 3 still do so in grid_sample."
)
LATE_STATE = (
    "A state of a `DynamicRNN` feeds only `update_memory`, so in the last step nothing gives it a gradient, and "
    "Paddle 1.6 waits for one. Add `0 * state` to an output of the step, or use 1.7 or later. Do not stop the state: "
    "that runs, and changes training."
)
IGNORED_BRANCH_INPUT = (
    "A branch of `IfElse` passes no gradient to its input, as when it outputs a constant, and the backward pass has "
    "nothing to merge for its rows. Compute the branch's output from its input, as in `input * 0`."
)
_MISSING_GRADIENT = Diagnosis(
    None,
    None,
    "An operator waits for a gradient that nothing computes. The text does not say which of two causes it is. "
    "(1) Its result is used as an index or a label. Set `stop_gradient = True` on the tensor that you pass. "
    f"(2) {LATE_STATE}",
    "1.8.5",
    ("index-gradient", "label-gradient"),
)
_IN_BACKWARD = r"(?:_grad > error|in backward\b|\.backward\()"
_WRONG_TYPE = r"holds float, but desires to be (?:int|long)"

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
            "`create_graph=False` runs, but drops the second-order terms; Paddle 2.6 has more of them. "
            "`Linear` uses `matmul`, which has none: `layers.mul(x, layer.weight)` has one.",
        ),
    ),
    (
        r"backward twice for the same subgraph|Inputs and outputs of \w+_grad do not exist",
        Diagnosis(
            "backward",
            None,
            "A second `backward()` goes through operators that the first has freed. If two losses share a part of the "
            "model, add them and call `backward()` once; in fluid, `retain_graph=True` would keep only the second "
            "gradient. If a tensor is carried over from the previous batch, `detach()` it.",
            is_modern=True,
        ),
    ),
    (
        r"Input variable LearningRate has not been initialized|Input Variable LearningRate\(\S+ is not initialized",
        Diagnosis(
            None,
            "startup-order",
            "The optimizer's state is not initialised: `minimize` adds it to the startup program, and that had "
            "already run. Run the startup program after `minimize`.",
        ),
    ),
    (
        r"received grad->numel\(\):0 != sz",
        Diagnosis(
            None,
            None,
            "A parameter that the optimizer updates got no gradient, and Paddle 1.6's dygraph fails on that. "
            "`unfluid verify --paddle 1.8.5` names the line at which the gradient is lost.",
        ),
    ),
    (
        r"GradOp is only callable when is_test is false",
        Diagnosis(
            "dropout",
            "test-mode-gradient",
            "`dropout` with `is_test=True` has no gradient. It only multiplies by `1 - dropout_prob`, or by 1 with "
            "`upscale_in_train`, so write that with `scale`.",
        ),
    ),
    (
        r"is_test = True` CANNOT be used in train program",
        Diagnosis(
            "batch_norm",
            "test-mode-gradient",
            "`batch_norm` with `is_test=True` has no gradient. `use_global_stats=True` in its place computes the same.",
        ),
    ),
    (
        r"output of ?\(inputs@GRAD\) should not be empty|\binputs@GRAD\)? should not be empty",
        Diagnosis(
            "StaticRNN",
            "stopped-input",
            "The gradient of `StaticRNN` needs a step input that is not stopped. Set `stop_gradient = False` on the "
            "tensor that `step_input` is given.",
        ),
    ),
    (
        r"Tensor holds no memory.{0,300}operator < merge_lod_tensor|variable with name ifelse_input\S+@GRAD",
        Diagnosis("IfElse", None, IGNORED_BRANCH_INPUT),
    ),
    (
        r"Input \(Input\) of get_shape op should not be null",
        Diagnosis(
            "gradients",
            None,
            "`fluid.gradients` works on static graphs, and was given a dygraph tensor. Use `fluid.dygraph.grad`.",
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
            "An operator on the way to the loss has no gradient. Most often the loss is computed from the result of an "
            "earlier `append_backward` or `fluid.gradients`, so that this pass goes through that one's operators. "
            "Stopping that result fails too: use a scaled copy, `g * 1.0`, and set `stop_gradient = True` on that.",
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
        _MISSING_GRADIENT,
    ),
    (
        rf"^(?=.*{_WRONG_TYPE})(?=.*{_IN_BACKWARD})",
        Diagnosis(
            None,
            "integer-gradient",
            "A float gradient flows into an integer tensor that is not stopped, as when a part of a split integer is "
            "unused. Stop the integer.",
        ),
    ),
    (
        _WRONG_TYPE,
        Diagnosis(
            None,
            None,
            "An operator needs integers, and was given floats. In the forward pass, a label or an index was fed or "
            "computed as float: feed it as int64, or cast it. In the backward pass, a gradient flows into an integer "
            "tensor, as when a part of a split integer is unused: stop that tensor.",
            possible_rules=("integer-gradient",),
        ),
    ),
    (
        r"X@GRAD\) found for BatchNormGrad|Error: at [\[(]\S*batch_norm_op\.cc",
        Diagnosis("batch_norm", "batch-norm-input", _FREE_INPUT),
    ),
    (
        r"X@GRAD\) found for InstanceNormGrad|x@GRAD\) should not be null.{0,200}instance_norm_op\.cc",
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
    (r"Tensor in the (?P<op>\w+?)2?(?:_grad)? Op's Input Variable \S*@GRAD", _MISSING_GRADIENT),
    (r"Input Variable\(Out@GRAD\) of (?P<op>\w+?)2?_grad Op", _MISSING_GRADIENT),
    (r"the shape of Out@GRAD = \[0\]", _MISSING_GRADIENT),
    (r"Input\(Out@GRAD\).{0,40}null", Diagnosis(None, "index-gradient", STOP_ARGUMENT, "1.8.5")),
    (r"Segmentation fault|SIGSEGV", Diagnosis(None, None, _CRASH, possible_rules=("stopped-input", "index-gradient"))),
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
