"""Verification leaves the user's files as they were, copies little, and leaves no process behind."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from kit.verifying import STATIC_GRAPH, STATIC_LOOP, write
from unfluid.api import Outcome, VerifyOptions, verify
from unfluid.verify.running.workspace import MAX_COPIED_FILE, MAX_ENTRIES, build_mirror

LARGE = b"x" * (MAX_COPIED_FILE + 1)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_large_files_and_crowded_folders_are_linked_not_copied(tmp_path):
    project = tmp_path / "project"
    write(project / "train.py", "old\n")
    write(project / "lib/util.py", "small\n")
    (project / "data").mkdir()
    (project / "weights.bin").write_bytes(LARGE)
    for number in range(MAX_ENTRIES):
        (project / f"data/{number}").touch()
    build_mirror(tmp_path / "mirror", [project], {project / "train.py": b"new\n"})
    copy = tmp_path / "mirror" / project.relative_to(project.anchor)
    assert {path.name for path in copy.iterdir() if path.is_symlink()} == {"weights.bin", "data"}
    assert not (copy / "lib/util.py").is_symlink()
    assert ((copy / "train.py").read_text(), (project / "train.py").read_text()) == ("new\n", "old\n")


WRITES = """
    import os, pathlib, shutil

    HOME = {home!r}
    for folder in ("checkpoints", HOME + "/absolute", "../elsewhere"):
        assert os.path.getsize(folder + "/w") > 1000000
        save(folder)
        assert os.path.getsize(folder + "/w") < 1000
        load(folder)
    for name in ("large.log", HOME + "/large.log"):
        with open(name, "a") as file:
            file.write("more")
    assert pathlib.Path(HOME, "large.log").read_text().endswith("xmoremore")
    np.save(HOME + "/new.npy", np.ones(2))
    assert np.load(HOME + "/new.npy").sum() == 2 and "new.npy" in os.listdir(HOME)
    pathlib.Path(HOME, "notes.txt").write_text("changed")
    os.rename(HOME + "/notes.txt", HOME + "/moved.txt")
    os.makedirs(HOME + "/a/b")
    shutil.rmtree(HOME + "/../old")
    assert not os.path.exists("../old")
    os.remove("../elsewhere/w")
    os.chdir(HOME + "/a/b")
    os.chdir(HOME)
    os.system("echo changed > helper.py")
"""
FLUID_FILES = """
    def save(folder):
        fluid.io.save_persistables(exe, folder)
    def load(folder):
        fluid.io.load_persistables(exe, folder)
"""
MODERN = """
    import numpy as np
    import paddle
    from paddle import static

    paddle.enable_static()
    w = static.create_parameter([4], "float32", attr=paddle.ParamAttr("w"))
    loss = paddle.mean(static.data("x", [None, 4]) * w)
    paddle.optimizer.SGD(0.1).minimize(loss)
    exe = static.Executor()
    exe.run(static.default_startup_program())
    def save(folder):
        static.save_vars(exe, folder, static.default_main_program(), vars=[w])
    def load(folder):
        static.load_vars(exe, folder, static.default_main_program(), vars=[w])
"""


@pytest.mark.paddle
@pytest.mark.parametrize(
    ("start", "options"), [((STATIC_GRAPH, FLUID_FILES), {}), ((MODERN,), {"target": "3"})], ids=["fluid", "3"]
)
def test_a_program_sees_its_own_writes_and_the_user_none(tmp_path, monkeypatch, start, options):
    project = tmp_path / "project"
    write(project / "train.py", "import helper\n", *start, WRITES.format(home=str(project)), STATIC_LOOP)
    for name in ("project/helper.py", "project/notes.txt", "old/kept.txt"):
        write(tmp_path / name, "kept = 1\n")
    for name in ("project/checkpoints/w", "project/absolute/w", "project/large.log", "elsewhere/w"):
        write(tmp_path / name, LARGE.decode())
    before = contents(tmp_path)
    monkeypatch.chdir(project)
    verdict = verify("train.py", options=VerifyOptions(**options))
    assert contents(tmp_path) == before
    assert (verdict.outcome, verdict.notes) == (Outcome.PASSED, ()), verdict.summary


HANGS = """
    import os, socket, time

    line = socket.socket(socket.AF_UNIX)
    line.connect({address!r})
    os.fork()
    time.sleep(600)
    import paddle.fluid
"""


@contextmanager
def hanging_script(tmp_path):
    """A script that forks and hangs, and a socket whose connection closes only when both its processes are gone."""
    address = f"\0unfluid-test-{os.getpid()}" if sys.platform == "linux" else str(tmp_path / "s")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(address)
        server.listen()
        server.settimeout(120)
        yield write(tmp_path / "train.py", HANGS.format(address=address)), server


def has_closed(connection):
    with connection:
        connection.settimeout(60)
        return connection.recv(1) == b""


@pytest.mark.paddle
def test_a_time_out_ends_the_program_and_its_children(tmp_path):
    with hanging_script(tmp_path) as (script, server):
        verdict = verify(script, options=VerifyOptions(timeout=5))
        assert has_closed(server.accept()[0])
    assert verdict.outcome is Outcome.COULD_NOT_VERIFY
    assert "5 seconds" in verdict.summary


@pytest.mark.paddle
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_stopping_unfluid_ends_the_program_and_its_children(tmp_path, signal_number):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    start = "import signal; signal.signal(2, signal.default_int_handler); from unfluid.cli.main import main; main()"
    with hanging_script(tmp_path) as (script, server):
        command = [sys.executable, "-c", start, "verify", script]
        with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}) as unfluid:
            connection, _ = server.accept()
            unfluid.send_signal(signal_number)
        assert has_closed(connection)
    if signal_number == signal.SIGINT:
        assert (unfluid.returncode, list(Path(temporary).iterdir())) == (130, [])
