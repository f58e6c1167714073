"""What stops a project although it is no fluid call: version tests, strings, configurations, logging, odd files."""

import json
from pathlib import Path

import pytest

from kit.scripts import results_of
from kit.trees import read_tree, write_tree
from unfluid import api
from unfluid.codemods.migrations import migrate_text

HEADER = "import paddle\nimport paddle.fluid as fluid\n"
RELU = HEADER + "def f(x):\n    return fluid.layers.relu(x)\n"
AS_NUMBER = "def version():\n    return int(paddle.__version__.replace('.', '').split('-')[0])\n"
VERSION_TESTS = {
    AS_NUMBER + "assert version() < 200 or version() == 0": "rejects",
    AS_NUMBER + "assert version() >= 161 or version() == 0": None,
    "major, minor, _ = paddle.__version__.split('.')\nif int(minor) < 8:\n    sys.exit(1)": "rejects",
    "v = paddle.__version__.split('.')\nif v[0] == '1':\n    if v[1] != '8':\n        raise E": "is now false",
    "IS_NEW = tuple(int(p) for p in paddle.__version__.split('.')[:2]) >= (2, 0)": "is now true",
    "from paddle import version\nif new and version.major != '1':\n    f()": "may come out otherwise",
    "if not paddle.__version__.startswith('1.'):\n    raise E": "rejects",
    "from distutils.version import LooseVersion as V\nassert paddle.__version__ < '2'": "rejects",
    "from packaging.version import parse\nassert parse(paddle.__version__) < parse('1.10')": "rejects",
    "import pkg_resources\nassert pkg_resources.get_distribution('paddlepaddle').version < '2'": "rejects",
    "paddle.utils.require_version('1.8', '2.3')": "rejects",
    "if paddle.__version__ < '1.8.4' and paddle.__version__ != '0.0.0':\n    raise E": None,
    "if paddle.__version__ >= '2':\n    paddle.enable_static()": None,
    "if hasattr(paddle, 'enable_static'):\n    paddle.enable_static()": None,
    "if hasattr(paddle, 'seed'):\n    f()": "note",
    "if version_compare(paddle.__version__, '1.8'):\n    f()": "note",
    "print(paddle.__version__)\nif args.version == 2:\n    f()": None,
}
STRINGS = {
    "OP = 'paddle.fluid.layers.matrix_nms'": 1,
    "m = load(f'paddle.fluid.{name}'), load('paddle.fluid.layers.%s' % name)": 2,
    "run(['python', '-c', 'import os; import paddle.fluid'])": 1,
    "from paddle.fluid import layers\nop = eval('layers.' + name)": 1,
    "def f():\n    'paddle.fluid.layers.fc'\n    raise E('paddle.fluid is needed')": 0,
    "log = getLogger('paddle.fluid.io')\nkind = 'fluid.save'": 0,
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("target", ["2.6", "3"])
@pytest.mark.parametrize(("code", "told"), VERSION_TESTS.items())
def test_a_test_of_the_version(code, told, target):
    result = migrate_text(f"{HEADER}{code}\n", target)
    assert len([each for each in result.notes if "__version__" in each.message]) == (told == "note")
    assert [told in each.message for each in result.findings] == ([] if told in (None, "note") else [True])
    again = migrate_text(result.text, target)
    assert (again.text, len(again.findings)) == (result.text, len(result.findings))


def test_a_gate_in_a_file_without_fluid_counts_only_in_a_fluid_project():
    write_tree({"gate.py": "import paddle\nassert paddle.__version__ < '2'\n"})
    assert api.migrate(".").findings == ()
    write_tree({"train.py": "import gate\n" + RELU})
    assert [(str(each.path), each.line) for each in api.migrate(".").findings] == [("gate.py", 2)]


@pytest.mark.parametrize(("code", "count"), STRINGS.items())
def test_fluid_in_a_string(code, count):
    assert len(migrate_text(f"{code}\n", "2.6").findings) == count


def test_fluid_in_a_configuration():
    lines = ["# a: paddle.fluid.io", "about: uses paddle.fluid.io a lot", "act: paddle.fluid.layers.relu  # or tanh"]
    lines += [
        "f: !!python/name:paddle.fluid.layers.fc",
        "g: [fluid.layers.tanh, fluid.csv]",
        "h: paddle.fluid # unfluid: ignore",
    ]
    write_tree(
        {
            "a.py": RELU,
            "c/a.yml": "\n".join(lines),
            "b.json": '{"f": "paddle.fluid.io"}',
            "out/b.json": '"paddle.fluid"',
        }
    )
    found = [(each.path.name, each.line) for each in api.migrate(".", exclude="out").findings]
    assert found == [("b.json", 1), ("a.yml", 3), ("a.yml", 4), ("a.yml", 5)]


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_the_name_of_a_result_in_a_configuration(target):
    lines = ['fetch: ["cos_sim_0.tmp_0", l3.tmp_2]', "out: save_infer_model/scale_0.tmp_0", "folder: tmp_1"]
    write_tree({"a.py": RELU, "a.yml": "\n".join([*lines, "old: fc_0.tmp_1  # unfluid: ignore"])})
    result = api.migrate(".", target=target)
    told = [each.message.partition(":")[0] for each in (result.findings if target == "3" else result.notes)]
    assert told == ["cos_sim_0.tmp_0", "l3.tmp_2"] and bool(result.findings) == (target == "3")


def test_the_result_of_a_named_layer_has_no_name_on_3():
    [finding] = migrate_text(RELU + "exe.run(fetch_list=['head.tmp_2'])\n", "3").findings
    assert "`head.tmp_2` finds nothing" in finding.message


@pytest.mark.parametrize("line", ["from paddle.incubate.hapi import Model", "import paddle.dataset.sentiment as Model"])
def test_a_name_that_only_1_x_had_is_left_even_without_fluid(line):
    result = migrate_text(f"{line}\ndef f():\n    return Model.train()\n", "3")
    assert len(result.findings) == 1
    assert line not in result.text


def test_logging_that_is_set_up_before_paddle_stays():
    setup = "import logging\nlogging.basicConfig(level=20)\n"
    assert migrate_text(setup + RELU, "2.6").text.startswith(setup)
    assert "basicConfig(level=20, force=True)" in migrate_text(RELU + setup, "2.6").text


@pytest.mark.paddle
def test_the_first_of_two_logging_setups_still_wins():
    setup = "import logging, sys\nlogging.basicConfig(level=20, stream=sys.stdout, format='RESULT {} %(message)s')\n"
    write_tree(
        {"log.py": setup.format("first"), "train.py": f"{RELU}import log\n{setup.format('second')}logging.info(1)"}
    )
    api.migrate(".", target="3", write=True)
    assert results_of("3.3.1", ".", "train.py") == [["first", "1"]]


def test_a_script_without_a_suffix():
    script = f"#!/usr/bin/env python3\n{HEADER}print(fluid.layers.data('x', [2]))\n"
    write_tree({"bin/train": script, "bin/run": "#!/bin/sh\npython train\n", "README": "Use it so:\n" + RELU})
    result = api.migrate(".", target="3", write=True)
    assert (result.files, result.exit_code) == ((Path("bin/train"),), 0)
    after = Path("bin/train").read_text()
    assert after.startswith("#!/usr/bin/env python3\n") and "fluid" not in after and "enable_static" in after


@pytest.mark.parametrize("start", ["", "\ufeff#!/usr/bin/python2.7 -u\r\n"])
def test_a_script_without_a_suffix_needs_no_clean_first_line(start):
    write_tree({"train": (start + RELU).encode(), "weights": b"\0\nimport paddle\n"})
    assert [str(each.path) for each in api.migrate(".").changes] == ["train"]


@pytest.mark.parametrize(("encoding", "end"), [("utf-16", "\r\n"), ("utf-8-sig", "\r"), ("gbk", "\n")])
def test_a_configuration_as_other_systems_save_it(encoding, end):
    write_tree({"a.py": RELU, "A.YML": f"# 模型{end}act: paddle.fluid.layers.relu{end}size: 1".encode(encoding)})
    assert [(each.line, each.column) for each in api.migrate(".").findings] == [(2, 6)]


def test_the_files_that_cells_write():
    graph = f"{HEADER}print(fluid.layers.fc(fluid.data('x', [1, 2]), 1))\n"
    sources = [
        f"%%writefile net.py\n{HEADER}",
        RELU,
        "%%writefile -a net.py\ny = fluid.layers.abs(x)",
        f"%%file run.py\n{graph}",
    ]
    write_tree({"a.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": each} for each in sources]})})
    result = api.migrate("a.ipynb", target="3", write=True)
    cells = [cell["source"] for cell in json.loads(Path("a.ipynb").read_text())["cells"]]
    assert (result.exit_code, sorted({use.cell for use in result.uses})) == (0, [2, 3, 4])
    assert (cells[0], cells[2]) == ("%%writefile net.py\nimport paddle\n", "%%writefile -a net.py\ny = paddle.abs(x)")
    assert "F.relu" in cells[1] and "enable_static" in cells[3] and "import paddle_support" in cells[3]
    assert set(read_tree()) == {"a.ipynb", "paddle_support.py"}
    assert api.migrate("a.ipynb", target="3").changes == ()


