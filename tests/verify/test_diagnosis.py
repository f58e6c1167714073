"""Errors as Paddle prints them, each with the rule that repairs it."""

import pytest

from unfluid.codemods.repairs import RULES
from unfluid.verify.diagnosis import diagnose, headline

ERRORS = [
    ("IndexError: _Map_base::at", "index-gradient", "cast"),
    ("NotFoundError: The input(X) of cast op must be set", "index-gradient", "cast"),
    ("Input(Out@GRAD) shouldn't be\n   null.", "index-gradient", None),
    ("The Tensor in the reshape2_grad Op's Input Variable Out@GRAD(a) is not initialized", "label-gradient", "reshape"),
    ("The Input Variable(Out@GRAD) of concat_grad Op used to determine kernel data type", "index-gradient", "concat"),
    ("No Output(X@GRAD) found for BatchNormGrad operator", "batch-norm-input", "batch_norm"),
    ("Error:  at (/paddle/fluid/operators/batch_norm_op.cc:418)", "batch-norm-input", "batch_norm"),
    ("No Output(Grid@GRAD) found for grid_sampler operator", "stopped-input", "grid_sampler"),
    ("Output(C_prev@GRAD) should hold one element", "stopped-input", "lstm_unit"),
    ("Output(X@GRAD) should be not null. [operator < log_loss_grad > error]", "stopped-input", "log_loss_grad"),
    ("Output(X@GRAD) should hold one element", "scatter-constant", "scatter"),
    ("op expand_grad does not have kernel for data_type[int]", "expand-integer", "expand"),
    ("op expand_grad does not have kernel for data_type[bool]", "expand-bool", "expand"),
    ("op expand_as_grad does not have kernel for data_type[bool]", "integer-gradient", "expand_as"),
    ("op sum does not have kernel for data_type[bool]", "integer-gradient", None),
    ("No Input(X) found for Concat operator", "label-gradient", None),
    ("Not supported data type int64_t for AddTo", "integer-gradient", None),
    ("Target var generated_var_3@GRAD should not be nullptr", "dygraph-grad", "dygraph.grad"),
    ("The Op matmul_grad doesn't have any grad op", None, "matmul"),
    ("Output(Scale@GRAD) and Output(Bias@GRAD) must be null or not be null (batch_norm_op.cc:1)", None, "batch_norm"),
    ("op scatter_nd_add_grad does not have kernel for data_type[bool]", None, "scatter_nd_add"),
]


@pytest.mark.parametrize(("text", "rule", "op"), ERRORS)
def test_an_error_is_recognised_inside_a_log(text, rule, op):
    diagnosis = diagnose(f"Traceback (most recent call last):\n  ...\n{text}\nepoch 0\n")
    assert (diagnosis.rule, diagnosis.op) == (rule, op)
    assert rule is None or rule in RULES


@pytest.mark.parametrize(
    "text", ["", "IndexError: list index out of range", "KeyError: 'x'", pytest.param("a" * 1_000_000, id="long")]
)
def test_other_text_is_not_recognised(text):
    assert diagnose(text) is None


def test_the_headline_drops_paddles_stacks():
    text = (
        "C++ Call Stacks:\n0 paddle::x\n-----\nError Message Summary:\n-----\nNotFoundError: It is absent.\n"
        "  [Hint: Expected a == b.] at (/paddle/operators/cast_op.cc:66)\n"
    )
    assert headline(text) == "NotFoundError: It is absent. (cast_op.cc:66)"
    modern = 'In user code:\n\n    File "a.py", line 1, in f\n      g()\n\n    InvalidArgumentError: Shapes differ.\n'
    assert headline(modern) == "InvalidArgumentError: Shapes differ."
