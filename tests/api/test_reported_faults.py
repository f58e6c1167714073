"""Faults from public reports: which repairs need consent, what they then learn, and migrating a broken program."""

import shutil
from pathlib import Path

import pytest

from kit.scripts import results_of
from unfluid import api

FIXTURES = Path(__file__).parents[2] / "fixtures"
SAFE = {
    "startup_before_minimize_a": "startup-order",
    "dropout_is_test_a": "test-mode-gradient",
    "bn_is_test_input_grad_a": "test-mode-gradient",
}
UNSAFE = {
    "assign_into_constant_a": "assign-into-constant",
    "switch_assign_a": "assign-into-constant",
    "layers_in_list_a": "unregistered-layers",
    "teacher_eval_a": "eval-stops-training",
    "gather_repeated_a": "repeated-index",
}


def copy_of(name, folder):
    return Path(shutil.copyfile(FIXTURES / "reported" / f"{name}.py", folder / "train.py"))


def assert_prints_the_expected_numbers(name, version, folder):
    expected = [line.split()[1:] for line in (FIXTURES / "reported" / f"{name}.expected").read_text().splitlines()]
    printed = [(label, float(value)) for label, value in results_of(version, folder, "train.py")]
    assert printed == [(label, pytest.approx(float(value), rel=1e-3, abs=1e-5)) for label, value in expected]


@pytest.mark.parametrize("name", UNSAFE)
def test_an_unsafe_repair_is_reported_and_only_made_on_request(tmp_path, name):
    path = copy_of(name, tmp_path)
    [finding] = api.check(path).findings
    assert (finding.rule, finding.fixable) == (UNSAFE[name], False) and "--unsafe-fixes" in finding.message
    withheld = api.fix(path)
    assert (withheld.changes, withheld.left, withheld.exit_code) == ((), (finding,), 1)
    assert api.fix(path, write=True, unsafe_fixes=True).exit_code == 0
    assert not api.check(path).findings


@pytest.mark.paddle
@pytest.mark.parametrize("name", SAFE | UNSAFE)
def test_the_repaired_program_learns_what_the_repair_by_hand_does(tmp_path, name):
    result = api.fix(copy_of(name, tmp_path), write=True, unsafe_fixes=name in UNSAFE)
    assert [(finding.rule, finding.fixable) for finding in result.findings] == [((SAFE | UNSAFE)[name], True)]
    assert_prints_the_expected_numbers(name, "1.8.5", tmp_path)


@pytest.mark.paddle
def test_verification_expects_other_gradients_from_an_unsafe_repair(tmp_path):
    result = api.fix(copy_of("gather_repeated_a", tmp_path), unsafe_fixes=True, verify=True)
    assert result.verdict.outcome is api.Outcome.PASSED, result.verdict.summary


@pytest.mark.paddle
def test_a_broken_program_is_repaired_and_migrated_in_one_command(tmp_path):
    path = copy_of("startup_before_minimize_a", tmp_path)
    original = path.read_text().split("\n")
    result = api.migrate(path, target="3", write=True, verify=True)
    assert result.exit_code == 0 and "repaired first" in result.verdict.summary
    [note] = [note for note in result.notes if note.message.startswith("startup-order")]
    [use] = [use for use in result.uses if use.api == "fluid.optimizer.Adam"]
    assert "startup" in original[note.line - 1] and "Adam" in original[use.line - 1]
    assert_prints_the_expected_numbers("startup_before_minimize_a", "3.3.1", tmp_path)


def test_migration_says_that_a_loss_after_eval_now_trains(tmp_path):
    notes = api.migrate(copy_of("teacher_eval_a", tmp_path)).notes
    assert any("teacher.eval()" in note.source_line and "now trains" in note.message for note in notes)
