"""Running a task on each file, on several cores, so that no file's failure or crash stops the others."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..analysis.program.project import Project
from ..sources.errors import SourceError
from ..sources.limits import room_for_deep_trees
from .batch import Batch, Workspace
from .bugs import describe_bug
from .processes import fewer_collections, in_processes

Input = TypeVar("Input")
Output = TypeVar("Output")
Task = Callable[[Project, Path, Input], Output]

# Below this many files a process, starting one costs more than it saves.
_FILES_PER_PROCESS = 8


def map_files(
    task: Task[Input, Output], inputs: Mapping[Path, Input], batch: Batch
) -> dict[Path, Output | SourceError]:
    """The outcome of `task(project, path, input)` for each path, in the order of `inputs`."""
    work = partial(_attempt, task, batch.workspace)
    processes = min(batch.jobs, len(inputs) // _FILES_PER_PROCESS)
    if processes > 1:
        finished = in_processes(work, inputs, processes)
    else:
        finished = ((path, work(path, given)) for path, given in inputs.items())
    outcomes: dict[Path, Output | SourceError] = {}
    with closing(finished), fewer_collections():
        for path, outcome in finished:
            outcomes[path] = outcome
            batch.on_file_done(len(outcomes), len(inputs))
    return {path: outcomes[path] for path in inputs}


def _call_on_wide_stack(task: Task[Input, Output], project: Project, path: Path, given: Input) -> Output:
    """CPython keeps frames in blocks of 16 KiB, and maps and unmaps one each time a recursion crosses their edge.

    This frame is declared so large that its block has room for all those above it, which saves those system calls.
    """
    return task(project, path, given)


_call_on_wide_stack.__code__ = _call_on_wide_stack.__code__.replace(co_stacksize=2**16)


def _attempt(task: Task[Input, Output], workspace: Workspace, path: Path, given: Input) -> Output | SourceError:
    try:
        with room_for_deep_trees():
            return _call_on_wide_stack(task, workspace.project, path, given)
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
