"""What a newer Python and newer libraries removed is reported, and mended under `modernize`."""

import ast
import json
from pathlib import Path

import pytest

from kit.command_line import run, run_json
from kit.scripts import results_of
from kit.trees import read_tree, write_tree
from unfluid import api
from unfluid.codemods.modernizing import numpy_names
from unfluid.sources.source_map import LineKind

NP = "import numpy as np\n"
FLUID = "import paddle.fluid as fluid\n"
MENDED = {
    NP + "a = np.float(1), np.int, np.NaN, np.NINF ** 2\n": NP + "a = float(1), int, np.nan, (-np.inf) ** 2\n",
    NP + "a = np.product(np.math.pi)\n": NP + "import math\na = np.prod(math.pi)\n",
    NP + "def f(int):\n    return np.int\n": NP + "import builtins\ndef f(int):\n    return builtins.int\n",
    NP + "e = np.AxisError\n": NP + "e = np.exceptions.AxisError\n",
    "from numpy import Inf, ones, float\n": "from numpy import ones\nfrom numpy import inf as Inf\n",
    "from numpy import *\na = mat(b)\n": "from numpy import *\nimport numpy as np\na = np.asmatrix(b)\n",
    NP + "a = np.fromstring(b.tostring(), np.int)\n": NP + "a = np.frombuffer(b.tobytes(), int).copy()\n",
    NP + "a = np.reshape(b, newshape=[np.int(c)], order='F')\n": NP + "a = np.reshape(b, [int(c)], order='F')\n",
    NP + "a = np.quantile(b, 1, interpolation=c), np.histogram(b, normed=1, **d), np.unravel_index(b, dims=c)\n": (
        NP + "a = np.quantile(b, 1, method=c), np.histogram(b, density=1, **d), np.unravel_index(b, shape=c)\n"
    ),
    NP + "a = np.asscalar(b + 1)\n": NP + "a = (b + 1).item()\n",
    NP + "a = np.vstack(x for x in b), np.stack(map(f, b), 1)\n": (
        NP + "a = np.vstack([x for x in b]), np.stack(list(map(f, b)), 1)\n"
    ),
    "import collections\na = collections.Mapping\n": (
        "import collections\nimport collections.abc\na = collections.abc.Mapping\n"
    ),
    "from collections import Iterable, deque, Set\n": (
        "from collections import deque\nfrom collections.abc import Iterable, Set\n"
    ),
    "import time as t\na = t.clock()\n": "import time as t\na = t.perf_counter()\n",
    "import yaml\na = yaml.load(f)\n": "import yaml\na = yaml.full_load(f)\n",
    "from PIL import Image\na = Image.ANTIALIAS, d.textsize(t, font=f)\n": (
        "from PIL import Image\na = Image.LANCZOS, d.textbbox((0, 0), t, font=f)[2:]\n"
    ),
    "import inspect\na, b, c, d = inspect.getargspec(f)\n": (
        "import inspect\na, b, c, d = inspect.getfullargspec(f)[:4]\n"
    ),
    "from numpy import fromstring as fs\na = fs(b)\n": (
        "from numpy import fromstring as fs\nimport numpy as np\na = np.frombuffer(b).copy()\n"
    ),
    NP + "join = np.vstack\na = join(map(f, b))\n": NP + "join = np.vstack\na = join(list(map(f, b)))\n",
    "from numpy import quantile as q\na = q(b, 1, interpolation=c)\n": (
        "from numpy import quantile as q\na = q(b, 1, method=c)\n"
    ),
    "from yaml import load as read\na = read(f)\n": (
        "from yaml import load as read\nimport yaml\na = yaml.full_load(f)\n"
    ),
    "from numpy import *\na = fromstring (b)\n": (
        "from numpy import *\nimport numpy as np\na = np.frombuffer(b).copy()\n"
    ),
    "from time import *\na = clock()\n": "from time import *\nimport time\na = time.perf_counter()\n",
    NP + "a = getattr(np, 'float')\n": NP + "a = float\n",
    NP + "'''\nnp.int = int\n'''\na = np.int\n": NP + "'''\nnp.int = int\n'''\na = int\n",
    "import cPickle\nfrom cStringIO import StringIO\n": "import pickle as cPickle\nfrom io import StringIO\n",
    "a = xrange(2), b.iteritems(), 1 + b.has_key(c)\n": "a = range(2), b.items(), 1 + (c in b)\n",
    "import sys\nreload(sys)\nsys.setdefaultencoding('utf8')\n": "import sys\n",
    NP + "if hasattr(m, 'bias'):\n    a = np.float, m.bias.tostring()\n": (
        NP + "if hasattr(m, 'bias'):\n    a = float, m.bias.tobytes()\n"
    ),
}
SOUND = [
    "import six\nif six.PY2:\n    import cPickle\na = six.iteritems(b)\n",
    "try:\n    from collections.abc import Set\nexcept ImportError:\n    from collections import Set\n",
    "try:\n    import cPickle as pickle\nexcept:\n    import pickle\n",
    "import sys\nif sys.version_info < (3,):\n    reload(sys)\n",
    "import time\na = time.perf_counter if hasattr(time, 'perf_counter') else time.clock\n",
    "import PIL\na = font.getbbox(t) if hasattr(font, 'getbbox') else font.getsize(t)\n",
    "a = hasattr({}, 'iteritems') and b.iteritems()\n",
    "if hasattr(__builtins__, 'xrange'):\n    range = xrange\n",
    "from six.moves import xrange\na = xrange(2)\n",
    "import yaml\na = yaml.load(f, Loader=yaml.Loader), yaml.load(f, yaml.Loader)\n",
    "import os, PIL\na = os.path.getsize(b)\n",
    NP + "a = np.fromstring(b, sep=' '), np.float32, b.float, np.random.rand().product\n",
    NP + "a = b.quantile(0.5, interpolation='lower'), np.reshape(b, newshape)\n",
    NP + "np.int = int\na = np.int\n",
    NP + "import numpy\nnumpy.int = int\na = np.int, getattr(np, 'float', float)\n",
    "from numpy import *\nfrom itertools import *\na = product(b, c)\n",
    "from numpy import *\nfrom lxml.etree import *\na = fromstring(b)\n",
    "from numpy import frombuffer as fromstring\na = fromstring(b)\n",
    NP + "a = np.float  # unfluid: ignore[outdated-code]\n",
]
PYTHON_2 = FLUID + "def f(x, items):\n\tprint 'n', len(items) / 2 / 2\n        return fluid.layers.nope(x), x.n / 2\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def notebook(*sources):
    return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]})