def test_a_cell_that_does_not_parse_is_left_to_do_only_if_it_names_fluid():
    sources = [RELU, "my note, not code", "fluid.layers.abs(x"]
    write_tree({"a.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": each} for each in sources]})})
    result = api.migrate("a.ipynb")
    assert ([each.cell for each in result.notes], [each.cell for each in result.findings]) == ([2], [3])
    assert result.total.rewritten == 1


@pytest.mark.parametrize(
    ("line", "new"),
    [
        ("import os; import paddle.fluid as fluid", "import os; import paddle"),
        ("import paddle.fluid as fluid; import paddle; import os", "import paddle; import os"),
    ],
)
def test_imports_that_share_a_line(line, new):
    text = migrate_text(f"{line}\ny = fluid.layers.fc(fluid.data('x', [None, 4]), 2)\n", "2.6").text
    assert text.startswith(f"{new}; paddle.enable_static()\n")
    compile(text, "a.py", "exec")


def test_comments_inside_an_operand_that_is_taken_apart_are_kept():
    code = f"{HEADER}y = fluid.layers.pad2d(x, paddings=[\n    1, 1,  # top\n    2, 2,  # left\n], name='#')\n"
    assert "# top\n# left\ny = F.pad(" in migrate_text(code, "2.6").text


def test_a_name_is_read_on_the_same_side_of_its_walrus():
    code = f"{HEADER}def f(a):\n    return a, fluid.layers.elementwise_sub(y=(a := 5), x=a * 2)\n"
    body = migrate_text(code, "2.6").text.removeprefix("import paddle\n")
    exec(body.replace("paddle.subtract", "(lambda x, y: x - y)"), defined := {})
    assert defined["f"](1) == (1, 5)


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("import paddle\n@paddle.jit.to_static\ndef f(x):\n    return fluid.layers.relu(x)\n", [4]),
        ("from library import *\nplace = fluid.CPUPlace()\n", [2]),
        ("x = fluid.layers.relu(y)\n", [1]),
        ("from physics import *\nprint(fluid.density)\n", []),
        ("def mix(fluid):\n    return fluid.layers\n", []),
    ],
)
def test_fluid_that_nothing_in_sight_imports_is_left_to_do(code, lines):
    assert [each.line for each in migrate_text(code, "2.6").findings] == lines
