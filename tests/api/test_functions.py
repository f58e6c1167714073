import ast
from pathlib import Path

import pytest

from kit.small_programs import FAULTY, MANUAL, OLD, REPAIR, RULE
from kit.trees import write_tree
from unfluid import api
from unfluid.api.batch import Batch
from unfluid.api.checking import choose_rules
from unfluid.api.fixing import fix_batch


def test_check_then_fix(tmp_path, capsys):
    write_tree({"train.py": FAULTY, "bad.py": "print 1"}, tmp_path)
    checked = api.check(str(tmp_path))
    assert [(f.path, f.line, f.rule) for f in checked.findings] == [(tmp_path / "train.py", 6, RULE)]
    assert [(error.path.name, error.line) for error in checked.errors] == [("bad.py", 1)]
    assert api.check(tmp_path, exclude="bad.py", ignore=[RULE]).exit_code == 0
    assert api.check(tmp_path, exclude=[tmp_path / "bad.py"], ignore=RULE).exit_code == 0

    (change,) = api.fix([tmp_path / "train.py"]).changes
    assert change.before == change.path.read_bytes()
    assert REPAIR in change.diff()
    assert api.fix(change.path, write=True).written == (change.path,)
    assert change.after == change.path.read_bytes()
    assert capsys.readouterr() == ("", "")


def test_migrate(tmp_path):
    write_tree({"src/old.py": OLD, "src/manual.py": MANUAL}, tmp_path)
    result = api.migrate(tmp_path / "src", output=tmp_path / "new")
    assert (result.total, result.exit_code, result.verdict) == (api.Tally(rewritten=3, left=1), 1, None)
    assert "fluid" not in (tmp_path / "new/old.py").read_text()


@pytest.mark.parametrize(
    ("function", "arguments"),
    [("check", {"select": ["nonsense"]}), ("fix", {"paddle": "x"}), ("migrate", {"target": 3}), ("check", {"jobs": 0})],
)
def test_wrong_arguments(tmp_path, function, arguments):
    with pytest.raises(ValueError):
        getattr(api, function)(tmp_path, **arguments)


def test_fix_parses_a_file_once(tmp_path, monkeypatch):
    parsed, parse = [], ast.parse
    monkeypatch.setattr(ast, "parse", lambda text, **options: parsed.append(text) or parse(text, **options))
    write_tree({"train.py": FAULTY}, tmp_path)
    assert api.fix(tmp_path).changes
    assert parsed.count(FAULTY) == 1


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_file_that_is_saved_during_the_run_is_not_overwritten(tmp_path, jobs):
    def save(done, total):
        if done == total:
            write_tree({"train.py": "# edited\n" + FAULTY}, tmp_path)

    write_tree({"train.py": FAULTY, **{f"{number}.py": "" for number in range(20)}}, tmp_path)
    batch = Batch(paths=(tmp_path,), jobs=jobs, on_file_done=save)
    (error,) = fix_batch(batch, None, choose_rules((), ()), None, write=True).errors
    assert "changed while unfluid was running" in error.cause
    assert Path(tmp_path, "train.py").read_text() == "# edited\n" + FAULTY