def cells(path):
    return [cell["source"] for cell in json.loads(Path(path).read_text())["cells"]]


@pytest.mark.parametrize(("old", "new"), MENDED.items())
def test_outdated_code_is_left_to_do_until_it_is_mended(old, new):
    write_tree({"a.py": old})
    plain = api.migrate("a.py")
    assert ({each.rule for each in plain.findings}, plain.changes, plain.exit_code) == ({"outdated-code"}, (), 1)
    assert api.migrate("a.py", write=True, modernize=True).exit_code == 0
    assert Path("a.py").read_text() == new
    again = api.migrate("a.py", modernize=True)
    assert (again.changes, again.findings) == ((), ())


@pytest.mark.parametrize("code", SOUND)
def test_sound_code_is_not_touched(code):
    write_tree({"a.py": code})
    result = api.migrate("a.py")
    assert (result.findings, result.notes, api.migrate("a.py", modernize=True).changes) == ((), (), ())


ON_PYTHON_3 = {
    "six.PY3": True,
    "six.PY2": False,
    "not six.PY2": True,
    "NEW": True,
    "compat.OLD": False,
    "compat.IS_PY3": True,
    "sys.version_info[0] == 2": False,
    "sys.version_info.major >= 3": True,
    "sys.version_info < (3,)": False,
    "(3, 3) <= sys.version_info[:2] < (4, 0)": True,
    "sys.version_info[0] in (2,)": False,
    "sys.version[0] == '2'": False,
    "sys.version > '3'": True,
    "sys.version.startswith('3')": True,
    "int(platform.python_version()[0]) < 3": False,
    "platform.python_version_tuple()[0] == '3'": True,
    "sys.hexversion >= 0x03000000": True,
    "six.PY2 and flag": False,
    "flag or six.PY3": True,
}
COMPAT = """import sys
major = sys.version_info[0]
OLD = major == 2
IS_PY3 = False
if not OLD:
    IS_PY3 = True
"""


