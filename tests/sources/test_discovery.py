from pathlib import Path

import pytest

from kit.trees import write_tree
from unfluid.sources.discovery import discover
from unfluid.sources.patterns import Exclusion

INSTALLED = "env/lib/python3.7/site-packages/hub"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    empty = [
        *("a.py", "._a.py", "notes.txt", "b.ipynb", ".ipynb_checkpoints/b.ipynb", ".git/HEAD", "env/pyvenv.cfg"),
        *("src/m.py", "src/x_gen.py", "src/keep_gen.py", "src/local.py", "src/vendor/v.py", "output/o.py"),
        *(f"{INSTALLED}/h_gen.py", "conda/conda-meta/history", "conda/c.py", "dist/train.py"),
    ]
    ignores = {".gitignore": "\ufeffoutput/\r\n*_gen.py\r\n/env\r\n\\\r\n", "src/.gitignore": "!keep_gen.py\n/local.py"}
    write_tree({**dict.fromkeys(empty, ""), **ignores, "env/.gitignore": "*"})


def found(*paths, exclude=(), **options):
    discovery = discover([Path(path) for path in paths], [Exclusion(Path(), exclude)], **options)
    return [file.as_posix() for file in discovery.files]


def test_ignored_files_and_environments_are_skipped():
    assert found(".") == ["a.py", "b.ipynb", "dist/train.py", "src/keep_gen.py", "src/m.py", "src/vendor/v.py"]


def test_a_package_is_taken_although_its_name_is_ignored():
    write_tree(dict.fromkeys(["src/output/__init__.py", "src/output/deep/w.py", "output/lib/__init__.py"], ""))
    packaged = ["src/output/__init__.py", "src/output/deep/w.py"]
    assert [path for path in found(".") if "output" in path] == packaged
    assert not [path for path in found(".", exclude=["output/"]) if "output" in path]


def test_ignore_files_above_the_folder_count():
    assert found("src") == ["src/keep_gen.py", "src/m.py", "src/vendor/v.py"]


def test_what_is_named_is_taken():
    assert found("output", "src/x_gen.py", "notes.txt") == ["notes.txt", "output/o.py", "src/x_gen.py"]
    assert found(INSTALLED) == found(f"{INSTALLED}/h_gen.py") == [f"{INSTALLED}/h_gen.py"]
    assert found("env/lib/python3.7/site-packages") == [f"{INSTALLED}/h_gen.py"]


@pytest.mark.parametrize("pattern", ["vendor", "vendor/", "src/vendor", "./src/vendor", "v.py", "**/v*.py", "ABSOLUTE"])
def test_exclude(pattern):
    exclude = [pattern.replace("ABSOLUTE", Path("src/vendor").absolute().as_posix())]
    assert found("src", exclude=exclude) == ["src/keep_gen.py", "src/m.py"]
    assert found("src/vendor/v.py", exclude=exclude) == ["src/vendor/v.py"]
    assert found("src/vendor/v.py", exclude=exclude, force_exclude=True) == []


def test_exclusions_apply_outside_the_current_folder(monkeypatch):
    monkeypatch.chdir("dist")
    assert found("../src", exclude=["vendor"]) == ["../src/keep_gen.py", "../src/m.py"]


def test_each_file_comes_once_and_link_loops_end():
    Path("dist/alias.py").symlink_to("train.py")
    Path("dist/loop").symlink_to(".")
    assert found("dist", "dist/train.py", "dist/../dist") == ["dist/train.py"]
