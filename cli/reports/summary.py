"""The closing lines of a run, and the tables that size a migration."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from click import style

from ...api.delivering import may_write
from ...api.results import CheckResult, FixResult, MigrateResult, Result, RewriteResult, SourcePaddle, Tally
from ...sources.source import is_notebook
from ...sources.wording import plural
from ..terminal import printable
from .delivery import Delivery

_ROWS_IN_SUMMARY = 5


def summarize(result: Result, delivery: Delivery) -> str:
    lines = []
    if isinstance(result, MigrateResult) and result.uses and not delivery.statistics:
        lines += ["", usage_tables(result, _ROWS_IN_SUMMARY), ""]
    lines.append(style(headline(result), bold=True))
    if isinstance(result, CheckResult):
        lines += _scope(result)
    if isinstance(result, MigrateResult):
        lines += map(_source_version, result.source_versions)
    if isinstance(result, RewriteResult):
        lines += _delivered(result, delivery)
    if isinstance(result, MigrateResult) and result.target == "2.6" and result.changes:
        lines.append("This code is for Paddle 2.6. For Paddle 3, migrate the original with --target 3.")
    if isinstance(result, MigrateResult) and (step := _next_step(result, delivery)):
        lines.append(f"{style('Next:', bold=True)} {step}")
    return "\n".join(lines)


def headline(result: Result) -> str:
    failed = {error.path for error in result.errors}
    trouble = f" {plural(len(failed), 'path')} could not be processed." if failed else ""
    done = len([path for path in result.files if path not in failed])
    if not result.files:
        return f"No Python files or notebooks were found.{trouble}"
    if not (done or result.findings or (isinstance(result, RewriteResult) and result.changes)):
        return trouble.strip()
    if isinstance(result, MigrateResult):
        return _migration_headline(result, done) + trouble
    if isinstance(result, CheckResult) and result.unchecked:
        unchecked = {path: version for version, path in result.unchecked}
        no_rule = f"No rule applies to Paddle {' or '.join(sorted(set(unchecked.values())))}"
        done -= len(unchecked.keys() - failed)
        if not (done or result.findings):
            return f"{no_rule}, so nothing was checked.{trouble}"
        trouble = f" {no_rule}, so {plural(len(unchecked), 'file')} went unchecked.{trouble}"
    if not result.findings:
        return f"No faults found in {plural(done, 'file')}.{trouble}"
    fixable = sum(finding.fixable for finding in result.findings)
    files = len({finding.path for finding in result.findings})
    share = f"{files:,} of " if files < len(result.files) else ""
    found = f"Found {plural(len(result.findings), 'fault')} in {share}{plural(len(result.files), 'file')}"
    if isinstance(result, FixResult):
        return f"{found}: {fixable:,} repaired, {len(result.left):,} left for you.{trouble}"
    return f"{found}; `unfluid fix` can repair {fixable:,}.{trouble}"


def usage_tables(result: MigrateResult, limit: int | None = None) -> str:
    by_file = {printable(str(path)): tally for path, tally in result.by_file.items()}
    tables = [_table("API", result.by_api, limit)]
    if limit is None or len(by_file) > 1:
        tables.append(_table("File", by_file, limit))
    return "\n\n".join(tables)


def _migration_headline(result: MigrateResult, done: int) -> str:
    if not (result.uses or result.changes or result.findings):
        return f"Nothing to migrate in {plural(done, 'file')}."
    left = f"{plural(len(result.left), 'place')} left for you" if result.left else "nothing left to do"
    rewritten = f"{result.total.rewritten:,} of {plural(len(result.uses), 'fluid use')} rewritten"
    return f"For Paddle {result.target}: {rewritten}, {left}."


def _table(title: str, tallies: Mapping[str, Tally], limit: int | None) -> str:
    rows = list(tallies.items())
    if limit is not None and len(rows) > limit + 1:
        rows, rest = rows[:limit], [tally for _, tally in rows[limit:]]
        others = Tally(sum(tally.rewritten for tally in rest), sum(tally.left for tally in rest))
        rows.append((f"({len(rest):,} more: see --statistics)", others))
    lines = [f"{tally.rewritten:>9,}  {tally.left:>6,}  {name}" for name, tally in rows]
    return "\n".join([style(f"Rewritten    Left  {title}", bold=True), *lines])


def _source_version(source: SourcePaddle) -> str:
    return printable(
        f"Read {plural(len(source.files), 'file')} as written for Paddle {source.paddle}: {source.reason}."
    )


def _scope(result: CheckResult) -> Iterator[str]:
    without_rules = {version for version, _ in result.unchecked}
    for version, pins in groupby(result.pinned, key=lambda pin: pin[0]):
        first, *others = (path for _, path in pins)
        pinned_by = f"{first} and {plural(len(others), 'other file')} pin" if others else f"{first} pins"
        if version not in without_rules:
            yield printable(f"Applied the rules for Paddle {version} where {pinned_by} it; --paddle chooses another.")
        else:
            yield printable(f"{pinned_by} Paddle {version}; --paddle chooses another.")
    if result.faults_elsewhere:
        names = ", ".join(map(str, result.faults_elsewhere))
        yield printable(f"There are faults in imported files that were not asked for: {names}")


def _delivered(result: RewriteResult, delivery: Delivery) -> Iterator[str]:
    yield from _what_was_written(result, delivery)
    if result.verdict:
        yield f"Verification: {result.verdict.outcome.value}."
    elif set(result.files) - {error.path for error in result.errors}:
        yield "Nothing was run; --verify proves the rewrite on real Paddle." if result.changes else "Nothing was run."
    if delivery.report and all(error.path != delivery.report for error in result.errors):
        yield printable(f"The report is in {delivery.report}.")


def _next_step(result: MigrateResult, delivery: Delivery) -> str | None:
    if result.errors:
        return "mend or --exclude the paths that could not be processed, and migrate again."
    if not may_write(result):
        return "look at what the verification reports above, and migrate again."
    if result.changes and not (delivery.write or delivery.output):
        return "run again with --write." if result.verdict else "run again with --verify --write."
    if result.left:
        return f"see to the {plural(len(result.left), 'place')} left for you; `unfluid migrate` lists them again."
    if not result.changes:
        return None
    reading = "read the notes above, and " if result.notes else ""
    if result.verdict:
        return f"{reading}run it on Paddle {result.target}."
    return f"{reading}prove the rewrite with `unfluid verify SCRIPT --against ORIGINAL`."


def _what_was_written(result: RewriteResult, delivery: Delivery) -> Iterator[str]:
    written = plural(len(result.written), "file")
    if (delivery.write or delivery.output) and not may_write(result):
        yield "Nothing was written, because the verification did not pass."
    elif delivery.output:
        yield printable(f"Wrote a copy to {delivery.output}, with {written} rewritten.")
    elif not result.changes:
        return
    elif delivery.in_place:
        yield f"Rewrote {written}." if result.written else "Nothing was written."
    elif delivery.write:  # standard input
        for change in result.changes:
            if change.path not in result.files:
                yield printable(f"The new code imports {change.path}, which is only written when files are migrated.")
    else:
        yield f"Nothing was written; --write rewrites {plural(len(result.changes), 'file')}."
        if any(is_notebook(change.path) for change in result.changes):
            yield "`git apply` passes over the diffs of notebooks."