def reported_lines(code):
    """Counted from the first line of `code`."""
    imports = "import collections, platform, six, sys, compat, numpy as np; from six import PY3 as NEW\n"
    write_tree({"a.py": imports + code, "compat.py": COMPAT})
    return [each.line - 1 for each in api.migrate("a.py").findings]


def branches(test):
    return f"if {test}:\n    a = collections.Set\nelse:\n    a = collections.Set\n"


@pytest.mark.parametrize(("test", "holds"), ON_PYTHON_3.items())
def test_only_the_branch_that_python_3_skips_is_guarded(test, holds):
    assert reported_lines(branches(test)) == [2 if holds else 4]
    assert reported_lines(f"a = (collections.Set\n if {test} else\n collections.Set)\n") == [1 if holds else 3]
    assert reported_lines(f"f() and ({test}) and xrange\n({test}) or xrange\n") == [1 if holds else 2]


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        (branches("six.PY3 and flag"), [2, 4]),
        (branches("DEBUG") + "DEBUG = False\n", [2, 4]),
        (branches("loop") + "loop = not loop\n", [2, 4]),
        (branches("sys.version_info < (3, 10)"), []),
        (branches("six.PY3 and np.__version__ < '1.20'"), []),
        ("if isinstance(a, unicode) and six.PY2:\n    pass\n", [1]),
        ("if six.PY2:\n    a = xrange\nelif flag:\n    a = xrange\n", [4]),
        ("a = six.PY3 and str or unicode\n", []),
    ],
)
def test_what_else_a_test_guards(code, lines):
    assert reported_lines(code) == lines


def test_what_has_no_mend_is_still_left():
    write_tree({"a.py": NP + "from scipy.misc import imresize\na = np.asfarray(b), np.float\n"})
    left = api.migrate("a.py", modernize=True).left
    assert [(each.line, each.message.partition(":")[0]) for each in left] == [
        (2, "scipy.misc.imresize"),
        (3, "numpy.asfarray"),
    ]


@pytest.mark.parametrize(
    "code",
    [
        NP + "a = map(np.asscalar, b)\n",
        NP + "a = np.asscalar(a=b)\n",
        NP + "a = np.asscalar(*b)\n",
        "from numpy import asscalar\na = asscalar(b)\n",
        "from numpy import *\na = asscalar(b)\n",
        "from inspect import getargspec as spec\n",
        "import inspect\na = map(inspect.getargspec, b)\n",
    ],
)
def test_a_removed_function_is_left_to_do_where_no_call_can_be_mended(code):
    write_tree({"a.py": code})
    result = api.migrate("a.py", modernize=True)
    assert ([each.rule for each in result.left], result.exit_code) == (["outdated-code"], 1)


@pytest.mark.paddle
def test_the_names_are_gone_from_the_real_numpy_and_their_successors_are_there():
    successors = sorted(filter(None, map(numpy_names.successor, numpy_names.REMOVED | numpy_names.UNRELIABLE)))
    script = f"""import builtins, math, numpy, os, pickle, sys, warnings, ast, inspect
print("RESULT", len([{", ".join(successors)}]), *[n for n in {sorted(numpy_names.REMOVED)} if hasattr(numpy, n)])"""
    assert len(successors) > 40
    assert results_of("2.6.2", ".", "-c", script) == [[str(len(successors))]]


def test_the_source_map_spans_the_migration_and_the_mend():
    write_tree({"a.py": FLUID + NP + "a = 1\nb = np.math.pi\nc = fluid.layers.relu(x)\n"})
    (change,) = api.migrate("a.py", modernize=True).changes
    lines = change.after.decode().splitlines()
    seen = {text: (change.source_map.kind(n), *change.source_map.old_lines(n)) for n, text in enumerate(lines, 1)}
    assert seen["import math"] == (LineKind.IMPORT,)
    assert seen["a = 1"] == (LineKind.KEPT, 3)
    assert seen["b = math.pi"] == (LineKind.REWRITTEN, 4)
    assert seen["c = F.relu(x)"] == (LineKind.REWRITTEN, 5)


