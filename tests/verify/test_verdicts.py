"""Migrations by hand that are wrong only beyond what three steps show, and sound ones that must not be blamed."""

import pytest

from kit.verifying import FIVE_STEPS, FIXTURES, STATIC_GRAPH, verify_edited_migration, write
from unfluid.api import Outcome, VerifyOptions, migrate, verify

pytestmark = pytest.mark.paddle

#: A part of the verdict on each wrong migration.
CAUSES = {
    "0d_index_at_step_100": "IndexError",
    "ema_decay": "in the evaluation after step 100",
    "eval_loop_any_steps": "where the original prints 0.90234375",
    "fetch_order_swapped": "fetched value 1 differs",
    "fluid_left_in_new": "no attribute 'fluid'",
    "frozen_table_wrong": "starts from other values: random values",
    "pretrained_transposed": "the same numbers in another order",
    "printed_metric": "'RESULT top2 0.8125'",
    "scheduler_never_stepped": "in step 21",
    "second_phase": "parameter_list",
    "small_head_wrong_loss": "the gradient of linear_1",
    "weight_decay_1e_5": "weight decay",
    "wrong_preprocessing": "differs in step 1",
    "zero_init": "starts from other values: the constant 0",
}


@pytest.mark.parametrize("folder", sorted((FIXTURES / "verdict").iterdir()), ids=lambda folder: folder.name)
def test_the_right_migration_passes_and_the_wrong_one_fails_for_its_cause(folder):
    right, wrong = (verify(folder / name, against=folder / "old.py") for name in ("right.py", "wrong.py"))
    assert (right.outcome, right.warnings, right.rehearsal.ended_early) == (Outcome.PASSED, (), None), right.summary
    assert wrong.outcome is Outcome.FAILED, wrong.summary
    assert CAUSES[folder.name] in wrong.summary


@pytest.mark.parametrize(
    ("name", "reason"),
    [("frozen_filter", None), ("run_check", None), ("lstmp_gradient", "dynamic_lstmp"), ("rank5_reduce", "reduce")],
)
def test_a_sound_migration_passes_or_names_the_fault_of_fluid(name, reason):
    program = FIXTURES / f"sound/{name}_a.py"
    verdict = migrate(program, verify=True).verdict
    assert [each.name for each in verdict.known_reasons] == ([reason] if reason else []), verdict.summary
    if reason:
        assert verdict.outcome is Outcome.KNOWN_DIFFERENCE
        verdict = migrate(program, verify=VerifyOptions(accept=(reason,))).verdict
    assert verdict.outcome is Outcome.PASSED, verdict.summary


def test_accepting_a_wrong_reduction_still_proves_what_follows_it(tmp_path):
    original = FIXTURES / "sound/rank5_reduce_a.py"
    script = write(tmp_path / "train.py", original.read_text())
    migrate(script, write=True)
    write(script, script.read_text().replace("axis=1", "axis=2"))
    assert verify(script, against=original, options=VerifyOptions(accept=("reduce",))).outcome is Outcome.FAILED


@pytest.mark.parametrize("target", ["2.6", "3"])
@pytest.mark.parametrize("program", sorted((FIXTURES / "long").iterdir()), ids=lambda program: program.stem)
def test_a_script_that_would_run_for_days_is_proved_to_its_last_line(program, target):
    verdict = migrate(program, target=target, verify=True).verdict
    assert (verdict.outcome, verdict.warnings, verdict.unreached) == (Outcome.PASSED, (), ()), verdict.summary
    assert verdict.rehearsal.ended_early is None and 300 < verdict.rehearsal.steps < 500
    assert {each.worst.quantity for each in verdict.rehearsal.agreements} >= {
        "printed",
        "saved",
        "learning rate",
        "loop",
    }


def test_rows_that_sparse_adam_moves_by_accident_are_not_blamed_and_a_lazy_mode_is(tmp_path):
    program = """
        import numpy as np
        import paddle.fluid as fluid

        ids = fluid.data("ids", [None, 1], "int64")
        rows = [fluid.embedding(ids, [4000, 8], is_sparse=True) for _ in range(4)]
        fluid.optimizer.Adam(0.001).minimize(fluid.layers.mean(fluid.layers.square(sum(rows) - 1)))
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        for step in range(40):
            exe.run(feed={"ids": np.random.randint(0, 100, (256, 1))})
    """
    verdict = verify_edited_migration(tmp_path, program)
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert (
        verify_edited_migration(tmp_path, program, edits={"=0.001)": "=0.001, lazy_mode=True)"}).outcome
        is Outcome.FAILED
    )


@pytest.mark.parametrize("result", ['print("score", steps * 0.375)', 'np.save("score.npy", np.ones(3) * 0.375)'])
def test_a_program_that_trains_for_a_set_time_is_still_held_to_its_results(tmp_path, result):
    loop = """
        import os, time
        print("process", os.getpid())
        start, steps = time.time(), 0
        while steps < 12 and time.time() - start < 20:
            exe.run(feed={"x": np.ones((2, 4), "float32")})
            steps += 1
    """
    right, wrong = (
        verify_edited_migration(tmp_path, STATIC_GRAPH, loop, f"{result}\n", edits=edits)
        for edits in ({}, {"0.375": "0.7"})
    )
    assert right.outcome is Outcome.PASSED, right.summary
    assert wrong.outcome is Outcome.FAILED and "score" in wrong.summary, wrong.summary


def test_an_array_that_the_program_saves_under_a_temporary_name_is_compared(tmp_path):
    save = """
        import os
        np.save("scores.tmp.npy", np.ones(3) * 0.375)
        os.replace("scores.tmp.npy", "scores.npy")
    """
    verdict = verify_edited_migration(tmp_path, STATIC_GRAPH, FIVE_STEPS, save, edits={"0.375": "0.7"})
    assert verdict.outcome is Outcome.FAILED and "is saved with other values" in verdict.summary, verdict.summary


def test_an_accepted_gradient_excuses_clipped_updates_but_not_missing_ones(tmp_path):
    program = """
        import numpy as np
        import paddle.fluid as fluid

        x, rows = fluid.data("x", [None, 4], "float32"), fluid.data("rows", [None], "int64")
        loss = fluid.layers.mean(fluid.layers.square(fluid.layers.gather(fluid.layers.fc(x, 2), rows)))
        fluid.optimizer.SGD(0.1, grad_clip=fluid.clip.GradientClipByGlobalNorm(0.1)).minimize(loss)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        for _ in range(8):
            exe.run(feed={"x": np.random.rand(2, 4).astype("float32"), "rows": np.array([0, 0, 1])})
    """
    right, wrong = (
        verify_edited_migration(tmp_path, program, edits=edits, accept=("gather",))
        for edits in ({}, {"range(8)": "range(6)"})
    )
    assert right.outcome is Outcome.PASSED and right.known_reasons, right.summary
    assert (wrong.outcome, wrong.summary) == (Outcome.FAILED, "the original makes 8 updates, the new program 6")
