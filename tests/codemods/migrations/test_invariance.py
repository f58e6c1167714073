"""The output depends on what the code means: not on variables' names, the order of files, or the number of runs."""

import ast
import re
import tempfile
from functools import cache
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from kit.modules import write_files
from unfluid.api import migrate
from unfluid.codemods.migrations import migrate_text

FIXTURES = Path(__file__).parents[3] / "fixtures"
PROGRAMS = [path for folder in ("migrate", "more", "field", "lod") for path in sorted((FIXTURES / folder).glob("*.py"))]
MISLEADING = "conf cfg args runner exe executor prog startup block lr scheduler decay strategy ids label loss".split()
targets = st.sampled_from(["2.6", "3"])


def seeded(examples):
    return settings(derandomize=True, deadline=None, max_examples=examples)


def variables_in(tree):
    """Those that only assignments bind, so that no keyword or import spells them."""
    nodes = list(ast.walk(tree))
    spelled = {getattr(node, key, None) for node in nodes for key in ("arg", "name", "asname")}
    return sorted(
        {node.id for node in nodes if isinstance(getattr(node, "ctx", 0), ast.Store) and hasattr(node, "id")} - spelled
    )


def renamed(text, names):
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    return ast.unparse(tree) + "\n"


@cache
def migration_of(path, target):
    return migrate_text(renamed(path.read_text(), {}), target)


@seeded(40)
@given(st.sampled_from(PROGRAMS), targets, st.randoms(use_true_random=False))
def test_renaming_variables_changes_no_rewrite(path, target, random):
    text = path.read_text()
    variables = variables_in(ast.parse(text))
    pool = [f"{prefix}{name}" for prefix in ("", "a_", "b_", "c_", "d_", "e_") for name in MISLEADING]
    free = [name for name in pool if not re.search(rf"\b{name}\b", text)]
    names = dict(zip(variables, random.sample(free, min(len(free), len(variables))), strict=False))
    first, second = migration_of(path, target), migrate_text(renamed(text, names), target)
    blanks = dict.fromkeys([*names, *names.values(), "scheduler", "scheduler_2"], "_")
    is_reported = any("by its name alone" in note.message for note in first.notes + second.notes)
    assert renamed(second.text, blanks) == renamed(first.text, blanks) or is_reported


# A library of one function, what it is given, and what a script does with its result.
FLUID = "import numpy as np\nimport paddle.fluid as fluid\n"
STEPS = [
    "value / 2",
    "value % 3",
    "value[0]",
    "value - fluid.layers.reduce_sum(value, dim=1)",
    "fluid.layers.reduce_mean(value)",
    "fluid.layers.cast(value, 'int64')",
    "fluid.layers.dropout(value, 0.5)",
    "fluid.layers.argmax(value, axis=1)",
    "[value][0]",
]
SCRIPTS = [
    "x = fluid.data('x', [None, 4], '{dtype}')\nvalue = {call}(x)\nresult = {step}\n"
    "exe = fluid.Executor(fluid.CPUPlace())\nprint('%f' % exe.run(feed={{}}, fetch_list=[result])[0])\n",
    "with fluid.dygraph.guard():\n    x = fluid.dygraph.to_variable(np.ones([2, 4], '{dtype}'))\n"
    "    value = {call}(x)\n    result = {step}\n    print(result.numpy()[0])\n",
]


@st.composite
def projects(draw):
    steps = [draw(st.sampled_from(STEPS)) for _ in range(3)]
    script = draw(st.sampled_from(SCRIPTS)).format(
        dtype=draw(st.sampled_from(["int64", "float32"])), call="middle.apply", step=steps[2]
    )
    return {
        "bottom.py": f"{FLUID}def apply(value):\n    return {steps[0]}\n",
        "middle.py": f"{FLUID}import bottom\ndef apply(x):\n    value = bottom.apply(x)\n    return {steps[1]}\n",
        "train.py": f"{FLUID}import middle\n{script}",
    }


def after_runs(files, target, runs):
    """Each file's statements, and what the runs said of it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder, files)
        results = [migrate([folder / path for path in run], target=target, write=True) for run in runs]
        assert not any(result.errors for result in results)
        told = [each for result in results for each in (*result.findings, *result.notes)]
        return {file: (folder / file).read_text() for file in files}, told


def statements(text):
    """Without imports and helpers, whose place depends on whether the file stood alone."""
    body = [each for each in ast.parse(text).body if not isinstance(each, ast.Import | ast.ImportFrom)]
    kept = (ast.unparse(each) for each in body if not getattr(each, "name", "").startswith("_"))
    return re.sub(r"\b(paddle_support\.|_(?=[A-Za-z]))", "", "\n".join(kept))


@seeded(25)
@given(projects(), targets, st.permutations(["bottom.py", "middle.py", "train.py"]))
def test_the_order_of_files_changes_nothing(files, target, order):
    prefixes = dict(zip(order, "abc", strict=True))

    def in_order(text):
        return re.sub(r"\b(bottom|middle|train)\b", lambda name: f"{prefixes[name[0] + '.py']}_{name[0]}", text)

    expected, _ = after_runs(files, target, [["."]])
    moved = {in_order(file): in_order(text) for file, text in files.items()}
    found, _ = after_runs(moved, target, [list(map(in_order, order))])
    assert list(map(statements, found.values())) == [in_order(statements(text)) for text in expected.values()]


@seeded(25)
@given(projects(), targets, st.integers(1, 7), st.booleans())
def test_more_importers_change_no_rewrite(files, target, count, are_callers):
    importers = {f"also_{index}.py": files["train.py"] if are_callers else "import bottom\n" for index in range(count)}
    expected, _ = after_runs(files, target, [["."]])
    found, _ = after_runs(files | importers, target, [["."]])
    assert {file: found[file] for file in files} == expected


@seeded(60)
@given(projects(), targets, st.sets(st.sampled_from(["bottom.py", "middle.py", "train.py"]), min_size=1, max_size=2))
def test_two_runs_give_what_one_gives(files, target, first):
    expected, _ = after_runs(files, target, [["."]])
    found, _ = after_runs(files, target, [sorted(first), ["."]])
    assert {file: statements(text) for file, text in found.items()} == {
        file: statements(text) for file, text in expected.items()
    }
    assert "# unfluid:" not in "".join(found.values())
