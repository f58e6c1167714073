"""Print `docs/api.md`, the table of what each fluid API becomes."""

import re
from collections import defaultdict
from itertools import groupby
from operator import attrgetter

from unfluid.codemods.migrations import registry
from unfluid.codemods.migrations.engine import Manual
from unfluid.codemods.migrations.engine.describing import describe_form

INTRODUCTION = """\
# API table

What `unfluid migrate` writes for each fluid API. `unfluid explain NAME` shows one entry with an example.
This page is generated: `scripts/run python tools/write_api_table.py > docs/api.md`.

Operands carry fluid's parameter names. `F` is `paddle.nn.functional`, and `support.x` is in the project's
[support module](migration.md#the-support-module). An empty Paddle 3 cell means the same as on 2.6.
"""


def cell(text):
    return re.sub(r"\s+", " ", text).replace("|", "\\|")


def short_name(declaration):
    return f"`{declaration.name.removeprefix('fluid.')}`"


def mapped_rows(declarations):
    yield "| fluid | Paddle 2.6 | Paddle 3 | what differs |\n|---|---|---|---|"
    for declaration in declarations:
        on_2, on_3 = (describe_form(declaration.form_for(target)) for target in ("2.6", "3"))
        cells = [short_name(declaration), on_2, "" if on_3 == on_2 else on_3, declaration.options.get("note", "")]
        yield f"| {' | '.join(map(cell, cells))} |"


def manual_rows(declarations):
    names_by_advice = defaultdict(list)
    for declaration in declarations:
        names_by_advice[declaration.form.advice].append(short_name(declaration))
    yield "| fluid | why, and what to do |\n|---|---|"
    yield from sorted(f"| {', '.join(names)} | {cell(advice)} |" for advice, names in names_by_advice.items())


def page():
    declarations = sorted(registry().every, key=attrgetter("family", "name"))
    manual = [declaration for declaration in declarations if isinstance(declaration.form, Manual)]
    mapped = [declaration for declaration in declarations if not isinstance(declaration.form, Manual)]
    lines = [INTRODUCTION]
    for family, group in groupby(mapped, attrgetter("family")):
        lines += [f"## {family.replace('_', ' ').capitalize()}\n", *mapped_rows(group), ""]
    return "\n".join([*lines, "## Left with a TODO\n", *manual_rows(manual)])


if __name__ == "__main__":
    print(page())
