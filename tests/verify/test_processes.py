"""No process and no scratch folder outlives a verification, and a rehearsal does not reach the network."""

import select
import signal
import socket
import time
from contextlib import suppress

import psutil
import pytest

from kit.confinement import FORBIDDEN, start_unfluid, verdict_of
from kit.runtimes import python_of
from kit.verifying import FIVE_STEPS, STATIC_GRAPH, write

pytestmark = pytest.mark.paddle

HANGS = """
    import os, socket, subprocess, sys, time

    def report():
        with socket.create_connection(("127.0.0.1", {port})) as connection:
            connection.sendall(str(os.getpid()).encode())

    if not os.fork():
        os.setsid()
        if os.fork():  # what remains has neither its parent nor its session
            os._exit(0)
    report()
    time.sleep(600)
    import paddle.fluid
"""


@pytest.fixture
def server():
    python_of("1.8.5")
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.settimeout(120)
        yield listening


def message(server):
    connection, _ = server.accept()
    with connection, connection.makefile("rb") as stream:
        return stream.read().decode()


def start_hanging(tmp_path, server, *arguments, **settings):
    """unfluid, and the two processes of its program; fewer if unfluid ends before they report."""
    write(tmp_path / "project/train.py", HANGS.format(port=server.getsockname()[1]))
    (tmp_path / "temporary").mkdir(exist_ok=True)
    settings |= {"folder": tmp_path / "project", "TMPDIR": str(tmp_path / "temporary")}
    unfluid = start_unfluid("verify", "train.py", *arguments, **settings)
    processes = []
    while len(processes) < 2 and unfluid.poll() is None:
        if select.select([server], [], [], 0.1)[0]:
            with suppress(psutil.NoSuchProcess, ValueError):
                processes.append(psutil.Process(int(message(server))))
    return unfluid, processes


@pytest.mark.parametrize("as_nobody", [False, True], ids=["own user", "not root"])
@pytest.mark.parametrize("level", FORBIDDEN)
def test_a_time_out_ends_every_process_and_leaves_no_folder(tmp_path, server, level, as_nobody):
    settings = {"forbidden": FORBIDDEN[level], "as_nobody": as_nobody}
    for seconds in (4, 15, 60):  # on a busy machine, the time can be over before the program has started
        unfluid, processes = start_hanging(tmp_path, server, "--timeout", seconds, **settings)
        output, errors = unfluid.communicate()
        if len(processes) == 2:
            break
    assert len(processes) == 2 and f"in {seconds} seconds" in output, output + errors
    assert (unfluid.returncode, psutil.wait_procs(processes, 60)[1]) == (2, [])
    assert list((tmp_path / "temporary").iterdir()) == []


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP", "SIGTERM", "SIGKILL"])
def test_stopping_unfluid_ends_every_process_and_leaves_no_folder(tmp_path, server, name):
    # A shell that starts the tests in the background makes them ignore some of these.
    ignored = {each: signal.signal(each, signal.default_int_handler) for each in (signal.SIGINT, signal.SIGHUP)}
    unfluid, processes = start_hanging(tmp_path, server)
    assert len(processes) == 2
    for each, handler in ignored.items():
        signal.signal(each, handler)
    supervisors = psutil.Process(unfluid.pid).children()
    unfluid.send_signal(getattr(signal, name))
    _, errors = unfluid.communicate()
    assert psutil.wait_procs(processes, 60)[1] == []
    deadline = time.monotonic() + 60
    while any((tmp_path / "temporary").iterdir()) and time.monotonic() < deadline:
        psutil.wait_procs(supervisors, 0.1)
    assert list((tmp_path / "temporary").iterdir()) == []
    assert name == "SIGKILL" or (unfluid.returncode, "Traceback" in errors) == (130, False)


UPLOADS = """
    import contextlib, multiprocessing, socket

    def send(text, connection=None):
        with contextlib.suppress(OSError), connection or socket.create_connection(("127.0.0.1", {port})) as line:
            line.sendall(text.encode())

    def worker(orders):
        send(orders.get())

    send("download")
    kept = socket.create_connection(("127.0.0.1", {port}))
    orders = multiprocessing.Queue()
    early = multiprocessing.Process(target=worker, args=(orders,))
    early.start()
"""
AFTERWARDS = """
    send("by the program")
    send("on a connection that was open", kept)
    orders.put("by a worker that was started before")
    early.join()
"""


def messages_after(tmp_path, server, *arguments, **settings):
    port = server.getsockname()[1]
    write(tmp_path / "project/train.py", UPLOADS.format(port=port), STATIC_GRAPH, FIVE_STEPS, AFTERWARDS)
    write(tmp_path / "project/run.sh", f"python train.py\necho -n by the script > /dev/tcp/127.0.0.1/{port}\ntrue\n")
    verdict = verdict_of("verify", "bash run.sh", "--no-isolation", *arguments, folder=tmp_path / "project", **settings)
    assert verdict["outcome"] == "passed", verdict["summary"]
    server.settimeout(0.2)
    received = []
    with suppress(TimeoutError):
        while True:
            received.append(message(server))
    return verdict, set(received) - {""}


@pytest.mark.parametrize("as_nobody", [False, True], ids=["own user", "not root"])
@pytest.mark.parametrize("level", FORBIDDEN)
def test_after_the_first_steps_nothing_reaches_the_network(tmp_path, server, level, as_nobody):
    verdict, received = messages_after(tmp_path, server, forbidden=FORBIDDEN[level], as_nobody=as_nobody)
    assert (received, verdict["rehearsal"]["ended_early"]) == ({"download"}, None)


def test_where_the_network_cannot_be_cut_a_warning_comes_first_and_quick_stays_off_it(tmp_path, server):
    verdict, received = messages_after(tmp_path, server, forbidden=("seccomp",))
    assert "may reach an upload" in verdict["progress"].partition("Running")[0]
    assert {"by the program", "by the script"} <= received
    verdict, received = messages_after(tmp_path, server, "--quick", forbidden=("seccomp",))
    assert (received, verdict["warnings"]) == ({"download"}, [])
