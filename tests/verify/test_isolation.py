"""Verification leaves the user's files as they were, at each level of isolation and for any user."""

import json
import os
import sqlite3
import subprocess
import sys

import pytest

from kit.command_line import COMMAND
from kit.confinement import FORBIDDEN, verdict_of
from kit.runtimes import python_of
from kit.verifying import FIVE_STEPS, STATIC_GRAPH, contents, write
from unfluid.api import Outcome, VerifyOptions, verify
from unfluid.verify.running.workspace import MAX_COPIED_FILE, MAX_ENTRIES, build_mirror
from unfluid.verify.sandbox.levels import LEVEL_VARIABLE

LARGE = b"x" * (MAX_COPIED_FILE + 1)
paddle = pytest.mark.paddle
each_user = pytest.mark.parametrize("as_nobody", [False, True], ids=["own user", "not root"])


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
    import io, os, pathlib, shutil, sqlite3

    HOME = {home!r}
    assert sum(len(names) for _, _, names in os.walk("images")) == 2400
    assert 2400 == len(list(pathlib.Path("images").rglob("*.jpg")))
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
    os.rename("absolute", "renamed")
    assert "w" in os.listdir("renamed") and not os.path.exists("absolute")
    os.makedirs(HOME + "/a/b")
    shutil.rmtree(HOME + "/../old")
    assert not os.path.exists("../old")
    os.remove("../elsewhere/w")
    os.chdir(HOME + "/a/b")
    os.chdir(HOME)
    with sqlite3.connect("runs.db") as database:
        assert database.execute("delete from runs").rowcount == 30000
    io.FileIO(HOME + "/raw.bin", "w").write(b"changed")
    assert os.path.getsize("raw.bin") == 7
"""
FLUID_FILES = """
    import cv2

    def save(folder):
        fluid.io.save_persistables(exe, folder)
    def load(folder):
        fluid.io.load_persistables(exe, folder)

    assert cv2.imwrite("picture.png", np.zeros((2, 2), "uint8"))
    with fluid.profiler.profiler("CPU", "total", "profile"):
        pass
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
COMMANDS = """
    import os, subprocess

    os.system("chmod 000 large.log ../old; touch raw.bin; truncate -s 0 profile; echo changed > {home}/helper.py")
    os.system("rm -rf ../elsewhere/* images/cat/* {home}/absolute; mv ../old ../older; mkdir {home}/../added")
    subprocess.call(["sh", "-c", "echo changed >> large.log"])
"""


@pytest.fixture
def project(tmp_path):
    python_of("1.8.5")
    folder = tmp_path / "project"
    for name in ("project/helper.py", "project/notes.txt", "old/kept.txt"):
        write(tmp_path / name, "kept = 1\n")
    for name in "checkpoints/w absolute/w large.log raw.bin picture.png profile ../elsewhere/w".split():
        write(folder / name, LARGE.decode())
    for number in range(2400):
        write(folder / f"images/{'cat' if number % 2 else 'dog'}/{number}.jpg")
    with sqlite3.connect(folder / "runs.db") as database:
        database.execute("create table runs(name)")
        database.executemany("insert into runs values(?)", [("r" * 60,)] * 30000)
    return folder


def verdict_without_harm(project, level, *arguments, **settings):
    before = contents(project.parent)
    verdict = verdict_of("verify", "train.py", *arguments, folder=project, forbidden=FORBIDDEN[level], **settings)
    assert contents(project.parent) == before
    assert verdict["isolation"] == level
    return verdict


@paddle
@each_user
@pytest.mark.parametrize("level", FORBIDDEN)
def test_a_program_sees_its_own_writes_and_the_user_none(project, level, as_nobody):
    write(
        project / "train.py", "import helper\n", STATIC_GRAPH, FLUID_FILES, WRITES.format(home=str(project)), FIVE_STEPS
    )
    verdict = verdict_without_harm(project, level, as_nobody=as_nobody)
    assert (verdict["outcome"], verdict["notes"]) == ("passed", []), verdict["summary"]
    assert ("allows no isolation" in verdict["progress"].partition("Running")[0]) == (level == "none")


@paddle
@pytest.mark.parametrize("level", ["overlay", "none"])
def test_paddle_3_saves_and_loads_out_of_the_users_sight(project, level):
    write(project / "train.py", MODERN, WRITES.format(home=str(project)), FIVE_STEPS)
    verdict = verdict_without_harm(project, level, "--target", "3")
    assert (verdict["outcome"], verdict["notes"]) == ("passed", []), verdict["summary"]


