import subprocess
from pathlib import Path

import pytest

from kit.command_line import run, run_json
from kit.saved_forms import code_cells, notebook
from kit.small_programs import FAULTY, OLD, REPAIR, RULE
from kit.trees import read_tree, write_tree


def test_a_finding_shows_its_line_with_the_cause_marked():
    write_tree({"train.py": FAULTY.replace("rows", "结果"), "clean.py": OLD})
    result = run("check")
    headline, code, marks, *chain = result.stdout.splitlines()
    assert result.exit_code == 1
    assert headline.startswith(f"train.py:6:37: {RULE} ")
    assert code == "  6 |     结果 = fluid.layers.gather(table, index)"
    assert marks == "    |                                       ^^^^^"
    assert any("train.py:5: " in line for line in chain)
    assert "Paddle would say" in chain[-1]
    assert "Found 1 fault in 1 of 2 files" in result.stderr


def test_nothing_found():
    write_tree({"clean.py": OLD, "empty.py": ""})
    result = run("check", ".")
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "No faults found in 2 files.\n")


@pytest.mark.parametrize("command", ["check", "fix"])
def test_a_version_without_rules_gets_no_all_clear(command):
    write_tree({"new/train.py": FAULTY, "old/clean.py": OLD})
    named = run(command, "--paddle", "2.2.2")
    assert (named.exit_code, named.stdout) == (0, "")
    assert named.stderr.startswith("No rule applies to Paddle 2.2.2, so nothing was checked.\n")

    write_tree({"new/requirements.txt": "paddlepaddle==2.2.2\n"})
    assert run(command, "new").stderr.startswith("No rule applies to Paddle 2.2.2, so nothing was checked.\n")
    mixed = run(command).stderr
    assert mixed.startswith("No faults found in 1 file. No rule applies to Paddle 2.2.2, so 1 file went unchecked.\n")
    assert "requirements.txt pins Paddle 2.2.2" in mixed and "Applied" not in mixed
    assert run_json(command)["unchecked"] == [{"paddle": "2.2.2", "path": "new/train.py"}]


def test_fix_prints_a_diff_that_does_what_write_does():
    files = {"my models/训练.py": FAULTY.replace("\n", "\r\n").encode(), "train.py": FAULTY.encode()}
    write_tree(files)
    preview = run("fix", ".")
    assert (preview.exit_code, read_tree()) == (0, files)
    assert "Nothing was run" in preview.stderr
    subprocess.run(["git", "apply"], input=preview.stdout_bytes, check=True)
    patched = read_tree()

    write_tree(files)
    assert run("fix", "--write", ".").exit_code == 0
    assert read_tree() == patched
    assert all(REPAIR.encode() in content for content in patched.values())
    assert run("check", ".").exit_code == 0


@pytest.mark.parametrize("command", [["check"], ["fix", "--write"], ["migrate", "--write"]])
def test_a_bad_file_does_not_stop_the_rest(command):
    write_tree({"a.py": "import paddle.fluid\nprint 'x'\n", "b.ipynb": "{", "c.py": FAULTY})
    Path("dangling.py").symlink_to("nowhere")
    result = run(*command, ".", "missing.py", "long" * 100)
    assert result.exit_code == 2
    for message in ("a.py:2: Python 2 syntax", "b.ipynb:1: is not a notebook", "dangling.py: ", "missing.py: cannot"):
        assert f"error: {message}" in result.stderr
    if command == ["check"]:
        assert "c.py:6:" in result.stdout
    else:
        assert Path("c.py").read_text() != FAULTY


def test_a_read_only_file_does_not_stop_the_rest():
    write_tree({"a.py": FAULTY, "b.py": FAULTY})
    Path("a.py").chmod(0o444)
    document = run_json("fix", "--write", ".")
    assert document["exit_code"] == 2
    assert [(change["path"], change["written"]) for change in document["changes"]] == [("a.py", False), ("b.py", True)]
    assert Path("a.py").read_text() == FAULTY


@pytest.mark.parametrize(
    ("arguments", "found"),
    [(["--select", RULE], 1), (["--ignore", RULE], 0), (["--paddle", "1.7.1"], 1), (["--paddle", "2.6.2"], 0)],
)
def test_choosing_rules(arguments, found):
    write_tree({"train.py": FAULTY})
    assert len(run_json("check", *arguments)["findings"]) == found
    assert len(run_json("fix", *arguments)["changes"]) == found


def test_each_file_is_checked_for_its_own_pin():
    pins = {"old/requirements.txt": "paddlepaddle==1.7.1", "new/requirements.txt": "paddlepaddle==1.8.5"}
    write_tree({"old/train.py": FAULTY, "new/train.py": FAULTY, **pins})
    assert [finding["path"] for finding in run_json("check")["findings"]] == ["old/train.py"]
    assert "Paddle 1.8.5 where new/requirements.txt pins it" in run("check", "new").stderr
    assert run("check", "new", "--paddle", "1.7.1").exit_code == 1


