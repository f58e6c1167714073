"""What a support module holds, and how later runs add to it."""

import ast
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kit.command_line import run
from kit.modules import write_files
from kit.runtimes import python_of
from kit.verifying import FIXTURES
from unfluid import api
from unfluid.codemods import library
from unfluid.codemods.migrations import registry

FLUID = "import paddle.fluid as fluid\n"
NET = FLUID + 'def net():\n    return fluid.layers.fc(fluid.data("x", [None, 3]), 2)\n'
CONVOLUTION = FLUID + "def block(x):\n    return fluid.layers.conv2d(x, 2, 3)\n"
ADD = FLUID + "def add(x, act):\n    return fluid.layers.elementwise_add(x, x, act=act)\n"
FLAT = FLUID + "def flat(x, axis=0):\n    return fluid.layers.flatten(x, axis)\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def migrate(*arguments):
    result = run("migrate", "--write", *arguments)
    assert result.exit_code == 0, result.stderr


def defined_in(name):
    return [node.name for node in ast.parse(Path(name).read_text()).body if hasattr(node, "name")]


def assert_lint_free(*paths):
    lint = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--target-version=py38", "--select=F"]
    assert subprocess.run([*lint, *paths], capture_output=True, text=True).stdout == "All checks passed!\n"


def test_it_holds_once_what_the_files_use():
    write_files(Path(), {"a.py": ADD, "b.py": ADD})
    migrate()
    assert [defined_in(name) for name in ("paddle_support.py", "a.py")] == [["activate_by_name"], ["add"]]
    assert_lint_free(".")


@pytest.mark.parametrize("arguments", [["a.py"], ["--inline-helpers"], ["--config", "other.toml"]])
def test_helpers_are_pasted_into_a_file_alone_and_on_request(arguments):
    write_files(Path(), {"a.py": ADD, "b.py": ADD, "other.toml": "[tool.unfluid]\ninline-helpers = true\n"})
    migrate(*arguments)
    assert defined_in("a.py") == ["_activate_by_name", "add"]
    assert not Path("paddle_support.py").exists()


def test_the_flag_overrules_the_configuration():
    write_files(Path(), {"a.py": ADD, "b.py": ADD, "pyproject.toml": "[tool.unfluid]\ninline-helpers = true\n"})
    migrate("--no-inline-helpers")
    assert defined_in("a.py") == ["add"]


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_a_later_run_adds_to_it_and_keeps_edits(target):
    write_files(Path(), {"kit/__init__.py": "", "kit/a.py": ADD})
    migrate("--target", target)
    support = Path("kit/paddle_support.py")
    edited = "# Our licence.\n" + support.read_text().replace("0.02", "0.03") + "\nMINE = 1\n"
    support.write_text(edited)
    write_files(Path(), {"kit/deep/__init__.py": "", "kit/deep/b.py": ADD + FLAT.removeprefix(FLUID)})
    migrate("--target", target, "kit/deep/b.py")
    assert support.read_text().startswith(edited)
    assert defined_in(support) == ["activate_by_name", "flatten_to_matrix"]
    assert "from .. import paddle_support\n" in Path("kit/deep/b.py").read_text()
    assert_lint_free(".")


def test_a_users_file_of_that_name_is_kept():
    write_files(Path(), {"a.py": ADD, "paddle_support.py": "MINE = 1\n"})
    migrate()
    assert Path("paddle_support.py").read_text() == "MINE = 1\n"
    assert "paddle_support_2.activate_by_name(" in Path("a.py").read_text()


def test_a_broken_module_stops_only_the_files_that_need_it():
    write_files(Path(), {"a.py": ADD, "b.py": ADD})
    migrate()
    Path("paddle_support.py").write_text(Path("paddle_support.py").read_text() + "def (\n")
    write_files(Path(), {"c.py": FLAT, "d.py": FLUID + "relu = fluid.layers.relu(1)\n"})
    result = api.migrate(".", write=True)
    assert [(error.path.name, "needs" in error.cause) for error in result.errors] == [("c.py", True)]
    assert result.written == (Path("d.py"),)


