"""What a rehearsal reaches beyond the first steps, and what it compares there."""

import pytest

from kit.verifying import (
    DYGRAPH_MODEL,
    FIVE_STEPS,
    FIXTURES,
    STATIC_GRAPH,
    edited,
    replaced,
    verify_edited_migration,
    write,
)
from unfluid.api import Outcome, VerifyOptions, migrate, verify

pytestmark = pytest.mark.paddle

# Fixture, target, an edit of its migration, and a part of the verdict.
LATE_ERRORS = {
    "a boundary days ahead": ("dygraph_epochs", "2.6", {"BATCHES // 2,": "BATCHES // 2 + 1,"}, "at update 50,000,001"),
    "a rate in a graph on 2.6": ("static_started_loader", "2.6", {"0.005, 0.001]": "0.005, 0.002]"}, "would be 0.002"),
    "a rate in a graph on 3": ("static_started_loader", "3", {"STEPS // 3,": "STEPS // 4,"}, "the learning rate at"),
    "a shorter training": ("static_started_loader", "3", {"step < STEPS": "step < STEPS // 2"}, "times as long"),
    "a rarer evaluation": ("dygraph_epochs", "2.6", {"% 4 == 0": "% 8 == 0"}, "4 counts later"),
    "evaluation in training mode": ("dygraph_epochs", "2.6", {"    model.eval()\n": ""}, "in the evaluation after"),
    "a later phase's optimizer": ("dygraph_epochs", "3", {"beta1=0.8": "beta1=0.7"}, "the update of"),
    "a number in a result file": ("dygraph_epochs", "2.6", {'"loss": float(': '"loss": 2 * float('}, "result.json"),
    "another array in a file": ("dygraph_epochs", "2.6", {"tuned.out.weight.n": "model.out.weight.n"}, "head.npy"),
    "another export on 2.6": ("static_started_loader", "2.6", {"[prediction]": "[hidden, prediction]"}, "exported"),
    "another export on 3": ("static_started_loader", "3", {"[prediction]": "[hidden, prediction]"}, "exported"),
    "averages that are not applied": ("static_started_loader", "2.6", {"with average.apply(exe):": "if 1:"}, "differs"),
}


@pytest.mark.parametrize(("name", "target", "edits", "cause"), LATE_ERRORS.values(), ids=LATE_ERRORS)
def test_an_error_that_would_show_only_after_days_fails(tmp_path, name, target, edits, cause):
    script = edited(f"long/{name}.py", tmp_path)
    migrate(script, target=target, write=True)
    write(script, replaced(script.read_text(), edits))
    verdict = verify(script, against=FIXTURES / f"long/{name}.py", options=VerifyOptions(target=target))
    assert (verdict.outcome, cause in verdict.summary) == (Outcome.FAILED, True), verdict.summary


def test_optimizer_state_that_is_no_longer_saved_fails(tmp_path):
    program = """
        optimizer = fluid.optimizer.Adam(0.05, parameter_list=model.parameters())
        for step in range(4):
            train()
        fluid.save_dygraph(model.state_dict(), "model")
        state = optimizer.state_dict()
        fluid.save_dygraph(state, "model")
    """
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program, edits={"state = optimizer.": "state = model."})
    assert (verdict.outcome, "in model.pdopt is" in verdict.summary) == (Outcome.FAILED, True), verdict.summary


UNTIL_A_COUNT = """
    step = 0
    while True:
        loss = train()
        step += 1
        if not step % 5000:
            print("loss", loss)
        if step > 1000000:
            np.save("final.npy", model[1].weight.numpy())
            break
    print("after", step)
"""


