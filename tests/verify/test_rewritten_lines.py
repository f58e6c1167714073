"""Which lines count as rewritten, and which as unfluid's helpers: by the source map, or failing that by content."""

from dataclasses import replace

import pytest

from kit.verifying import DYGRAPH_MODEL, joined, write
from unfluid.api import Outcome, VerifyOptions, migrate, verify
from unfluid.api.verifying import verify_migration
from unfluid.sources.writing import write_change
from unfluid.verify.running.code import UserCode
from unfluid.verify.running.entries import parse_entry
from unfluid.verify.running.statements import watched_statements

PROGRAM = """
    import paddle.fluid as fluid

    def _halved(ids):
        return ids / 2

    ids = fluid.data("ids", [None, 1], "int64")
    x = fluid.data("x", [None, 3, 4, 4], "float32")
    quotient = fluid.layers.elementwise_div(ids, ids)
    features = fluid.layers.conv2d(x, 2, 3, act="relu")
    loss = fluid.layers.mean(features)
    done = True
    fluid.optimizer.Adadelta(0.1).minimize(loss)
"""


def own_lines(code):
    """The lines, in any file of the project, that a verdict may name."""
    return [
        text
        for path, source in code.project_sources.items()
        for line, text in enumerate(source.lines, 1)
        if not code.in_helper(path, line)
    ]


def rewritten_lines(code):
    return [code.place(each.path, each.line).text for each in watched_statements(code) if each.is_rewritten]


DELIVERIES = pytest.mark.parametrize(("target", "inline"), [("2.6", True), ("2.6", False), ("3", False)])
WITH_AND_WITHOUT_MAP = pytest.mark.parametrize("has_map", [True, False])


@DELIVERIES
@WITH_AND_WITHOUT_MAP
def test_helpers_are_told_from_the_users_code(tmp_path, target, inline, has_map):
    original = write(tmp_path / "old/train.py", PROGRAM)
    script = write(tmp_path / "new/train.py", PROGRAM)
    write(tmp_path / "new/other.py", PROGRAM)
    changes = migrate(tmp_path / "new", target=target, inline_helpers=inline, write=True).changes
    before = UserCode(parse_entry(original, ()))
    code = UserCode(parse_entry(script, ()), changes if has_map else (), before)

    assert any(b"class " in change.after for change in changes)
    assert [text for text in own_lines(code) if text.startswith(("def ", "class "))] == ["def _halved(ids):"]
    rewritten = {text.split()[0] for text in rewritten_lines(code)}
    assert {"quotient", "features", "loss"} <= rewritten
    assert rewritten.isdisjoint({"done", "def", "class"})


def _broken(change):
    """With an error in the helper for Adadelta's update, and every line in its place."""
    return replace(change, after=change.after.replace(b"squares = rho * squares", b"squares = absent * squares"))


@pytest.mark.paddle
@DELIVERIES
@WITH_AND_WITHOUT_MAP
def test_an_error_inside_a_helper_is_placed_at_the_users_line(tmp_path, target, inline, has_map):
    for folder in ("old", "new"):
        write(tmp_path / folder / "model.py", DYGRAPH_MODEL.replace("SGD", "Adadelta"))
        script = write(tmp_path / folder / "train.py", "import model\nmodel.train()\n")
    changes = [_broken(change) for change in migrate(script.parent, target=target, inline_helpers=inline).changes]
    if has_map:
        verdict = verify_migration(changes, VerifyOptions(entry=str(script), target=target))
    else:
        for change in changes:
            write_change(change)
        verdict = verify(script, against=tmp_path / "old/train.py", options=VerifyOptions(target=target))
    assert (verdict.outcome, "absent" in verdict.summary) == (Outcome.FAILED, True), verdict.summary
    place = verdict.runs[1].failure.place
    assert (place.path.name, place.text.partition(".")[0]) == ("model.py", "optimizer")


def test_a_private_function_that_a_person_added_is_no_helper(tmp_path):
    added = joined('''
        def _scaled(x):
            """Twice as much."""
            return x * 2
    ''')
    before = UserCode(parse_entry(write(tmp_path / "old.py", "y = 1\n"), ()))
    code = UserCode(parse_entry(write(tmp_path / "new.py", added, "y = 1\n"), ()), base=before)
    assert own_lines(code) == [*added.splitlines(), "y = 1"]
    assert rewritten_lines(code) == ["def _scaled(x):", "return x * 2"]


def test_an_import_in_a_comment_brings_no_file_into_the_program(tmp_path):
    for name in ("used", "retired"):
        write(tmp_path / f"{name}.py", "import paddle\n")
    script = write(tmp_path / "train.py", "# import retired\n# Taken from elsewhere\nimport used\n")
    assert [path.name for path in UserCode(parse_entry(script, ())).project_sources] == ["train.py", "used.py"]
