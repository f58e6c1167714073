"""Options that several commands share. Nothing here may import an engine before a command runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _split_commas(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, (name.strip() for value in values for name in value.split(","))))


def complete_rule(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from ..codemods.repairs import RULES

    earlier, comma, last = typed.rpartition(",")
    return [earlier + comma + name for name in RULES if name.startswith(last)]


def _rule_list(name: str, help_text: str) -> Callable[[Command], Command]:
    return click.option(
        name, metavar="RULES", multiple=True, callback=_split_commas, shell_complete=complete_rule, help=help_text
    )


def _check_report_name(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    # `--report` followed by a forgotten name would otherwise take the first source file, and overwrite it.
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{path} must end in .html")
    return path


def format_option(*formats: str) -> Callable[[Command], Command]:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(formats),
        default="text",
        show_default=True,
        help="The form of standard output.",
    )


file_options = stacked(
    click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path, readable=False)),
    format_option("text", "json", "sarif", "github"),
    click.option(
        "--exclude",
        metavar="PATTERNS",
        multiple=True,
        callback=_split_commas,
        help="Also skip what these .gitignore-style patterns match.",
    ),
    click.option("--force-exclude", is_flag=True, help="Apply exclusions to the paths that are named, too."),
    click.option(
        "--stdin-filename",
        type=click.Path(dir_okay=False, readable=False, path_type=Path),
        help="The path that standard input (-) stands for.",
    ),
    click.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Read [tool.unfluid] from this file, not from the nearest pyproject.toml.",
    ),
    click.option("--isolated", is_flag=True, help="Read no configuration file."),
    click.option(
        "--jobs", "-j", metavar="N", type=click.IntRange(min=1), help="Processes to use.  [default: all cores]"
    ),
)

paddle_option = click.option(
    "--paddle", metavar="VERSION", help="The Paddle that the fluid code runs on.  [default: the project's pin]"
)

rule_options = stacked(
    _rule_list("--select", "Apply only these rules, separated by commas."),
    _rule_list("--ignore", "Do not apply these rules."),
)

report_option = click.option(
    "--report",
    metavar="FILE.html",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    callback=_check_report_name,
    help="Also write the result as one self-contained page.",
)

rewrite_options = stacked(
    click.option("--write", is_flag=True, help="Rewrite the files in place. With -, print the new code."),
    click.option("--verify", is_flag=True, help="Run the code on real Paddle, and write nothing unless that passes."),
    report_option,
)
