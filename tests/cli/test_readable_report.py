import json
from pathlib import Path

from kit.command_line import run, run_json
from kit.small_programs import MANUAL, OLD
from kit.trees import write_tree

SEEDED = """\
import paddle.fluid as fluid

def first(x):
    return fluid.layers.topk(x, 1)[0]

def second(x):
    return fluid.layers.topk(x, 2)[0]
"""
CONVOLUTION = """\
import paddle.fluid as fluid

image = fluid.data("image", [None, 3, 8, 8])
features = fluid.layers.conv2d(image, 4, 3)
test_program = fluid.default_main_program().clone(for_test=True)
"""


def test_a_note_is_given_once_with_its_places():
    write_tree({"a.py": SEEDED, "b.py": SEEDED})
    notes = run_json("migrate")["notes"]
    assert [(note["path"], note["line"]) for note in notes] == [("a.py", 4), ("a.py", 7), ("b.py", 4), ("b.py", 7)]
    text = run("migrate", "--report", "page.html").stdout
    for report in (text, Path("page.html").read_text()):
        assert report.count(notes[0]["message"][:40]) == 1
        assert "and at 3 other places: a.py:7; b.py:4, 7" in report


def test_a_statement_gets_one_todo_for_each_cause():
    code = "import paddle.fluid as fluid\n\ndef f():\n    return fluid.core.one_thing(), fluid.core.another_thing()\n"
    write_tree({"a.py": code})
    for _ in range(2):
        assert len(run_json("migrate", "--write")["findings"]) == 2
        assert Path("a.py").read_text().count("# TODO(unfluid)") == 1


def test_the_summary_ends_with_what_to_do_next():
    def last_line(*arguments):
        return run("migrate", *arguments).stderr.splitlines()[-1]

    write_tree({"old.py": OLD, "manual.py": MANUAL})
    assert last_line("old.py") == "Next: run again with --verify --write."
    assert "unfluid verify SCRIPT --against ORIGINAL" in last_line("old.py", "--write")
    assert last_line("manual.py", "--write").startswith("Next: see to the 1 place left")
    assert not last_line("old.py").startswith("Next")


def test_code_for_2_6_is_not_called_ready_for_3():
    write_tree({"for2.py": CONVOLUTION, "for3.py": CONVOLUTION})
    run("migrate", "--write", "for2.py")
    run("migrate", "--write", "--target", "3", "for3.py")
    before = Path("for2.py").read_text()
    findings = run_json("migrate", "--write", "--target", "3", "for2.py")["findings"]
    assert [finding["message"].partition(":")[0] for finding in findings] == [
        "paddle.static.nn.conv2d",
        "Program.clone",
    ]
    assert Path("for2.py").read_text() == before
    assert "Nothing to migrate" in run("migrate", "--target", "3", "for3.py").stderr


def test_each_sarif_rule_is_described():
    write_tree({"a.py": SEEDED, "manual.py": MANUAL})
    rules = json.loads(run("migrate", "--format", "sarif").stdout)["runs"][0]["tool"]["driver"]["rules"]
    assert [rule["id"] for rule in rules] == ["manual-migration", "migration-note"]
    for rule in rules:
        assert rule["fullDescription"]["text"].startswith(rule["shortDescription"]["text"])
        assert len(rule["fullDescription"]["text"]) > len(rule["shortDescription"]["text"]) > len(rule["id"])
