"""Notes that say the same, gathered so that a person reads each once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby

from ...api.results import PIN_RULE
from ...codemods.findings import Finding
from ...sources.errors import describe_place
from ...sources.wording import plural


@dataclass(frozen=True)
class NoteGroup:
    first: Finding
    """Its message names the subjects of all."""
    others: tuple[Finding, ...]

    def other_places(self, most_files: int | None = None) -> str:
        """Such as `and at 3 other places: a.py:4, 9; b.py:2`."""
        by_file = [list(notes) for _, notes in groupby(self.others, key=lambda note: (note.path, note.cell))]
        listed = [_lines_of(notes) for notes in by_file[:most_files]]
        if unlisted := len(by_file) - len(listed):
            listed.append(f"{plural(unlisted, 'more file')}, which --format json lists")
        return f"and at {plural(len(self.others), 'other place')}: {'; '.join(listed)}"


def note_groups(notes: Iterable[Finding]) -> list[NoteGroup]:
    """Every pin has to be edited, so each stands alone."""
    alike: dict[object, list[Finding]] = defaultdict(list)
    for note in notes:
        alike[note if note.rule == PIN_RULE else _split(note.message)[1]].append(note)
    return [NoteGroup(replace(group[0], message=_joint_message(group)), tuple(group[1:])) for group in alike.values()]


def _split(message: str) -> tuple[str, str]:
    """The API that a note is about, if it names one, and what it says of that."""
    subject, _, text = message.partition(": ")
    return (subject, text) if text and " " not in subject else ("", message)


def _joint_message(notes: list[Finding]) -> str:
    subjects = ", ".join(filter(None, dict.fromkeys(_split(note.message)[0] for note in notes)))
    return f"{subjects}: {_split(notes[0].message)[1]}" if subjects else notes[0].message


def _lines_of(notes: list[Finding]) -> str:
    first, *later = dict.fromkeys(note.line for note in notes)
    return ", ".join([describe_place(notes[0].path, notes[0].cell, first), *map(str, later)])
