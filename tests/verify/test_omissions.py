"""What a comparison leaves out is a warning of its verdict."""

import pytest

from kit.verifying import DYGRAPH_MODEL, FIVE_STEPS, STATIC_GRAPH, joined, replaced, verify_edited_migration
from unfluid.api import Outcome

pytestmark = pytest.mark.paddle

MINIMIZE = "    fluid.optimizer.SGD(0.1).minimize(loss)\n"
WITH_A_TEST_PROGRAM = replaced(
    STATIC_GRAPH, {MINIMIZE: f"    test = fluid.default_main_program().clone(for_test=True)\n{MINIMIZE}"}
)
PREDICTING = """
    import numpy as np
    import paddle.fluid as fluid

    fluid.enable_dygraph()
    model = fluid.dygraph.Linear(4, 2)
    result = model(fluid.dygraph.to_variable(np.ones((2, 4), "float32")))
"""


def assert_warns(verdict, *parts):
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert len(verdict.warnings) == len(parts), verdict.warnings
    assert all(any(part in each for each in verdict.warnings) for part in parts), verdict.warnings


def test_static_fetches_runs_and_test_programs_that_differ_in_number(tmp_path):
    program = """
        for _ in range(5):
            exe.run(feed={"x": np.ones((2, 4), "float32")}, fetch_list=[loss])
        for batch in range(3):
            exe.run(test, feed={"x": np.full((2, 4), batch, "float32")}, fetch_list=[loss.name])
    """
    others = joined("""
        with paddle.static.program_guard(test):
            test.global_block().var(loss.name) * 2
        spare = test.clone(), test.clone()
    """)
    edits = {"[loss])": "[x, loss])", "for batch in range(3)": f"{others}for batch in 7, 8"}
    assert_warns(
        verify_edited_migration(tmp_path, WITH_A_TEST_PROGRAM, program, edits=edits),
        "old.py:11: what step 1 fetches was not compared: the original fetches 1 value, the new program 2.",
        "old.py:13: the evaluation after step 5 was not compared: the original makes 3 runs, the new program 2.",
        "the original builds 1 program, the new program 2.",
    )


EVALUATING = """
    for step in range(5):
        train()
    model.eval()
    for rows in (X[:8], X[8:16]):
        model(fluid.dygraph.to_variable(rows))
"""


def test_calls_of_a_model_that_differ_in_number(tmp_path):
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, EVALUATING, edits={"X[:8], X[8:16]": "-X[:8],"})
    assert_warns(verdict, "after step 5 was not compared: the original makes 2 Sequential calls, the new program 1.")


def test_a_replayed_call_whose_work_has_moved(tmp_path):
    edits = {"model(paddle.to_tensor(x))": "model[1](model[0](paddle.to_tensor(x)) * 2) / 2 + model[1].bias / 2"}
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, "for step in range(5): train()", edits=edits)
    assert_warns(verdict, "Sequential in evaluation mode was not compared: no call of the new program gives the same")


def test_one_more_call_before_training_does_not_hide_a_wrong_evaluation(tmp_path):
    edits = {"for step in": "model(paddle.to_tensor(X))\nfor step in", "X[8:16]": "-X[8:16]"}
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, EVALUATING, edits=edits)
    assert (verdict.outcome, "evaluation after step 5" in verdict.summary) == (Outcome.FAILED, True), verdict.summary


def test_arrays_that_a_predicting_program_takes_out_another_number_of_times(tmp_path):
    edits = {"(result * 2).numpy()": "(result * 3).numpy(), result.numpy()"}
    verdict = verify_edited_migration(tmp_path, PREDICTING, "scores = (result * 2).numpy()\n", edits=edits)
    assert_warns(verdict, "the original takes out 1 array, the new program 2.")


LONG_EVALUATION = """
    rows = fluid.dygraph.to_variable(X[:1])
    for step in range(5):
        train()
    model.eval()
    results = [model(rows).shape for _ in range(5000)]
    model(rows * 2)
"""


def test_evaluation_beyond_the_limit_of_a_recording(tmp_path):
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, LONG_EVALUATION, edits={"rows * 2": "rows * 3"})
    assert_warns(verdict, "old.py:25: evaluation was not compared from here on, after step 5: only 5,000 ")


LONG_TEXTS = """
    print("-" * 20000, 1)
    with open("log.txt", "w") as file:
        file.write("-" * 2**20 + " 1")
"""


def test_text_beyond_the_limits_of_a_recording(tmp_path):
    edits = {"20000, 1": "20000, 2", '" 1"': '" 2"'}
    verdict = verify_edited_migration(tmp_path, STATIC_GRAPH, FIVE_STEPS, LONG_TEXTS, edits=edits)
    assert_warns(verdict, "the first 20,000 characters", "the first 1 MiB of log.txt")
