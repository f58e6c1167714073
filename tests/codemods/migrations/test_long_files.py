"""Whatever a file's shape, the work and the memory that it takes grow in step with its length."""

import gc
import weakref

import pytest

from kit.modules import write_files
from kit.work import calls_to_migrate
from unfluid.analysis.program.project import Project
from unfluid.codemods.migrations import EXAMPLE_IMPORTS, migrate_text

INPUT = "h = fluid.data('h', [None, 8])\n"
LAYER = "(fluid.dygraph.Layer):\n"
SHAPES = {
    "functions": ("", "def f{i}(h):\n    return layers.relu(h) / 2\n"),
    "one name in a loop": (INPUT + "for step in steps:\n", "    h = layers.relu(h) / 2\n"),
    "one name and its aliases": (INPUT, "skip{i} = h\nh = layers.relu(h) + skip{i}\n"),
    "one attribute in every method": (
        f"class Net{LAYER}",
        "    def m{i}(self, h):\n        self.a = fluid.dygraph.Linear(3, 4)\n        y = self.a(h) / 2\n",
    ),
    "methods of one name": (
        "",
        f"class Net{{i}}{LAYER}    def __init__(self):\n        super().__init__()\n"
        "    def forward(self, h):\n        return h / 2\n",
    ),
    "unpacked options": ("", "options = dict(dim=1)\nlayers.reduce_sum(h, **options)\n"),
}


@pytest.mark.parametrize(("opening", "part"), SHAPES.values(), ids=SHAPES)
def test_work_grows_in_step_with_the_file(opening, part):
    calls_to_migrate(part, 1, opening)  # Loads the declarations and the helpers.
    # The shorter file is already past the 60 bindings at which the analysis stops looking.
    assert calls_to_migrate(part, 280, opening) <= 4.2 * calls_to_migrate(part, 70, opening)


def test_a_long_table_keeps_its_layout():
    table = "[\n" + "    1, 2, 3, 4, 5, 6, 7, 8,\n" * 500 + "]"
    text = migrate_text(
        f"{EXAMPLE_IMPORTS}y = layers.relu(convert({table})), layers.scale(convert({table}))\n", "2.6"
    ).text
    assert "layers" not in text
    assert text.count(table) == 2


def test_loaded_modules_are_freed_before_a_large_file_is_parsed(tmp_path):
    write_files(tmp_path, {"small.py": "x = 1\n", "large.py": "# A long comment.\n" * 57_000})
    project = Project([tmp_path])
    small = weakref.ref(project.module(tmp_path / "small.py"))
    gc.collect()
    assert small()

    project.module(tmp_path / "large.py")

    assert not small()
