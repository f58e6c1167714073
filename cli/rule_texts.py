"""What each name in a report means."""

_BESIDE_REPAIRS = {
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


def summaries() -> dict[str, str]:
    from ..codemods.repairs import RULES

    others = {name: text.replace("\n", " ").partition(". ")[0] + "." for name, text in _BESIDE_REPAIRS.items()}
    return {name: rule.summary for name, rule in RULES.items()} | others


def descriptions() -> dict[str, str]:
    from ..codemods.repairs import RULES

    return {name: rule.description for name, rule in RULES.items()} | _BESIDE_REPAIRS


def explanations() -> dict[str, str]:
    """With a repair's examples."""
    from ..codemods.repairs import RULES

    others = {name: f"{name}\n\n{text}" for name, text in _BESIDE_REPAIRS.items()}
    return {name: rule.explain() for name, rule in RULES.items()} | others
