"""One self-contained page to attach to a pull request: the verdict, what is left to do, the errors and the diff."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from string import Template

from ...api.results import MigrateResult, RewriteResult, Tally
from ...codemods.findings import Finding
from ...sources.diffs import text_diff
from ...sources.errors import SourceError, describe_place
from ...sources.paths import shortest
from ...sources.source import read_source
from ...sources.writing import write_file
from ...verify.verdict import Outcome, Verdict
from ..reports.note_groups import NoteGroup, note_groups
from ..reports.summary import headline
from ..terminal import printable
from .markup import Markup, bullets, joined, section, table, tag
from .verdict_sections import causes, evidence

__all__ = ["write_rewrite_report", "write_verdict_report"]

_HEADINGS = {
    Outcome.PASSED: ("Verification passed", "good"),
    Outcome.FAILED: ("Verification failed", "bad"),
    Outcome.COULD_NOT_VERIFY: ("Could not verify", "unsure"),
    Outcome.KNOWN_DIFFERENCE: ("Differs for a known reason", "unsure"),
}
_LINE_CLASSES = {"+": "added", "-": "removed", "@": "quiet"}
# A browser lays out only the diffs that are open.
_MOST_OPEN_DIFFS = 10


def write_verdict_report(path: Path, verdict: Verdict) -> None:
    """The page for `verify`."""
    _write_page(path, verdict, None, [*causes(verdict), *evidence(verdict), _diffs(list(_diff_of_scripts(verdict)))])


def write_rewrite_report(path: Path, result: RewriteResult) -> None:
    """The page for `fix` or `migrate`, verified or not."""
    verdict = result.verdict
    to_do = [*map(str, result.errors), *map(_finding, result.left)]
    sections = [
        *(causes(verdict) if verdict else ()),
        section("Left to do", bullets(to_do) or tag("p", "Nothing was left for a person to rewrite.")),
        *(evidence(verdict) if verdict else ()),
        section("Repaired", bullets(_finding(finding) for finding in result.findings if finding.fixable)),
        section("Notes", bullets(map(_note, note_groups(result.notes)))),
        _uses_of_fluid(result) if isinstance(result, MigrateResult) else None,
        _diffs([(change.path, change.diff()) for change in result.changes]),
    ]
    _write_page(path, verdict, headline(result), sections)


def _write_page(path: Path, verdict: Verdict | None, rewrite: str | None, sections: Iterable[Markup | None]) -> None:
    heading, mood = _HEADINGS[verdict.outcome] if verdict else ("Not verified", "unsure")
    summary = verdict.summary if verdict else "Nothing was run; --verify proves a rewrite on real Paddle."
    header = tag("header", tag("h1", heading), tag("p", summary), rewrite and tag("p", rewrite), class_=mood)
    footer = tag("footer", f"Written by unfluid {version('unfluid')}.", class_="quiet")
    template = Template(files(__name__).joinpath("page.html").read_text(encoding="utf-8"))
    page = template.substitute(title=f"unfluid: {heading}", body=joined([header, tag("main", *sections), footer]))
    write_file(path, printable(page).encode(errors="replace"))


def _finding(finding: Finding) -> Markup:
    place = tag("code", describe_place(finding.path, finding.cell, finding.line))
    text, start = finding.source_line, finding.column - 1
    end = finding.end_column - 1 if finding.end_line == finding.line else len(text)
    code = tag("pre", text[:start].lstrip(), tag("mark", text[start:end]), text[end:])
    return joined([place, " ", tag("b", finding.rule), f" {finding.message}", code])


def _note(group: NoteGroup) -> Markup:
    return joined([_finding(group.first), tag("p", group.other_places(), class_="quiet") if group.others else None])


def _uses_of_fluid(result: MigrateResult) -> Markup | None:
    by_file = {str(path): tally for path, tally in result.by_file.items()}
    return section("Uses of fluid", _tallies("By API", "API", result.by_api), _tallies("By file", "File", by_file))


def _tallies(title: str, head: str, tallies: dict[str, Tally]) -> Markup | None:
    rows = [(tag("code", name), str(tally.rewritten), str(tally.left)) for name, tally in tallies.items()]
    listing = table((head, "Rewritten", "Left"), rows)
    return listing and tag("details", tag("summary", f"{title} ({len(rows):,})"), listing)


def _diffs(diffs: list[tuple[Path, str]]) -> Markup | None:
    state = {"open": ""} if len(diffs) <= _MOST_OPEN_DIFFS else {}
    blocks = []
    for path, diff in diffs:
        lines = diff.removesuffix("\n").split("\n")
        shown = [line for line in lines if not line.startswith(("--- a/", "--- /dev/null", "+++ b/"))]
        spans = (tag("span", line, class_=_LINE_CLASSES.get(line[:1], "kept")) for line in shown)
        body = tag("pre", tag("code", *spans), class_="diff")
        blocks.append(tag("details", tag("summary", tag("code", str(path))), body, **state))
    return section("Diff", *blocks)


def _diff_of_scripts(verdict: Verdict) -> Iterator[tuple[Path, str]]:
    scripts = {run.label: run.script for run in verdict.runs}
    with suppress(KeyError, SourceError):  # there is no original, or the verdict already says that it is unreadable
        original, new = read_source(scripts["original"]), read_source(scripts["new"])
        if diff := text_diff(new.path, original.text, new.text):
            yield shortest(new.path), diff