def test_a_comment_suppresses_the_finding_and_its_repair():
    write_tree({"train.py": FAULTY.replace("index)", f"index)  # unfluid: ignore[{RULE}]")})
    assert run("check").exit_code == 0
    assert run_json("fix")["changes"] == []


def test_a_fault_that_has_no_repair_makes_the_exit_code_1():
    merging = "def saliency(x):\n    return fluid.dygraph.grad([fluid.layers.tanh(fluid.layers.tanh(x) + x)], [x])\n"
    write_tree({"gan.py": f"import paddle.fluid as fluid\n{merging}"})
    first = run("fix", "--write", "--paddle", "1.8.3")
    assert first.exit_code == 1
    assert "0 repaired, 1 left for you" in first.stderr
    assert "TODO(unfluid)" in Path("gan.py").read_text()
    second = run_json("fix", "--paddle", "1.8.3")
    assert (second["exit_code"], second["changes"]) == (1, [])


LIBRARY = "import paddle.fluid as fluid\n\ndef take(table, index):\n    return fluid.layers.gather(table, index)\n"
CALLER = "from library import take\n" + FAULTY.replace("fluid.layers.gather", "take")


def test_a_file_that_was_not_asked_for_is_named_but_not_changed():
    write_tree({"library.py": LIBRARY, "train.py": CALLER})
    document = run_json("fix", "--write", "train.py")
    assert Path("library.py").read_text() == LIBRARY
    assert document["faults_elsewhere"] == ["library.py"]
    assert [change["path"] for change in run_json("fix", ".")["changes"]] == ["library.py"]


def test_a_fault_in_a_file_that_is_imported_through_a_link_is_not_lost():
    write_tree({"shared.py": LIBRARY, "train.py": CALLER})
    Path("library.py").symlink_to("shared.py")
    assert run_json("check")["faults_elsewhere"] == ["library.py"]
    assert run("fix", "--write", "train.py", "library.py").exit_code == 0
    assert "stop_gradient" in Path("shared.py").read_text()


def test_standard_input():
    assert run("check", "-", stdin=FAULTY).stdout.startswith("-:6:")
    assert run("check", "-", "--stdin-filename", "src/a.py", stdin=FAULTY).stdout.startswith("src/a.py:6:")
    assert run("check", "-", stdin=notebook(FAULTY)).stdout.startswith("-.ipynb:cell 2:6:")
    assert f"+    {REPAIR}" in run("fix", "-", stdin=FAULTY).stdout
    data = ("# 中文\n" + FAULTY).replace("\n", "\r\n").encode("gbk")
    repaired = data.replace(b"    rows =", f"    {REPAIR}\r\n    rows =".encode())
    assert run("fix", "--write", "-", stdin=data).stdout_bytes == repaired
    assert read_tree() == {}


@pytest.mark.parametrize(("code", "exit_code"), [(OLD, 0), ("print 'x'", 2)])
def test_standard_input_comes_back_when_it_is_not_rewritten(code, exit_code):
    result = run("fix", "--write", "-", stdin=code)
    assert (result.stdout, result.exit_code) == (code, exit_code)


def test_in_a_notebook_names_flow_across_cells():
    cells = [
        "!pip list\nimport paddle.fluid as fluid",
        'x = fluid.data("x", [3, 4])\nindex = fluid.layers.cast(fluid.layers.fc(x, 1), "int32")',
        "%%time\nrows = fluid.layers.gather(x, index)",
    ]
    write_tree({"train.ipynb": notebook(*cells)})
    assert run("check").stdout.startswith("train.ipynb:cell 4:2:31: ")
    (finding,) = run_json("check")["findings"]
    assert (finding["cell"], finding["line"]) == (4, 2)
    assert (3, 2) in [(step["cell"], step["line"]) for step in finding["chain"]]
    assert "--- a/train.ipynb:cell " in run("fix").stdout

    assert run("fix", "--write").exit_code == 0
    data = Path("train.ipynb").read_bytes()
    assert data == notebook(*code_cells(data))
    assert [cell.replace(f"\n{REPAIR}", "") for cell in code_cells(data)] == cells != code_cells(data)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "--select", RULE[:-1]], f"did you mean '{RULE}'"),
        (["check", "--paddle", "latest"], "not a Paddle version"),
        (["check", "--exclude", "\\"], "not a pattern"),
        (["check", "-", "train.py"], "cannot be combined"),
        (["fix", "--entry", "train.py"], "need --verify"),
        (["fix", "--verify", "-"], "cannot take standard input"),
        (["fix", "--report", "train.py"], "must end in .html"),
        (["migrate", "--write", "--output", "copy"], "not both"),
        (["migrate", "--output", "."], "new or empty folder"),
        (["migrate", "--target", "2.5"], "is not one of"),
        (["explain", "nonsense"], "is not a rule"),
    ],
)
def test_wrong_usage(arguments, message):
    write_tree({"train.py": FAULTY})
    result = run(*arguments, stdin="")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert read_tree() == {"train.py": FAULTY.encode()}
