"""Small projects written from strings."""

import textwrap

from unfluid.analysis.project import Project


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")


def load(folder, text, others=None, name="main.py"):
    write_files(folder, {name: text, **(others or {})})
    return Project([folder]).module(folder / name)


def last_expression(module):
    """The value of the file's last line, however deep that is."""
    statement = module.tree.body[-1]
    while hasattr(statement, "body"):
        statement = statement.body[-1]
    return statement.value
