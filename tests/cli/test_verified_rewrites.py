"""`--verify` as a gate before `--write`, also for files that Python could not run as they are."""

from pathlib import Path

import pytest

from kit.command_line import run, run_json
from kit.saved_forms import FORMS, notebook
from kit.small_programs import FAULTY, OLD
from kit.trees import read_tree, write_tree
from kit.verifying import FIXTURES

PROGRAMS = {"fix": "repair/gather_cast_a.py", "migrate": "migrate/static_regression_a.py"}


@pytest.mark.parametrize("command", [["fix", "--write"], ["migrate", "--write"], ["migrate", "--output", "copy"]])
def test_nothing_is_written_when_nothing_could_be_run(command):
    write_tree({"a.py": FAULTY, "b.py": OLD})
    before = read_tree()
    result = run(*command, "--verify", "--entry", "missing.py --epochs 1")
    assert (result.exit_code, read_tree()) == (2, before)
    assert "Nothing was written, because the verification did not pass" in result.stderr
    assert "+++ b/a.py" in result.stdout


@pytest.mark.paddle
def test_nothing_is_written_when_the_numbers_differ():
    differing = "import paddle\nloss = loss * (1.0 if paddle.__version__ < '2' else 2.0)\n"
    program = (FIXTURES / PROGRAMS["fix"]).read_text().replace("fluid.optimizer.SGD", f"{differing}fluid.optimizer.SGD")
    write_tree({"train.py": program})
    document = run_json("migrate", "--write", "--verify", "--report", "report.html", "train.py")
    assert (document["exit_code"], document["verdict"]["outcome"]) == (1, "failed")
    assert document["verdict"]["divergence"]
    assert Path("train.py").read_text() == program
    assert "Verification failed" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.paddle
@pytest.mark.parametrize("command", PROGRAMS)
@pytest.mark.parametrize("name", ["我的 模型/训练.py", "我的 模型/训练.ipynb"])
def test_a_gbk_script_and_a_notebook_are_verified_and_written(command, name):
    imports, _, rest = (FIXTURES / PROGRAMS[command]).read_text().partition("\n\n")
    cells = notebook("!pip install paddlepaddle", f"%matplotlib inline\n{imports}", f"%%time\n{rest}")
    before = cells if name.endswith(".ipynb") else FORMS["gbk-misdeclared"].save(f"{imports}\n\n{rest}")
    write_tree({name: before})
    document = run_json(command, "--write", "--verify", name)
    assert (document["exit_code"], document["verdict"]["outcome"]) == (0, "passed"), document["verdict"]["summary"]
    assert list(read_tree()) == [name]
    assert Path(name).read_bytes() != before
