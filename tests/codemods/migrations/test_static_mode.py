"""Where `paddle.enable_static()` goes: into every entry point, and into nothing that is only imported."""

import json
import textwrap
from pathlib import Path

import pytest

from kit.trees import write_tree
from unfluid.api import migrate

SWITCH = "paddle.enable_static()"
GUARDED = f'if __name__ == "__main__":\n    {SWITCH}\n'
LIBRARY = """
    import paddle.fluid as fluid

    def train():
        x = fluid.data("x", [None, 2])
        return fluid.Executor(fluid.CPUPlace()), x
"""
GRAPH_ON_IMPORT = """
    import paddle.fluid as fluid

    x = fluid.data("x", [None, 2])
"""


@pytest.fixture
def migrated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files):
        write_tree({name: textwrap.dedent(text).lstrip() for name, text in files.items()})
        result = migrate(["."], write=True)
        assert not result.errors
        assert not migrate(["."]).changes, "a second run changes it"
        notes = {Path(note.path).name for note in result.notes if "enable_static" in note.message}
        return {name: Path(name).read_text() for name in files}, notes

    return run


def test_library_gets_a_note_and_no_switch(migrated):
    texts, notes = migrated({"library.py": LIBRARY})
    assert SWITCH not in texts["library.py"]
    assert notes == {"library.py"}


def test_file_with_main_block_switches_only_there(migrated):
    texts, _ = migrated({"train.py": LIBRARY + '\n    if __name__ == "__main__":\n        train()\n'})
    assert texts["train.py"].endswith(f"{GUARDED}    train()\n")
    assert texts["train.py"].count(SWITCH) == 1


@pytest.mark.parametrize(("own_switch", "switches"), [(SWITCH, 1), (f"if use_xpu:\n        {SWITCH}", 2)])
def test_own_switch_counts_only_without_a_condition(migrated, own_switch, switches):
    main = f"def main(use_xpu):\n    {own_switch}\n    library.train()\n"
    script = f'import paddle\nimport library\n\n{main}\nif __name__ == "__main__":\n    main(False)\n'
    texts, _ = migrated({"library.py": LIBRARY, "run.py": script})
    assert texts["run.py"].count(SWITCH) == switches


@pytest.mark.parametrize(
    "ending",
    ["library.train()", 'if __name__ == "__main__":\n    library.train()', "getattr(library, 'train')()"],
)
def test_script_that_never_names_fluid(migrated, ending):
    texts, _ = migrated({"library.py": LIBRARY, "run.py": f'"""Runs."""\nimport library\n\n{ending}\n'})
    text = texts["run.py"]
    assert text.index("import paddle\n") < text.index(SWITCH) < text.index(ending.split("\n")[-1].strip())
    assert SWITCH not in texts["library.py"]


@pytest.mark.parametrize("paddle_import", ["", "import paddle\n"])
def test_switch_precedes_an_import_that_builds_a_graph(migrated, paddle_import):
    script = f"import os\nimport middle\n{paddle_import}\nprint(os.name, middle.graph.x)\n"
    texts, notes = migrated({"graph.py": GRAPH_ON_IMPORT, "middle.py": "import graph\n", "run.py": script})
    assert texts["run.py"].startswith(f"import os\nimport paddle\n{SWITCH}\nimport middle\n")
    assert texts["run.py"].count("import paddle\n") == 1
    assert SWITCH not in texts["graph.py"] + texts["middle.py"]
    assert notes == {"graph.py"}


def test_switch_precedes_an_import_whose_package_builds_a_graph(migrated):
    script = "from net.sizes import WIDTH\nprint(WIDTH)\n"
    texts, _ = migrated({"net/__init__.py": GRAPH_ON_IMPORT, "net/sizes.py": "WIDTH = 2\n", "run.py": script})
    assert texts["run.py"] == f"import paddle\n{SWITCH}\n{script}"


def test_library_that_runs_a_graph_on_import_switches_itself(migrated):
    runs = GRAPH_ON_IMPORT + "    fluid.Executor(fluid.CPUPlace()).run(fluid.default_startup_program())\n"
    texts, _ = migrated({"tagger/__init__.py": "def load():\n    from . import model\n", "tagger/model.py": runs})
    assert texts["tagger/model.py"].index(f"\n{SWITCH}\n") < texts["tagger/model.py"].index('"x"')


def test_top_level_graph_of_an_importable_script_switches_only_as_main(migrated):
    texts, _ = migrated({"train.py": GRAPH_ON_IMPORT + '\n    if __name__ == "__main__":\n        print(x)\n'})
    assert texts["train.py"].index(GUARDED) < texts["train.py"].index("static.data")
    assert texts["train.py"].count(SWITCH) == 1


def test_graph_built_by_a_method_at_top_level(migrated):
    script = """
        import paddle.fluid as fluid

        class Model:
            def build(self):
                return fluid.data("x", [None, 2])

        model = Model()
        x = model.build()
    """
    texts, _ = migrated({"train.py": script})
    assert GUARDED in texts["train.py"]


def test_dygraph_script_stays_in_dygraph_although_it_imports_static_code(migrated):
    script = """
        import paddle.fluid as fluid
        import library

        if __name__ == "__main__":
            with fluid.dygraph.guard():
                print(library, fluid.layers.ones([1], "float32"))
    """
    texts, _ = migrated({"library.py": LIBRARY, "train.py": script})
    assert SWITCH not in texts["train.py"]


