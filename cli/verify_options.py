"""The options that `verify` and `--verify` share."""

import functools
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..verify.errors import CannotVerify
from ..verify.options import VerifyOptions
from .options import stacked

_declare_run_options = stacked(
    click.option(
        "--input",
        "inputs",
        metavar="NAME=DTYPE[SHAPE]",
        multiple=True,
        help="An input of module.py:callable, or the shape of synthetic data, as 'x=float32[2,3,8,8]'.",
    ),
    click.option(
        "--steps",
        metavar="N",
        type=click.IntRange(min=1),
        default=VerifyOptions.steps,
        show_default=True,
        help="Compare this many updates in depth.",
    ),
    click.option("--quick", is_flag=True, help="Stop after those steps, instead of rehearsing the whole program."),
    click.option(
        "--timeout",
        metavar="SECONDS",
        type=click.FloatRange(min=0, min_open=True),
        default=VerifyOptions.timeout,
        show_default=True,
        help="The time allowed to each run.",
    ),
    click.option(
        "--python",
        metavar="PATH",
        type=click.Path(path_type=Path),
        help="Run in this environment of your own, not in a runtime that unfluid installs.",
    ),
    click.option("--with", "with_packages", metavar="PACKAGE", multiple=True, help="Add a package to the runtime."),
    click.option(
        "--requirements",
        metavar="FILE",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Add the packages of a requirements file to the runtime.",
    ),
    click.option("--accept", metavar="REASON", multiple=True, help="Let a known difference of this name pass."),
    click.option(
        "--no-isolation",
        is_flag=True,
        help="Where the system cannot guard your files, let the program start shell commands all the same.",
    ),
)
_RUN_FIELDS = "inputs steps quick timeout python with_packages requirements accept no_isolation".split()


def run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options of `verify` to a command, which receives them as one keyword, `options`."""

    @functools.wraps(command)
    def gather(**values: Any) -> Any:
        return command(options=VerifyOptions(**{name: values.pop(name) for name in _RUN_FIELDS}), **values)

    return _declare_run_options(gather)


def verification_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Like `run_options`, with the `--entry` that `--verify` needs."""

    @functools.wraps(command)
    def gather(options: VerifyOptions, entry: str | None, **values: Any) -> Any:
        return command(options=options if entry is None else _with_entry(options, entry), **values)

    entry_help = "What --verify runs: a script, notebook or command with its arguments, or module.py:callable."
    return click.option("--entry", metavar="'SCRIPT ARGS'", help=entry_help)(run_options(gather))


def _with_entry(options: VerifyOptions, entry: str) -> VerifyOptions:
    from ..verify.running.entries import split_command

    try:
        words = split_command(entry)
    except CannotVerify as error:
        raise click.BadParameter(str(error), param_hint="--entry") from None
    if not words:
        raise click.BadParameter("it is empty", param_hint="--entry")
    script, *arguments = words
    quoted = script if split_command(script) == [script] else shlex.quote(script)
    return replace(options, entry=quoted, arguments=tuple(arguments))
