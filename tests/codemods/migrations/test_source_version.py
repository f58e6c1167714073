"""Which Paddle code is taken to be written for, and that nothing of another version is imitated in it."""

import pytest

from kit.command_line import run
from kit.modules import write_files
from unfluid.api import check, migrate

FLUID = "import numpy as np\nimport paddle\nimport paddle.fluid as fluid\n"
HALVED = "def half():\n    ids = fluid.dygraph.to_variable(np.array([3], 'int64'))\n    return ids / 2\n"
OPTIONAL_SWITCH = "try:\n    paddle.enable_static()\nexcept AttributeError:\n    pass"
MODERN = "import paddle\n\n\nclass Net(paddle.nn.Layer):\n    def forward(self, x):\n        return paddle.tanh(x)\n"


def versions_of(folder, files, **options):
    write_files(folder, files)
    return [each.paddle for each in migrate(folder, **options).source_versions]


@pytest.mark.parametrize(
    ("code", "version"),
    [
        ("", "1.8.5"),
        ("paddle.to_tensor(1)", "2.4.2"),
        ("fluid.layers.unbind(x)", "2.4.2"),
        ("fluid.layers.stack([x], 0, name='both')", "2.4.2"),
        ("paddle.nn.Conv2D(1, 1, 1)\nfluid.core.ops.relu(x)", "2.2.2"),
        ("print(half().numpy())", "2.4.2"),
        ("print(half().numpy())  # with no guard", "2.4.2"),
        ("import paddle.fluid.dygraph as dg\nwith dg.guard():\n    print(half().numpy())", "1.8.5"),
        ("paddle.nn.BatchNorm1d(3)", "2.0.0b0"),
        ("fluid.dygraph.Conv2D('conv', 3, 3)", "1.6.1"),
        (OPTIONAL_SWITCH, "1.8.5"),
        ("if hasattr(paddle, 'nn'):\n    paddle.nn.Tanh()", "1.8.5"),
    ],
)
def test_what_the_code_shows(tmp_path, code, version):
    assert versions_of(tmp_path, {"model.py": f"{FLUID}{HALVED}{code}\n"}) == [version]


@pytest.mark.parametrize(
    ("pin", "named", "version"),
    [
        ("==2.2.1", None, "2.2.2"),
        ("==2.2.1", "1.8", "1.8.5"),
        (">=2.1.0", None, "2.4.2"),
        ("<2", None, "1.8.5"),
        ("==2.6.2", None, "1.8.5"),
    ],
)
def test_a_named_version_outranks_a_pin_and_a_pin_the_default(tmp_path, pin, named, version):
    files = {"model.py": FLUID + HALVED, "requirements.txt": f"paddlepaddle{pin}\n"}
    assert versions_of(tmp_path, files, paddle=named) == [version]


def test_a_line_that_depends_on_an_unknown_version_gets_a_note(tmp_path):
    write_files(tmp_path, {"model.py": FLUID + HALVED})
    assert [(note.rule, note.line) for note in migrate(tmp_path).notes] == [("source-version", 6)]
    assert not migrate(tmp_path, paddle="1.8.5").notes
    assert "return ids / 2" in migrate(tmp_path, paddle="2.4").changes[0].after.decode()


def test_the_summary_says_which_version_and_why(tmp_path):
    write_files(tmp_path, {"model.py": f"{FLUID}{HALVED}paddle.to_tensor(1)\n"})
    assert "as written for Paddle 2.4.2: 1.x has no `paddle.to_tensor`" in run("migrate", str(tmp_path)).stderr


def test_one_file_shows_the_version_of_its_package_and_all_of_that_is_migrated(tmp_path):
    reader = "import paddle\ndef shown(x):\n    return paddle.mean(x).numpy()[0]\n"
    files = {"__init__.py": "", "ops.py": FLUID + HALVED, "net.py": MODERN, "log.py": reader}
    write_files(tmp_path / "kit", files)
    changed = {change.path.name: change.after.decode() for change in migrate(tmp_path).changes}
    assert set(changed) == {"ops.py", "log.py"}
    assert "ids / 2" in changed["ops.py"] and "paddle.mean(x).item()" in changed["log.py"]


