"""A parameter that feeds the loss and is not trained fails a verification, unless the program chose that."""

import json
import re

import pytest

from kit.verifying import FIXTURES, edited, replaced
from unfluid.api import Change, Outcome, VerifyOptions, verify
from unfluid.api.verifying import verify_migration, verify_repair
from unfluid.cli.verdicts import render_verdict
from unfluid.codemods.migrations import migrate_text

pytestmark = pytest.mark.paddle
QUICK = VerifyOptions(paddle="1.8.5", quick=True, steps=2)


def marked(script):
    lines = enumerate(script.read_text().splitlines(), 1)
    marks = ((number, re.search(r"# (fault|warning): (.*)", line)) for number, line in lines)
    return {(number, mark[1] == "fault", cause) for number, mark in marks if mark for cause in mark[2].split(", ")}


def changed(script, after):
    return [Change(script, script.read_bytes(), after.encode())]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fluid_dygraph", {"paddle": "1.8.5"}),
        ("fluid_static", {"paddle": "1.8.5"}),
        ("modern_dygraph", {"target": "2.6"}),
        ("modern_dygraph", {"target": "3"}),
        ("modern_static", {"target": "2.6"}),
        ("modern_static", {"target": "3"}),
    ],
)
def test_exactly_the_marked_lines_are_named(name, options):
    script = FIXTURES / f"lost/{name}.py"
    verdict = verify(script, options=VerifyOptions(**options))
    lost = verdict.runs[0].lost_gradients
    assert {(each.place.line, each.is_fault, each.cause) for each in lost} == marked(script)
    assert verdict.outcome is Outcome.FAILED
    assert all(str(each.place) in render_verdict(verdict) for each in lost)


@pytest.mark.parametrize(
    ("name", "cause", "line"),
    [
        ("numpy_round_trip", "numpy", "hidden.numpy()"),
        ("static_penalty", "second derivative", "fluid.gradients("),
        ("while_loop_carried", "loop variable", "layers.while_loop("),
        ("while_running_total", "loop variable", "layers.assign(total"),
    ],
)
def test_a_reported_fault_fails_at_its_line(name, cause, line):
    verdict = verify(FIXTURES / f"lost/{name}_a.py", options=QUICK)
    (run,) = json.loads(json.dumps(verdict.to_json()))["runs"]
    assert (verdict.exit_code, run["lost_gradients"][0]["cause"], run["failure"]["rule"]) == (1, cause, None)
    assert line in run["failure"]["place"]["text"]


def test_a_detach_passes_with_a_warning_at_its_line(tmp_path):
    verdict = verify(edited("lost/numpy_round_trip_a.py", tmp_path, {"hidden.n": "hidden.detach().n"}), options=QUICK)
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    (warning,) = verdict.warnings
    assert ":20: no gradient reaches w, " in warning


def test_a_gradient_that_both_sides_of_a_comparison_lose_is_a_warning():
    script = FIXTURES / "lost/numpy_round_trip_a.py"
    verdict = verify_migration(changed(script, migrate_text(script.read_text(), "2.6").text), QUICK)
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert any("In both programs" in each and ":20: no gradient reaches w" in each for each in verdict.warnings)


@pytest.mark.parametrize(
    ("repair", "outcome", "words"),
    [
        ("layers.reduce_max(scores, 1), None", Outcome.PASSED, "learning changed on purpose"),
        ("layers.reduce_min(scores, 1), None", Outcome.FAILED, "changes the first forward pass"),
        ("layers.topk(scores + 0, k=1)", Outcome.FAILED, "no gradient reaches w"),
    ],
)
def test_a_repair_that_changes_learning_keeps_the_forward_pass_and_loses_nothing(repair, outcome, words):
    script = FIXTURES / "lost/topk_values_a.py"
    after = replaced(script.read_text(), {"layers.topk(scores, k=1)": repair})
    verdict = verify_repair(changed(script, after), {"assign-into-constant"}, QUICK, changes_learning=True)
    assert (verdict.outcome, words in verdict.summary) == (outcome, True), verdict.summary
