"""The source map says truly which lines were kept, rewritten and added, in files and in notebooks."""

import ast
import pickle
import random
from pathlib import Path

import pytest

from kit.modules import load, write_files
from kit.saved_forms import notebook
from kit.verifying import FIXTURES
from unfluid import api
from unfluid.codemods.editing.editor import Code, Editor
from unfluid.codemods.editing.imports import add_definition
from unfluid.sources.changes import Change
from unfluid.sources.source import source_from_bytes
from unfluid.sources.source_map import LineKind

SHAPES = [
    "a = old_{0}",
    "b = f(\n    old_{0},  # why\n    1,\n)",
    "if c: d = old_{0}; e = 1",
    "def g():\n    return (old_{0}\n        + 2)",
    "for i in old_{0}:\n    h = 1\n\n    h = 2",
    "\n# a comment\nimport os  # old_{0}",
    "k = [old_{0}, " + "'filler', " * 7 + "]",
]


def assert_consistent(source_map, old, new):
    assert [line for stretch in source_map.stretches for line in stretch.new] == list(range(1, len(new) + 1))
    for number, line in enumerate(new, 1):
        sources = source_map.old_lines(number)
        assert all(number in source_map.new_lines(each) for each in sources)
        if source_map.kind(number) is LineKind.KEPT:
            # The block of a guard that goes moves out, and is otherwise kept.
            assert [old[each - 1].lstrip() for each in sources] == [line.lstrip()]
    for number in range(1, len(old) + 1):
        assert all(number in source_map.old_lines(each) for each in source_map.new_lines(number))


def edit_at_random(editor, rng):
    module = editor.module
    for node in module.nodes(ast.Name):
        if not node.id.startswith("old_"):
            continue
        number, statement = node.id.removeprefix("old_"), module.statement(node)
        if rng.random() < 0.6:
            editor.replace(node, Code(rng.choice(["new_{0}", "f(new_{0},\n2)", "new_{0}" + ".x" * 30]).format(number)))
        if rng.random() < 0.3:
            editor.todo(node, "subject", "advice " * rng.randrange(1, 30))
        if rng.random() < 0.3 and statement.lineno != getattr(module.parent(statement), "lineno", 0):
            rng.choice([editor.insert_before, editor.insert_after])(statement, f"added_{number} = 1")
    for statement in module.imports():
        rng.choice([editor.remove, lambda node: editor.insert_after(node, "import fresh")])(statement)
    if rng.random() < 0.5:
        add_definition(editor, "def helper():\n    return helper")


@pytest.mark.parametrize("seed", range(60))
def test_random_edits(tmp_path, seed):
    rng = random.Random(seed)
    module = load(tmp_path, "".join(rng.choice(SHAPES).format(f"{number}_") + "\n" for number in range(12)))
    editor = Editor(module)
    edit_at_random(editor, rng)
    text, source_map = editor.render()
    old, new = module.source.lines, text.splitlines()
    assert_consistent(source_map, old, new)
    marks = {"helper": LineKind.HELPER, "fresh": LineKind.IMPORT, "advice": LineKind.COMMENT}
    marks |= {"added_": LineKind.INSERTED, "new_": LineKind.REWRITTEN}
    for number, line in enumerate(new, 1):
        assert all(source_map.kind(number) is kind for mark, kind in marks.items() if mark in line), line
        for prefix in {"new_", "added_"} & {mark for mark in marks if mark in line}:
            name = f"old_{line.partition(prefix)[2].partition('_')[0]}_"
            assert any(name in old[each - 1] for each in source_map.stretch_at(number).old), line


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_real_programs_as_files_and_notebooks(tmp_path, target):
    rng = random.Random(3)
    for program in rng.sample(sorted((FIXTURES / "migrate").glob("*.py")), 5):
        text = program.read_text(encoding="utf-8")
        lines = text.splitlines(keepends=True)
        # A cell for each statement: one that held only a fluid import becomes empty.
        cuts = [0, *(node.end_lineno for node in ast.parse(text).body)]
        cells = ["".join(lines[start:end]) for start, end in zip(cuts, cuts[1:], strict=False)]
        for name, data in {"a.py": text.encode(), "b.ipynb": notebook("%time x = 1\n", *cells)}.items():
            (tmp_path / name).write_bytes(data)
            (change,) = (change for change in api.migrate(tmp_path / name, target=target).changes if change.before)
            old, new = (source_from_bytes(change.path, each).lines for each in (change.before, change.after))
            assert_consistent(change.source_map, old, new)
            for number, line in enumerate(new, 1):
                if line.startswith(("def ", "class ")):
                    is_new = not any(each.startswith(line.partition("(")[0]) for each in old)
                    assert (change.source_map.kind(number) is LineKind.HELPER) == is_new


def test_a_support_module_is_all_helpers_and_maps_cross_processes(tmp_path):
    net = "import paddle.fluid as fluid\ndef net(x):\n    return fluid.layers.fc(x, 2)\n"
    write_files(tmp_path, {"a.py": net, "b.py": net})
    support, first, _ = pickle.loads(pickle.dumps(api.migrate(tmp_path, target="3").changes))
    lines = range(1, support.after.count(b"\n") + 1)
    assert {support.source_map.kind(line) for line in lines} == {LineKind.HELPER}
    assert first.after.splitlines()[first.source_map.new_lines(3).start - 1].lstrip().startswith(b"return")
    assert first == Change(Path(first.path), first.before, first.after)
    assert "source_map" not in repr(first)
