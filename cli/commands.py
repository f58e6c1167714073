"""`check`, `fix` and `migrate`. Each imports its engine when it runs, which keeps `--help` quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from ..verify.options import VerifyOptions
from .options import file_options, paddle_option, rewrite_options, rule_options
from .verify_options import verification_options

if TYPE_CHECKING:
    from .invocation import Invocation


@click.command("check", short_help="List the faults of the backward pass.")
@paddle_option
@rule_options
@file_options
def check_command(paddle: str | None, select: tuple[str, ...], ignore: tuple[str, ...], **shared: Any) -> None:
    """List the faults of the backward pass in fluid code, without running it.

    PATH is a .py file, a notebook, a folder (by default the current one), or - for standard input.
    """
    from ..api.checking import check_batch, choose_rules
    from .invocation import Invocation
    from .reports import present

    invocation = Invocation(**shared)
    with invocation.batch() as batch:
        rules = choose_rules(*invocation.rules(select, ignore))
        paddle = paddle or invocation.configuration.paddle
        result = check_batch(batch, paddle, rules)
    raise SystemExit(present(result, invocation.output_format))


@click.command("fix", short_help="Repair the faults of the backward pass, staying on fluid.")
@rewrite_options
@click.option("--unsafe-fixes", is_flag=True, help="Also make the repairs that change what a running model learns.")
@paddle_option
@rule_options
@file_options
@verification_options
def fix_command(
    write: bool,
    verify: bool,
    report: Path | None,
    unsafe_fixes: bool,
    paddle: str | None,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    options: VerifyOptions,
    **shared: Any,
) -> None:
    """Repair the faults that `check` lists, staying on fluid. Prints a diff unless --write is given.

    PATH is a .py file, a notebook, a folder (by default the current one), or - for standard input.
    """
    from ..api.checking import choose_rules
    from ..api.fixing import fix_batch
    from .invocation import Invocation
    from .reports import Delivery, present

    invocation = Invocation(**shared)
    _check_rewrite_usage(invocation, write, verify, options)
    delivery = Delivery(write=write, stdin=invocation.stdin, report=report)
    with invocation.batch() as batch:
        rules = choose_rules(*invocation.rules(select, ignore))
        paddle = paddle or invocation.configuration.paddle
        result = fix_batch(
            batch, paddle, rules, options if verify else None, write=delivery.in_place, unsafe_fixes=unsafe_fixes
        )
    raise SystemExit(present(result, invocation.output_format, delivery))


@click.command("migrate", short_help="Rewrite fluid code for Paddle 2.6 or 3.")
@click.option("--target", type=click.Choice(["2.6", "3"]), help="The Paddle to rewrite for.  [default: 2.6]")
@click.option(
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a migrated copy of the tree into this new or empty folder.",
)
@rewrite_options
@click.option(
    "--inline-helpers/--no-inline-helpers",
    default=None,
    help="Paste helpers into each file that uses them, in place of one paddle_support.py.",
)
@click.option(
    "--modernize/--no-modernize",
    default=None,
    help="Also convert Python 2, and mend what a newer Python, NumPy and the like have removed.",
)
@click.option("--plain", is_flag=True, help="With --verify, drop the helpers that the run can do without.")
@click.option("--statistics", is_flag=True, help="Instead of the diff, list the uses by API and by file.")
@paddle_option
@file_options
@verification_options
def migrate_command(
    target: Literal["2.6", "3"] | None,
    output: Path | None,
    write: bool,
    verify: bool,
    report: Path | None,
    inline_helpers: bool | None,
    modernize: bool | None,
    plain: bool,
    statistics: bool,
    paddle: str | None,
    options: VerifyOptions,
    **shared: Any,
) -> None:
    """Rewrite fluid code to train the same on modern Paddle. Prints a diff unless --write or --output is given.

    PATH is a .py file, a notebook, a folder (by default the current one), or - for standard input.
    """
    from ..api.migrating import migrate_batch
    from .invocation import Invocation
    from .reports import Delivery, present

    invocation = Invocation(**shared)
    _check_rewrite_usage(invocation, write, verify, options)
    if plain and not verify:
        raise click.UsageError("--plain needs --verify: a run shows which helpers are needless")
    if output and invocation.reads_stdin:
        raise click.UsageError("--output copies files; with standard input, --write prints the new code")
    delivery = Delivery(write=write, stdin=invocation.stdin, report=report, output=output, statistics=statistics)
    with invocation.batch() as batch:
        configuration = invocation.configuration
        result = migrate_batch(
            batch,
            target or configuration.target,
            options if verify else None,
            write=delivery.in_place,
            output=output,
            inline_helpers=configuration.inline_helpers if inline_helpers is None else inline_helpers,
            paddle=paddle or configuration.paddle,
            modernize=configuration.modernize if modernize is None else modernize,
            plain=plain,
        )
    raise SystemExit(present(result, invocation.output_format, delivery))


def _check_rewrite_usage(invocation: "Invocation", write: bool, verify: bool, options: VerifyOptions) -> None:
    if not verify and options != VerifyOptions():
        raise click.UsageError("--entry and the other options of verification need --verify")
    if verify and invocation.reads_stdin:
        raise click.UsageError("--verify runs files, so it cannot take standard input")
    if write and invocation.reads_stdin and invocation.output_format != "text":
        raise click.UsageError("with standard input, --write prints the new code, so --format cannot be used")
