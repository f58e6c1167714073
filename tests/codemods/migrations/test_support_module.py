"""The support module of Paddle 3 is found however a file is run, and later runs add to it."""

import json
import subprocess
import sys

import pytest

from kit.command_line import run
from kit.modules import write_files
from kit.runtimes import python_of

NET = 'import paddle.fluid as fluid\ndef net():\n    return fluid.layers.fc(fluid.data("x", [None, 3]), 2)\n'
SHOW = 'print("SHAPE", list(net().shape))\n'
CONVOLUTION = "import paddle.fluid as fluid\ndef block(x):\n    return fluid.layers.conv2d(x, 2, 3)\n"


def migrate(*paths):
    result = run("migrate", "--target", "3", "--write", *paths)
    assert result.exit_code == 0, result.stderr


def notebook(code):
    cell = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": code}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


@pytest.mark.paddle
def test_it_imports_from_scripts_packages_and_notebooks(tmp_path):
    write_files(
        tmp_path,
        {
            "tools/deep/script.py": NET + SHOW,
            "models/__init__.py": "",
            "models/base.py": NET,
            "models/extra.py": "from .base import net\n" + SHOW,
            "notes/demo.ipynb": notebook(NET + SHOW),
        },
    )
    migrate(tmp_path)
    cell = "".join(json.loads((tmp_path / "notes/demo.ipynb").read_text())["cells"][0]["source"])
    ways = {
        tmp_path.parent: [tmp_path / "tools/deep/script.py"],
        tmp_path: ["-c", "import paddle; paddle.enable_static(); import models.extra"],
        tmp_path / "notes": ["-c", cell],
    }
    for folder, arguments in ways.items():
        done = subprocess.run([python_of("3.3.1"), *arguments], cwd=folder, capture_output=True, text=True)
        assert "SHAPE [-1, 2]" in done.stdout, done.stderr


def test_a_package_imports_it_relatively(tmp_path):
    write_files(
        tmp_path, {"pkg/__init__.py": "", "pkg/nets/__init__.py": "", "pkg/nets/a.py": "from .. import b\n" + NET}
    )
    migrate(tmp_path / "pkg" / "nets")
    assert (tmp_path / "pkg/static_support.py").is_file()
    assert "from .. import static_support\n" in (tmp_path / "pkg/nets/a.py").read_text()


def test_a_later_run_adds_to_it_and_keeps_edits(tmp_path):
    write_files(tmp_path, {"setup.py": "", "a.py": NET, "more/b.py": CONVOLUTION})
    support = tmp_path / "static_support.py"
    migrate(tmp_path / "a.py")
    assert "def conv2d(" not in support.read_text()
    support.write_text(support.read_text() + "\nMINE = 1\n")
    migrate(tmp_path / "more")
    for text in ("def fc(", "def conv2d(", "def parameter(", "MINE = 1"):
        assert support.read_text().count(text) == 1, text
    assert list(tmp_path.rglob("static_support*")) == [support]
    lint = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", "F", tmp_path]
    assert subprocess.run(lint, capture_output=True, text=True).stdout == "All checks passed!\n"


def test_a_users_file_of_that_name_is_kept(tmp_path):
    write_files(tmp_path, {"a.py": NET, "static_support.py": "MINE = 1\n"})
    migrate(tmp_path)
    assert (tmp_path / "static_support.py").read_text() == "MINE = 1\n"
    assert "static_support_2.fc(" in (tmp_path / "a.py").read_text()
