import json

import pytest

from kit.modules import load, write_files
from unfluid.analysis.program.project import Project
from unfluid.analysis.usage.lod import uses_lod

COMMON = "common/models/blocks.py"
FAR_AWAY = "tasks/text/train.py"
POOLS = "from paddle.fluid import layers\nlayers.sequence_pool(layers.data('words', [1], lod_level=1), 'sum')\n"


def importers(folder, files, imported=COMMON, named=""):
    write_files(folder, {imported: "", **files})
    found = Project([folder / named]).import_graph.importers(folder / imported)
    return [path.relative_to(folder).as_posix() for path in found]


@pytest.mark.parametrize(
    "text",
    [
        "import os, common.models.blocks as b",
        "from common.models import blocks",
        "# Taken from elsewhere\nimport common.models.blocks",
        "from common.models.blocks import *",
        "from common.models import (\n    heads,  # (old)\n    blocks,\n)",
        "from common.models \\\n    import heads, \\\n    blocks",
        "def f():\n    from ...common.models.blocks import score",
        "sys.path.append('../../common')\nfrom models.blocks import score",
    ],
)
def test_spellings_of_an_import(tmp_path, text):
    assert importers(tmp_path, {FAR_AWAY: text}) == [FAR_AWAY]


@pytest.mark.parametrize("text", ["import common.models.blocks", "from common.models.blocks import score"])
def test_an_import_from_outside_runs_the_packages_on_its_way(tmp_path, text):
    files = {COMMON: "", "common/models/heads.py": text, "train.py": text, FAR_AWAY: text}
    assert importers(tmp_path, files, imported="common/__init__.py") == [FAR_AWAY, "train.py"]


@pytest.mark.parametrize(
    "text", ["import blocks", "from . import blocks", "import os as blocks", "import other.blocks"]
)
def test_a_namesake_is_not_the_file(tmp_path, text):
    assert importers(tmp_path, {FAR_AWAY: text, "tasks/text/blocks.py": ""}) == []


@pytest.mark.parametrize(
    ("text", "other", "is_imported"),
    [("", "", True), ("", "other/blocks.py", False), ("sys.path.append('../../tool')", "other/blocks.py", True)],
)
def test_of_several_namesakes_one_that_serves_its_own_script_must_be_named(tmp_path, text, other, is_imported):
    files = {FAR_AWAY: f"{text}\nimport blocks", "tool/run.py": "import blocks\nif __name__ == '__main__': pass"}
    assert (FAR_AWAY in importers(tmp_path, {**files, other or "empty.py": ""}, "tool/blocks.py")) == is_imported


@pytest.mark.parametrize(("importer", "is_imported"), [("other/run.py", False), ("kit/tests/run.py", True)])
def test_only_its_own_project_reaches_into_a_library(tmp_path, importer, is_imported):
    files = {"kit/setup.py": "setup()", "kit/kit/__init__.py": "", importer: "import blocks"}
    assert (importer in importers(tmp_path, files, "kit/kit/blocks.py")) == is_imported


@pytest.mark.parametrize("library", ["paddle", "logging", "visualdl"])
def test_a_library_is_not_a_far_file_of_its_name(tmp_path, library):
    assert importers(tmp_path, {FAR_AWAY: f"import {library}"}, f"common/{library}.py") == []


@pytest.mark.parametrize(
    ("text", "is_imported"),
    [("# We import blocks of text", False), ("try: import blocks", True), ("import os; import blocks", True)],
)
def test_a_sentence_does_not_import_a_far_file(tmp_path, text, is_imported):
    assert bool(importers(tmp_path, {FAR_AWAY: text})) == is_imported


def test_a_level_that_is_only_copied_makes_no_lod(tmp_path):
    wrapper = "from paddle.fluid import layers\nimport blocks\npool = layers.sequence_pool\nmake(lod_level={})\n"
    for level, expected in (("like.lod_level", False), ("level", True)):
        write_files(tmp_path, {"blocks.py": "", "wrapper.py": wrapper.format(level)})
        assert uses_lod(Project([tmp_path]).module(tmp_path / "blocks.py")) == expected


def test_a_package_is_imported_by_its_name_and_by_a_dot(tmp_path):
    files = {"common/a.py": "from . import score", "train.py": "from common import score"}
    assert importers(tmp_path, files, "common/__init__.py") == list(files)


def test_a_notebook_imports_too(tmp_path):
    cell = {"cell_type": "code", "source": ["import os\n", "from common.models import blocks\n"]}
    assert importers(tmp_path, {"a.ipynb": json.dumps({"cells": [cell]})}) == ["a.ipynb"]


def test_naming_one_file_searches_one_folder_below_it_and_no_further(tmp_path):
    files = dict.fromkeys(["beside.py", "below/near.py", "below/below/far.py"], "import blocks")
    assert importers(tmp_path, files, "blocks.py", named="blocks.py") == ["below/near.py", "beside.py"]


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({FAR_AWAY: "import common.models.blocks\n" + POOLS}, True),
        ({FAR_AWAY: "import common.net\n" + POOLS, "common/net.py": "from .models import blocks"}, True),
        ({FAR_AWAY: "import common.models.blocks, head", "tasks/text/head.py": POOLS}, True),
        ({FAR_AWAY: "import common.models.blocks", "tasks/text/head.py": POOLS}, False),
        ({FAR_AWAY: "import common.models.blocks\n" + POOLS.replace("lod_level=1", "lod_level=0")}, False),
        ({FAR_AWAY: "import common.models.blocks  # without sequence_pool"}, False),
    ],
)
def test_a_common_module_uses_lod_if_a_program_that_holds_it_does(tmp_path, others, expected):
    assert uses_lod(load(tmp_path, "", others, name=COMMON)) == expected
