"""A repair passes only if it runs and, where the unrepaired code runs too, changes no gradient."""

import pytest

from kit.verifying import DYGRAPH_MODEL, FIVE_STEPS, FIXTURES, STATIC_GRAPH, write
from unfluid.api import Change, Outcome, VerifyOptions
from unfluid.api.verifying import verify_migration, verify_repair
from unfluid.codemods.migrations import migrate_text

pytestmark = pytest.mark.paddle


def repaired(script, rule, old, new, **options):
    text = script.read_text()
    assert text.count(old) == 1
    changes = [Change(script, text.encode(), text.replace(old, new).encode())]
    return verify_repair(changes, {rule}, VerifyOptions(**options))


INTERPOLATION = FIXTURES / "repair/gather_interp_a.py"
GATHER = "        lo = paddle"


def test_a_repair_fails_before_passes_after_and_keeps_the_gradients():
    stop = "        left.stop_gradient = right.stop_gradient = True\n"
    verdict = repaired(INTERPOLATION, "index-gradient", GATHER, stop + GATHER)
    before, after = verdict.runs
    assert (before.paddle, before.outcome, after.outcome) == ("1.6.1", Outcome.FAILED, Outcome.PASSED)
    assert (verdict.outcome, verdict.largest_error, verdict.unreached) == (Outcome.PASSED, 0, ())
    assert "on Paddle 1.8.5 the loss and gradients" in verdict.summary


def test_a_repair_that_runs_but_freezes_a_parameter_fails():
    stop = "        left.stop_gradient = right.stop_gradient = frac.stop_gradient = True\n"
    verdict = repaired(INTERPOLATION, "index-gradient", GATHER, stop + GATHER)
    assert (verdict.outcome, verdict.runs[1].outcome) == (Outcome.FAILED, Outcome.PASSED)
    assert "gradient of warp" in verdict.summary


def test_a_fault_of_paddle_1_5_is_verified_in_the_graph():
    script, scatter = FIXTURES / "repair/scatter_a.py", "table = fluid.layers.scatter"
    verdict = repaired(script, "scatter-constant", scatter, "table.stop_gradient = False\n" + scatter)
    assert [run.outcome for run in verdict.runs] == [Outcome.FAILED, Outcome.PASSED]
    assert (verdict.outcome, verdict.largest_error) == (Outcome.PASSED, 0)
    assert "1 before the repair, 0 after" in verdict.notes[0]
    assert repaired(script, "scatter-constant", scatter, "pass\n" + scatter).outcome is Outcome.FAILED


SILENT = """
    import paddle.fluid as fluid

    def unused(x):
        return x

    x = fluid.data("x", [None, 3, 2, 2], "float32")
    h = fluid.layers.inplace_abn(x, param_attr="scale")
    fluid.optimizer.SGD(0.1).minimize(fluid.layers.mean(fluid.layers.square(fluid.layers.fc(h, 2))))
"""


def test_correcting_a_silently_wrong_gradient_reports_the_change_and_passes(tmp_path):
    script = write(tmp_path / "train.py", SILENT)
    verdict = repaired(script, "silent-gradient", "h = fluid", "x.stop_gradient = False\nh = fluid", steps=1)
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert any("silently wrong gradient" in note and "scale" in note for note in verdict.notes)


def test_a_corrected_gradient_does_not_excuse_another_saved_array(tmp_path):
    program = """
        import numpy as np

        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        exe.run(feed={"x": np.random.RandomState(0).randn(2, 3, 2, 2).astype("float32")})
        np.save("flags.npy", np.full(3, x.stop_gradient))
    """
    script = write(tmp_path / "train.py", SILENT, program)
    verdict = repaired(script, "silent-gradient", "h = fluid", "x.stop_gradient = False\nh = fluid", steps=1)
    assert (verdict.outcome, "flags.npy is saved" in verdict.summary) == (Outcome.FAILED, True), verdict.summary


def test_a_repair_that_the_entry_never_reaches_is_not_verified(tmp_path):
    script = write(tmp_path / "train.py", SILENT.replace("inplace_abn", "layer_norm"))
    verdict = repaired(script, "stopped-input", "    return x", "    return x + 0")
    assert verdict.outcome is Outcome.COULD_NOT_VERIFY
    assert [place.line for place in verdict.unreached] == [4]


@pytest.mark.parametrize(
    ("pick", "warning"),
    [
        ("np.random.RandomState(os.getpid()).permutation(64)", "this seed differs from run to run"),
        ("np.argsort(np.frombuffer(os.urandom(512), 'int64'))", "how the new program reads its data is not proved"),
    ],
    ids=["seed", "batches"],
)
def test_a_repair_says_what_was_lent(tmp_path, pick, warning):
    loop = f"for epoch in range(6):\n    for pick in np.split({pick}, 4):\n        train(X[pick], Y[pick])\n"
    script = write(tmp_path / "train.py", DYGRAPH_MODEL, loop)
    backward = "    loss.backward()"
    verdict = repaired(script, "stopped-input", backward, f"    loss.stop_gradient = False\n{backward}", paddle="1.8.5")
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert any(warning in each for each in verdict.warnings), verdict.warnings


def test_a_migration_is_compared_with_the_repaired_original_and_placed_in_the_file_on_disk(tmp_path):
    graph = STATIC_GRAPH.replace("fc(x, 2", "fc(fluid.layers.batch_norm(x), 2")
    script = write(tmp_path / "train.py", graph, FIVE_STEPS)
    text = script.read_text()
    mended = text.replace("loss =", "x.stop_gradient = False\nloss =")
    wrong = migrate_text(mended, "2.6").text.replace("paddle.square(", "paddle.abs(")
    repair, migration = (Change(script, text.encode(), each.encode()) for each in (mended, wrong))
    verdict = verify_migration([migration], VerifyOptions(quick=True, steps=1), repairs=[repair])
    assert (verdict.outcome, verdict.runs[0].outcome) == (Outcome.FAILED, Outcome.PASSED)
    assert "repaired first" in verdict.summary
    place = verdict.divergence.original
    assert place.text == text.splitlines()[place.line - 1]
    assert place.text.startswith("loss =")
