"""Under verification, the run of the original shows the rewrites that its source could not."""

import pytest

from kit.verifying import write
from unfluid.api import Outcome, VerifyOptions, migrate

pytestmark = pytest.mark.paddle

#: It never names Paddle, and the script reaches its functions by a name that is not written out.
ARITHMETIC = """
    def bucket(age):
        return age / 4, len([age]) / 2

    def residual(guess, truth):
        return (guess
                - truth)

    def weighted(error, count):
        error *= count
        return error
"""
STATIC = """
    import numpy as np
    import paddle.fluid as fluid
    import arithmetic

    bucket, residual, weighted = map(vars(arithmetic).get, "bucket residual weighted".split())
    age, truth = fluid.data("age", [None, 1], "int64"), fluid.data("truth", [None])
    group, half = bucket(age)
    guess = fluid.layers.fc(fluid.layers.cast(group, "float32"), 1)
    loss = fluid.layers.mean(weighted(fluid.layers.square(residual(guess, truth)), age)) * half
    fluid.optimizer.SGD(0.001).minimize(loss)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    for _ in range(3):
        exe.run(feed={"age": np.array([[3], [9]]), "truth": np.array([1, 4], "float32")}, fetch_list=[loss])
"""
DYGRAPH = """
    import numpy as np
    import paddle.fluid as fluid
    import arithmetic

    with fluid.dygraph.guard(fluid.CPUPlace()):
        layer = fluid.dygraph.Linear(1, 1)
        group, _ = vars(arithmetic)["BUCKET".lower()](fluid.dygraph.to_variable(np.array([[4], [8]])))
        loss = fluid.layers.mean(layer(fluid.layers.cast(group, "float32")))
        loss.backward()
        fluid.optimizer.SGD(0.1, parameter_list=layer.parameters()).minimize(loss)
"""


def migrated(folder, script, target):
    library, entry = write(folder / "arithmetic.py", ARITHMETIC), write(folder / "train.py", script)
    assert library not in [change.path for change in migrate(folder, target=target).changes]
    result = migrate(folder, target=target, write=True, verify=VerifyOptions(entry=str(entry)))
    assert result.verdict.outcome is Outcome.PASSED, result.verdict.summary
    assert "observed" not in result.verdict.to_json()
    return library.read_text(), [note.line for note in result.notes if "the run of the original" in note.message]


def test_a_division_a_broadcast_and_a_cast_are_made_from_the_run(tmp_path):
    text, noted_lines = migrated(tmp_path, STATIC, "3")
    assert "divide_keeping_dtype(age, 4), len([age]) / 2" in text
    assert "batchwise(guess" in text and "cast_like(count, error)" in text
    assert noted_lines == [2, 5, 9]


def test_a_rewrite_is_made_although_these_numbers_happen_to_agree_without_it(tmp_path):
    text, noted_lines = migrated(tmp_path, DYGRAPH, "2.6")
    assert "divide_keeping_dtype(age, 4)" in text and noted_lines == [2]
