"""libcst's own tool gives the files that `fix --write` gives, and neither touches a byte outside a repair."""

import shutil
import subprocess
import sys
from pathlib import Path

import libcst as cst
import pytest
from libcst.codemod import CodemodContext

from kit.command_line import COMMAND
from unfluid import api
from unfluid.api.codemod import RepairCommand
from unfluid.sources.source_map import LineKind

FIXTURES = Path(__file__).parents[2] / "fixtures"
HEAD = "import paddle.fluid as fluid\nfrom paddle.fluid import layers\n"
DATA = "x = fluid.data('x', [4, 3])\n"
TRAIN = "fluid.optimizer.SGD(0.1).minimize(layers.mean(y))\n"
FAULTY = f"{HEAD}{DATA}y = layers.batch_norm(x)\n{TRAIN}"
TRY = "try:\n    import a\nexcept ImportError :\n    pass\n"
FLAG = "x.stop_gradient = False\n"
# Each is a file before its repair, with @ where the flag goes, and ~ for the margin that follows it.
AWKWARD = {
    "crlf": f"{HEAD}{DATA}@y = layers.batch_norm(x)\n{TRAIN}",
    "last_line_of_spaces": f"{HEAD}{DATA}@y = layers.batch_norm(x)\n{TRAIN}    \n  ",
    "space_before_colon": f"{HEAD}{TRY}{DATA}@y = layers.batch_norm(x)\n{TRAIN}",
    "form_feed": f"{HEAD}\f{DATA}@\fy = layers.batch_norm(x)\n{TRAIN}",
    "comments": f"{HEAD}{DATA}\n# 归一化\n@y = layers.batch_norm(  # é\n    x)  # last\n{TRAIN}",
    "long_sum": f"{HEAD}n = {' + '.join(['1'] * 450)}\n{DATA}@y = layers.batch_norm(x)\n{TRAIN}",
    "sound": f"{HEAD}{TRY}  ",
}
UNREADABLE_TO_LIBCST = {
    "tab_amid_spaces": f"{HEAD}{DATA}if x:\n    if x:\n  \t  @~y = layers.batch_norm(x)\n{TRAIN}",
    "adjacent_strings": f"{HEAD}s = (\n" + "'ab'\n" * 20000 + f")\n{DATA}@y = layers.batch_norm(x)\n{TRAIN}",
}


def encoded(name, text, *, is_repaired=False):
    text = text.replace("@", FLAG * is_repaired).replace("~", "  \t  " * is_repaired)
    return (text.replace("\n", "\r\n") if name == "crlf" else text).encode()


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.py")}


def run_libcst(folder, *flags):
    command = [sys.executable, "-m", "libcst.tool", "codemod", "-x", "unfluid.api.codemod.RepairCommand"]
    return subprocess.run([*command, "--no-format", *flags, "."], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("name", AWKWARD | UNREADABLE_TO_LIBCST)
def test_only_the_repair_changes(tmp_path, name):
    text = (AWKWARD | UNREADABLE_TO_LIBCST)[name]
    path = tmp_path / "model.py"
    path.write_bytes(encoded(name, text))
    assert not api.fix(path, write=True).errors
    assert path.read_bytes() == encoded(name, text, is_repaired=True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("if x: y = layers.batch_norm(x)\n", "if x: x.stop_gradient = False; y = layers.batch_norm(x)\n"),
        (
            "a = 1; y = layers.batch_norm(x); b = 2\n",
            "a = 1; x.stop_gradient = False; y = layers.batch_norm(x); b = 2\n",
        ),
        ("if x:\n\ty = layers.batch_norm((x))\n", "if x:\n\tx.stop_gradient = False\n\ty = layers.batch_norm((x))\n"),
        (
            "for y in [layers.batch_norm(x)]:\n    pass\n",
            "x.stop_gradient = False\nfor y in [layers.batch_norm(x)]:\n    pass\n",
        ),
        (
            "y = layers.batch_norm(layers.zeros([4, 3],\n                                   'float32'))\n",
            "batch_norm_input = layers.zeros([4, 3], 'float32')\nbatch_norm_input.stop_gradient = False\n"
            "y = layers.batch_norm(batch_norm_input)\n",
        ),
    ],
)
def test_a_repair_fits_its_line_and_leaves_a_true_source_map(tmp_path, before, after):
    path = tmp_path / "model.py"
    path.write_text(f"{HEAD}{DATA}{before}{TRAIN}")
    [change] = api.fix(path).changes
    assert change.after.decode() == f"{HEAD}{DATA}{after}{TRAIN}"
    last = change.after.count(b"\n")
    assert change.source_map.kind(last) is LineKind.KEPT
    assert list(change.source_map.old_lines(last)) == [change.before.count(b"\n")]


def test_the_tool_of_libcst_gives_the_same_files(tmp_path):
    ours = shutil.copytree(FIXTURES / "repair", tmp_path / "ours")
    for name, text in AWKWARD.items():
        (ours / f"{name}.py").write_bytes(encoded(name, text))
    (ours / "gbk.py").write_bytes(f"# coding: gbk\n# 模型\n{FAULTY}".encode("gbk"))
    (ours / "net.py").write_text(f"{HEAD}def norm(x):\n    return layers.batch_norm(x)\n")
    (ours / "train.py").write_text(f"{HEAD}import net\n{DATA}y = net.norm(x)\n{TRAIN}")
    (ours / "skipped.py").write_text(FAULTY)
    (ours / "pyproject.toml").write_text("[tool.unfluid]\nexclude = ['skipped.py']\n")
    theirs = shutil.copytree(ours, tmp_path / "theirs")
    before = files_in(ours)

    subprocess.run([*COMMAND, "fix", "--write", "--unsafe-fixes"], cwd=ours, capture_output=True)
    done = run_libcst(theirs, "--unsafe-fixes")

    assert done.returncode == 0, done.stderr
    assert files_in(theirs) == files_in(ours)
    assert {path.name for path, data in files_in(theirs).items() if data == before[path]} == {
        "sound.py",
        "skipped.py",
        "train.py",
    }


def test_a_wrong_version_is_refused_before_anything_is_written(tmp_path):
    (tmp_path / "model.py").write_text(FAULTY)
    done = run_libcst(tmp_path, "--paddle", "old")
    assert done.returncode == 2 and "is not a Paddle version" in done.stderr and "Traceback" not in done.stderr


def test_the_command_transforms_a_tree_that_is_on_no_disk():
    repaired = RepairCommand(CodemodContext()).transform_module(cst.parse_module(FAULTY))
    assert repaired.code == FAULTY.replace("y = ", f"{FLAG}y = ")
    assert repaired.with_changes(body=repaired.body[:1]).bytes == b"import paddle.fluid as fluid\n"
