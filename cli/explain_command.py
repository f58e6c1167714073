"""`explain`: a rule, a fluid API, or an error that Paddle printed."""

import difflib
import sys

import click

from .options import complete_rule
from .rule_texts import explanations, summaries
from .terminal import out

_LONGEST_ERROR = 1_000_000


@click.command("explain", short_help="Explain a rule, a fluid API, or a Paddle error.")
@click.argument("what", nargs=-1, shell_complete=complete_rule)
def explain_command(what: tuple[str, ...]) -> None:
    """Explain a rule, a fluid API, or an error that Paddle printed. Without WHAT, list the rules.

    \b
    unfluid explain fluid.layers.fc
    unfluid explain 'IndexError: _Map_base::at'
    python train.py 2>&1 | unfluid explain -
    """
    if not what:
        out("\n".join(f"{name:<22}{summary}" for name, summary in summaries().items()))
        return
    rules = explanations()
    subject = (_end_of_input() if what == ("-",) else " ".join(what)).strip()
    explanation = rules.get(subject) or _explain_api(subject) or _explain_error(subject)
    if not explanation:
        close = difflib.get_close_matches(subject[:100], rules, n=1)
        hint = f"did you mean {close[0]!r}?" if close else "`unfluid verify SCRIPT` finds the line behind an error"
        raise click.UsageError(f"{subject[:80]!r} is not a rule, a fluid API or a Paddle error that is known; {hint}")
    out(explanation.rstrip())


def _end_of_input() -> str:
    return sys.stdin.buffer.read()[-_LONGEST_ERROR:].decode(errors="replace")


def _explain_api(subject: str) -> str | None:
    if not all(part.isidentifier() for part in subject.split(".")):
        return None
    from ..codemods.migrations import explain_api

    return explain_api(subject)


def _explain_error(subject: str) -> str | None:
    from ..verify.diagnosis import diagnose
    from ..verify.missing_fluid import NO_FLUID, explain_missing_fluid

    diagnosis = None if NO_FLUID.search(subject) else diagnose(subject)
    return str(diagnosis) if diagnosis else explain_missing_fluid(subject)
