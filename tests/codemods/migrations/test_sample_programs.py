"""Whole programs, once migrated, print on each target the numbers that they printed on their real fluid."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kit import scripts
from unfluid.api import migrate

FIXTURES = Path(__file__).parents[3] / "fixtures"
FORKING = Path(scripts.__file__).with_name("forking.py")
RUNTIMES = {"2.6": "2.6.2", "3": "3.3.1"}
#: These would run on 1.8.5 too. The version of the others is inferred.
WRITTEN_FOR = {"accumulate_a": "2.4.2", "true_divide_a": "2.4.2"}
PROGRAMS = [
    path
    for folder in ("migrate", "sequence", "more", "field", "outdated", "long_tail", "paddle2")
    for path in sorted((FIXTURES / folder).glob("*.py"))
]
CASES = [(path, target) for path in PROGRAMS for target in RUNTIMES]

pytestmark = pytest.mark.xdist_group("sample programs")
each_case = pytest.mark.parametrize("case", CASES, ids=[f"{path.stem}-{target}" for path, target in CASES])


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    return {case: Path(shutil.copyfile(case[0], tmp_path_factory.mktemp(case[0].stem) / "train.py")) for case in CASES}


@pytest.fixture(scope="module")
def migrations(copies):
    return {
        case: migrate(
            copy,
            target=case[1],
            write=True,
            modernize=case[0].parent.name == "outdated",
            paddle=WRITTEN_FOR.get(case[0].stem),
        )
        for case, copy in copies.items()
    }


@pytest.fixture(scope="module")
def outputs(copies, migrations, tmp_path_factory):
    for target, version in RUNTIMES.items():
        chosen = [copy for case, copy in copies.items() if case[1] == target]
        scripts.results_of(version, tmp_path_factory.mktemp("forking"), FORKING, *chosen)
    return {case: copy.with_name("output.txt").read_text(errors="replace") for case, copy in copies.items()}


def results(text):
    return [(name, float(value)) for name, value in re.findall(r"^RESULT (\S+) (\S+)$", text, re.MULTILINE)]


def pyflakes_findings(paths):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F", "--output-format=json"]
    return json.loads(subprocess.run([*command, *paths], capture_output=True, text=True).stdout)


@each_case
def test_nothing_is_left_to_do(case, migrations):
    assert migrations[case].changes
    assert [finding.message for finding in migrations[case].findings] == []


@pytest.mark.paddle
@each_case
def test_program_prints_the_numbers_of_the_original(case, outputs):
    assert "FINISHED" in outputs[case], outputs[case][-3000:]
    expected = results(case[0].with_suffix(".expected").read_text())
    assert expected
    assert results(outputs[case]) == [(name, pytest.approx(value, rel=1e-3, abs=1e-5)) for name, value in expected]


def test_output_has_no_pyflakes_finding(copies, migrations):
    assert pyflakes_findings([path for path in PROGRAMS if path.parent.name != "outdated"]) == []
    assert pyflakes_findings([copy.parent for copy in copies.values()]) == []


def test_at_most_a_tenth_of_the_calls_go_through_a_helper(migrations):
    typical = [case for case in CASES if case[0].parent.name in ("migrate", "sequence") and case[1] == "2.6"]
    uses = [use for case in typical for use in migrations[case].uses]
    assert sum(use.through_helper for use in uses) <= len(uses) / 10
