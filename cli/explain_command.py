"""`explain`: a rule, a fluid API, or an error that Paddle printed."""

import difflib
import sys

import click

from .options import complete_rule
from .terminal import out

_LONGEST_ERROR = 1_000_000
_OTHER_NAMES = {
    "assumed-import": (
        "A note that `fluid`, `layers`, `dygraph` or `paddle` is used without an import. `check` and `fix` take the\n"
        "name for Paddle's, so that a pasted fragment is checked. `migrate` does not."
    ),
    "manual-migration": (
        "A use of fluid that `migrate` could not rewrite with certainty. The code is left as it is, with a\n"
        "`# TODO(unfluid):` comment that says what to do. `unfluid explain API` says more about the API."
    ),
    "migration-note": (
        "A corner in which the rewritten code and fluid differ. A note does not change the exit code;\n"
        "`migrate --verify` shows whether it matters to your model."
    ),
    "source-version": (
        "The code fits several versions of Paddle, and this line meant something else in each. It was rewritten for\n"
        "the version that the summary names; --paddle says otherwise."
    ),
    "outdated-code": (
        "Code that the Python or a library that comes with modern Paddle no longer runs. Examples are `np.float`,\n"
        "`collections.Mapping` and Python 2. `migrate --modernize` mends most of it."
    ),
    "missing-requirement": (
        "A package that the project imports, and got only because the old Paddle installed it. The note goes once a\n"
        "requirements file names the package."
    ),
    "paddle-pin": (
        "A requirement that keeps the project on Paddle 1.x, where migrated code does not run. unfluid does not\n"
        "edit it, because the right package depends on your CUDA version."
    ),
}


@click.command("explain", short_help="Explain a rule, a fluid API, or a Paddle error.")
@click.argument("what", nargs=-1, shell_complete=complete_rule)
def explain_command(what: tuple[str, ...]) -> None:
    """Explain a rule, a fluid API, or an error that Paddle printed. Without WHAT, list the rules.

    \b
    unfluid explain fluid.layers.fc
    unfluid explain 'IndexError: _Map_base::at'
    python train.py 2>&1 | unfluid explain -
    """
    from ..codemods.repairs import RULES

    if not what:
        summaries = {name: rule.summary for name, rule in RULES.items()}
        summaries |= {name: text.partition(". ")[0] + "." for name, text in _OTHER_NAMES.items()}
        out("\n".join(f"{name:<22}{summary}" for name, summary in summaries.items()))
        return
    rules = {name: rule.explain() for name, rule in RULES.items()}
    rules |= {name: f"{name}\n\n{text}" for name, text in _OTHER_NAMES.items()}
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
