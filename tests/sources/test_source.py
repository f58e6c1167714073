import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kit.saved_forms import FORMS
from unfluid.sources.errors import SourceError
from unfluid.sources.glances import words_in
from unfluid.sources.limits import MAX_CODE_SIZE, MAX_DEPTH
from unfluid.sources.source import read_source, source_from_bytes
from unfluid.sources.syntax import parse

PATH = Path("train.py")
BEFORE = "import os\n\ndef f(x):\n    y = x + 1\n    return y\n\nprint(f(1))\n"
AFTER = "import os\n\ndef f(x):\n    y = x + 1\n    y += 100\n    return y\n\nprint(f(1))\n"


def rewritten(data, old, new):
    source = source_from_bytes(PATH, data)
    assert old in source.text
    return source.encode(source.text.replace(old, new))


@pytest.mark.parametrize("form", sorted(set(FORMS) - {"tabs", "two-spaces"}))
def test_a_rewrite_is_saved_in_the_form_of_the_original(form):
    save, _ = FORMS[form]
    assert rewritten(save(BEFORE), "    return", "    y += 100\n    return") == save(AFTER)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_can_be_run(form, tmp_path):
    script = tmp_path / "script.py"
    script.write_bytes(source_from_bytes(PATH, FORMS[form].save(BEFORE)).as_script())
    assert subprocess.check_output([sys.executable, "-IS", script]) == b"2\n"


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("x = '训练'".encode("gbk"), "x = '训练'\n"),
        ("x = '誠'".encode("gbk") + "# 中文".encode("gbk"), "x = '誠'# 中文\n"),  # its second byte is a backslash
        ("x = '誠'".encode("gbk"), "x = '誠'\n"),
        ("x = 'é', 'é\\''".encode("latin-1"), "x = 'é', 'é\\''\n"),
        ("# coding: latin-1\nx = 'é\\''".encode("latin-1"), "# coding: latin-1\nx = 'é\\''\n"),
        ("#!/bin/python\r# coding: big5\rx = '訓練'".encode("big5"), "#!/bin/python\n# coding: big5\nx = '訓練'\n"),
        ("# coding: utf-8-unix\nx = 'é'".encode(), "# coding: utf-8-unix\nx = 'é'\n"),
        ("x = 1\n# coding: gbk\ny = '中文'".encode(), "x = 1\n# coding: gbk\ny = '中文'\n"),
        ("x = '\u2028\x85\x0c'".encode(), "x = '\u2028\x85\x0c'\n"),
        (b"", "\n"),
    ],
)
def test_text_is_what_the_author_wrote(data, text):
    assert source_from_bytes(PATH, data).text == text


@pytest.mark.parametrize(
    "comment",
    [b"# coding: cp932\n# \xfb\xfc\n", b"# na\xefve\n", b"# \x81\x80\xff\n", b"\xef\xbb\xbf# \xef\xbb\xbf\n"],
    ids=["a character with two codes", "Latin-1 that is valid GBK", "no text", "two marks"],
)
def test_bytes_outside_an_edit_stay(comment):
    assert rewritten(comment + b"x = 1\n", "x = 1", "x = 2") == comment + b"x = 2\n"


def test_kept_lines_keep_their_own_ends_around_a_change():
    assert rewritten(b"a\r\nb\nc\rd\r\ne", "b\n", "x\ny\n") == b"a\r\nx\ny\rc\rd\r\ne"


def test_a_line_added_after_an_unterminated_last_line():
    assert rewritten(b"a\r\nb", "b\n", "b\nc\n") == b"a\r\nb\r\nc"


LINES = st.lists(st.sampled_from(["", "a", "b = 1", "# 中文", "\f"]), max_size=8)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(LINES, st.lists(st.sampled_from(["\n", "\r\n", "\r"]), min_size=8), LINES, st.sampled_from(["", "end"]))
def test_any_new_text_reads_back_as_itself(lines, ends, new_lines, last):
    source = source_from_bytes(PATH, ("".join(map(str.__add__, lines, ends)) + last).encode("gbk"))
    new_text = "\n".join(new_lines) + "\n"
    assert source_from_bytes(PATH, source.encode(new_text)).text == new_text
    assert source.encode(source.text) == source.data


@pytest.mark.parametrize(
    "broken",
    [
        "f(a=1, a=2)\n",
        "x\nfrom __future__ import division\n",
        "return\n",
        "f(\n",
        "f(a=1, 2, 3, 4, b=5)\n",
        "[1, 2, 03, 4, 5]\n",
        "[1, 2, 3,, 4, 5]\n",
        "a, 1, 2, b = x\n",
    ],
)
def test_text_that_does_not_compile_is_never_encoded(broken):
    with pytest.raises(SourceError, match="the rewrite would not compile"):
        source_from_bytes(PATH, b"x\n").encode(broken)


