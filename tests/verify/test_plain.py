"""`migrate --verify --plain` drops the helpers that the run can do without, and no others."""

import pytest

from kit.verifying import write
from unfluid.api import Outcome, migrate

PROGRAM = """
    import sys
    import numpy as np
    import paddle.fluid as fluid

    def never_called(data):
        return fluid.dygraph.to_variable(data)

    with fluid.dygraph.guard(fluid.CPUPlace()):
        layer = fluid.dygraph.Linear(2, 1)
        sgd = fluid.optimizer.SGD(0.1, parameter_list=layer.parameters())
        batches = {"rows": np.eye(2, dtype="float32")}
        for _ in range(3):
            rows = fluid.dygraph.to_variable(globals()["batches"]["rows"])
            loss = fluid.layers.mean(fluid.layers.square(layer(rows) - 1))
            loss.backward()
            sgd.minimize(loss)
            print(float(loss))
        if len(sys.argv) > 5:
            never_called(globals()["rows"])
"""


@pytest.mark.paddle
def test_only_what_ran_and_made_no_difference_goes(tmp_path):
    script = write(tmp_path / "train.py", PROGRAM)
    result = migrate(script, verify=True, plain=True, write=True)
    assert result.verdict.outcome is Outcome.PASSED, result.verdict.summary
    text = script.read_text()
    assert "rows = paddle.to_tensor(" in text
    assert "return _ensure_tensor(data)" in text
    assert "_overwrite_gradients(layer.parameters())" in text  # Nothing clears them, so they would add up.
    assert [note.line for note in result.notes if "did without `ensure_tensor`" in note.message] == [13]


@pytest.mark.paddle
def test_nothing_goes_if_the_original_does_not_run(tmp_path):
    script = write(tmp_path / "train.py", PROGRAM.replace("import sys", "import a_missing_package"))
    result = migrate(script, verify=True, plain=True)
    assert b"rows = _ensure_tensor(" in result.changes[0].after
    assert "--plain dropped no helper, because the migration has not passed." in result.verdict.notes


def test_it_needs_a_run(tmp_path):
    with pytest.raises(ValueError, match="need verification"):
        migrate(write(tmp_path / "train.py", PROGRAM), plain=True)
