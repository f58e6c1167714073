"""Lays out a project with its drivers, and gives it what it needs to run on a runtime."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from corpus import download_wheel
from measuring import environment_that_writes_bytecode
from project_list import DRIVERS, Project

from unfluid.verify.runtimes import ensure_runtime

#: Verification writes no bytecode, so each run would compile these anew.
IMPORT_LARGE_DEPENDENCIES = """
import importlib, importlib.util
for name in "cv2 flask matplotlib.pyplot nltk pandas pyarrow scipy.signal sklearn.cluster tensorboardX zmq".split():
    if importlib.util.find_spec(name.partition(".")[0]):
        importlib.import_module(name)
"""
PRINT_BUILD_FACTS = "import numpy, sysconfig; print(numpy.get_include(), sysconfig.get_config_var('SOABI'), sep='\\n')"


def unpack(project: Project, tree: Path, cache: Path) -> list[Path]:
    """Puts the wheel's code and the drivers into `tree`, and returns the folders of the packages."""
    with zipfile.ZipFile(download_wheel(project.pin, cache)) as wheel:
        wheel.extractall(tree, [name for name in wheel.namelist() if is_needed(name)])
    for edit in project.edits:
        text = (tree / edit.file).read_text(encoding="utf-8")
        if text.count(edit.old) != 1:
            raise ValueError(f"{edit.file} of {project.pin} must have {edit.old!r} once")
        (tree / edit.file).write_text(text.replace(edit.old, edit.new), encoding="utf-8")
    packages = sorted(path.parent for path in tree.glob("*/__init__.py"))
    for driver in (DRIVERS / "synthetic.py", *(DRIVERS / project.name).glob("*.py")):
        shutil.copy(driver, tree)
    return packages


def is_needed(name: str) -> bool:
    return ".dist-info/" not in name and not name.startswith("pgl/data/") and not name.endswith(".so")


def equip(project: Project, tree: Path, paddle: str, cache: Path) -> None:
    """Builds the runtime, and adds the native code that is no part of a migration."""
    python = ensure_runtime(paddle, requirements=[project.requirements], progress=report).python
    compiled = python.parents[1] / ".compiled"
    if not compiled.exists():
        environment = environment_that_writes_bytecode()
        subprocess.run([python, "-c", IMPORT_LARGE_DEPENDENCIES], check=True, env=environment)
        compiled.touch()
    if project.needs_later_numpy:
        install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--no-deps", "--python", python]
        from_source = ["--no-binary", ":all:", "--no-build-isolation"] if paddle == project.paddle else []
        subprocess.run([*install, *from_source, project.needs_later_numpy], check=True)
    if project.extension:
        source = tree / project.extension
        shutil.copy(compile_extension(source, python, cache), source.parent)


def compile_extension(source: Path, python: Path, cache: Path) -> Path:
    headers, abi = subprocess.check_output([python, "-c", PRINT_BUILD_FACTS], text=True).splitlines()
    folder = cache / "extensions" / source.parent.name
    library = folder / f"{source.stem}.{abi}.so"
    if not library.exists():
        report(f"Compiling {source.name} for {abi} (first use only)")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder)
        flags = f"-O0 -g0 -w -I{headers}"
        subprocess.run(
            [python, "-m", "Cython.Build.Cythonize", "--quiet", "--cplus", "-2", "--inplace", "--force", source.name],
            cwd=folder,
            env=os.environ | {"CFLAGS": flags, "CXXFLAGS": flags},
            stdout=subprocess.DEVNULL,
            check=True,
        )
    return library


def report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