def test_a_table_of_numbers_is_written_whole_and_not_compiled_whole():
    text = "x = [" + "1, -0.5, [2, 3], (4,5)," * 10_000 + "]\n"
    source = source_from_bytes(PATH, b"x\n")
    tracemalloc.start()
    try:
        assert source.encode(text) == text.encode()
        assert tracemalloc.get_traced_memory()[1] < 20 * len(text)
    finally:
        tracemalloc.stop()


def test_a_character_that_the_encoding_lacks():
    with pytest.raises(SourceError, match="needs '中', which latin-1 lacks"):
        rewritten(b"x # caf\xe9\n", "x", "'中'")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"x = 1\nprint 'a'\n", "train.py:2: Python 2 syntax: a print statement"),
        (b"if x: print x, y\n", "train.py:1: Python 2 syntax: a print statement"),
        (b"exec code in scope\n", "train.py:1: Python 2 syntax: an exec statement"),
        (b"raise ValueError, 'x'\n", "train.py:1: Python 2 syntax: `raise E, message`"),
        (b"x = `y`\n", "train.py:1: Python 2 syntax: backticks"),
        (b"x = y <> z\n", "train.py:1: Python 2 syntax: the <> operator"),
        (b"x = 10L\n", "train.py:1: Python 2 syntax: a long literal"),
        (b"x = 0755\n", "train.py:1: Python 2 syntax: an octal literal"),
        (b"x = ur'a'\n", "train.py:1: Python 2 syntax: a ur'' string"),
        (b"f = lambda (a, b): a\n", "train.py:1: Python 2 syntax: a tuple parameter"),
        (b"f(x, async=True)\n", "train.py:1: `async` is used as a name"),
        (b"if x:\n\ta\n        b\n", "train.py:3: indentation mixes tabs and spaces"),
        (b"x = 'print a <> b' +\n", "train.py:1: invalid syntax"),
        (b"x\n\x00", "train.py:2: holds a NUL byte"),
        (b"\n# coding: klingon\n", "train.py:2: its coding line names 'klingon'"),
        (b"# coding: rot13\n", "train.py:1: its coding line names 'rot13'"),
        ("x = 1".encode("utf-16"), "train.py: is saved as UTF-16"),
        (b"\xef\xbb\xbf# \xd6\xd0\n", "train.py: starts with a UTF-8 byte-order mark"),
        pytest.param(b"#" * (MAX_CODE_SIZE + 1), "train.py: is larger than 1 MiB", id="large"),
    ],
)
def test_unusable_files_name_the_line_and_the_cause(data, message):
    with pytest.raises(SourceError) as raised:
        parse(source_from_bytes(PATH, data).text, PATH)
    assert str(raised.value).startswith(message)


def test_python_2_except_clause():
    text = "try:\n    pass\nexcept ValueError, error:\n    pass\n"
    if sys.version_info >= (3, 14):  # reads it as a tuple of classes
        assert parse(text, PATH)
    else:
        with pytest.raises(SourceError, match="train.py:3: Python 2 syntax: `except E, e:`"):
            parse(text, PATH)


DEEP = {
    "sum": lambda depth: "x = a" + " + a" * depth,
    "and": lambda depth: "x = a" + " and a" * depth,
    "attribute": lambda depth: "x = a" + ".b" * depth,
    "lines": lambda depth: "def f():\n    x = (a" + "\n        + a" * depth + ")",
    "decorator": lambda depth: "@a" + ".b" * depth + "\ndef f(): pass",
    "elif": lambda depth: "if a: pass\n" + "elif a: pass\n" * depth,
}


@pytest.mark.parametrize("shape", DEEP)
def test_depth_limit(shape):
    assert parse(DEEP[shape](MAX_DEPTH - 10), PATH)
    for depth in (MAX_DEPTH + 10, 50_000):
        with pytest.raises(SourceError, match="nested more than 500 levels"):
            parse(DEEP[shape](depth), PATH)


def test_what_is_not_a_file_is_not_opened(tmp_path):
    with pytest.raises(SourceError, match="is not a regular file"):
        read_source(tmp_path)
    with pytest.raises(SourceError, match="missing.py: cannot be read: No such file"):
        read_source(tmp_path / "missing.py")


def test_words_are_found_with_and_without_their_bracket():
    words = words_in("total = np.sum(x_1)[0]  # 总和 (all)\nf (y)")
    assert words >= {"total", "np", "sum", "sum(", "x_1", "总和", "all", "f", "y"}
    assert words.isdisjoint({"f(", "np.sum", "x"})
