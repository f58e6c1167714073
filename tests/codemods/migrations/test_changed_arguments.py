"""Calls outside fluid that mean something else on a target. The examples of their rules run them."""

import pytest

from kit.modules import write_files
from kit.scripts import results_of
from unfluid.api import migrate

OPENING = "import paddle\nfrom paddle import nn\n"


@pytest.fixture
def migrated(tmp_path):
    def run(code, paddle="2.2.2", target="3"):
        write_files(tmp_path, {"a.py": OPENING + code})
        result = migrate(tmp_path, paddle=paddle, target=target, write=True)
        assert not result.errors and not migrate(tmp_path, paddle=paddle, target=target).changes
        return (tmp_path / "a.py").read_text().removeprefix(OPENING), result

    return run


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("nn.Embedding(4, 2, 0, True)", "nn.Embedding(4, 2, 0, sparse=True)"),
        ("nn.Dropout(p, (a or b), name='d')", "nn.Dropout(p, axis=a or b, name='d')"),
        ("paddle.uniform([2], max=top)", "paddle.uniform([2], max=top, min=-1.0)"),
        ("paddle.uniform([2], 'float32', 0)", "paddle.uniform([2], 'float32', 0)"),
        ("paddle.zeros([2]).uniform_(max=2)", "paddle.zeros([2]).uniform_(max=2, min=-1.0)"),
        ("nn.Linear(2, 2).weight.uniform_(0, 1)", "nn.Linear(2, 2).weight.uniform_(0, 1)"),
        ("paddle.ones([2]).cumprod(0, 'float64')", "paddle.ones([2]).cumprod(0, dtype='float64')"),
        ("paddle.Tensor.cumprod(t, 0)", "paddle.Tensor.cumprod(t, 0)"),
        ("paddle.Tensor.cumprod(t, 0, 'float64')", "paddle.Tensor.cumprod(t, 0, dtype='float64')"),
        ("paddle.Tensor.uniform_(t)", "paddle.Tensor.uniform_(t, min=-1.0)"),
        ("nn.Embedding(4, 2, sparse=True)", "nn.Embedding(4, 2, sparse=True)"),
    ],
)
def test_a_call_keeps_its_meaning_on_3(migrated, old, new):
    text, result = migrated(f"made = {old}\n")
    assert (text, result.exit_code) == (f"made = {new}\n", 0)


def test_a_call_that_did_not_change_for_the_target_stays(migrated):
    code = "made = nn.Embedding(4, 2, 0, True), paddle.uniform([2])\n"
    assert migrated(code, target="2.6")[0] == code


@pytest.mark.parametrize("arguments", ["x, use_calc_stream=True", "x, 0, None, True", "*given, use_calc_stream=True"])
def test_an_argument_that_is_gone_is_left_to_do(migrated, arguments):
    _, result = migrated(f"paddle.distributed.all_reduce({arguments})\n", target="2.6")
    assert ["no argument `use_calc_stream`" in each.message for each in result.left] == [True]


@pytest.mark.parametrize(
    ("call", "advice"),
    [("nn.Dropout(*given)", "from `axis` on"), ("paddle.uniform(**given)", "`min=-1.0`"), ("nn.Dropout(**given)", "")],
)
def test_unpacked_arguments_get_a_note_where_nothing_would_raise(migrated, call, advice):
    _, result = migrated(f"made = {call}\n")
    assert [advice in each.message for each in result.notes] == ([True] if advice else [])


@pytest.mark.parametrize(
    ("call", "advice"),
    [("weight.uniform_()", "`min=-1.0`"), ("weight.uniform_(0, 1)", ""), ("np.ones(2).cumprod(0, 'float64')", "")],
)
def test_a_method_of_what_may_be_no_tensor_stays(migrated, call, advice):
    code = f"import numpy as np\n@paddle.no_grad()\ndef start(weight):\n    return {call}\n"
    text, result = migrated(code)
    assert text == code
    assert [advice in each.message for each in result.notes] == ([True] if advice else [])


@pytest.mark.parametrize(
    ("caller", "new", "notes"),
    [
        (f"{OPENING}start(paddle.zeros([2]))", "uniform_(min=-1.0)", 0),
        (f"{OPENING}nn.Linear(2, 2).apply(start)", "uniform_()", 1),
        ("import torch\nstart(torch.zeros([2]))", "uniform_()", 0),
    ],
)
def test_a_method_is_seen_in_a_file_that_imports_nothing(tmp_path, caller, new, notes):
    files = {"a.py": f"from b import start\n{caller}\n", "b.py": "def start(weight):\n    weight.uniform_()\n"}
    write_files(tmp_path, files)
    result = migrate(tmp_path, paddle="2.4.2", target="3", write=True)
    assert (tmp_path / "b.py").read_text() == f"def start(weight):\n    weight.{new}\n"
    assert ["`min=-1.0`" in each.message for each in result.notes] == [True] * notes


@pytest.mark.parametrize("target", ["2.6", "3"])
@pytest.mark.parametrize("call", ["paddle.shuffle(x)", "paddle.io.load_program_state('a')", "paddle.load('a')"])
def test_what_only_the_beta_had_is_left_to_do(migrated, call, target):
    _, result = migrated(f"place = paddle.fluid.CPUPlace()\nmade = {call}\n", paddle="2.0.0b0", target=target)
    assert [each.line for each in result.left] == [4]


LOADING = "loaded = paddle.jit.load('net')\n"


@pytest.mark.parametrize(
    ("use", "target", "counts"),
    [
        ("loaded(x)", "2.6", (0, 0)),
        ("student(loaded(x)).backward()", "2.6", (0, 1)),
        ("make_optimizer(loaded.parameters()); loaded(x).backward()", "2.6", (1, 0)),
        ("make_optimizer(loaded.parameters()); loaded(x).backward()", "3", (0, 1)),
        ("paddle.fluid.io.save_inference_model('net', ['x'], [y], exe)", "3", (1, 0)),
    ],
)
def test_what_a_loaded_model_cannot_do_is_said(migrated, use, target, counts):
    _, result = migrated(f"{LOADING}{use}\n", target=target)
    assert tuple(sum("jit.load" in each.message for each in found) for found in (result.left, result.notes)) == counts


def test_a_second_run_keeps_the_todo_of_fluids_own_load(migrated):
    exporting = "paddle.fluid.io.save_inference_model('net', ['x'], [y], exe)\n"
    _, result = migrated(f"{exporting}loaded = paddle.fluid.dygraph.jit.load('net')\n")
    assert ["jit.load" in each.message for each in result.left] == [True]


@pytest.mark.paddle
@pytest.mark.parametrize(("version", "trains"), [("2.4.2", True), ("2.6.2", False)])
def test_a_loaded_model_gets_no_gradient_on_2_6(tmp_path, version, trains):
    script = "paddle.jit.save(nn.Linear(3, 2), 'net', [paddle.static.InputSpec([None, 3])])\n" + LOADING
    script += "loaded.train()\nloaded(paddle.ones([2, 3])).mean().backward()\n"
    write_files(tmp_path, {"a.py": f"{OPENING}{script}print('RESULT', loaded.parameters()[0].grad is not None)\n"})
    assert results_of(version, tmp_path, "a.py") == [[str(trains)]]
