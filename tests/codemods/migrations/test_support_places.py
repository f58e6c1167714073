"""Each project has one support module, which is found however its files are run and is never taken for another's."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from kit.modules import write_files
from kit.runtimes import python_of
from kit.saved_forms import code_cells, notebook
from unfluid import api
from unfluid.codemods.migrations.engine.support.file_imports import read_imports

FLUID = "import paddle.fluid as fluid\n"
# Each needs another part of the library, so a module that is taken for another one fails.
ADD = "def add(x, act='relu'):\n    return fluid.layers.elementwise_add(x, x, act=act)\n"
FLAT = "def flat(x, axis=0):\n    return fluid.layers.flatten(x, axis)\n"
ONES = "__import__('paddle').disable_static() or __import__('paddle').ones([1])"
MAIN = "if __name__ == '__main__':\n    print('GOT', {}.numpy().sum())\n"
UP = "import os, sys\nsys.path.append(os.path.join(os.path.dirname(os.path.abspath(__file__)), {!r}))\n"
PICK = "import sys\ndef pick(path, name):\n    sys.path.append(path)\n    return __import__(name)\n"
SETUP = "from setuptools import setup\nsetup(name='kit')\n"


def script(imports, call, own=FLAT):
    return f"{FLUID}{imports}\n{own}" + MAIN.format(f"flat({call}({ONES}))" if own else f"{call}({ONES})")


def using(module):
    return ["-c", f"import {module} as m; print('GOT', m.add({ONES}).numpy().sum())"]


def picking(library, folder):
    return ["-c", f"import {library}; print('GOT', {library}.pick('{folder}', 'a').add({ONES}).numpy().sum())"]


class Layout(NamedTuple):
    files: dict[str, str]
    modules: str
    #: Python's arguments, in the project's folder.
    commands: list[list[str]]
    runs: str = "."


LAYOUTS = {
    "loose scripts": Layout(
        {"train.py": script("import net", "net.add"), "net.py": FLUID + ADD}, "paddle_support.py", [["train.py"]]
    ),
    "a script and its package": Layout(
        {
            "train.py": script("from kit.nets import add", "add"),
            "kit/__init__.py": "from .nets import *\n",
            "kit/nets/__init__.py": "from .a import add\n",
            "kit/nets/a.py": FLUID + ADD,
        },
        "kit/paddle_support.py",
        [["train.py"], using("kit")],
    ),
    "an application with several packages": Layout(
        {
            "train.py": script("from models.a import *\nimport utils.b", "add", own=""),
            "tools/export.py": script(UP.format("..") + "from models import a", "a.add"),
            "models/__init__.py": "",
            "models/a.py": FLUID + ADD,
            "utils/b.py": FLUID + FLAT,
        },
        "paddle_support.py",
        [["train.py"], ["tools/export.py"], ["-m", "tools.export"]],
    ),
    "a distribution with several packages": Layout(
        {
            "setup.py": SETUP,
            "demo.py": script("import one, two", "one.add"),
            "one/__init__.py": FLUID + ADD,
            "two/__init__.py": FLUID + FLAT,
        },
        "one/paddle_support.py two/paddle_support.py",
        [["demo.py"]],
    ),
    "unrelated projects": Layout(
        {
            "__init__.py": "",
            "a/__init__.py": "",
            "a/train.py": script("import net", "net.add"),
            "a/net.py": FLUID + ADD,
            "b/train.py": script(ADD, "add"),
        },
        "a/paddle_support.py b/paddle_support.py",
        [["a/train.py"], ["b/train.py"]],
    ),
    "modules of a package that are also scripts": Layout(
        {"kit/__init__.py": "", "kit/a.py": script(ADD, "add"), "kit/deep/__init__.py": ""}
        | {"kit/deep/b.py": script(ADD, "add")},
        "kit/deep/paddle_support.py kit/paddle_support.py",
        [["kit/a.py"], ["-m", "kit.a"], ["kit/deep/b.py"], using("kit.deep.b")],
    ),
    "a shared namespace": Layout(
        {"firm/kit/__init__.py": "from firm.kit.a import add\n", "firm/kit/a.py": FLUID + ADD},
        "firm/kit/paddle_support.py",
        [using("firm.kit")],
    ),
    "a folder without __init__.py, migrated alone": Layout(
        {"run.py": "from nets.a import add\n", "nets/a.py": FLUID + ADD, "nets/b.py": FLUID + FLAT},
        "nets/paddle_support.py",
        [using("run")],
        runs="nets",
    ),
    "loose modules that another project imports, migrated first": Layout(
        {
            "app/train.py": script(UP.format("../models") + "import net", "net.add"),
            "app/other.py": FLUID,
            "models/net.py": FLUID + ADD,
            "models/more.py": FLUID,
        },
        "app/paddle_support_app.py models/paddle_support.py",
        [["app/train.py"]],
        runs="models app",
    ),
    "a star import from a library": Layout(
        {
            "app/train.py": script(UP.format("../lib") + "from kit import *", "add"),
            "app/other.py": FLUID,
            "lib/kit/__init__.py": FLUID + ADD,
        },
        "app/paddle_support_app.py lib/kit/paddle_support.py",
        [["app/train.py"]],
        runs="app lib",
    ),
    "modules that are imported by a computed name": Layout(
        {
            "train.py": PICK + MAIN.format(f"pick(*sys.argv[1:]).add({ONES})"),
            "nets/__init__.py": "",
            "nets/a.py": FLUID + ADD,
        },
        "nets/paddle_support.py",
        [["train.py", "nets", "a"]],
    ),
    "a library that picks its own modules": Layout(
        {
            "setup.py": SETUP,
            "kit/__init__.py": PICK,
            "kit/nets/__init__.py": "",
            "kit/nets/a.py": FLUID + ADD,
        },
        "kit/paddle_support.py",
        [picking("kit", "kit/nets"), using("kit.nets.a")],
    ),
    "a checkout that is the package, and picks its own modules": Layout(
        {
            "Kit/setup.py": SETUP,
            "Kit/__init__.py": PICK,
            "Kit/nets/__init__.py": "",
            "Kit/nets/a.py": FLUID + ADD,
        },
        "Kit/nets/paddle_support.py",
        [picking("Kit", "Kit/nets"), using("Kit.nets.a")],
    ),
    "files that are loaded by their path": Layout(
        {
            "train.py": "import runpy\n" + MAIN.format(f"runpy.run_path('configs/a.py')['add']({ONES})"),
            "configs/a.py": FLUID + ADD,
        },
        "",
        [["train.py"]],
    ),
    "imports that share a line": Layout(
        {"kit/__init__.py": "", "kit/a.py": "import os; " + script(ADD, "add")},
        "kit/paddle_support.py",
        [["kit/a.py"], using("kit.a")],
    ),
}
LAYOUTS["the same, migrated last"] = LAYOUTS["loose modules that another project imports, migrated first"]._replace(
    runs="app models"
)


def migrated(layout, folder, target="2.6"):
    write_files(folder, layout.files)
    for path in layout.runs.split():
        result = api.migrate(folder / path, target=target, write=True)
        assert (result.findings, result.errors) == ((), ())
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("paddle_support*.py"))


def output_of(arguments, folder, version="2.6.2"):
    done = subprocess.run([python_of(version), *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", LAYOUTS)
def test_where_it_goes(tmp_path, name):
    layout = LAYOUTS[name]
    assert migrated(layout, tmp_path) == layout.modules.split()
    for file, text in layout.files.items():
        assert (tmp_path / file).read_text().count("sys.path") == text.count("sys.path")
    for change in api.migrate(tmp_path).changes:
        assert change.after == re.sub(rb"# unfluid: migrated from .*\n", b"", change.before)


@pytest.mark.paddle
@pytest.mark.parametrize("name", LAYOUTS)
def test_it_is_found(tmp_path, name):
    migrated(LAYOUTS[name], tmp_path)
    for arguments in LAYOUTS[name].commands:
        assert "GOT 2.0" in output_of(arguments, tmp_path)


@pytest.mark.paddle
def test_a_notebook_finds_it(tmp_path):
    write_files(tmp_path, {"net.py": FLUID + FLAT})
    (tmp_path / "demo.ipynb").write_bytes(notebook(FLUID, ADD, f"print('GOT', add({ONES}).numpy().sum())"))
    api.migrate(tmp_path, write=True)
    code = "\n".join(code_cells((tmp_path / "demo.ipynb").read_bytes()))
    assert "paddle_support.activate_by_name(" in code
    assert "GOT 2.0" in output_of(["-c", code], tmp_path)


def test_a_lazy_or_guarded_import_of_paddle_stays_so(tmp_path):
    lazy = "def add(x, act):\n    import paddle.fluid as fluid\n" + ADD.partition("\n")[2]
    guarded = f"try:\n    {FLUID}except ImportError:\n    fluid = None\n{FLAT}"
    write_files(tmp_path, {"kit/__init__.py": "", "kit/lazy.py": lazy, "kit/guarded.py": guarded})
    api.migrate(tmp_path, write=True)
    for name in ("lazy", "guarded"):
        assert "\n    from . import paddle_support\n" in (tmp_path / f"kit/{name}.py").read_text()
    # Without site-packages there is no Paddle.
    subprocess.run([sys.executable, "-S", "-c", "import kit.lazy, kit.guarded"], cwd=tmp_path, check=True)


def test_a_linked_file_keeps_its_helpers(tmp_path):
    write_files(tmp_path, {"a/net.py": FLUID + ADD, "a/other.py": FLUID + FLAT, "b/train.py": "import net\n"})
    (tmp_path / "b/net.py").symlink_to("../a/net.py")
    api.migrate(tmp_path, write=True)
    assert "def _activate_by_name(" in (tmp_path / "a/net.py").read_text()


def test_a_copy_holds_it_and_keeps_its_layout(tmp_path):
    files = {"kit/__init__.py": "", "kit/nets/__init__.py": "", "kit/nets/a.py": FLUID + ADD}
    write_files(tmp_path, files)
    api.migrate(tmp_path / "kit/nets", output=tmp_path / "copy")
    assert sorted(path.name for path in (tmp_path / "copy").iterdir()) == ["__init__.py", "a.py", "paddle_support.py"]
    assert "from . import paddle_support\n" in (tmp_path / "copy/a.py").read_text()


def test_loose_modules_that_are_installed_must_list_it(tmp_path):
    folder = tmp_path / "my-kit"
    write_files(folder, {"setup.py": SETUP.replace(")", ", py_modules=['net'])"), "net.py": FLUID + ADD})
    (finding,) = api.migrate(folder).findings
    assert "add `paddle_support_my_kit` to the project's `py_modules`" in finding.message


LIBRARY = """
    import paddle.fluid as fluid
    def head(x):
        half = fluid.ParamAttr(initializer=fluid.initializer.Constant(0.5))
        return fluid.layers.mean(fluid.layers.fc(x, 2, param_attr=half)).name
    def compiled(program):
        return fluid.CompiledProgram(program)
