"""Sequence models: their synthetic batches are ragged, and the LoD of a result is compared."""

import pytest

from kit.verifying import verify_edited_migration
from unfluid.api import Outcome

pytestmark = pytest.mark.paddle

POOLING = """
    import numpy as np
    import paddle.fluid as fluid

    words = fluid.data("words", [None, 3], "float32", lod_level=1)
    hidden = fluid.layers.fc(words, 2)
    pooled = fluid.layers.sequence_pool(hidden, "average")
    loss = fluid.layers.mean(pooled)
    fluid.optimizer.SGD(0.1).minimize(loss)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
"""


def test_equal_rows_in_other_sequences_fail(tmp_path):
    run = """
        rows = fluid.create_lod_tensor(np.ones((5, 3), "float32"), [[2, 3]], fluid.CPUPlace())
        exe.run(feed={"words": rows}, fetch_list=[loss, hidden], return_numpy=False)
    """
    verdict = verify_edited_migration(tmp_path, POOLING, run, edits={"[[2, 3]]": "[[4, 1]]"})
    assert verdict.outcome is Outcome.FAILED
    remarks = [each.remark for each in verdict.measurements if not each.agrees]
    assert remarks == ["its LoD is [[0, 4, 5]], and was [[0, 2, 5]]"]


def test_synthetic_sequences_differ_in_length(tmp_path):
    """The new program takes the mean of all rows, which is that of the averages only where all lengths agree."""
    verdict = verify_edited_migration(tmp_path, POOLING, 'open("absent")', edits={"mean(pooled)": "mean(hidden)"})
    assert verdict.runs[0].synthetic_data
    assert verdict.outcome is Outcome.FAILED
    assert "gradient" in {each.quantity for each in verdict.measurements if not each.agrees}
