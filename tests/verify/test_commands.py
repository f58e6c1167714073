"""The `verify` command: its text, its JSON and its exit codes."""

import json

import pytest
from click.testing import CliRunner

from kit.verifying import FIXTURES, edited
from unfluid.cli.main import unfluid


def invoke(*arguments):
    return CliRunner().invoke(unfluid, ["verify", *map(str, arguments)])


@pytest.mark.paddle
def test_a_mismatch_shows_a_table_and_both_lines(tmp_path):
    new = edited("by_hand/static_modern.py", tmp_path, {"F.leaky_relu(h, 0.02)": "F.relu(h)"})
    report = tmp_path / "report.html"
    result = invoke(new, "--against", FIXTURES / "by_hand/static_fluid.py", "--steps", "1", "--report", report)
    assert result.exit_code == 1
    assert "1     loss        0 of 1" in result.stdout
    assert "static_fluid.py:11: h = fluid.layers.leaky_relu(h)" in result.stdout
    assert "static_modern.py:14: h = F.relu(h)" in result.stdout
    assert "Running" in result.stderr and "Running" not in result.stdout
    assert "F.relu(h)" in report.read_text(encoding="utf-8")


def test_json_holds_the_verdict_even_when_nothing_ran(tmp_path):
    result = invoke(tmp_path / "absent.py", "--format", "json")
    verdict = json.loads(result.stdout)["verdict"]
    assert (result.exit_code, verdict["exit_code"], verdict["outcome"]) == (2, 2, "could not verify")


def test_an_unknown_reason_is_refused():
    script = FIXTURES / "by_hand/static_fluid.py"
    result = invoke(script, "--against", script, "--accept", "anything")
    assert result.exit_code == 2
    assert "the known reasons are gather," in result.stdout
