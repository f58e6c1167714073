import os
import resource
import stat
from pathlib import Path

import pytest

from unfluid.sources.changes import Change
from unfluid.sources.copying import write_copy
from unfluid.sources.errors import SourceError
from unfluid.sources.writing import write_change


@pytest.fixture
def file(tmp_path):
    (tmp_path / "train.py").write_bytes(b"old")
    return tmp_path / "train.py"


def assert_alone_with(file, content):
    assert file.read_bytes() == content
    assert list(file.parent.iterdir()) == [file]


def test_mode_and_symbolic_links_are_kept(file):
    file.chmod(0o751)
    link = file.with_name("link.py")
    link.symlink_to(file.name)
    write_change(Change(link, b"old", b"new"))
    assert link.is_symlink()
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"new", 0o751)


def test_a_hard_link_into_a_package_cache_is_left_alone(file):
    os.link(file, file.with_name("cached.py"))
    write_change(Change(file, b"old", b"new"))
    assert file.with_name("cached.py").read_bytes() == b"old"


@pytest.mark.parametrize("before", [b"what was read", None])
def test_a_file_that_changed_or_appeared_meanwhile_is_kept(file, before):
    with pytest.raises(SourceError, match="changed while unfluid was running"):
        write_change(Change(file, before, b"new"))
    assert_alone_with(file, b"old")


def test_a_file_that_was_deleted_meanwhile_stays_deleted(tmp_path):
    with pytest.raises(SourceError, match="changed while"):
        write_change(Change(tmp_path / "gone.py", b"old", b"new"))
    assert not list(tmp_path.iterdir())


def test_a_read_only_file_is_kept(file):
    file.chmod(0o444)
    with pytest.raises(SourceError, match="is read-only"):
        write_change(Change(file, b"old", b"new"))
    assert_alone_with(file, b"old")


def test_a_disk_that_fills_halfway(file):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(SourceError, match="train.py: cannot be written"):
            write_change(Change(file, b"old", b"new" * 10_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_alone_with(file, b"old")


def test_ctrl_c_during_a_write(file, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_change(Change(file, b"old", b"new"))
    assert_alone_with(file, b"old")


def test_a_copy_has_the_whole_tree_and_never_writes_to_the_original(tmp_path):
    project, outside = tmp_path / "project", tmp_path / "outside.py"
    for name in ("train.py", "data/words.txt", ".git/HEAD", "env/pyvenv.cfg", "../outside.py", "../data.txt"):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(b"old")
    (project / "train.py").chmod(0o755)
    (project / "inner.py").symlink_to(project / "train.py")
    (project / "outer.py").symlink_to("../outside.py")
    (project / "far.txt").symlink_to("../data.txt")
    changes = [Change(project / name, b"old", b"new") for name in ("outer.py", "train.py")]
    copy = project / "migrated"

    assert write_copy([project], changes, copy) == ([change.path for change in changes], [])
    contents = {path.relative_to(copy).as_posix(): path.read_bytes() for path in copy.rglob("*") if path.is_file()}
    rewritten = dict.fromkeys(["train.py", "inner.py", "outer.py"], b"new")
    assert contents == {**rewritten, "data/words.txt": b"old", "far.txt": b"old"}
    assert (copy / "inner.py").readlink() == Path("train.py")
    assert os.access(copy / "train.py", os.X_OK)
    assert outside.read_bytes() == (project / "train.py").read_bytes() == b"old"


def test_a_copy_replaces_nothing(file):
    with pytest.raises(SourceError, match="new or empty folder"):
        write_copy([file], [Change(file, b"old", b"new")], file.parent)
    assert_alone_with(file, b"old")
