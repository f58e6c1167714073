"""Choosing, building, listing and removing runtimes."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from kit.runtimes import python_of
from kit.verifying import STATIC_GRAPH, STATIC_LOOP, write
from unfluid.api import Outcome, VerifyOptions, verify
from unfluid.cli.main import unfluid
from unfluid.verify import runtimes
from unfluid.verify.errors import CannotVerify
from unfluid.verify.runtimes.interpreters import find_interpreter
from unfluid.verify.runtimes.releases import nearest_release


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv(runtimes.CACHE_VARIABLE, str(tmp_path / "the cache"))
    return runtimes.runtimes_folder()


@pytest.mark.parametrize(
    ("asked", "release"),
    [
        ("1.4.1", "1.6.1"),
        ("1.7.2", "1.7.1"),
        ("1.8.0", "1.8.3"),
        ("1.8", "1.8.5"),
        ("1.8.4", "1.8.5"),
        ("2.0.0b0", "2.0.0b0"),
        ("2.0.0rc0", "2.2.2"),
        ("2.0", "2.2.2"),
        ("2.3.2", "2.2.2"),
        ("2.4.0rc0", "2.4.2"),
        ("2.5.2", "2.4.2"),
        ("2.6", "2.6.2"),
        ("3", "3.3.1"),
    ],
)
def test_a_version_gets_the_release_with_its_faults(asked, release):
    assert nearest_release(asked).version == release


@pytest.mark.install
@pytest.mark.paddle
def test_an_added_package_goes_into_a_runtime_of_its_own(tmp_path, monkeypatch):
    plain = python_of("1.6.1")
    monkeypatch.setenv(runtimes.CACHE_VARIABLE, str(tmp_path / "the cache"))
    script = write(tmp_path / "train.py", "import easydict, termcolor\n", STATIC_GRAPH, STATIC_LOOP)
    requirements = write(tmp_path / "needs.txt", "paddlepaddle-gpu==1.5.2\neasydict\n")
    options = VerifyOptions(paddle="1.6", with_packages=("termcolor",), requirements=(requirements,))
    messages = []
    verdict = verify(script, options=options, progress=messages.append)
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert messages[0].startswith("Installing Paddle 1.6.1")
    assert subprocess.run([plain, "-c", "import easydict"], capture_output=True).returncode

    listed = CliRunner().invoke(unfluid, ["runtimes"]).stdout
    assert "1.6.1+" in listed and "1.8.5    not installed" in listed
    assert CliRunner().invoke(unfluid, ["runtimes", "remove", "1.6.1"]).exit_code == 0
    assert runtimes.installed_runtimes() == []
    assert CliRunner().invoke(unfluid, ["runtimes", "remove", "1.6.1"]).exit_code == 2


@pytest.mark.install
def test_an_interrupted_build_leaves_no_runtime(cache):
    def interrupt(message):
        if "Resolved" in message:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        runtimes.ensure_runtime("1.6.1", progress=interrupt)
    assert not (cache / "1.6.1").exists()


def test_a_folder_that_a_killed_build_left_is_not_a_runtime(cache):
    write(cache / "1.8.5/bin/python", "")
    assert runtimes.installed_runtimes() == []


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, with no Python to be found anywhere else."""
    for name in ("PATH", "PYENV_ROOT", "UV_PYTHON_INSTALL_DIR", "MAMBA_ROOT_PREFIX", "CONDA_EXE"):
        monkeypatch.setenv(name, str(tmp_path / "empty/bin/nothing"))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


OWN_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def link_python_into(environment):
    python = environment / f"bin/python{OWN_VERSION}"
    python.parent.mkdir(parents=True)
    python.symlink_to(sys.executable)
    return python


@pytest.mark.parametrize("environment", ["miniconda3", ".conda/envs/old", ".local/share/mamba/envs/old"])
def test_a_python_is_found_where_conda_and_mamba_put_it_by_default(home, environment):
    python = link_python_into(home / environment)
    assert find_interpreter([OWN_VERSION]) == python


def test_a_python_is_found_through_condas_list_of_environments(home, tmp_path):
    python = link_python_into(tmp_path / "my env")
    assert find_interpreter([OWN_VERSION]) is None
    write(home / ".conda/environments.txt", f"{tmp_path / 'removed'}\n\n{tmp_path / 'my env'}\n")
    assert find_interpreter([OWN_VERSION]) == python


def test_a_missing_interpreter_is_named(cache, home):
    with pytest.raises(CannotVerify, match="needs Python 3.7"):
        runtimes.ensure_runtime("1.6.1")


def test_a_cache_that_cannot_be_written_is_named(cache):
    write(cache.parent, "a file")
    with pytest.raises(CannotVerify, match=runtimes.CACHE_VARIABLE):
        runtimes.ensure_runtime("1.6.1")