def test_conditions_on_a_counter_come_true_unless_quick_is_given(tmp_path):
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, UNTIL_A_COUNT)
    compared = {each.worst.quantity: each.compared for each in verdict.rehearsal.agreements}
    assert (verdict.outcome, compared["printed"], compared["saved"]) == (Outcome.PASSED, 2, 1), verdict.summary
    endless = verify_edited_migration(tmp_path, DYGRAPH_MODEL, UNTIL_A_COUNT, edits={"        break\n": ""})
    assert (endless.outcome, "leaves this loop" in endless.summary) == (Outcome.FAILED, True), endless.summary
    quick = verify_edited_migration(
        tmp_path, DYGRAPH_MODEL, UNTIL_A_COUNT, edits={"        break\n": ""}, quick=True, steps=5
    )
    assert (quick.outcome, quick.rehearsal, len(quick.runs[1].losses)) == (Outcome.PASSED, None, 5)


@pytest.mark.parametrize(("limit", "outcome"), [(100000, Outcome.PASSED), (100010, Outcome.FAILED)])
def test_the_last_pass_saves_a_periodic_checkpoint_only_if_the_real_one_would(tmp_path, limit, outcome):
    program = f"""
        step = 0
        while step < {limit}:
            train()
            step += 1
            if step % 50 == 0:
                fluid.save_dygraph(model.state_dict(), "latest")
        if step:
            model.set_dict(fluid.load_dygraph("latest")[0])
        print(model[1].weight.numpy())
    """
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program, edits={"if step:": "if not step:"})
    assert verdict.outcome is outcome, verdict.summary


def test_loops_that_are_not_written_alike_are_no_failure(tmp_path):
    edits = {"if not step % 5000:": "if step in range(5000, 2000000, 5000):"}
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, UNTIL_A_COUNT, edits=edits)
    assert (verdict.outcome, "not written alike" in verdict.summary) == (Outcome.COULD_NOT_VERIFY, True), (
        verdict.summary
    )


def test_times_paths_and_what_differs_from_run_to_run_are_not_compared(tmp_path):
    program = """
        import argparse, datetime, tempfile

        print(argparse.Namespace(epochs=50, batch=8), {"b", "a", "c", "d 1", "e 2", "f 3", "g 4"})
        started, began = time.time(), datetime.datetime.now()
        for step in range(5):
            loss = train()
            print(datetime.datetime.now(), "loss", loss, "after", time.time() - started, "pid", os.getpid())
        print(tempfile.mkdtemp(), (datetime.datetime.now() - began).total_seconds(), model[1].bias, model)
    """
    verdict = verify_edited_migration(
        tmp_path, DYGRAPH_MODEL, program, edits={"    loss = train()": "    time.time(); loss = train()"}
    )
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    wrong = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program, edits={'"loss", loss,': '"loss", loss * 1.01,'})
    assert wrong.outcome is Outcome.FAILED, wrong.summary
    assert "datetime" in wrong.divergence.new.text


@pytest.mark.parametrize(
    ("ending", "reason", "options"),
    [
        ("open('absent')", "FileNotFoundError", {}),
        ("import absent_module, yaml_too", "--with absent_module --with yaml_too", {}),
        ("time.sleep(600)", "did not end in 12 seconds", {"timeout": 12}),
        ("any(train() < 0 for _ in range(10**9))", "cannot be cut short", {}),
    ],
)
def test_an_original_that_cannot_go_on_is_no_failure(tmp_path, ending, reason, options):
    program = f"for step in range(6):\n    print(train())\n{ending}\nfluid.save_dygraph(model.state_dict(), 'last')\n"
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program, **options)
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert reason in verdict.rehearsal.ended_early and "NOT to the end" in verdict.summary
    assert "last.pdparams" in verdict.unreached[-1].text


def test_an_operator_that_refuses_its_input_in_both_programs_is_no_fault_of_the_migration(tmp_path):
    program = "for step in range(2):\n    train()\nfluid.layers.concat([], axis=0)\n"
    verdict = migrate(write(tmp_path / "train.py", DYGRAPH_MODEL, program), verify=VerifyOptions(steps=2)).verdict
    assert (verdict.outcome, "NOT to the end" in verdict.summary) == (Outcome.PASSED, True), verdict.summary