def test_test_file_switches_on_import_because_runners_skip_its_main_block(migrated):
    tests = """
        import unittest
        import library

        class Training(unittest.TestCase):
            def test_it(self):
                library.train()

        if __name__ == "__main__":
            unittest.main()
    """
    texts, _ = migrated({"library.py": LIBRARY, "test_library.py": tests})
    assert f"\n{SWITCH}\n" in texts["test_library.py"]


def test_notebook_switches_in_the_cell_of_its_imports(migrated):
    sources = ["import paddle.fluid as fluid", 'x = fluid.data("x", [None, 2])']
    cells = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None, "source": [source]}
        for source in sources
    ]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)
    texts, _ = migrated({"train.ipynb": notebook})
    first, second = ("".join(cell["source"]) for cell in json.loads(texts["train.ipynb"])["cells"])
    assert first.split() == ["import", "paddle", SWITCH]
    assert SWITCH not in second


def test_graph_built_by_a_decorator(migrated):
    script = """
        import paddle.fluid as fluid

        def build_now(function):
            with fluid.program_guard(fluid.Program()):
                return function()

        @build_now
        def ones():
            return fluid.layers.ones([1], "float32")
    """
    texts, _ = migrated({"train.py": script})
    assert GUARDED in texts["train.py"]


@pytest.mark.parametrize(
    ("opening", "is_needed"),
    [("import library\nimport numpy as np", True), ("import numpy as np\nimport library", False)],
)
def test_zlib_is_loaded_before_paddle_2_6(migrated, opening, is_needed):
    script = f'{opening}\n\nif __name__ == "__main__":\n    print(np.random.rand(), library.train())\n'
    texts, _ = migrated({"library.py": LIBRARY, "run.py": script})
    assert texts["run.py"].startswith("import zlib") == is_needed
    assert "zlib" not in texts["library.py"]


@pytest.mark.parametrize(
    ("line", "is_needed"),
    [
        ("import pandas", True),
        ("from numpy import random", True),
        ("rows = DataLoader(data)", True),
        ("from library import train", False),
    ],
)
def test_zlib_is_loaded_for_what_decompresses_out_of_sight(migrated, line, is_needed):
    script = f'import library\n{line}\n\nif __name__ == "__main__":\n    library.train()\n'
    assert migrated({"library.py": LIBRARY, "run.py": script})[0]["run.py"].startswith("import zlib") == is_needed


def test_zlib_is_loaded_above_an_import_of_paddle_that_is_added(migrated):
    script = "import sys\nsys.dont_write_bytecode = True\nimport pandas\nimport library\n\nlibrary.train()\n"
    text = migrated({"library.py": LIBRARY, "run.py": script})[0]["run.py"]
    assert text.index("import zlib") < text.index("import paddle")


def test_zlib_is_loaded_for_a_package_that_an_import_passes_through(migrated):
    package = {"kit/__init__.py": "from . import data\n", "kit/data.py": "import gzip\n", "kit/model.py": LIBRARY}
    texts, _ = migrated(
        {**package, "run.py": 'from kit.model import train\n\nif __name__ == "__main__":\n    train()\n'}
    )
    assert texts["run.py"].startswith("import zlib")


@pytest.mark.parametrize("top_level", ["exe = fluid.Executor(fluid.CPUPlace())", 'x = fluid.data("x", [None])'])
def test_library_that_nothing_here_imports_does_not_switch_on_import(migrated, top_level):
    texts, notes = migrated({"library.py": f"import paddle.fluid as fluid\n\n{top_level}\n"})
    assert SWITCH not in texts["library.py"].replace(GUARDED, "")
    assert notes == {"library.py"}


@pytest.mark.parametrize(
    "script",
    [
        'import os\nFLAG\nimport library\n\nif __name__ == "__main__":\n    library.train()\n',
        'import os\n\nif __name__ == "__main__":\n    FLAG\n    import library\n    library.train()\n',
        'import os\n\nif __name__ == "__main__":\n    FLAG\n    from paddle import fluid\n    fluid.data("x", [1])\n',
    ],
)
def test_flags_are_still_set_before_paddle_is_loaded(migrated, script):
    flag = 'os.environ["FLAGS_check_nan_inf"] = "1"'
    texts, _ = migrated({"library.py": LIBRARY, "run.py": script.replace("FLAG", flag)})
    text = texts["run.py"]
    assert text.index(flag) < text.index("import paddle") < text.index(SWITCH) < text.rindex("(")


@pytest.mark.parametrize(
    ("caller", "callee"),
    [("with fluid.dygraph.guard():\n    inputs()", "paddle_support.input_or_spec"), ("inputs()", "paddle.static.data")],
)
def test_input_suits_dygraph_only_where_dygraph_code_imports_it(migrated, caller, callee):
    files = {
        "feeding.py": 'import paddle.fluid as fluid\n\ndef inputs():\n    return fluid.data("x", [None, 2])\n',
        "tools.py": "from feeding import inputs\n",
        "train.py": f"import paddle.fluid as fluid\nfrom tools import inputs\n\n{caller}\n",
    }
    texts, _ = migrated(files)
    assert f'return {callee}("x", [None, 2])' in texts["feeding.py"]


def test_second_run_knows_that_an_input_for_either_mode_has_a_name(tmp_path):
    script = tmp_path / "train.py"
    code = """\
        import paddle.fluid as fluid

        def inputs():
            return fluid.data("x", [None, 2])

        x, y = inputs(), fluid.layers.data("y", [len(__name__)])
        fluid.DistributeTranspiler()
        fluid.Executor(fluid.CPUPlace()).run(fetch_list=[x.name, y.name])
        with fluid.dygraph.guard():
            inputs()
    """
    script.write_text(textwrap.dedent(code))
    migrate([script], target="3", write=True)
    assert not migrate([script], target="3").changes
