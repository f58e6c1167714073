"""A TODO never stops an import, and fails with the API's name when its code is used."""

import json
import subprocess
import sys
import textwrap

import pytest

from kit.command_line import run
from kit.modules import write_files
from kit.scripts import results_of
from unfluid.analysis.dialects import releases
from unfluid.codemods.migrations import migrate_text

HEADER = "import paddle.fluid as fluid\n"
RNN = "fluid.layers.lstm"
# Each defines `use`, which needs the leftover. Nothing else needs Paddle, so they run on this Python.
PLACES = {
    "function": f"{HEADER}def use(): return {RNN}()",
    "other_branch": f"{HEADER}def pick(old): return {RNN}() if old else 1\npick(False)\nuse = lambda: pick(True)",
    "local_import": f"def use():\n    {HEADER}    return {RNN}()",
    "from_import": "from paddle.fluid.layers import lstm as Net\ndef use(): return Net()",
    "dotted": f"import paddle.fluid\ndef use(): return paddle.{RNN}()",
    "star": "from paddle.fluid.layers import *\ndef use(): return lstm()",
    "alias": f"{HEADER}L = fluid.layers\ndef use(): return L.lstm()",
    "attempt": f"try:\n    {HEADER}except ImportError:\n    raise SystemExit\ndef use(): return {RNN}()",
    "optional": f"try:\n    {HEADER}except ImportError:\n    fluid = None\ndef use(): return {RNN}()",
    "class_attribute": f"{HEADER}class Op:\n    __op__ = {RNN}\n    made = {RNN}()\nuse = Op.__op__",
    "registry": f"import sys\n{HEADER}op = [{RNN}][0]\nuse = getattr(sys.modules[op.__module__], op.__name__)",
    "base": f"import abc\n{HEADER}class use({RNN}, abc.ABC):\n    def __init__(self): pass",
    "default": f"{HEADER}def use(net={RNN}()): return net.block()",
    "annotation": f"import typing\n{HEADER}def use(net: typing.Optional[{RNN}] = None) -> {RNN} | None: {RNN}()",
    "decorator": f"{HEADER}@{RNN}\ndef use(): pass",
    "called_decorator": f"{HEADER}@{RNN}(name='a')\ndef use(): pass",
    "table": f"{HEADER}NETS = {{'a': {RNN}(), 'b': [{RNN}]}}\ndef use(): return NETS['a'] + 1",
    "top_level_call": f"{HEADER}net = {RNN}()\nnet.block()\ndef use(): net.block()",
    "sum": f"{HEADER}kinds = ['a'] + {RNN}.kinds\ndef use(): return list(kinds)",
    "test": f"{HEADER}if {RNN}.old or {RNN}() > 1 or 1 in {RNN}(): raise SystemExit\ndef use(): return not {RNN}.old",
    "with": f"{HEADER}with {RNN}().block() as net:\n    pass\nuse = net",
    "loop": f"{HEADER}for _ in {RNN}.ops: 1 / 0\nfor _ in range({RNN}()): pass\ndef use(): list({RNN}.ops)",
    "unpacking": f"{HEADER}first, use = {RNN}()",
    "class_test": f"{HEADER}class A:\n    if {RNN}.old: pass\n    b = [not {RNN} for _ in 'a']\nuse = {RNN}",
    "public_alias": f"{HEADER}use = {RNN}",
    "exported": "from paddle.fluid.layers import lstm as use\n__all__ = ['use']",
    "branch": "if 1:\n    from paddle.fluid.layers import lstm as net\nelse:\n    net = 1\ndef use(): net()",
    "string": f'{HEADER}def use(): return f"{{{RNN}()}}"\nclass A:\n    b = lambda: f"{{paddle.fluid}}"',
}
USE_EACH = """
import importlib, json, sys
said = {}
for name in sys.argv[1:]:
    use = importlib.import_module("kit." + name).use
    try:
        use()
    except NotImplementedError as error:
        said[name] = str(error)
print(json.dumps(said))
"""


def todos(result):
    return sorted((each["path"], each["message"]) for each in json.loads(result.stdout)["findings"])


