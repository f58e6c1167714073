"""A project may be migrated in parts, and a run says what it leaves out."""

import shutil
from pathlib import Path

import pytest

from kit.modules import write_files
from kit.scripts import results_of
from unfluid.api import migrate

PARTS = Path(__file__).parents[3] / "fixtures" / "parts"
RUNS = {
    "halves_alias_a": "model.py .",
    "halves_broadcast_a": "model.py .",
    "halves_reexport_a": "common.py .",
    "library_apart_a": "vendor train.py",
}
MODEL = "import paddle.fluid as fluid\nguard = fluid.dygraph.guard\ndef f(x):\n    return fluid.layers.relu(x)\n"


def messages(findings):
    return [(finding.path.name, finding.line, finding.message) for finding in findings]


@pytest.mark.paddle
@pytest.mark.parametrize(("target", "version"), [("2.6", "2.6.2"), ("3", "3.3.1")])
@pytest.mark.parametrize("name", RUNS)
def test_a_project_migrated_in_two_runs_prints_the_numbers_of_1_8_5(tmp_path, name, target, version):
    folder = shutil.copytree(PARTS / name, tmp_path / name)
    for part in RUNS[name].split():
        assert not migrate(folder / part, target=target, write=True).findings
    _, label, expected = (folder / "train.expected").read_text().split()
    [(printed_label, printed)] = results_of(version, folder, "train.py")
    assert (printed_label, float(printed)) == (label, pytest.approx(float(expected), abs=1e-5))


@pytest.mark.parametrize(
    "importer",
    [
        "import model\nwith model.guard(): pass\n",
        "from model import guard\nwith guard(): pass\n",
        "from model import *\nwith guard(): pass\n",
    ],
)
def test_a_name_that_importers_take_is_remembered_until_they_are_migrated(tmp_path, importer):
    write_files(tmp_path, {"model.py": MODEL, "train.py": importer})
    first = migrate(tmp_path / "model.py", write=True)
    model = (tmp_path / "model.py").read_text()
    assert "# unfluid: migrated from Paddle 1.8.5" in model and "# unfluid: `guard` was fluid.dygraph.guard\n" in model
    assert "import paddle.fluid" not in model
    assert ["train.py may rely on" in note.message for note in first.notes] == [True]
    assert not migrate(tmp_path / "model.py").changes

    migrate(tmp_path, write=True)
    assert "paddle_support.dygraph_guard()" in (tmp_path / "train.py").read_text()
    assert "unfluid" not in (tmp_path / "model.py").read_text()


def test_importers_are_found_above_a_package(tmp_path):
    write_files(tmp_path, {"nets/__init__.py": "", "nets/deep/__init__.py": "", "nets/deep/model.py": MODEL})
    assert not migrate(tmp_path / "nets/deep").notes
    write_files(tmp_path, {"train.py": "from nets.deep import model\n"})
    assert "train.py may rely on" in migrate(tmp_path / "nets/deep").notes[0].message


def test_another_project_s_file_of_the_same_name_is_no_importer(tmp_path):
    write_files(tmp_path, {"model.py": MODEL, "other/train.py": "import model\n", "other/model.py": ""})
    assert not migrate(tmp_path / "model.py").notes


def test_an_imported_file_that_still_needs_fluid_is_reported(tmp_path):
    write_files(tmp_path, {"model.py": MODEL, "train.py": "import os\nimport model\n"})
    [(file, line, message)] = messages(migrate(tmp_path / "train.py").notes)
    assert (file, line) == ("train.py", 2) and "model.py still needs fluid" in message


def test_so_is_one_that_gitignore_hides(tmp_path):
    write_files(tmp_path, {"data/model.py": MODEL, ".gitignore": "data/\n", "train.py": "from data import model\n"})
    [(file, line, message)] = messages(migrate(tmp_path).notes)
    assert (file, line) == ("train.py", 1) and "model.py still needs fluid" in message


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"__init__.py": "from paddle.fluid.layers import *\n"}, "__init__.py"),
        ({"__init__.py": "from paddle.fluid.dygraph import Linear\n"}, "__init__.py"),
        ({"__init__.py": "from .ops import *\n", "ops.py": "from paddle.fluid.layers import *\n"}, "ops.py"),
        ({"__init__.py": "from .ops import f\n", "ops.py": "from paddle.fluid.layers import *\nf = 1\n"}, None),
        ({"__init__.py": "from paddle.fluid.layers import *\n__all__ = ['f']\nf = 1\n"}, None),
        ({"__init__.py": "import paddle.fluid as fluid\n"}, None),
    ],
)
def test_a_library_that_handed_on_fluid_s_names_gets_a_todo_and_still_imports(tmp_path, files, place):
    write_files(tmp_path / "blocks", files)
    result = migrate(tmp_path / "blocks", write=True)
    assert [each[:2] for each in messages(result.findings)] == ([(place, 1)] if place else [])
    assert not any("paddle.fluid" in file.read_text() for file in (tmp_path / "blocks").glob("*.py"))


def test_with_its_script_in_the_run_a_package_s_lost_names_are_only_noted(tmp_path):
    script = "import blocks\nprint(blocks.relu(x))\n"
    write_files(tmp_path, {"blocks/__init__.py": "from paddle.fluid.layers import *\n", "train.py": script})
    result = migrate(tmp_path, write=True)
    assert not result.findings and [note.path.name for note in result.notes] == ["__init__.py"]
    assert "F.relu(x)" in (tmp_path / "train.py").read_text()
