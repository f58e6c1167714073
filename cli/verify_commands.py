"""`verify` and `runtimes`, and the options of verification. Nothing heavy is imported before a command runs."""

import functools
import json
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..verify.options import VerifyOptions
from .options import paddle_option, report_option
from .terminal import err, out, printable

_RUN_OPTIONS = (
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
        help="Stop the program after this many updates.",
    ),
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
)
_RUN_FIELDS = ("inputs", "steps", "timeout", "python", "with_packages", "requirements", "accept")


def _run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(command)
    def gather(**values: Any) -> Any:
        return command(options=VerifyOptions(**{name: values.pop(name) for name in _RUN_FIELDS}), **values)

    decorated: Callable[..., Any] = gather
    for option in reversed(_RUN_OPTIONS):
        decorated = option(decorated)
    return decorated


def verification_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options of `--verify` to a command, which receives them as one keyword, `options`."""

    @functools.wraps(command)
    def with_entry(options: VerifyOptions, entry: str | None, **values: Any) -> Any:
        if entry is not None:
            script, *arguments = _split_entry(entry)
            options = replace(options, entry=script, arguments=tuple(arguments))
        return command(options=options, **values)

    entry_help = "What --verify runs: a script or notebook with its arguments, or module.py:callable."
    return click.option("--entry", metavar="'SCRIPT ARGS'", help=entry_help)(_run_options(with_entry))


def _split_entry(entry: str) -> list[str]:
    file, separator, _ = entry.partition(".py:")
    if Path(entry).suffix and Path(entry[:255]).is_file() or (separator and Path(file[:250] + ".py").is_file()):
        return [entry]
    try:
        words = shlex.split(entry)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--entry") from None
    if not words:
        raise click.BadParameter("it is empty", param_hint="--entry")
    return words


def _progress(message: str) -> None:
    err(printable(message))


@click.command("verify", short_help="Run the backward pass on real Paddle, or compare two programs.")
@click.argument("script")
@click.argument("arguments", nargs=-1, metavar="[-- ARGS]")
@click.option("--against", metavar="ORIGINAL", help="Compare SCRIPT with the fluid program that it was migrated from.")
@paddle_option
@click.option("--target", type=click.Choice(["2.6", "3"]), help="The Paddle for code without fluid.  [default: 2.6]")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="The form of standard output.",
)
@report_option
@_run_options
def verify_command(
    script: str,
    arguments: tuple[str, ...],
    against: str | None,
    paddle: str | None,
    target: str | None,
    output_format: str,
    report: Path | None,
    options: VerifyOptions,
) -> None:
    """Run the first training steps of SCRIPT on real Paddle, on the CPU, leaving your files untouched.

    SCRIPT is a .py file, a notebook, or module.py:callable with an --input for each of its tensors.
    """
    from ..api.verifying import verify
    from .configuration import load_configuration
    from .verdicts import render_verdict

    configuration = load_configuration([Path(script.partition(".py:")[0]).parent])
    paddle, target = paddle or configuration.paddle, target or configuration.target
    options = replace(options, arguments=arguments, paddle=paddle, target=target)
    verdict = verify(script, against=against, options=options, progress=_progress)
    if output_format == "json":
        out(json.dumps({"findings": [], "verdict": verdict.to_json()}, indent=2))
    else:
        out(render_verdict(verdict))
    if report:
        from .html_report import write_verdict_report

        write_verdict_report(report, verdict)
    raise SystemExit(verdict.exit_code)


@click.group("runtimes", invoke_without_command=True, short_help="List, install and remove Paddle runtimes.")
@click.pass_context
def runtimes_command(context: click.Context) -> None:
    """List, install and remove the Paddle runtimes that verification uses. UNFLUID_CACHE_DIR moves them."""
    if context.invoked_subcommand is None:
        context.invoke(_list_runtimes)


@runtimes_command.command("list")
def _list_runtimes() -> None:
    """Show each runtime, and its interpreter if it is installed."""
    from ..verify.releases import RELEASES
    from ..verify.runtimes import installed_runtimes

    installed = installed_runtimes()
    for version in RELEASES:
        pythons = [str(runtime.python) for runtime in installed if runtime.version == version]
        for python in pythons or ["not installed"]:
            out(f"{version:<9}{python}")


@runtimes_command.command("install")
@click.argument("versions", nargs=-1, required=True, metavar="VERSION...")
def _install_runtimes(versions: tuple[str, ...]) -> None:
    """Install runtimes now, and print their interpreters."""
    from ..verify.errors import CannotVerify
    from ..verify.runtimes import ensure_runtime

    for version in versions:
        try:
            runtime = ensure_runtime(version, progress=_progress)
        except CannotVerify as error:
            raise _Stopped(str(error)) from None
        out(f"{runtime.version:<9}{runtime.python}")


@runtimes_command.command("remove")
@click.argument("versions", nargs=-1, required=True, metavar="VERSION...")
def _remove_runtimes(versions: tuple[str, ...]) -> None:
    """Remove runtimes, with their variants that have added packages."""
    from ..verify.errors import CannotVerify
    from ..verify.releases import TARGETS
    from ..verify.runtimes import remove_runtime

    for version in versions:
        try:
            removed = remove_runtime(TARGETS.get(version, version))
        except CannotVerify as error:
            raise _Stopped(str(error)) from None
        if not removed:
            raise _Stopped(f"no runtime {version} is installed; `unfluid runtimes` lists them")
        for folder in removed:
            err(f"Removed {folder}")


class _Stopped(click.ClickException):
    exit_code = 2
