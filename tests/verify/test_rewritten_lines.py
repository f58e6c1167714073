"""Which lines count as rewritten, and which as unfluid's helpers: by the source map, or failing that by content."""

import pytest

from kit.verifying import joined, write
from unfluid.api import migrate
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


@pytest.mark.parametrize("target", ["2.6", "3"])
@pytest.mark.parametrize("has_map", [True, False])
def test_helpers_are_told_from_the_users_code(tmp_path, target, has_map):
    original = write(tmp_path / "old/train.py", PROGRAM)
    script = write(tmp_path / "new/train.py", PROGRAM)
    write(tmp_path / "new/other.py", PROGRAM)
    changes = migrate(tmp_path / "new", target=target, write=True).changes
    before = UserCode(parse_entry(original, ()))
    code = UserCode(parse_entry(script, ()), changes if has_map else (), before)

    assert any(b"class " in change.after for change in changes)
    assert [text for text in own_lines(code) if text.startswith(("def ", "class "))] == ["def _halved(ids):"]
    rewritten = {text.split()[0] for text in rewritten_lines(code)}
    assert {"quotient", "features", "loss"} <= rewritten
    assert rewritten.isdisjoint({"done", "def", "class"})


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
