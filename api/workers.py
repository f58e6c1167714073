"""Running a task on each file, on several cores, so that no file's failure or crash stops the others."""

import gc
import multiprocessing
import os
import signal
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Generic, TypeVar

from ..analysis.project import Project
from ..sources.errors import SourceError
from ..sources.limits import room_for_deep_trees
from .batch import Batch, Workspace

Input = TypeVar("Input")
Output = TypeVar("Output")
Task = Callable[[Project, Path, Input], Output]

# Below this many files a process, starting one costs more than it saves.
_FILES_PER_PROCESS = 8
_LONGEST_CHUNK = 32


def map_files(
    task: Task[Input, Output], inputs: Mapping[Path, Input], batch: Batch
) -> dict[Path, Output | SourceError]:
    """The outcome of `task(project, path, input)` for each path, in the order of `inputs`."""
    workspace = Workspace(batch.roots, batch.content)
    processes = min(batch.jobs, len(inputs) // _FILES_PER_PROCESS)
    if processes > 1:
        finished = _in_processes(task, inputs, workspace, processes)
    else:
        finished = ((path, _attempt(task, workspace, path, given)) for path, given in inputs.items())
    outcomes: dict[Path, Output | SourceError] = {}
    with closing(finished), _fewer_collections():
        for path, outcome in finished:
            outcomes[path] = outcome
            if batch.count:
                batch.count(len(outcomes), len(inputs))
    return {path: outcomes[path] for path in inputs}


def describe_bug(error: Exception) -> str:
    if os.environ.get("UNFLUID_TRACEBACK"):
        return "".join(traceback.format_exception(error))
    frame = traceback.extract_tb(error.__traceback__)[-1]
    detail = f"{type(error).__name__}: {error}"[:300]
    return f"a bug in unfluid ({detail}, at {Path(frame.filename).name}:{frame.lineno}); UNFLUID_TRACEBACK=1 shows more"


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """By default the cycle collector spends a third of a run rescanning live trees. `Project` calls it when it pays."""
    previous = gc.get_threshold()
    gc.set_threshold(5_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*previous)


def _attempt(task: Task[Input, Output], workspace: Workspace, path: Path, given: Input) -> Output | SourceError:
    try:
        with room_for_deep_trees():
            return task(workspace.project, path, given)
    except SourceError as error:
        if os.path.abspath(error.path) != os.path.abspath(path):
            return SourceError(path, f"needs {error}")
        return SourceError(path, error.cause, error.line, error.cell)
    except RecursionError:
        return SourceError(path, "is nested too deeply to be analysed; split its longest expression or chain of calls")
    except MemoryError:
        return SourceError(path, "needs more memory than is available")
    except Exception as error:
        return SourceError(path, f"was left as it is because of {describe_bug(error)}")


class _Worker(Generic[Input, Output]):
    """A process that answers file by file, so that its death is blamed on the right one."""

    def __init__(self, task: Task[Input, Output], workspace: Workspace) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.Process(target=_serve, args=(task, workspace, theirs, self.connection))
        self.process.daemon = True
        self.process.start()
        theirs.close()
        self.pending: deque[tuple[Path, Input]] = deque()

    def assign(self, chunk: list[tuple[Path, Input]]) -> None:
        self.pending.extend(chunk)
        with suppress(OSError):  # a dead worker is noticed when its answer is read
            self.connection.send(chunk)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def _in_processes(
    task: Task[Input, Output], inputs: Mapping[Path, Input], workspace: Workspace, processes: int
) -> Generator[tuple[Path, Output | SourceError], None, None]:
    # Neighbouring files import the same modules, so each worker keeps to its own stretch of the list.
    items = list(inputs.items())
    lanes = [deque(items[len(items) * n // processes : len(items) * (n + 1) // processes]) for n in range(processes)]
    workers: list[_Worker[Input, Output]] = []
    try:
        while any(lanes) or any(worker.pending for worker in workers):
            while any(lanes) and len(workers) < processes:
                workers.append(_Worker(task, workspace))
            for worker, lane in zip(workers, lanes, strict=False):
                if any(lanes) and not worker.pending:
                    worker.assign(_next_chunk(lane, max(lanes, key=len)))
            ready = wait([worker.connection for worker in workers if worker.pending])
            for worker in [worker for worker in workers if worker.connection in ready]:
                path, _ = worker.pending.popleft()
                try:
                    outcome = worker.connection.recv()
                except (EOFError, OSError):
                    worker.stop()
                    workers.remove(worker)
                    lanes[-1].extendleft(reversed(worker.pending))
                    outcome = SourceError(path, _describe_death(worker.process.exitcode))
                yield path, outcome
    finally:
        for worker in workers:
            worker.stop()


def _next_chunk(own: deque[Input], longest: deque[Input]) -> list[Input]:
    """From the front of a worker's own lane, or else the back of another. Chunks shrink, so that all end together."""
    size = min(_LONGEST_CHUNK, 1 + len(own or longest) // 4)
    return [own.popleft() for _ in range(size)] if own else [longest.pop() for _ in range(size)][::-1]


def _serve(task: Task[Input, Output], workspace: Workspace, connection: Connection, parents_end: Connection) -> None:
    parents_end.close()  # or this process would outlive a parent that was killed
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent stops its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with suppress(EOFError, OSError), _fewer_collections():
        while True:
            for path, given in connection.recv():
                connection.send(_attempt(task, workspace, path, given))


def _describe_death(exit_code: int | None) -> str:
    how = signal.strsignal(-exit_code) if exit_code and exit_code < 0 else f"exit code {exit_code}"
    return f"was left as it is, because the process that worked on it died ({how})"