def test_a_project_that_is_half_for_one_target_and_half_for_the_other_is_reported():
    write_files(Path(), {"a.py": ADD, "b.py": ADD})
    migrate()
    write_files(Path(), {"b.py": NET})
    (finding,) = api.migrate(".", target="3").findings
    assert "written for Paddle 2.6, and so were the files that import it, such as a.py" in finding.message
    write_files(Path(), {"a.py": ADD})
    migrate("--target", "3")
    assert "for Paddle 3." in Path("paddle_support.py").read_text().partition("\n")[0]


def test_wrappers_that_differ_get_names_of_their_own():
    passed = FLUID + "apply(fluid.embedding, fluid.layers.leaky_relu)\n"
    write_files(Path(), {"a.py": passed, "b.py": passed.replace("fluid.embedding", "fluid.layers.embedding")})
    write_files(Path(), {"c.py": FLUID + "apply(fluid.embedding, fluid.layers.embedding)\n"})
    migrate("--target", "3")
    summaries = {
        node.name: ast.get_docstring(node)
        for node in ast.parse(Path("paddle_support.py").read_text()).body
        if isinstance(node, ast.FunctionDef)
    }
    expected = {
        "a.py": ["fluid.embedding", "fluid.layers.leaky_relu"],
        "b.py": ["fluid.layers.embedding", "fluid.layers.leaky_relu"],
        "c.py": ["fluid.embedding", "fluid.layers.embedding"],
    }
    for name, apis in expected.items():
        arguments = ast.parse(Path(name).read_text()).body[-1].value.args
        assert [summaries[each.attr].split("`")[1] for each in arguments] == apis
    assert sum("with the arguments" in summary for summary in summaries.values()) == 3


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_the_wrapper_of_every_api_means_the_same_in_the_module(target):
    uses = "".join(f"    yield {name}\n" for name in registry().apis if name.startswith("fluid."))
    write_files(Path(), {"a.py": f"{FLUID}def every():\n{uses}", "b.py": ADD})
    assert api.migrate(".", target=target, write=True).errors == ()
    assert_lint_free("paddle_support.py")
    definitions = [node for node in ast.parse(Path("paddle_support.py").read_text()).body if hasattr(node, "name")]
    wrappers = [node for node in definitions if node.name not in library.parts()]
    assert len(wrappers) > 100
    for wrapper in wrappers:
        called = {getattr(node.func, "id", "") for node in ast.walk(wrapper) if isinstance(node, ast.Call)}
        assert not called & {argument.arg for argument in wrapper.args.args} & set(library.parts()), wrapper.name


@pytest.mark.parametrize(("target", "foreign"), [("2.6", "paddle3"), ("3", "paddle2")])
def test_a_target_gets_nothing_from_the_others_folder(target, foreign):
    shutil.copytree(FIXTURES / "migrate", "programs")
    (support,) = (change for change in api.migrate("programs", target=target).changes if not change.before)
    defined = [node.name for node in ast.parse(support.after).body if hasattr(node, "name")]
    assert {library.parts()[name].folder for name in defined} == {"common", "paddle2", "paddle3"} - {foreign}


def test_names_in_strings_and_comments_import_nothing():
    write_files(Path(), {"a.py": FLUID + "y = fluid.layers.elementwise_add(x, 'np F', act=None)  # F\n", "b.py": ADD})
    migrate()
    assert [line for line in Path("a.py").read_text().splitlines() if "import" in line] == ["import paddle"]


def extend_released_project():
    """What release 0.1 wrote for Paddle 3, edited, with more files migrated into it."""
    released = {path.stem: path.read_text() for path in (FIXTURES / "released").iterdir()}
    released["static_support.py"] += "\nMINE = 1\n"
    released["net.py"] = released["net.py"].replace("0.02", "0.03")
    released["net.py"] += FLUID + "def more(x, act):\n    return fluid.layers.elementwise_add(x, x, act=act)\n"
    show = 'image = fluid.data("i", [None, 1, 4, 4])\nprint("SHAPE", list(block(image).shape))\n'
    write_files(Path(), {**released, "block.py": CONVOLUTION, "tools/show.py": CONVOLUTION + show})
    migrate("--target", "3")
    return released


