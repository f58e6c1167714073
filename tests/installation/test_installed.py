"""unfluid as users get it: installed away from the checkout, from a wheel, a git URL or a pre-commit hook."""

import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from uv import find_uv_bin

from kit.runtimes import python_of
from kit.small_programs import FAULTY, OLD, REPAIR, RULE
from kit.trees import write_tree
from unfluid.verify.runtimes.interpreters import find_interpreter

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[2]
# Without these, nothing of the checkout or of the tests' own environment is in reach.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "VIRTUAL", "GIT_"))
}


def execute(*command, cwd, exit_code=0, **variables):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT | variables, capture_output=True, text=True, timeout=1800)
    assert done.returncode == exit_code, done.stdout + done.stderr
    return done.stdout + done.stderr


def commit_all(folder):
    execute("git", "init", "-q", cwd=folder)
    execute("git", "add", "-A", cwd=folder)
    identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"
    execute("git", *identity, "commit", "-qm", "Snapshot", cwd=folder)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the working tree as it is now, so that building leaves nothing in the checkout."""
    folder = tmp_path_factory.mktemp("repository")
    for name in execute("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            write_tree({name: (ROOT / name).read_bytes()}, folder)
    commit_all(folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    execute(find_uv_bin(), "build", "--python", sys.executable, "--out-dir", folder, repository, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


@pytest.mark.paddle
@pytest.mark.parametrize("version", ["3.10", "3.13"])
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_unfluid_repairs_and_migrates_with_proof(request, repository, tmp_path, origin, version):
    for runtime in ("1.6.1", "1.8.5", "2.6.2"):
        python_of(runtime)
    # uv downloads the interpreter if there is none.
    execute(find_uv_bin(), "venv", "--python", find_interpreter([version]) or version, "env", cwd=tmp_path)
    requirement = request.getfixturevalue("wheel") if origin == "wheel" else f"git+{repository.as_uri()}"
    execute(find_uv_bin(), "pip", "install", "--python", "env/bin/python", requirement, cwd=tmp_path)
    unfluid, project = tmp_path / "env/bin/unfluid", tmp_path / "project"
    project.mkdir()
    faulty = Path(shutil.copy(ROOT / "fixtures/repair/gather_cast_a.py", project))
    old = Path(shutil.copy(ROOT / "fixtures/migrate/static_regression_a.py", project))

    assert "Verification: passed" in execute(unfluid, "fix", "--verify", "--write", faulty.name, cwd=project)
    assert "stop_gradient = True" in faulty.read_text()
    # The support module and the report are made from files that the package has to carry.
    assert "--- /dev/null" in execute(unfluid, "migrate", "--target", "3", old.name, cwd=project)
    arguments = "migrate", "--verify", "--write", "--report", "report.html", old.name
    assert "Verification: passed" in execute(unfluid, *arguments, cwd=project)
    assert "paddle.fluid" not in old.read_text()
    assert "<svg" in (project / "report.html").read_text(encoding="utf-8")

    write_tree({"deep.py": "x" + "+x" * 400_000}, project)
    assert "nested more than" in execute(unfluid, "check", "deep.py", cwd=project, exit_code=2)


@pytest.mark.paddle
def test_the_declared_lower_bounds_build_a_runtime_and_verify(wheel, tmp_path):
    declared = metadata.requires("unfluid")
    floors = [each.replace(">=", "==") for each in declared if "extra ==" not in each]
    execute(find_uv_bin(), "venv", "--python", find_interpreter(["3.10"]) or "3.10", "env", cwd=tmp_path)
    execute(find_uv_bin(), "pip", "install", "--python", "env/bin/python", wheel, *floors, cwd=tmp_path)
    unfluid = tmp_path / "env/bin/unfluid"
    for name in ("repair/gather_cast_a.py", "migrate/dygraph_checkpoint_a.py"):
        shutil.copy(ROOT / "fixtures" / name, tmp_path)
    assert REPAIR.partition(".")[2] in execute(unfluid, "fix", "gather_cast_a.py", cwd=tmp_path)
    arguments = "migrate", "--verify", "--with", "termcolor", "--report", "report.html", "dygraph_checkpoint_a.py"
    assert "Verification: passed" in execute(unfluid, *arguments, cwd=tmp_path, UNFLUID_CACHE_DIR=str(tmp_path / "a b"))


def test_the_hooks_run_under_pre_commit(repository, tmp_path):
    project = tmp_path / "project"
    configuration = '[tool.unfluid]\nexclude = ["vendor"]\n'
    write_tree({"train.py": FAULTY, "clean.py": OLD, "vendor/x.py": FAULTY, "pyproject.toml": configuration}, project)
    commit_all(project)
    command = sys.executable, "-m", "pre_commit", "try-repo", repository, "--all-files"
    output = execute(*command, cwd=project, exit_code=1, PRE_COMMIT_HOME=str(tmp_path / "home"))
    assert f"train.py:6:39: {RULE}" in output
    assert "files were modified by this hook" in output
    assert REPAIR in (project / "train.py").read_text()
    assert (project / "vendor/x.py").read_text() == FAULTY
