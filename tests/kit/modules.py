"""Small projects written from strings."""

import textwrap

from unfluid.analysis.program.project import Project

from .trees import write_tree


def write_files(folder, files):
    write_tree({name: textwrap.dedent(text).lstrip("\n") for name, text in files.items()}, folder)


def load(folder, text, others=None, name="main.py"):
    write_files(folder, {name: text, **(others or {})})
    return Project([folder]).module(folder / name)


def last_expression(module):
    """The value of the file's last line, however deep that is."""
    statement = module.tree.body[-1]
    while hasattr(statement, "body"):
        statement = statement.body[-1]
    return statement.value