@pytest.mark.parametrize(
    "options", [("--paddle", "1.8.5"), ("--paddle", "2.4.2", "--target", "3"), ("--inline-helpers",)]
)
def test_a_leftover_fails_only_when_it_is_used(tmp_path, options):
    write_files(tmp_path, {"kit/__init__.py": "", **{f"kit/{name}.py": f"{code}\n" for name, code in PLACES.items()}})
    first = run("migrate", *options, "--jobs", "1", "--write", "--format", "json", tmp_path)
    written = {path: path.read_text() for path in tmp_path.rglob("*.py")}
    second = run("migrate", *options, "--jobs", "1", "--write", "--format", "json", tmp_path)

    assert (first.exit_code, second.exit_code) == (1, 1)
    assert todos(second) == todos(first)
    assert {path: path.read_text() for path in written} == written
    done = subprocess.run([sys.executable, "-c", USE_EACH, *PLACES], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert {name for name, message in json.loads(done.stdout).items() if RNN in message} == set(PLACES)


def test_a_script_stops_at_a_leftover_that_it_reaches():
    text = migrate_text(f"{HEADER}reached = True\n{RNN}()\n", "2.6", paddle="2.4.2").text
    with pytest.raises(NotImplementedError, match=RNN):
        exec(text, defined := {})
    assert defined["reached"]


def test_the_stand_in_for_an_import_goes_once_the_todo_is_settled():
    text = migrate_text(f"{HEADER}def f(x):\n    return fluid.layers.relu(x, wrong=1)\n", "2.6").text
    settled = migrate_text(text.replace(", wrong=1", ""), "2.6")
    assert not settled.findings
    assert "return F.relu(x)" in settled.text
    assert "fluid =" not in settled.text


def test_a_library_keeps_its_public_aliases(tmp_path):
    code = (
        f"{HEADER}act = fluid.layers.relu\n_act = fluid.layers.relu\nL = fluid.layers\nf = lambda x: L.abs(_act(x))\n"
    )
    write_files(tmp_path, {"kit/__init__.py": code})
    assert run("migrate", "--write", tmp_path).exit_code == 0
    assert (tmp_path / "kit/__init__.py").read_text().endswith("\nact = F.relu\nf = lambda x: paddle.abs(F.relu(x))\n")


def test_a_lost_export_is_left_to_do_until_its_comment_goes(tmp_path):
    write_files(tmp_path, {"kit/__init__.py": "from paddle.fluid.layers import fc\n", "kit/a.py": ""})
    first, second = (run("migrate", "--write", "--format", "json", tmp_path) for _ in range(2))
    assert (first.exit_code, second.exit_code) == (1, 1)
    assert todos(second)[0][1].startswith(todos(first)[0][1])


def migrated(code, paddle="2.4.2"):
    result = migrate_text(textwrap.dedent(code).lstrip("\n"), "2.6", paddle=paddle)
    assert not result.findings
    assert migrate_text(result.text, "2.6", paddle=paddle).text == result.text
    return result.text


def test_an_unused_import_of_a_removed_module_goes():
    assert migrated("import os\nimport paddle.compat as cpt\nfrom paddle import compat\n") == "import os\n"


@pytest.mark.paddle
@pytest.mark.parametrize(("target", "version"), [("2.6", "2.6.2"), ("3", "3.3.1")])
def test_importing_paddle_is_enough_for_every_moved_internal(tmp_path, target, version):
    successors = sorted(set(releases.recorded()["successors"][target].values()))
    write_files(tmp_path, {"reach.py": "\n".join(["import numpy, paddle", *successors, "print('RESULT reached')"])})
    assert results_of(version, tmp_path, "reach.py") == [["reached"]]


def test_paddle_stays_bound_when_its_only_import_goes():
    assert migrated("import paddle.fluid\npaddle.seed(1)\n") == "import paddle\npaddle.seed(1)\n"


OLD, NEW = "from paddle.fluid.layers.utils import flatten", "from paddle.utils import flatten"


@pytest.mark.parametrize(("first", "second"), [(OLD, NEW), (NEW, OLD)])
@pytest.mark.parametrize("caught", ["", " ImportError", " (ImportError, AttributeError)"])
def test_a_choice_between_versions_becomes_the_import_that_works(first, second, caught):
    code = f"try:\n    {first}  # why\nexcept{caught}:\n    {second}\nflatten(x)\n"
    assert migrated(code) == f"# why\n{NEW}\nflatten(x)\n"


def test_a_choice_that_does_more_stays_and_new_imports_go_outside_it():
    code = (
        f"try:\n    {OLD}\n    {HEADER}    old = True\nexcept ImportError:\n    {NEW}\nflatten(fluid.layers.abs(x))\n"
    )
    assert migrated(code) == "import paddle\n" + code.replace(f"    {HEADER}", "").replace(
        "fluid.layers.abs", "paddle.abs"
    )


@pytest.mark.parametrize("fallback", ["import paddle.base as fluid", "from paddle import fluid"])
def test_a_fallback_that_is_still_fluid_is_migrated(fallback):
    code = f"try:\n    {HEADER}except ImportError:\n    {fallback}\nfluid.layers.abs(x)\n"
    assert migrated(code) == "import paddle\npaddle.abs(x)\n"


def test_a_fallback_of_the_project_s_own_is_used_where_nothing_succeeds_the_import():
    code = "try:\n    from paddle.fluid.layers import lstm\nexcept ImportError:\n    lstm = dict\nlstm()\n"
    assert migrated(code) == code


def test_a_name_that_a_version_test_chooses_stays_bound():
    code = "if old:\n    from paddle.fluid import CPUPlace\nelse:\n    from mine import CPUPlace\nCPUPlace()\n"
    assert "    CPUPlace = paddle.CPUPlace\nelse:" in migrated(code)


@pytest.mark.parametrize(
    ("probe", "paddle", "answer"),
    [
        ("hasattr(fluid.layers, 'unbind')", "2.4.2", "True"),
        ("hasattr(fluid.layers, 'birnn')", "1.8.5", "False"),
        ("getattr(fluid.layers, 'birnn', None)", "1.8.5", "None"),
        ("getattr(fluid.layers, 'abs', None)(x)", "1.8.5", "paddle.abs(x)"),
    ],
)
def test_a_question_about_fluid_gets_the_answer_that_it_had(probe, paddle, answer):
    assert migrated(f"{HEADER}y = {probe}\n", paddle).endswith(f"y = {answer}\n")


def test_a_question_that_cannot_be_answered_warns_and_takes_the_default():
    result = migrate_text(f"{HEADER}y = getattr(fluid.framework, '_unheard_of', 3)\n", "2.6")
    assert len(result.findings) == 1
    with pytest.warns(UserWarning, match="fluid.framework._unheard_of"):
        exec(result.text, defined := {})
    assert defined["y"] == 3


def test_a_private_member_of_a_moved_class_is_not_taken_to_have_moved():
    code = (
        "from paddle.fluid.contrib.slim.quantization import QuantizationTransformPass\n"
        "TYPES = QuantizationTransformPass._supported_quantizable_op_type\n"
    )
    (finding,) = migrate_text(code, "2.6", paddle="2.2.2").findings
    assert "may lack this private member" in finding.message
