"""A pool of processes in which a death costs only the file that was being worked on.

The pools of `multiprocessing` and `concurrent.futures` hang or give up on all files when a process is killed.
"""

import gc
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from itertools import groupby
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Generic, TypeVar

from ..analysis.program.nearby_files import top_package
from ..sources.errors import SourceError
from ..sources.paths import absolute

Input = TypeVar("Input")
Output = TypeVar("Output")
Work = Callable[[Path, Input], Output]
_Chunk = list[tuple[Path, Input]]
_Lane = deque[_Chunk[Input]]

_FILES_PER_CHUNK = 32
_ALLOCATIONS_PER_COLLECTION = 10_000_000
_NEVER = 1_000_000_000


@contextmanager
def fewer_collections() -> Iterator[None]:
    """By default the cycle collector spends a third of a run rescanning live trees. Here it sees each object once."""
    previous = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION, _NEVER)
    try:
        yield
    finally:
        gc.freeze()  # With the next line, what has survived counts as old, and is not scanned again at once.
        gc.unfreeze()
        gc.set_threshold(*previous)


def in_processes(
    work: Work[Input, Output], inputs: Mapping[Path, Input], processes: int
) -> Generator[tuple[Path, Output | SourceError], None, None]:
    """Each path with `work(path, input)`, as they are finished. Closing the generator ends the processes."""
    # Neighbouring files import the same modules, so each worker keeps to its own stretch of the list.
    lanes: list[_Lane[Input]] = [deque() for _ in range(processes)]
    placed = 0
    for group in _groups(inputs, largest=-(-len(inputs) // processes)):
        lanes[(placed + len(group) // 2) * processes // len(inputs)].append(group)
        placed += len(group)
    workers = [_Worker(work, lane) for lane in lanes]
    try:
        while any(lanes) or any(worker.pending for worker in workers):
            for worker in workers:
                if any(lanes) and not worker.pending:
                    worker.assign(_next_chunk(worker.lane, longest=max(lanes, key=_files_in)))
            ready = wait([worker.connection for worker in workers if worker.pending])
            yield from [worker.receive() for worker in workers if worker.pending and worker.connection in ready]
    finally:
        for worker in workers:
            worker.stop()


class _Worker(Generic[Input, Output]):
    """A process that answers file by file, so that its death is blamed on the right one. It starts on demand."""

    connection: Connection

    def __init__(self, work: Work[Input, Output], lane: _Lane[Input]) -> None:
        self.lane = lane
        self.pending: deque[tuple[Path, Input]] = deque()
        self._work = work
        self._process: multiprocessing.Process | None = None

    def assign(self, chunk: _Chunk[Input]) -> None:
        if not self._process:
            self._start()
        self.pending.extend(chunk)
        with suppress(OSError):  # a dead worker is noticed when its answer is read
            self.connection.send(chunk)

    def receive(self) -> tuple[Path, Output | SourceError]:
        path, _ = self.pending.popleft()
        try:
            return path, self.connection.recv()
        except (EOFError, OSError):
            if self.pending:
                self.lane.appendleft(list(self.pending))
            self.pending.clear()
            return path, SourceError(path, _describe_death(self.stop()))

    def stop(self) -> int | None:
        """Returns the exit code of the process, if there was one."""
        process, self._process = self._process, None
        if not process:
            return None
        process.kill()
        process.join()
        self.connection.close()
        return process.exitcode

    def _start(self) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        process = multiprocessing.Process(target=_serve, args=(self._work, theirs, self.connection), daemon=True)
        process.start()
        self._process = process
        theirs.close()


def _groups(inputs: Mapping[Path, Input], largest: int) -> Iterator[_Chunk[Input]]:
    """The files of a package call each other, so each process that got some of them would analyse them all."""
    package_of = cache(top_package)
    for _, files in groupby(inputs.items(), key=lambda item: package_of(absolute(item[0]).parent) or item[0]):
        group = list(files)
        yield from (group[start : start + largest] for start in range(0, len(group), largest))


def _next_chunk(own: _Lane[Input], longest: _Lane[Input]) -> _Chunk[Input]:
    """From the front of a worker's own lane, or else the back of another. Chunks shrink, so that all end together."""
    size = min(_FILES_PER_CHUNK, 1 + _files_in(own or longest) // 4)
    is_own, chunk = bool(own), _Chunk[Input]()
    while len(chunk) < size:
        chunk = chunk + own.popleft() if is_own else longest.pop() + chunk
    return chunk


def _files_in(lane: _Lane[Input]) -> int:
    return sum(map(len, lane))


def _serve(work: Work[Input, Output], connection: Connection, parents_end: Connection) -> None:
    parents_end.close()  # or this process would outlive a parent that was killed
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent stops its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with suppress(EOFError, OSError), fewer_collections():
        while True:
            for path, given in connection.recv():
                connection.send(work(path, given))


def _describe_death(exit_code: int | None) -> str:
    how = signal.strsignal(-exit_code) if exit_code and exit_code < 0 else f"exit code {exit_code}"
    return f"was left as it is, because the process that worked on it died ({how})"
