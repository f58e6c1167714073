"""The process between unfluid and a program. It isolates the program, and outlives all that the program starts.

Its standard input carries an `Order`, and later a line to stop. If that input just closes, unfluid was killed.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from ..probe.isolation.network import shut_connections
from ..probe.markers import CLOSED, ENOUGH, OFFLINE
from .landlock import keep_signals_inside, write_only_below
from .orders import STAGED, Order, Report
from .overlay import enter_overlay
from .scratch import remove_folder
from .seccomp import SeccompGate
from .syscalls import adopt_orphans

_SECONDS_BETWEEN_LOOKS = 0.02
_TROUBLE = "trouble.txt"


class Descendants:
    def __init__(self) -> None:
        self._seen: set[psutil.Process] = set()
        try:
            adopt_orphans()
            self.can_get_lost = False
        except OSError:  # then they are known only if they were seen while their parent lived
            self.can_get_lost = True

    def living(self) -> list[psutil.Process]:
        self._seen.update(psutil.Process().children(recursive=True))
        self._seen = set(filter(_is_alive, self._seen))
        return list(self._seen)

    def include(self, word: str) -> bool:
        for process in self.living():
            with suppress(psutil.Error):
                if word in process.cmdline():
                    return True
        return False

    def end(self) -> None:
        while living := self.living():
            for process in living:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(living, timeout=_SECONDS_BETWEEN_LOOKS)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def main() -> None:
    order = Order(**json.loads(sys.stdin.buffer.readline()))
    told_to_stop, abandoned = threading.Event(), threading.Event()

    def listen() -> None:
        if not sys.stdin.buffer.readline():
            abandoned.set()
        told_to_stop.set()

    signal.signal(signal.SIGTERM, lambda *_: told_to_stop.set())
    descendants, gate = Descendants(), _open_gate(order)
    try:
        process = _start(order)
    except (OSError, subprocess.SubprocessError) as error:
        written = Path(order.scratch, _TROUBLE)
        report = Report(1, trouble=written.read_text(encoding="utf-8") if written.exists() else str(error))
    else:
        for job in (listen, *([gate.serve] if gate else [])):
            threading.Thread(target=job, daemon=True).start()
        try:
            _watch(order, process, descendants, told_to_stop)
        finally:
            process.kill()
            process.wait()
            descendants.end()
        report = Report(process.returncode, can_cut_network=gate is not None)
    with suppress(OSError):
        Path(order.journal, CLOSED).write_text(json.dumps(asdict(report)), encoding="utf-8")
    if abandoned.is_set():
        remove_folder(Path(order.scratch).parent)
    os._exit(0)  # a thread still reads standard input


def _open_gate(order: Order) -> SeccompGate | None:
    writable = None if order.isolation == "overlay" else [Path(order.scratch).parent, Path("/dev"), Path("/proc")]
    try:
        return SeccompGate(Path(order.journal, OFFLINE), writable)
    except OSError:
        return None


def _start(order: Order) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        order.command,
        cwd=order.folder,
        env=order.environment,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=(lambda: _isolate(order)) if order.isolation != "none" else None,
    )


def _isolate(order: Order) -> None:
    """Runs in the child, whose exceptions lose their text on the way back."""
    scratch = Path(order.scratch)
    try:
        if order.isolation == "overlay":
            enter_overlay(scratch / STAGED, scratch / "layers", scratch.parent)
            os.chdir(order.folder)
        else:
            write_only_below([scratch])
        keep_signals_inside()
    except Exception as error:
        (scratch / _TROUBLE).write_text(str(error), encoding="utf-8")
        raise


def _watch(
    order: Order, process: "subprocess.Popen[bytes]", descendants: Descendants, told_to_stop: threading.Event
) -> None:
    is_online, has_ended = True, False
    while not told_to_stop.wait(_SECONDS_BETWEEN_LOOKS * (10 if has_ended else 1)):
        if descendants.can_get_lost:
            descendants.living()
        if is_online and Path(order.journal, OFFLINE).exists():
            is_online = False
            for each in descendants.living():
                shut_connections(each.pid)
        # Not on the first look, at which a command that was sent to the background may not have begun.
        is_over = has_ended and not (order.awaited and descendants.include(order.awaited))
        has_ended = process.poll() is not None
        if is_over or (has_ended and not order.awaited) or Path(order.journal, ENOUGH).exists():
            return


if __name__ == "__main__":
    main()