"""
APPLICATION = """
    import numpy as np
    import paddle.fluid as fluid
    import toolbox
    name = toolbox.head(fluid.data("x", [None, 2], "float32"))
    program = toolbox.compiled(fluid.default_main_program())
    assert isinstance(program, fluid.CompiledProgram)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    print("GOT", exe.run(program, feed={"x": np.array([[1, 3]], "float32")}, fetch_list=[name])[0].sum())
"""


@pytest.mark.paddle
@pytest.mark.parametrize(("target", "version"), [("2.6", "2.6.2"), ("3", "3.3.1")])
@pytest.mark.install
def test_a_library_built_into_a_wheel_serves_an_application(tmp_path, monkeypatch, target, version):
    setup = SETUP.replace("'kit'", "'toolbox', packages=['toolbox']")
    library = {"setup.py": setup, "toolbox/__init__.py": LIBRARY, "toolbox/more.py": FLUID + ADD}
    write_files(tmp_path / "library", library)
    write_files(tmp_path / "app", {"train.py": APPLICATION, "more.py": FLUID + FLAT})
    for folder in ("library", "app"):
        assert api.migrate(tmp_path / folder, target=target, write=True).exit_code == 0
    build = [sys.executable, "-m", "uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, tmp_path / "library"]
    subprocess.run(build, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    monkeypatch.setenv("PYTHONPATH", str(wheel))
    assert "GOT 2.0" in output_of(["train.py"], tmp_path / "app", version)
    assert "GOT 2.0" in output_of(using("toolbox.more"), Path(tmp_path.anchor), version)


@pytest.mark.parametrize(
    "definition",
    [
        "def f():\n    return 1",
        "@wraps\nclass A:\n\n    def f(self,\n):\n# a remark\n        pass",
        "def f():\n    return [\n1]",
        "def f():\n    '''Said\nimport nothing\ndef at_the_margin():\n    '''",
        'TEXT = """\ndef quoted():\n    end"""',
    ],
)
def test_the_imports_below_any_definition_are_read_with_their_lines(tmp_path, definition):
    text = f"import os\n{definition}\ndef late():\n    import json\nif __name__ == '__main__':\n    import sys\n"
    write_files(tmp_path, {"script.py": text})
    found, last = read_imports(tmp_path / "script.py"), text.count("\n")
    assert [(each.module, each.line) for each in found.imports] == [("os", 1), ("json", last - 2), ("sys", last)]
    assert found.is_entry