def test_a_crash_of_another_kind_before_the_originals_own_fails(tmp_path):
    program = "for step in range(6):\n    train()\nname = 'absent'\nopen(name)\n"
    verdict = verify_edited_migration(
        tmp_path, DYGRAPH_MODEL, program, edits={"name = 'absent'": "name = paddle.fluid"}
    )
    assert (verdict.outcome, verdict.runs[1].failure.place.text) == (Outcome.FAILED, "name = paddle.fluid")


def test_a_hang_of_the_new_program_alone_fails(tmp_path):
    program = "for step in range(6):\n    train()\nready = True\nwhile not ready:\n    time.sleep(1)\n"
    verdict = verify_edited_migration(
        tmp_path, DYGRAPH_MODEL, program, edits={"= True\nwhile": "= False\nwhile"}, timeout=40
    )
    assert (verdict.outcome, "it hangs" in verdict.summary) == (Outcome.FAILED, True), verdict.summary


def test_a_fluid_name_that_never_ran_is_listed_and_a_one_line_if_has_not_run(tmp_path):
    program = "for step in range(4):\n    train()\n    if step > 99: fluid.save_dygraph(model.state_dict(), 'late')\n"
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program, edits={"99: ": "99: paddle.fluid.layers; "})
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert [place.text[:12] for place in (*verdict.unreached, *verdict.fluid_left)] == ["if step > 99"] * 2
    assert f"{verdict.rewritten_lines - 1} of {verdict.rewritten_lines} rewritten lines ran" in verdict.summary


def test_a_backward_fault_of_a_later_phase_fails_a_script_by_itself(tmp_path):
    later = """
        for step in range(10**6):
            exe.run(feed={"x": np.ones((2, 4), "float32")}, fetch_list=[loss])
        with fluid.program_guard(fluid.Program()):
            fluid.optimizer.SGD(0.1).minimize(fluid.layers.mean(fluid.layers.batch_norm(fluid.data("z", [2, 4]))))
    """
    script = write(tmp_path / "train.py", STATIC_GRAPH, later)
    assert verify(script, options=VerifyOptions(quick=True)).outcome is Outcome.PASSED
    assert verify(script).runs[0].failure.rule == "batch-norm-input"


@pytest.mark.parametrize(("ending", "outcome"), [("fluid.absent", Outcome.FAILED), ("open('absent')", Outcome.PASSED)])
def test_a_script_by_itself_fails_on_a_late_fault_of_its_code_and_not_on_absent_data(tmp_path, ending, outcome):
    verdict = verify(write(tmp_path / "train.py", STATIC_GRAPH, FIVE_STEPS, ending))
    assert (verdict.outcome, "train.py:11" in verdict.summary) == (outcome, True), verdict.summary


def test_a_slow_model_gets_a_smaller_budget_on_both_sides(tmp_path):
    program = """
        for epoch in range(1000):
            for step in range(1000):
                time.sleep(0.2)
                train()
        print(train())
    """
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program, timeout=40)
    assert (verdict.outcome, verdict.rehearsal.ended_early) == (Outcome.PASSED, None), verdict.summary
    assert verdict.rehearsal.steps < 30


def test_a_saved_image_is_compared(tmp_path):
    program = """
        from PIL import Image

        for step in range(4):
            train()
        Image.fromarray((np.abs(model[0].weight.numpy()) * 200).astype("uint8")).save("weights.png")
    """
    assert "saved files" in verify_edited_migration(tmp_path, DYGRAPH_MODEL, program).summary
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program, edits={"* 200": "* 20"})
    assert (verdict.outcome, "weights.png is saved with other" in verdict.summary) == (Outcome.FAILED, True)


def test_a_tensor_in_a_format_string_prints_its_values_on_3(tmp_path):
    printing = 'train()\nrow = fluid.dygraph.to_variable(X[0])\nprint(f"{row}", "{}".format(row))\n'
    verdict = migrate(write(tmp_path / "train.py", DYGRAPH_MODEL, printing), target="3", verify=True).verdict
    assert (verdict.outcome, "printed numbers" in verdict.summary) == (Outcome.PASSED, True), verdict.summary
