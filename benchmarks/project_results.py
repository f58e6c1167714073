"""The latest result of each row on each target, kept in a file so that a row can be measured again alone."""

import json
import subprocess
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

import click
from project_list import IMPORTS, PROJECTS
from tables import print_head, print_row


@cache
def current_revision() -> str:
    try:
        describe = ["git", "describe", "--always", "--dirty"]
        return subprocess.check_output(describe, cwd=Path(__file__).parent, text=True, stderr=subprocess.PIPE).strip()
    except (OSError, subprocess.CalledProcessError):
        return "no commit"


@dataclass(frozen=True)
class Cell:
    text: str
    passed: bool
    #: Why it did not pass.
    cause: str = ""
    revision: str = field(default_factory=current_revision)


class Results:
    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            kept = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
            self.cells = {key: Cell(**fields) for key, fields in kept.items()}
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise click.ClickException(f"{file} holds no results of this benchmark: {error}") from None

    def get(self, project: str, row: str, target: str) -> Cell | None:
        return self.cells.get(label(project, row, target))

    def has_passed(self, project: str, row: str, target: str) -> bool:
        cell = self.get(project, row, target)
        return cell is not None and cell.passed

    def record(self, project: str, row: str, target: str, cell: Cell) -> None:
        self.cells[label(project, row, target)] = cell
        self.file.parent.mkdir(parents=True, exist_ok=True)
        draft = self.file.with_suffix(".draft")
        draft.write_text(json.dumps({key: asdict(each) for key, each in self.cells.items()}, indent=1), "utf-8")
        draft.replace(self.file)

    def print_table(self, targets: tuple[str, ...]) -> None:
        """Every row, so that one that was never measured counts against the total."""
        print_head("project", "job", *(f"Paddle {target}" for target in targets))
        shown = {}
        for project in PROJECTS:
            for row in project.rows:
                cells = {label(project.name, row, target): self.get(project.name, row, target) for target in targets}
                print_row(project.title, row, *(cell.text if cell else "not run" for cell in cells.values()))
                shown |= {key: cell for key, cell in cells.items() if cell}
        jobs = [(project.name, row) for project in PROJECTS for row in project.rows if row != IMPORTS]
        passes = (sum(self.has_passed(*job, target) for job in jobs) for target in targets)
        print_row("**all**", "**jobs that pass**", *(f"**{count} of {len(jobs)}**" for count in passes))
        if shown:
            print(f"\nMeasured at {', '.join(sorted({cell.revision for cell in shown.values()}))}.")
        for key, cell in shown.items():
            if not cell.passed:
                print(f"- {key}: {cell.cause}")


def label(project: str, row: str, target: str) -> str:
    return f"{project}:{row} on {target}"