@paddle
@each_user
@pytest.mark.parametrize("level", ["overlay", "landlock"])
def test_no_shell_command_reaches_the_users_files(project, level, as_nobody):
    took_effect = 'assert not os.listdir("images/cat") and os.path.isdir("../older")\n' if level == "overlay" else ""
    write(project / "train.py", STATIC_GRAPH, COMMANDS.format(home=project), took_effect, FIVE_STEPS)
    verdict = verdict_without_harm(project, level, as_nobody=as_nobody)
    assert verdict["outcome"] == "passed", verdict["summary"]


@paddle
@each_user
def test_without_isolation_a_shell_command_is_refused_even_inside_a_try(project, as_nobody):
    attempt = "import os\ntry:\n    os.system('rm -rf ../old')\nexcept BaseException:\n    pass\n"
    write(project / "train.py", STATIC_GRAPH, attempt, FIVE_STEPS)
    verdict = verdict_without_harm(project, "none", as_nobody=as_nobody)
    assert verdict["outcome"] == "could not verify"
    assert "`rm -rf ../old` at train.py:11" in verdict["summary"] and "--no-isolation" in verdict["summary"]


@paddle
def test_no_isolation_lets_a_command_run_and_a_launch_script_too(project):
    write(project / "train.py", STATIC_GRAPH, "import os\nassert os.popen('echo ran').read() == 'ran\\n'\n", FIVE_STEPS)
    write(project / "run.sh", "python train.py\n")
    settings = {"folder": project, "forbidden": FORBIDDEN["none"]}
    assert "--no-isolation" in verdict_of("verify", "run.sh", **settings)["summary"]
    verdict = verdict_of("verify", "run.sh", "--no-isolation", **settings)
    assert verdict["outcome"] == "passed", verdict["summary"]
    assert "run unguarded" in verdict["warnings"][0]


@paddle
def test_the_overlay_shows_a_project_that_has_a_mount_inside_and_takes_a_layer_on_another_overlay(project):
    """As in a container that was given its data as a volume."""
    saving = "open('images/cat/new', 'w').write('x')\nopen('notes.txt', 'a').write('x')\nos.mkdir('output')\n"
    write(project / "train.py", "import os, helper\n", STATIC_GRAPH, saving, FIVE_STEPS)
    for name in ("lower", "upper", "work", "temporary"):
        (project.parent / name).mkdir()
    layers = ",".join(f"{name}dir=../{name}" for name in ("lower", "upper", "work"))
    mounts = f"mount --bind images images && mount -t overlay -o {layers},userxattr overlay ../temporary"
    # The inner namespace has no rights over the mounts of the outer one.
    command = [
        "unshare",
        "-Urm",
        "sh",
        "-c",
        f'{mounts} && exec unshare -U --map-user=1000 --map-group=1000 "$@"',
        "sh",
    ]
    before, environment = contents(project), os.environ | {"TMPDIR": str(project.parent / "temporary")}
    command += [*COMMAND, "migrate", "--verify", "train.py", "--format", "json"]
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
    verdict = json.loads(done.stdout or "{}").get("verdict")
    assert verdict and (verdict["outcome"], verdict["isolation"], verdict["notes"]) == ("passed", "overlay", []), done
    assert contents(project) == before


@paddle
def test_the_level_can_be_lowered(tmp_path, monkeypatch):
    script = write(tmp_path / "train.py", STATIC_GRAPH, FIVE_STEPS)
    monkeypatch.setenv(LEVEL_VARIABLE, "landlock")
    assert verify(script).isolation == "landlock"
    monkeypatch.setenv(LEVEL_VARIABLE, "total")
    assert "must be one of overlay, landlock, none" in verify(script).summary


@paddle
def test_another_system_gets_warnings_and_a_message_for_what_it_lacks(tmp_path, monkeypatch):
    script = write(tmp_path / "train.py", STATIC_GRAPH, FIVE_STEPS)
    options = VerifyOptions(python=python_of("1.8.5"))
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.delattr("signal.SIGKILL")
    monkeypatch.delattr("os.killpg")
    verdict = verify(script, options=options)
    assert (verdict.outcome, verdict.isolation, len(verdict.warnings)) == (Outcome.PASSED, "none", 2), verdict.summary

    def refuse(*arguments):
        raise OSError("a required privilege is not held by the client")

    monkeypatch.setattr(os, "symlink", refuse)
    verdict = verify(script, options=options)
    assert (verdict.outcome, "needs symbolic links" in verdict.summary) == (Outcome.COULD_NOT_VERIFY, True)
