import json
import subprocess
import sys
from pathlib import Path

import pytest

from kit.saved_forms import code_cells, notebook
from unfluid.sources.errors import SourceError
from unfluid.sources.source import source_from_bytes
from unfluid.sources.syntax import parse

PATH = Path("train.ipynb")


def rewritten(data, old, new):
    source = source_from_bytes(PATH, data)
    parse(source.text, PATH)
    assert old in source.text
    return source.encode(source.text.replace(old, new))


@pytest.mark.parametrize("layout", [{}, {"indent": None}, {"indent": "\t"}, {"indent": 4, "ensure_ascii": True}])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_only_the_source_of_a_changed_cell_differs(layout, line_end):
    before, after = (
        notebook("a = 1", "", f"# 中文\n{code}", "c = 3\n", **layout).replace(b"\n", line_end)
        for code in ("old()", "new()  # 新\nmore()")
    )
    assert rewritten(before, "old()", "new()  # 新\nmore()") == after


def test_a_source_that_is_one_string_stays_one():
    before = b'{"cells": [{"source": "a\\r\\nold", "cell_type": "code", "n": 1.50}]}'
    assert rewritten(before, "old", "x\ny") == before.replace(b"old", b"x\\r\\ny")


def test_kept_lines_keep_their_escapes():
    before = notebook("a < b\nold").replace(b"<", b"\\u003c")
    assert rewritten(before, "old", "new") == before.replace(b"old", b"new")


@pytest.mark.parametrize(
    "cell",
    [
        "%matplotlib inline\nold",
        "!echo it's (open\nold\n!ls",
        "!pip install a \\\n    b\nold",
        "for x in y:\n    !echo {x}\n    %time f(x)\nold",
        "files = !ls\nold\nt = %timeit -o f()",
        "f?\n?f\nold",
        "%%time\n\nold\n",
        "x = (a\n     % b)\nold",
        'text = """\n!not a command\n%s\n"""\nold',
        "  a = 1\n  old",
        "await f()\nold",
        "# notebook cell 2\nold",
    ],
)
def test_ipython_syntax_survives(cell):
    others = ["cd /home/aistudio/", "# setup\npip install x==1", "%%bash\nold | wc", "%%writefile a.py\nold"]
    assert code_cells(rewritten(notebook(cell, *others), "old", "new")) == [cell.replace("old", "new"), *others]


def test_lines_added_at_the_edges_of_cells_stay_in_their_cell():
    source = source_from_bytes(PATH, notebook("%%time\na", "b"))
    new = "import x\n" + source.text.replace("a\n", "a\nafter\n\n\n").replace("b\n", "before\nb\n")
    assert code_cells(source.encode(new)) == ["%%time\nimport x\n\na\nafter", "before\nb"]


def test_a_cell_can_lose_all_its_lines():
    assert code_cells(rewritten(notebook("import os", "b"), "import os\n", "")) == ["", "b"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("pass", "other", "would lose the line '!ls'"), ("# notebook cell 3\n", "", "border"), ("b\n", "b(\n", "compile")],
)
def test_a_rewrite_that_would_damage_the_notebook_is_refused(old, new, message):
    with pytest.raises(SourceError, match=message):
        rewritten(notebook("!ls", "b"), old, new)


def test_lines_are_located_in_their_cells():
    source = source_from_bytes(PATH, notebook("a\n!x \\\n y\nb", "%%bash\nls", "%%time\nc"))
    assert [source.locate(source.lines.index(name) + 1) for name in "abc"] == [(2, 1), (2, 4), (4, 2)]


def test_as_a_script(tmp_path):
    source = source_from_bytes(
        PATH, notebook("!exit 1\nx = 1", "from __future__ import division\n%time x += 1\nprint(x)")
    )
    (tmp_path / "script.py").write_bytes(source.as_script())
    assert subprocess.check_output([sys.executable, "-IS", tmp_path / "script.py"]) == b"2\n"
    assert source.as_script().count(b"\n") == len(source.lines)


@pytest.mark.parametrize("language", [b'"Python 3"', b'"ipython"', b'"pyspark"', b'""', b"null"])
def test_spellings_of_python(language):
    assert "x = 1" in source_from_bytes(PATH, notebook("x = 1").replace(b'"python"', language)).lines


def test_another_language_holds_no_code():
    data = notebook("x <- c(1, 2) %>% f").replace(b'"python"', b'"R"')
    assert source_from_bytes(PATH, data).text == "\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (notebook("a", "%%time\nb\nprint 'x'"), "train.ipynb:cell 3:3: Python 2 syntax"),
        (notebook("f(", ")"), "train.ipynb:cell 2:1: invalid syntax"),
        (b"", "train.ipynb:1: is not a notebook: invalid JSON"),
        (b"[]", 'train.ipynb: is not a notebook: it has no "cells"'),
        (b'{"worksheets": []}', "train.ipynb: is in notebook format 3"),
        (b'{"cells": [1]}', "train.ipynb:cell 1: is not a notebook cell"),
        (json.dumps({"cells": [{"cell_type": "code", "source": [1]}]}).encode(), "train.ipynb:cell 1: is not a code"),
        (b"[" * 1_000_000, "train.ipynb: is not a notebook"),
    ],
    ids=range(8),
)
def test_broken_notebooks(data, message):
    with pytest.raises(SourceError) as raised:
        source_from_bytes(PATH, data).check_cells()
    assert str(raised.value).startswith(message)
