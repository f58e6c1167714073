"""Print `docs/api.md`, the table of what each fluid API becomes."""

import re
from itertools import groupby

from unfluid.codemods.migrations import registry
from unfluid.codemods.migrations.engine import Manual
from unfluid.codemods.migrations.engine.describing import describe_form

INTRODUCTION = """\
# API table

What `unfluid migrate` writes for each fluid API. `unfluid explain NAME` shows one entry with an example.
This page is generated: `scripts/run python tools/write_api_table.py > docs/api.md`.

Operands carry fluid's parameter names. `F` is `paddle.nn.functional`, `helpers.x` is a small function written into
your file, and `support.x` is in the project's `static_support.py`. An empty Paddle 3 cell means the same as on 2.6.
"""


def cell(text):
    return re.sub(r"\s+", " ", text).replace("|", "\\|")


def mapped_rows(declarations):
    yield "| fluid | Paddle 2.6 | Paddle 3 | what differs |\n|---|---|---|---|"
    for declaration in declarations:
        old, new = (describe_form(declaration.form_for(target)) for target in ("2.6", "3"))
        cells = [
            f"`{declaration.name.removeprefix('fluid.')}`",
            old,
            new * (new != old),
            declaration.options.get("note", ""),
        ]
        yield f"| {' | '.join(map(cell, cells))} |"


def page():
    lines, left = [INTRODUCTION], {}
    for family, group in groupby(
        sorted(registry().every, key=lambda item: (item.family, item.name)), lambda item: item.family
    ):
        mapped = []
        for declaration in group:
            if isinstance(declaration.form, Manual):
                left.setdefault(declaration.form.advice, []).append(f"`{declaration.name.removeprefix('fluid.')}`")
            else:
                mapped.append(declaration)
        if mapped:
            lines += [f"## {family.replace('_', ' ').capitalize()}\n", *mapped_rows(mapped), ""]
    lines += ["## Left with a TODO\n", "| fluid | why, and what to do |\n|---|---|"]
    lines += sorted(f"| {', '.join(names)} | {cell(advice)} |" for advice, names in left.items())
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