def test_dygraph_that_a_package_enables_is_no_sign_of_2(tmp_path):
    files = {
        "net/__init__.py": f"{FLUID}fluid.enable_dygraph()\n",
        "net/sizes.py": "WIDTH = 2\n",
        "train.py": f"{FLUID}from net.sizes import WIDTH\nprint(fluid.layers.ones([WIDTH], 'float32').numpy())\n",
    }
    assert versions_of(tmp_path, files) == ["1.8.5"]


def test_the_files_that_one_script_imports_have_one_version(tmp_path):
    files = {
        "model.py": f"{FLUID}layer = fluid.dygraph.FC('fc', 2)\n",
        "learner.py": f"{FLUID}{HALVED}def optimizer():\n    return fluid.optimizer.Adam(0.1)\n",
        "train.py": f"{FLUID}import learner, model\nwith fluid.dygraph.guard():\n    learner.optimizer()\n",
    }
    assert versions_of(tmp_path, files, write=True) == ["1.6.1"]
    assert "optimizer_of_every_parameter(" in (tmp_path / "learner.py").read_text()


@pytest.mark.parametrize(
    ("switch", "call", "version"),
    [
        (OPTIONAL_SWITCH, "if use_xpu:\n    fluid.xpu_places()", "1.8.5"),
        (OPTIONAL_SWITCH, "if use_xpu:\n    fluid.xpu_places()\nfluid.xpu_places()", "2.4.2"),
        ("paddle.enable_static()", "if use_xpu:\n    fluid.xpu_places()", "2.4.2"),
    ],
)
def test_a_branch_for_2_is_optional_in_a_project_that_allows_for_1(tmp_path, switch, call, version):
    files = {"kit/__init__.py": "", "kit/mode.py": f"{FLUID}{HALVED}{switch}\n"}
    files["train.py"] = f"{FLUID}import kit.mode\n{call}\n"
    assert versions_of(tmp_path, files, write=True) == [version]
    assert "paddle.static.xpu_places()" in (tmp_path / "train.py").read_text()


def test_modern_code_comes_back_as_it_is(tmp_path):
    write_files(tmp_path, {"net.py": MODERN + "print(Net()(paddle.ones([2])).numpy()[0])\n"})
    assert not migrate(tmp_path).changes and not migrate(tmp_path, target="3").changes


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_a_removed_name_is_reported_in_code_without_fluid(tmp_path, target):
    write_files(tmp_path, {"net.py": f"{MODERN}paddle.nn.functional.hard_sigmoid(x)\n"})
    result = migrate(tmp_path, target=target)
    assert [(each.line, "no longer has this name" in each.message) for each in result.findings] == [(7, True)]
    assert not result.changes


def test_a_removed_name_behind_a_test_is_no_finding(tmp_path):
    tested = "if hasattr(paddle.nn.functional, 'pool2d'):\n    paddle.nn.functional.pool2d(x)\n"
    write_files(tmp_path, {"net.py": MODERN + tested})
    assert not migrate(tmp_path).findings


@pytest.mark.parametrize(("code", "version"), [("", "1.8.5"), ("paddle.to_tensor(1)\n", "2.4.2")])
def test_a_second_run_reads_a_file_with_a_todo_as_the_first_did(tmp_path, code, version):
    write_files(tmp_path, {"model.py": f"{FLUID}{HALVED}{code}def later():\n    fluid.DistributeTranspiler()\n"})
    assert migrate(tmp_path, write=True).findings
    again = migrate(tmp_path)
    assert ([each.paddle for each in again.source_versions], again.changes) == ([version], ())


def test_an_importer_that_was_migrated_first_is_no_sign_of_2(tmp_path):
    script = f"{FLUID}import model\nwith fluid.dygraph.guard():\n    fluid.dygraph.Linear(1, 1)(model.half())\n"
    write_files(tmp_path, {"model.py": FLUID + HALVED, "train.py": script})
    migrate(tmp_path / "train.py", write=True)
    assert [each.paddle for each in migrate(tmp_path / "model.py").source_versions] == ["1.8.5"]


def test_check_does_not_hold_2_to_the_faults_of_1(tmp_path):
    faulty = "fluid.optimizer.SGD(0.1).minimize(fluid.layers.mean(fluid.layers.batch_norm(fluid.data('x', [4, 3]))))\n"
    write_files(tmp_path, {"old.py": FLUID + faulty})
    write_files(tmp_path, {"new.py": f"{FLUID}paddle.enable_static()\npaddle.nn.Conv2D\n{faulty}"})
    assert [finding.path.name for finding in check(tmp_path).findings] == ["old.py"]
