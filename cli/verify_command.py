"""`verify`. Nothing heavy is imported before it runs."""

from dataclasses import replace
from pathlib import Path

import click

from ..verify.options import VerifyOptions
from .options import format_option, paddle_option, report_option
from .terminal import print_progress
from .verify_options import run_options


@click.command("verify", short_help="Run the backward pass on real Paddle, or compare two programs.")
@click.argument("script")
@click.argument("arguments", nargs=-1, metavar="[-- ARGS]")
@click.option("--against", metavar="ORIGINAL", help="Compare SCRIPT with the fluid program that it was migrated from.")
@paddle_option
@click.option("--target", type=click.Choice(["2.6", "3"]), help="The Paddle for code without fluid.  [default: 2.6]")
@format_option("text", "json")
@report_option
@run_options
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
    """Rehearse SCRIPT on real Paddle, on the CPU, leaving your files untouched.

    SCRIPT is a .py file, a notebook, a launch script, a command such as 'python -m pkg.train', or
    module.py:callable with an --input for each of its tensors. Of a library's folder, each module is imported.
    """
    from ..api.configuration import Configuration, load_configuration
    from ..api.verifying import verify
    from .reports import present_verdict

    def configuration_of(entry: str) -> Configuration:
        folder = Path(entry.partition(".py:")[0]).parent
        return load_configuration([folder if folder.is_dir() else Path()])

    # The version of the original is the one that its own project states, as it is for `migrate --verify`.
    own, originals = configuration_of(script), configuration_of(against or script)
    paddle, target = paddle or originals.paddle or own.paddle, target or own.target
    options = replace(options, arguments=arguments, paddle=paddle, target=target)
    verdict = verify(script, against=against, options=options, progress=print_progress)
    raise SystemExit(present_verdict(verdict, output_format, report))
