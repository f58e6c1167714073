import subprocess
from pathlib import Path

import pytest

from kit.command_line import run, run_json
from kit.saved_forms import code_cells, notebook
from kit.small_programs import MANUAL, OLD, STATIC
from kit.trees import read_tree, write_tree


def test_what_is_left_makes_the_exit_code_1():
    write_tree({"old.py": OLD, "manual.py": MANUAL})
    assert run("migrate", "old.py").exit_code == 0
    result = run("migrate", "--write", ".")
    assert result.exit_code == 1
    assert "manual.py:4:12: manual-migration " in result.stdout
    assert "3 of 4 fluid uses rewritten, 1 place left" in result.stderr
    assert "--target 3" in result.stderr
    assert "fluid" not in Path("old.py").read_text()
    assert "TODO(unfluid)" in Path("manual.py").read_text()


def test_uses_are_counted_by_api_and_by_file():
    write_tree({"old.py": OLD, "manual.py": MANUAL})
    document = run_json("migrate")
    assert document["total"] == {"rewritten": 3, "left": 1}
    assert document["by_file"] == {"manual.py": {"rewritten": 0, "left": 1}, "old.py": {"rewritten": 3, "left": 0}}
    assert [(api.split(".")[-1], *tally.values()) for api, tally in document["by_api"].items()] == [
        ("DistributeTranspiler", 0, 1),
        ("relu", 2, 0),
        ("tanh", 1, 0),
    ]
    rows = [line.split() for line in run("migrate", "--statistics").stdout.splitlines()]
    for name, tally in {**document["by_api"], **document["by_file"]}.items():
        assert [str(tally["rewritten"]), str(tally["left"]), name] in rows


def test_a_comment_keeps_a_use_out_of_the_findings():
    write_tree({"manual.py": MANUAL.replace("Transpiler()", "Transpiler()  # unfluid: ignore[manual-migration]")})
    assert run_json("migrate")["findings"] == []


def test_an_old_pin_is_pointed_out_without_failing():
    write_tree({"src/old.py": OLD, "requirements.txt": "six\npaddlepaddle-gpu==1.8.5.post107\n"})
    result = run("migrate", "--write", "src")
    assert result.exit_code == 0
    assert "requirements.txt:2:1: note paddlepaddle-gpu==1.8.5.post107 cannot run the migrated code" in result.stdout


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_the_diff_the_copy_and_the_rewrite_are_the_same(target):
    files = {"old.py": OLD, "net/static.py": STATIC, "net/__init__.py": "", "words.txt": "a"}
    for name in ("patched", "written", "copied"):
        write_tree(files, Path(name))
    original = read_tree(Path("copied"))
    subprocess.run(["git", "apply"], input=run("migrate", "--target", target, "patched").stdout_bytes, check=True)
    assert run("migrate", "--target", target, "--write", "written").exit_code == 0
    assert run("migrate", "--target", target, "--output", "copy", "copied").exit_code == 0

    assert read_tree(Path("copied")) == original
    assert read_tree(Path("patched")) == read_tree(Path("written")) == read_tree(Path("copy")) != original
    assert len(read_tree(Path("copy"))) == len(files) + (target == "3")
    assert run_json("migrate", "--target", target, "written")["changes"] == []


def test_no_file_is_rewritten_to_import_a_support_module_that_could_not_be_written():
    write_tree({"a.py": STATIC})
    support = next(Path(c["path"]) for c in run_json("migrate", "--target", "3", "--write")["changes"] if c["created"])
    support.chmod(0o444)
    needs_more = STATIC.replace("conv2d(image, 4, 3)", "batch_norm(image)")
    write_tree({"b.py": needs_more})
    result = run("migrate", "--target", "3", "--write")
    assert (result.exit_code, Path("b.py").read_text()) == (2, needs_more)
    assert f"{support}: is read-only" in result.stderr


def test_an_installed_dependency_is_migrated_when_it_is_named():
    package = ".venv/lib/python3.11/site-packages/hub"
    write_tree({".gitignore": ".venv", ".venv/pyvenv.cfg": "", ".venv/.gitignore": "*", f"{package}/net.py": OLD})
    assert run_json("migrate", ".")["files"] == 0
    assert run("migrate", "--write", package).exit_code == 0
    assert "fluid" not in Path(package, "net.py").read_text()


def test_a_notebook_keeps_its_magics_outputs_and_metadata():
    cells = ["!ls", "%matplotlib inline\nfrom paddle.fluid import layers", "%%time\ny = layers.relu(x)\n!echo done"]
    write_tree({"train.ipynb": notebook(*cells)})
    document = run_json("migrate", "--write")
    data = Path("train.ipynb").read_bytes()
    shell, imports, timed = code_cells(data)
    assert [(use["cell"], use["line"]) for use in document["uses"]] == [(4, 2)]
    assert data == notebook(shell, imports, timed)
    assert shell == "!ls"
    assert imports.startswith("%matplotlib inline\nimport paddle")
    assert timed == "%%time\ny = F.relu(x)\n!echo done"
    assert run_json("migrate")["changes"] == []


def test_fluid_that_only_ipython_sees_is_reported():
    cells = ["!pip install paddlepaddle==1.8.5\n!ls fluid", "from paddle.fluid import layers as L", "%time L.relu(x)"]
    write_tree({"train.ipynb": notebook(*cells, f"%%script python\n{OLD}", "\n%%timeit y = L.relu(x)\ny + 1")})
    document = run_json("migrate")
    assert [(f["cell"], f["line"], f["rule"]) for f in document["findings"]] == [
        (4, 1, "manual-migration"),
        (5, 2, "manual-migration"),
        (6, 2, "manual-migration"),
    ]
    assert [(note["cell"], note["rule"]) for note in document["notes"]] == [(2, "paddle-pin")]