def test_python_2_is_converted_in_its_own_encoding():
    before = ("# coding: gbk\n# 训练\n" + PYTHON_2).replace("\n", "\r\n").encode("gbk")
    write_tree({"a.py": before})
    assert "--modernize" in api.migrate("a.py").errors[0].cause
    result = api.migrate("a.py", modernize=True, write=True)
    assert result.changes[0].before == before
    assert [each.line for each in result.findings] == [6]
    assert [each.line for each in result.notes if "rounded" in each.message] == [6]
    after = Path("a.py").read_bytes().decode("gbk")
    assert "# 训练\r\n" in after and "print('n', len(items) // 2 // 2)\r\n" in after


LABEL_ROWS = """def count(gt_label, hard=None, scores=(), label_names=()):
    if hard is None:
        hard = np.zeros_like(gt_label)
    flat_labels = np.zeros([2])
    found = [(int({}), int(np.array(kind){})) for kind, flag in zip(gt_label, hard)]
    for i, (kind, score) in enumerate(zip(gt_label, np.abs(scores))):
        found.append((int({}), float(score), int(i), int(flat_labels[i]), int(label_names[i]), int(gt_label[i, 0])))
    return found
"""


@pytest.mark.paddle
def test_a_row_of_labels_from_an_unseen_caller_becomes_a_number():
    write_tree({"a.py": NP + LABEL_ROWS.format("flag", "", "kind")})
    assert [each.line for each in api.migrate("a.py").notes] == [6, 6, 8]
    api.migrate("a.py", modernize=True, write=True)
    mended = LABEL_ROWS.format("np.asarray(flag).item()", ".item()", "np.asarray(kind).item()")
    assert ast.dump(ast.parse(Path("a.py").read_text())) == ast.dump(ast.parse(NP + mended))
    assert api.migrate("a.py", modernize=True).changes == ()
    script = "from a import *; print('RESULT', *count(np.array([[3]]), None, [1], '7')[0])"
    assert results_of("2.6.2", ".", "-c", script) == [["0", "3"]]


def test_a_module_of_a_package_keeps_its_neighbours():
    write_tree({"p/__init__.py": "", "p/a.py": "import b\nprint b\n", "p/b.py": "", "train.py": "import p.a\n"})
    api.migrate(".", modernize=True, write=True)
    assert Path("p/a.py").read_text() == "from . import b\nprint(b)\n"


def test_a_python_2_file_is_an_error_only_if_paddle_code_needs_it():
    write_tree({"train.py": FLUID, "score.py": "print 'a'\n"})
    result = api.migrate(".")
    assert (result.exit_code, [(str(each.path), each.line) for each in result.notes]) == (0, [("score.py", 1)])
    write_tree({"train.py": FLUID + "import score\n"})
    assert api.migrate(".").exit_code == 2


def test_a_division_beside_python_2_code_gets_a_note():
    halves = "def half(items):\n    return len(items) / 2, len(items) / 2.0\n"
    exact = "from __future__ import (absolute_import,\n    division)\n"
    write_tree({"train.py": "import a, b\nprint a\n", "a.py": halves, "b.py": exact + halves, "c.py": halves})
    result = api.migrate(".", modernize=True)
    assert [(str(each.path), each.line) for each in result.notes if "rounded" in each.message] == [("a.py", 2)]
    assert [str(each.path) for each in result.changes] == ["train.py"]


@pytest.mark.paddle
def test_the_original_of_a_verification_is_converted_and_mended():
    script = """import time, sizes
loss = fluid.layers.mean(fluid.layers.fc(fluid.data("x", [None, 4]), 1))
fluid.optimizer.SGD(0.1).minimize(loss)
exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
time.clock(), np.trapz([1, 2])
for step in xrange(7 / 2):
    print "loss", exe.run(feed={k: np.ones(v, "float32") for k, v in sizes.INPUTS}, fetch_list=[loss])[0][0]
"""
    write_tree({"train.py": FLUID + NP + script, "sizes.py": "INPUTS = list({'x': (2, 4)}.iteritems())\n"})
    result = api.migrate(".", modernize=True, write=True, verify=api.VerifyOptions(entry="train.py"))
    assert result.exit_code == 0, result.verdict
    assert [len(each.losses) for each in result.verdict.runs] == [3, 3]
    assert "modernized first" in result.verdict.notes[0]
    assert Path("sizes.py").read_text() == "INPUTS = list({'x': (2, 4)}.items())\n"


