"""The flags, rule names, JSON keys and exit codes that scripts rely on. Nothing here may be renamed or removed."""

from importlib.metadata import version
from pathlib import Path

import pytest

from kit.command_line import run, run_json
from kit.small_programs import FAULTY, MANUAL, OLD
from kit.trees import write_tree
from unfluid.cli.main import unfluid
from unfluid.verify.verdict import Divergence, Failure, KnownReason, Measurement, Outcome, Place, Run, Verdict

FILE_FLAGS = "--paddle --format --exclude --force-exclude --stdin-filename --config --isolated --jobs -j"
RUN_FLAGS = "--report --input --steps --timeout --python --with --requirements --accept --quick --no-isolation"
REWRITE_FLAGS = f"{FILE_FLAGS} {RUN_FLAGS} --write --verify --entry"
FLAGS = {
    "check": f"{FILE_FLAGS} --select --ignore",
    "fix": f"{REWRITE_FLAGS} --select --ignore --unsafe-fixes",
    "migrate": f"{REWRITE_FLAGS} --target --output --statistics --inline-helpers --modernize --plain",
    "verify": f"{RUN_FLAGS} --against --paddle --target --format",
    "explain": "",
    "runtimes": "",
}
RULES = """
    index-gradient expand-integer expand-bool scatter-constant label-gradient batch-norm-input dygraph-grad
    stopped-input integer-gradient silent-gradient assumed-import manual-migration migration-note paddle-pin
    source-version outdated-code missing-requirement
    startup-order test-mode-gradient assign-into-constant unregistered-layers eval-stops-training repeated-index
"""
SHARED_KEYS = "version exit_code findings errors"
FINDING_KEYS = "path cell line column end_line end_column rule message fixable source_line chain error"


def assert_keys(document, names):
    assert sorted(document) == sorted(names.split())


def test_commands_and_flags():
    assert list(unfluid.commands) == list(FLAGS)
    assert_keys(unfluid.commands["runtimes"].commands, "list install remove")
    for name, command in unfluid.commands.items():
        assert_keys([flag for option in command.params for flag in option.opts if flag.startswith("-")], FLAGS[name])


def test_rule_names():
    assert set(RULES.split()) <= {line.split()[0] for line in run("explain").stdout.splitlines()}


@pytest.fixture
def files():
    write_tree({"a.py": FAULTY, "bad.py": "print 1", "manual.py": MANUAL, "requirements.txt": "paddlepaddle==1.7.1"})


def test_json_of_check(files):
    document = run_json("check")
    assert_keys(document, f"{SHARED_KEYS} files notes pinned faults_elsewhere unchecked")
    assert (document["version"], document["files"]) == (version("unfluid"), 3)
    assert document["pinned"] == [{"paddle": "1.7.1", "path": "requirements.txt"}]
    assert_keys(document["findings"][0], FINDING_KEYS)
    assert_keys(document["findings"][0]["chain"][0], "path cell line message source_line")
    assert_keys(document["errors"][0], "path cell line message")


def test_json_of_fix(files):
    document = run_json("fix")
    assert_keys(document, f"{SHARED_KEYS} files notes pinned faults_elsewhere unchecked changes verdict")
    assert_keys(document["changes"][0], "path created written diff")
    assert document["verdict"] is None


def test_json_of_migrate(files):
    document = run_json("migrate")
    assert_keys(document, f"{SHARED_KEYS} files changes verdict target source_versions notes uses total by_api by_file")
    assert_keys(document["findings"][0], FINDING_KEYS)
    assert_keys(document["notes"][0], FINDING_KEYS)
    assert_keys(document["uses"][0], "path cell line column api rewritten through_helper message")
    for tally in (document["total"], *document["by_api"].values(), *document["by_file"].values()):
        assert_keys(tally, "rewritten left")


def test_json_of_verify(files):
    document = run_json("verify", "missing.py", "--report", "a.py/report.html")
    assert_keys(document, f"{SHARED_KEYS} verdict")
    assert [error["path"] for error in document["errors"]] == ["a.py/report.html"]


def test_json_of_a_verdict():
    place = Place(Path("a.py"), 1)
    verdict = Verdict(
        kind="comparison",
        outcome=Outcome.FAILED,
        summary="",
        runs=(Run("new", place.path, "2.6.2", Outcome.FAILED, "", failure=Failure("", place=place)),),
        measurements=(Measurement("loss", 1, "", "", 0.5, 0.1),),
        divergence=Divergence(""),
        known_reasons=(KnownReason("", "", ""),),
    ).to_json()
    lists = "runs measurements known_reasons warnings notes unreached rewritten_lines fluid_left rehearsal isolation"
    assert_keys(verdict, f"kind outcome summary exit_code largest_error divergence unimported latent_suspects {lists}")
    (only_run,) = verdict["runs"]
    learned = "losses with_gradient without_gradient lost_gradients"
    assert_keys(only_run, f"label script paddle outcome summary mode synthetic_data failure {learned}")
    assert_keys(only_run["failure"], "error op place rule advice suspects")
    assert_keys(only_run["failure"]["place"], "path line text in_notebook")
    assert_keys(verdict["measurements"][0], "quantity step name new_name error tolerance remark agrees")
    assert_keys(verdict["divergence"], "description original new original_layer new_layer")
    assert_keys(verdict["known_reasons"][0], "name op explanation place accepted")


@pytest.mark.parametrize("output_format", ["text", "json", "sarif", "github"])
@pytest.mark.parametrize(
    ("command", "code", "exit_code"),
    [
        pytest.param("check", OLD, 0, id="no-fault"),
        pytest.param("check", FAULTY, 1, id="fault"),
        pytest.param("fix", FAULTY, 0, id="repaired"),
        pytest.param("migrate", OLD, 0, id="migrated"),
        pytest.param("migrate", MANUAL, 1, id="left"),
        pytest.param("migrate", "print fluid", 2, id="unreadable"),
    ],
)
def test_the_exit_code_is_the_same_in_every_format(command, code, exit_code, output_format):
    write_tree({"a.py": code})
    assert run(command, "--format", output_format).exit_code == exit_code


@pytest.mark.parametrize(
    ("outcome", "exit_code"),
    [(Outcome.PASSED, 0), (Outcome.FAILED, 1), (Outcome.KNOWN_DIFFERENCE, 1), (Outcome.COULD_NOT_VERIFY, 2)],
)
def test_the_exit_code_of_a_verdict(outcome, exit_code):
    assert Verdict(kind="comparison", outcome=outcome, summary="").exit_code == exit_code
