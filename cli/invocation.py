"""One command line's shared options, merged with the configuration file."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click

from ..api.batch import Batch, UsageError
from ..api.configuration import Configuration, load_configuration
from ..sources.limits import MAX_NOTEBOOK_SIZE
from ..sources.patterns import Exclusion
from .terminal import ProgressBar, print_progress

_STDIN = Path("-")


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """The values of `options.file_options`."""

    paths: tuple[Path, ...]
    output_format: str
    exclude: tuple[str, ...]
    force_exclude: bool
    stdin_filename: Path | None
    config: Path | None
    isolated: bool
    jobs: int | None

    def __post_init__(self) -> None:
        if self.reads_stdin and self.paths not in ((), (_STDIN,)):
            raise click.UsageError("standard input (-) cannot be combined with other paths")
        if self.config and self.isolated:
            raise click.UsageError("--config and --isolated cannot be combined")

    @property
    def reads_stdin(self) -> bool:
        return _STDIN in self.paths or self.stdin_filename is not None

    @property
    def roots(self) -> tuple[Path, ...]:
        if self.stdin is None:
            return self.paths or (Path(),)
        # A notebook is also a valid Python expression, in which nothing would ever be found.
        is_notebook = self.stdin.lstrip(BOM_UTF8 + b" \t\r\n").startswith(b"{") and b'"cell_type"' in self.stdin
        return (self.stdin_filename or (_STDIN.with_suffix(".ipynb") if is_notebook else _STDIN),)

    @cached_property
    def configuration(self) -> Configuration:
        return Configuration() if self.isolated else load_configuration(self.roots, self.config)

    @cached_property
    def stdin(self) -> bytes | None:
        return sys.stdin.buffer.read(MAX_NOTEBOOK_SIZE + 1) if self.reads_stdin else None

    def rules(self, select: tuple[str, ...], ignore: tuple[str, ...]) -> tuple[list[str], list[str]]:
        """As in ruff, --select replaces the file's choice of rules, and --ignore adds to it."""
        if select:
            return list(select), list(ignore)
        return list(self.configuration.select), [*self.configuration.ignore, *ignore]

    @contextmanager
    def batch(self) -> Iterator[Batch]:
        configuration = self.configuration
        try:
            with ProgressBar() as bar:
                yield Batch(
                    paths=self.roots,
                    exclusions=(Exclusion(configuration.root, configuration.exclude), Exclusion(Path(), self.exclude)),
                    force_exclude=self.force_exclude or configuration.force_exclude,
                    content=self.stdin,
                    jobs=self.jobs or _cores(),
                    on_file_done=bar.count,
                    on_message=print_progress,
                )
        except UsageError as error:
            raise click.UsageError(str(error)) from error


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
