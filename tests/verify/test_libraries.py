"""A library has no script: its modules are imported, and an installed one is rewritten where it lies."""

import compileall
import py_compile
import socket
import subprocess
from pathlib import Path

import pytest

from kit.command_line import run
from kit.runtimes import python_of
from kit.verifying import contents, write
from unfluid.api import Outcome, VerifyOptions, check, fix, migrate, verify
from unfluid.sources.limits import MAX_CODE_SIZE
from unfluid.verify.running.libraries import library_among

MODEL = """
    import paddle.fluid as fluid

    def project(x):
        return fluid.layers.elementwise_add(fluid.layers.fc(x, 2), fluid.layers.reduce_sum(x, 1), axis=0)
"""


def package(folder, **modules):
    """`a__b` is the module `a.b`."""
    for name, text in modules.items():
        path = folder.joinpath(*name.split("__")).with_suffix(".py")
        for above in (path.parent, folder):
            write(above / "__init__.py")
        write(path, text)
    return folder


@pytest.mark.parametrize(
    ("names", "named", "library"),
    [
        ("lib/__init__.py lib/plain/a.py", "lib", "lib/__init__.py lib/plain/a.py"),
        ("setup.py tests/test_a.py src/lib/__init__.py", ".", "src/lib/__init__.py"),
        ("lib/__init__.py lib/tests/a.py", "lib", "lib/__init__.py lib/tests/a.py"),
        ("train.py lib/__init__.py", ".", ""),
        ("a.py b.py", ".", ""),
    ],
)
def test_a_project_with_a_script_is_no_library(tmp_path, names, named, library):
    files = [write(tmp_path / name) for name in names.split()]
    assert library_among(files, [tmp_path / named]) == [tmp_path / name for name in library.split()]


def test_imports_prove_no_repair(tmp_path):
    library = package(tmp_path / "lib", a=MODEL, b=MODEL)
    for options in (VerifyOptions(), VerifyOptions(entry=str(library))):
        verdict = fix(library, verify=options).verdict
        assert (verdict.outcome, "--entry" in verdict.summary) == (Outcome.COULD_NOT_VERIFY, True)


