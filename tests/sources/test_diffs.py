import random
import subprocess
from pathlib import Path

import pytest

from kit.saved_forms import FORMS, notebook
from unfluid.sources.changes import Change
from unfluid.sources.lines import pair_lines

BEFORE = "".join(f"x{number} = {number}\n" for number in range(30))
AFTER = "first = 0\n" + BEFORE.replace("x12 = 12\n", "").replace("x29 = 29", "last = 1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_git_applies(changes, also=b""):
    for change in changes:
        if change.before is not None:
            change.path.write_bytes(change.before)
    subprocess.run(["git", "apply"], input=also + b"".join(change.patch() for change in changes), check=True)
    assert [change.path.read_bytes() for change in changes] == [change.after for change in changes]


def test_git_applies_every_form():
    assert_git_applies([Change(Path(f"{form}.py"), save(BEFORE), save(AFTER)) for form, (save, _) in FORMS.items()])


def test_git_applies_awkward_names_and_new_files():
    names = ["my model.py", "训练 一.py", 'quo"te.py', "ta\tb.py", str(Path("absolute.py").absolute())]
    changes = [Change(Path(name), b"a\n", b"b\n") for name in names]
    assert_git_applies([*changes, Change(Path("new/support.py"), None, b"x\n"), Change(Path("e.py"), b"a\n", b"")])


def test_git_applies_through_a_link():
    Path("link.py").symlink_to("real.py")
    assert_git_applies([Change(Path("link.py"), b"a\n", b"b\n")])


def test_git_applies_random_edits_of_repetitive_files():
    rng = random.Random(0)
    changes = []
    for number in range(40):
        old = [rng.choice("abcdefg") + "\n" for _ in range(rng.choice([3, 40, 900]))]
        new = old.copy()
        for _ in range(rng.randint(1, 8)):
            start = rng.randrange(len(new) + 1)
            new[start : start + rng.choice([0, 1, 5])] = rng.choices(["a\n", "new\n"], k=rng.choice([0, 2, 350]))
        changes.append(Change(Path(f"{number}.py"), "".join(old).encode(), "".join([*new, "end"]).encode()))
    assert_git_applies(changes)


def test_a_notebook_diff_names_the_cell_and_does_not_spoil_the_patch():
    change = Change(Path("a.ipynb"), notebook("x", "y\nold"), notebook("x", "y\nnew"))
    assert change.diff() == "--- a/a.ipynb:cell 3\n+++ b/a.ipynb:cell 3\n@@ cell 3 -1,2 +1,2 @@\n y\n-old\n+new\n"
    assert_git_applies([Change(Path("b.py"), b"a\n", b"b\n")], also=change.patch())


def test_the_readable_diff_is_decoded():
    change = Change(Path("a.py"), "# 中文\ra\r".encode("gbk"), "# 中文\rb\r".encode("gbk"))
    assert change.diff() == "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n # 中文\n-a\n+b\n"


def test_every_kept_line_of_a_long_repetitive_file_is_paired():
    old = ["def f():", "old", "same", "", "return"] * 2000
    new = ["def f():", "new", "newer", "same", "", "return"] * 2000
    assert len(list(pair_lines(old, new))) == 8000
