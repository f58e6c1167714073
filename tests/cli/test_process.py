"""What only a real process shows: terminals, locales, signals, limits and start-up."""

import os
import pty
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import pytest

from kit.command_line import COMMAND, run
from kit.small_programs import FAULTY, MANUAL, OLD, RULE
from kit.trees import read_tree, write_tree
from unfluid.cli import terminal
from unfluid.sources.limits import MAX_CODE_SIZE


def execute(*arguments, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([*COMMAND, *arguments], env={**os.environ, **(env or {})}, timeout=600, **options)


def read_terminal(master):
    output = b""
    with suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(master, 4096):
            output += chunk
    os.close(master)
    return output


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["migrate", "--help"]])
def test_help_and_version_load_no_engine(arguments):
    done = execute(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}, text=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "click" in imported
    assert not imported & {"libcst", "black", "unfluid.codemods", "unfluid.analysis"}
    assert done.stdout.startswith(f"unfluid {version('unfluid')}" if arguments == ["--version"] else "Usage: unfluid")


@pytest.mark.parametrize(
    ("words", "expected"), [("unfluid mig", "migrate"), (f"unfluid check --select {RULE[:-2]}", RULE)]
)
def test_shell_completion(words, expected):
    env = {"_UNFLUID_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert execute(env=env, text=True).stdout.split() == [f"plain,{expected}"]


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, coloured):
    write_tree({"train.py": FAULTY})
    master, slave = pty.openpty()
    execute("fix", stdout=slave, stderr=slave, env={"NO_COLOR": no_color, "TERM": "xterm"})
    os.close(slave)
    output = read_terminal(master)
    assert RULE.encode() in output
    assert (b"\x1b[" in output) == coloured


def test_nothing_that_a_terminal_obeys_reaches_a_pipe():
    write_tree({"train.py": FAULTY.replace("index)", "index)  # \x1b]0;title\x07")})
    assert "\x1b" not in run("check").output


@pytest.mark.parametrize(("seconds", "shown"), [(-1, True), (600, False)])
def test_the_progress_bar_waits_for_a_long_run(monkeypatch, seconds, shown):
    master, slave = pty.openpty()
    with open(slave, "w") as screen, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", screen)
        patch.setattr(terminal, "_SECONDS_BEFORE_BAR", seconds)
        with terminal.ProgressBar() as bar:
            for done in range(1, 4):
                bar.count(done, 3)
    assert (b"3/3" in read_terminal(master)) == shown


@pytest.mark.parametrize("command", [["check"], ["check", "--format", "json"], ["migrate", "--write"]])
def test_a_locale_that_is_not_utf_8(command):
    write_tree({"我的 项目/训练.py": FAULTY.replace("rows", "结果") + MANUAL})
    done = execute(*command, "我的 项目", env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert done.returncode == 1, done.stderr
    assert ("训练" if "json" not in command else "\\u8bad\\u7ec3").encode() in done.stdout
    assert "结果" in Path("我的 项目/训练.py").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["fix", "migrate"])
def test_all_cores_give_the_output_of_one(command):
    write_tree(
        {f"part{number % 3}/{number}.py": [FAULTY, OLD, MANUAL, "print fluid"][number % 4] for number in range(70)}
    )
    one, several = (execute(command, "--jobs", jobs) for jobs in ("1", "3"))
    assert (one.returncode, one.stdout, one.stderr) == (2, several.stdout, several.stderr)
    assert one.stdout.count(b"+++ b/") >= 18


def test_past_the_limits_under_a_memory_cap():
    call = "import paddle.fluid as fluid\nfluid.layers.relu({})\n".format
    refused = {
        "large.py": call("[" + "1," * MAX_CODE_SIZE + "]"),
        "long.py": call("x" + "+x" * 400_000),
        "boolean.py": call("x" + " or x" * 20_000),
        "brackets.py": call("(" * 100_000 + ")" * 100_000),
        "signs.py": call("-" * 100_000 + "x"),
        "outputs.ipynb": "[" * 1_000_000,
    }
    write_tree({**refused, "strings.py": call("'a' " * 20_000), "z.py": OLD})
    with open("huge.py", "wb") as huge:
        huge.truncate(3 * 2**30)
    done = execute("migrate", "--write", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)))
    assert done.returncode == 2
    assert b"Traceback" not in done.stderr
    for name in [*refused, "huge.py"]:
        assert f"error: {name}:".encode() in done.stderr
    assert "fluid" not in Path("z.py").read_text()
    os.remove("huge.py")


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_every_file_whole(signal_number):
    write_tree({f"{number:03}.py": OLD for number in range(200)})
    process = subprocess.Popen([*COMMAND, "migrate", "--write", "-j", "1"], stderr=subprocess.PIPE)
    while process.poll() is None and Path("000.py").read_text() == OLD:
        time.sleep(0.002)
    process.send_signal(signal_number)
    assert b"Traceback" not in process.communicate(timeout=600)[1]
    files = read_tree()
    assert len(files) == 200
    assert set(files.values()) <= {OLD.encode(), files["000.py"]}
    assert b"fluid" not in files["000.py"]


def test_output_that_nobody_reads():
    write_tree({"train.py": FAULTY})
    reader, writer = os.pipe()
    os.close(reader)
    done = execute("fix", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