def test_what_the_first_release_wrote_is_extended():
    released = extend_released_project()
    assert [path.name for path in Path().rglob("*_support*")] == ["static_support.py"]
    names, text = defined_in("static_support.py"), Path("static_support.py").read_text()
    assert [names.count(name) for name in ("fc", "conv2d", "parameter")] == [1, 1, 1]
    assert released["static_support.py"].partition("\n\n\n")[2] in text
    assert "import static_support\n" in Path("block.py").read_text()
    assert Path("net.py").read_text().count("_activate_by_name(") == 3
    assert_lint_free("static_support.py", "block.py", "tools")


@pytest.mark.paddle
def test_what_the_first_release_wrote_runs_when_extended():
    extend_released_project()
    done = subprocess.run([python_of("3.3.1"), "tools/show.py"], capture_output=True, text=True)
    assert "SHAPE [-1, 2, 2, 2]" in done.stdout, done.stderr


def test_a_diff_names_it_like_the_files_around_it(monkeypatch):
    write_files(Path(), {"a.py": ADD, "b.py": ADD, "notes/read.me": ""})
    monkeypatch.chdir("notes")
    assert [change.path.as_posix() for change in api.migrate("..").changes][:2] == ["../paddle_support.py", "../a.py"]


def test_standard_input_is_given_its_helpers_and_leaves_a_users_file_alone():
    write_files(Path(), {"paddle_support.py": "MINE = 1\n"})
    assert "def _activate_by_name(" in run("migrate", "--write", "-", stdin=ADD).stdout
    assert "import paddle_support_2\n" in run("migrate", "--target", "3", "--write", "-", stdin=NET).stdout


TRAINING = """
    import numpy as np
    import paddle.fluid as fluid
    from kit.net import add
    x = fluid.data("x", [None, 2])
    loss = fluid.layers.mean(add(fluid.layers.fc(x, 2), "leaky_relu"))
    fluid.optimizer.SGD(0.1).minimize(loss)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    for _ in range(3):
        exe.run(feed={"x": np.ones((2, 2), "float32")}, fetch_list=[loss])
"""


@pytest.mark.paddle
@pytest.mark.parametrize("target", ["2.6", "3"])
def test_verification_runs_it_and_blames_the_line_that_calls_it(target):
    write_files(Path(), {"train.py": TRAINING, "kit/__init__.py": "", "kit/net.py": ADD})
    verdict = api.migrate(".", target=target, verify=api.VerifyOptions(entry="train.py")).verdict
    assert verdict.outcome is api.Outcome.PASSED, verdict.summary
    assert verdict.unreached == ()

    write_files(Path(), {"kit/other.py": ADD})
    migrate("--target", target, "--exclude", "net.py", "kit")
    support = Path("kit/paddle_support.py")
    support.write_text(support.read_text().replace("F.leaky_relu(x, 0.02)", "F.leaky_relu(x, 0.02) * 2"))
    verdict = api.migrate(".", target=target, verify=api.VerifyOptions(entry="train.py")).verdict
    assert verdict.outcome is api.Outcome.FAILED
    report = json.dumps(verdict.to_json()["divergence"])
    assert "net.py" in report and "paddle_support.py" not in report


@pytest.mark.paddle
@pytest.mark.parametrize("version", ["2.6.2", "3.3.1"])
def test_each_private_name_that_it_keeps_exists(version):
    """A missing one would stop the import of every file that uses the module."""
    code = "\n".join(["import numpy, paddle", *library.private_names()])
    done = subprocess.run([python_of(version), "-c", code], capture_output=True, text=True)
    assert library.private_names() and done.returncode == 0, done.stderr