def test_notebooks_and_standard_input():
    write_tree({"a.ipynb": notebook(FLUID + NP, "%cd data\nprint np.float", "a note, in words")})
    assert [(each.cell, each.line) for each in api.migrate("a.ipynb").findings] == [(2, 2)]
    assert api.migrate("a.ipynb", modernize=True, write=True).exit_code == 0
    assert cells("a.ipynb") == [NP, "%cd data\nprint(float)", "a note, in words"]
    assert run("migrate", "--modernize", "--write", "-", stdin="print 1\n").stdout == "print(1)\n"


def test_the_configuration_and_its_override():
    write_tree({"a.py": NP + "a = np.int\n", "pyproject.toml": "[tool.unfluid]\nmodernize = true\n"})
    before = read_tree()
    assert (run_json("migrate")["exit_code"], run_json("migrate", "--no-modernize")["exit_code"]) == (0, 1)
    assert read_tree() == before


def test_a_package_that_only_the_old_paddle_installed_is_named_once():
    write_tree({"a.py": FLUID + "import six, yaml\nfluid.layers.relu(x)\n", "b.py": "import six\n"})
    write_tree({"requirements.txt": "PyYAML\n"})
    notes = [each for each in api.migrate(".").notes if each.rule == "missing-requirement"]
    assert [(str(each.path), each.message.split()[0]) for each in notes] == [("a.py", "six")]


TARGETS = """def targets(sample, masks):
    if "score" not in sample:
        sample["score"] = np.ones((2, 1))
    scores, flat, grid = sample["score"], np.arange(2), np.zeros((len(masks), 3, 2))
    for b in range(2):
        score, column = scores[b], int(b / 2)
        grid[masks.index(7), 0, column] = {}
        for row, _ in enumerate(masks):
            grid[row, 1, b] = {}
            grid[row, 2, b] = flat[b]
        grid[0, 2] = scores[b]
    return grid.sum()
"""


@pytest.mark.paddle
def test_a_row_that_is_stored_as_one_element_becomes_a_number():
    write_tree({"a.py": NP + TARGETS.format("score", "scores[b]")})
    assert [each.line for each in api.migrate("a.py").notes] == [8, 10]
    api.migrate("a.py", modernize=True, write=True)
    assert Path("a.py").read_text() == NP + TARGETS.format("np.asarray(score).item()", "np.asarray(scores[b]).item()")
    assert api.migrate("a.py", modernize=True).changes == ()
    assert results_of("2.6.2", ".", "-c", "from a import *; print('RESULT', targets({}, [7]))") == [["5.0"]]


def test_a_library_that_another_file_hands_on_is_followed():
    write_tree({"compat.py": NP, "use.py": "from compat import np\na = np.float(1)\n"})
    assert [(finding.path.name, finding.line) for finding in api.migrate(".").left] == [("use.py", 2)]
    assert api.migrate(".", modernize=True, write=True).exit_code == 0
    assert read_tree()["use.py"] == b"from compat import np\na = float(1)\n"


@pytest.mark.parametrize("code", [NP + "a = map(np.fromstring, b)\n", "import yaml\na = pool.map(func=yaml.load)\n"])
def test_a_changed_function_that_is_an_argument_gets_a_note(code):
    write_tree({"use.py": code})
    result = api.migrate(".", modernize=True)
    assert [note.line for note in result.notes if note.rule == "outdated-code"] == [2]
    assert (result.left, result.changes) == ((), ())


OLD_MESSAGES = """from google.protobuf import descriptor as _descriptor
FIRST = _descriptor.Descriptor(name="A", full_name="A", filename=None, containing_type=None, fields=[],
    nested_types=[], enum_types=[], extensions=[])
SECOND = _descriptor.EnumDescriptor(name="B", full_name="B", filename=None, values=[])
"""


def test_messages_from_an_old_protoc_are_left_to_do_once_for_each_file():
    newer = "from google.protobuf import descriptor, descriptor_pool\nKIND = descriptor.FieldDescriptor.TYPE_INT32\n"
    write_tree({"old_pb2.py": OLD_MESSAGES, "new_pb2.py": newer})
    assert [(each.path.name, each.line) for each in api.migrate(".", modernize=True).left] == [("old_pb2.py", 2)]