@pytest.mark.paddle
def test_an_installed_package_works_after_a_verified_rewrite(tmp_path):
    site = tmp_path / "lib/python3.11/site-packages"
    with socket.create_server(("127.0.0.1", 0)) as server:
        eager = f"""
            import socket
            open(__file__ + ".log", "w").close()
            assert socket.socket().connect_ex({server.getsockname()})
        """
        library = package(site / "lib", nets__a=MODEL, b=MODEL, eager=eager, optional="import absent_package\n")
        write(library / "__main__.py", "raise SystemExit(1)\n")
        write(site / "paddle/__init__.py", "raise ImportError('not the Paddle under test')\npaddle.to_tensor\n")
        record = write(site / "lib-1.0.dist-info/RECORD", "lib/__init__.py,,\n")
        compileall.compile_dir(library, quiet=1, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
        result = migrate(library, write=True, verify=True)

    verdict = result.verdict
    assert (verdict.kind, verdict.outcome) == ("imports", Outcome.PASSED), verdict.summary
    assert verdict.summary.startswith("5 of 6 modules import on Paddle 2.6.2, but NOT lib.optional, unchanged")
    assert [each.paddle for each in verdict.runs] == ["1.8.5", "2.6.2"]
    assert "--with absent_package" in verdict.summary and "nothing was called" in verdict.summary
    assert [(each.module, each.outcome) for each in verdict.unimported] == [("lib.optional", None)]
    assert any("fc" in place.text for place in verdict.unreached)
    assert not (library / "eager.py.log").exists()
    assert "lib/paddle_support.py,sha256=" in record.read_text()
    assert not list(library.glob("__pycache__/b.*.pyc"))
    use = f"""if True:
        import sys, paddle
        sys.path.append({str(site)!r})
        from lib.nets.a import project
        paddle.enable_static()
        print(project(paddle.static.data("x", [3, 4])).shape)
    """
    used = subprocess.run([python_of("2.6.2"), "-c", use], capture_output=True, text=True, cwd=tmp_path)
    assert used.stdout.strip() == "(3, 2)", used.stderr


@pytest.mark.paddle
def test_each_module_is_judged_by_itself(tmp_path):
    #: The original, its migration, and what that makes of the verdict.
    cases = {
        "left": (MODEL, MODEL, Outcome.FAILED),
        "left_behind_a_dependency": ("import absent_package\n", "import paddle.fluid\n", Outcome.FAILED),
        "rewritten_blind": ("import absent_package\n", "import absent_package, paddle\n", Outcome.COULD_NOT_VERIFY),
        "new_dependency": ("", "import absent_package\n", Outcome.COULD_NOT_VERIFY),
        "bare_sibling": ("", "import left\n", Outcome.FAILED),
        "crash": ("", "import os\nos.abort()\n", Outcome.FAILED),
        "quits": ("", "import os\nos._exit(0)\n", Outcome.FAILED),
        "lost": ("", "", Outcome.FAILED),
        "mended_by_another": ("", "import paddle\npaddle.added\n", Outcome.FAILED),
        "always_broken": ("1 / 0\n", "1 / 0\n", None),
        "broken_otherwise": (
            "import paddle\npaddle.base.x\n",
            "import paddle\npaddle.base.x\n",
            Outcome.COULD_NOT_VERIFY,
        ),
    }
    for side, tree in enumerate(("old", "new")):
        modules = {name: texts[side] for name, texts in cases.items()}
        package(tmp_path / tree / "lib", adds="import paddle\npaddle.added = 1\n", inner__fine="", **modules)
    (tmp_path / "new/lib/lost.py").unlink()
    # A second attempt at `inner.fine` would find it among the loaded modules.
    write(tmp_path / "new/lib/inner/__init__.py", "from . import fine\nimport paddle.fluid\n")
    before = contents(tmp_path)

    verdict = verify(tmp_path / "new/lib", against=tmp_path / "old/lib")
    expected = {name: case[2] for name, case in cases.items()} | dict.fromkeys(["inner", "inner.fine"], Outcome.FAILED)
    assert {each.module.removeprefix("lib."): each.outcome for each in verdict.unimported} == expected
    assert (verdict.outcome, verdict.runs[1].failure.place.text) == (Outcome.FAILED, "import left")
    assert contents(tmp_path) == before


@pytest.mark.paddle
def test_a_module_that_hangs_is_not_verified_and_stops_no_other(tmp_path):
    library = package(tmp_path / "lib", a="import time\ntime.sleep(999)\n", b="")
    verdict = verify(library, options=VerifyOptions(timeout=20))
    assert (verdict.outcome, [each.module for each in verdict.unimported]) == (Outcome.COULD_NOT_VERIFY, ["lib.a"])
    assert "did not import in 5 seconds" in verdict.summary


TABLE = "P = {\n" + "    'paddle': -3.14,\n" * (MAX_CODE_SIZE // 20) + "}\n"


@pytest.mark.parametrize("command", [check, fix, migrate])
def test_a_large_data_table_is_skipped(tmp_path, command):
    library = package(tmp_path / "lib", table=f"from __future__ import unicode_literals\n{TABLE}")
    write(library / "model.py", "from .table import *\n", MODEL)
    assert command(library).errors == command(library / "table.py").errors == ()


@pytest.mark.parametrize(
    "line", ["import paddle", "import os, common", "from .common import layers", "def f(x): return x.numpy()[0]"]
)
def test_a_large_file_that_may_use_paddle_is_an_error(tmp_path, line):
    (error,) = migrate(write(tmp_path / "table.py", f"{TABLE}{line}\n")).errors
    assert "larger than 1 MiB" in error.cause


NO_MODULE = "ModuleNotFoundError: No module named 'paddle.fluid'"


@pytest.mark.parametrize(
    ("frame", "error"),
    [
        ('  File "{}", line 3, in <module>', NO_MODULE),
        ("\x1b[0;32mFile {}:3\x1b[0m", "AttributeError: module 'paddle' has no attribute 'fluid'"),
        ("{} in <module>", "ImportError: cannot import name 'fluid' from 'paddle' (/a/paddle/__init__.py)"),
        ("{}:3: in <module>", "AttributeError: module 'paddle.fluid.layers' has no attribute 'fc'"),
    ],
)
def test_explain_names_the_installed_package_and_the_command(tmp_path, frame, error):
    site = tmp_path / "site-packages"
    write(site / "paddlepaddle-3.3.1.dist-info/RECORD")
    files = [Path("app.py"), write(site / "outer/a.py", MODEL), write(site / "plain/a.py"), site / "inner/nets/a.py"]
    traceback = "\n".join([*map(frame.format, [*files, site / "paddle/utils/lazy_import.py"]), error])
    lines = run("explain", traceback).stdout.splitlines()
    assert lines[0].startswith("The installed package inner uses fluid")
    assert [line.strip() for line in lines if line.startswith("    ")] == [
        f"unfluid migrate {site / name} --target 3 --write" for name in ("inner", "outer")
    ]


def test_explain_knows_the_error_of_another_system_of_a_project_and_by_itself(tmp_path):
    def explained(file):
        return run("explain", f'  File "{file}", line 1, in <module>\n{NO_MODULE}').stdout

    installed = r"C:\My Python\Lib\site-packages\LAC"
    assert f'unfluid migrate "{installed}" --write' in explained(rf"{installed}\lac.py")
    library = package(tmp_path / "my project/lib", nets__a=MODEL)
    assert f"unfluid migrate '{library}' --write" in explained(library / "nets/a.py")
    assert "unfluid migrate FOLDER --write" in run("explain", NO_MODULE).stdout
