"""Errors as Paddle prints them, each with the rule that repairs it."""

import pytest

from kit.verifying import FIXTURES
from unfluid.api import Outcome, VerifyOptions, verify
from unfluid.codemods.repairs import RULES
from unfluid.verify.diagnosis import diagnose, headline

ERRORS = [
    ("IndexError: _Map_base::at", "index-gradient", "cast"),
    ("NotFoundError: The input(X) of cast op must be set", "index-gradient", "cast"),
    ("Input(Out@GRAD) shouldn't be\n   null.", "index-gradient", None),
    ("The Tensor in the reshape2_grad Op's Input Variable Out@GRAD(a) is not initialized", None, "reshape"),
    ("The Input Variable(Out@GRAD) of concat_grad Op used to determine kernel data type", None, "concat"),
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
    ("No Input(X) found for Concat operator", None, None),
    ("Not supported data type int64_t for AddTo", "integer-gradient", None),
    ("Target var generated_var_3@GRAD should not be nullptr", "dygraph-grad", "dygraph.grad"),
    ("The Op matmul_grad doesn't have any grad op", None, "matmul"),
    ("Output(Scale@GRAD) and Output(Bias@GRAD) must be null or not be null (batch_norm_op.cc:1)", None, "batch_norm"),
    ("op scatter_nd_add_grad does not have kernel for data_type[bool]", None, "scatter_nd_add"),
    (
        "PaddleCheckError:  at [/workspace/Paddle/paddle/fluid/operators/batch_norm_op.cc:381]",
        "batch-norm-input",
        "batch_norm",
    ),
    ("Output(x@GRAD) should not be null at [/operators/instance_norm_op.cc:209]", "stopped-input", "instance_norm"),
    ("No Output(X@GRAD) found for InstanceNormGrad operator", "stopped-input", "instance_norm"),
    ("Output(Input@GRAD) should hold one element", "stopped-input", "dynamic_lstmp"),
    ("No Output(X1@GRAD) found for margin_rank_loss_grad", "stopped-input", "margin_rank_loss"),
    ("No Output(X@Grad) found for hsigmoid_grad", "stopped-input", "hsigmoid"),
    ("Output(Out) of ScaleOp should not be null", "stopped-input", "sums"),
    ("Output(Scale@GRAD) should not be null", "stopped-input", "affine_channel"),
    ("ValueError: expand op bool date type must set the stop_gradient to be False", "expand-bool", "expand"),
    ("op pad_grad does not have kernel for data_type[int64_t]", "integer-gradient", "pad"),
    ("Gradient accumulation of data type (int64_t) on place (CPUPlace)", "integer-gradient", None),
    (
        "loss.backward()\nTensor holds the wrong type, it holds float, but desires to be int64_t",
        "integer-gradient",
        None,
    ),
    ("it holds float, but desires to be int. [operator < split_grad > error]", "integer-gradient", "split_grad"),
    ("it holds float, but desires to be int. [operator < gather > error]", None, "gather"),
    ("The output of(inputs@GRAD) should not be empty.", "stopped-input", "StaticRNN"),
    ("Maybe the Input variable LearningRate has not been initialized.", "startup-order", None),
    ("The Tensor in the rmsprop Op's Input Variable LearningRate(rate_0) is not initialized.", "startup-order", None),
    ("GradOp is only callable when is_test is false", "test-mode-gradient", "dropout"),
    (
        "`is_test = True` CANNOT be used in train program. at (/batch_norm_op.cc:612)",
        "test-mode-gradient",
        "batch_norm",
    ),
    ("Expected grad->numel() == sz, but received grad->numel():0 != sz:9.", None, None),
    ("Segmentation fault (core dumped)", None, None),
]


@pytest.mark.parametrize(("text", "rule", "op"), ERRORS)
def test_an_error_is_recognised_inside_a_log(text, rule, op):
    diagnosis = diagnose(f"Traceback (most recent call last):\n  ...\n{text}\nepoch 0\n")
    assert (diagnosis.rule, diagnosis.op) == (rule, op)
    assert rule is None or rule in RULES


@pytest.mark.parametrize(
    "text",
    [
        "The Tensor in the tanh_grad Op's Input Variable Out@GRAD(fc_1.tmp_2@GRAD) is not initialized.",
        "The Tensor in the scale Op's Input Variable X(tmp_0@GRAD) is not initialized.",
        "But received: the shape of Out@GRAD = [0], the dimension of Out@GRAD = 1",
    ],
)
def test_an_error_with_two_causes_gives_both_and_chooses_no_rule(text):
    explanation = " ".join(str(diagnose(text)).split())
    assert "used as an index or a label" in explanation
    assert "Do not stop the state" in explanation
    assert "Rule:" not in explanation


@pytest.mark.paddle
@pytest.mark.parametrize(
    ("name", "version", "line", "cause"),
    [
        ("accumulate_batches", "1.8.5", "loss.backward()", "replaces the gradients of the one before"),
        ("adversarial_twice", "1.6.1", "append_backward(", "goes through that one's operators"),
        ("dynamic_rnn_late_state", "1.6.1", "after = ", "feeds only `update_memory`"),
        ("dynamic_rnn_square_state", "1.6.1", "after = ", "feeds only `update_memory`"),
        ("gradients_in_dygraph", "1.8.5", "fluid.gradients(", "was given a dygraph tensor"),
        ("ifelse_constant_branch", "1.8.5", "zeros_like(", "passes no gradient to its input"),
        ("penalty_183", "1.8.3", "dygraph.grad(", "no second derivative of `matmul`"),
        ("penalty_linear", "1.8.5", "dygraph.grad(", "`Linear` uses `matmul`"),
        ("second_backward", "1.8.5", "loss.backward()", "A second `backward()`"),
    ],
)
def test_a_fault_that_no_rule_repairs_gets_its_true_cause(name, version, line, cause):
    options = VerifyOptions(paddle=version, quick=True, steps=1)
    verdict = verify(FIXTURES / f"diagnose/{name}.py", options=options)
    (run,) = verdict.runs
    assert (verdict.outcome, run.failure.rule, verdict.suspects) == (Outcome.FAILED, None, ())
    assert line in run.failure.place.text
    assert cause in f"{run.failure.error} {run.failure.advice}"
    if not run.lost_gradients:  # Paddle raised, and its message alone must lead to the same cause
        assert cause in diagnose(run.failure.error).advice
    mended = verify(FIXTURES / f"diagnose/{name}_mended.py", options=options)
    assert mended.outcome is Outcome.PASSED, mended.summary


@pytest.mark.parametrize(
    "text",
    [
        "",
        "IndexError: list index out of range",
        "KeyError: 'x'",
        "ShapeError: it has 1 axis at (/operators/batch_norm_op.cc:90)",
        pytest.param("a" * 1_000_000, id="long"),
    ],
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
