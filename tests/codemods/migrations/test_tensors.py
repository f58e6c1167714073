"""Which form tensor operations take. That each form computes the same is the differential test's job."""

import textwrap
from pathlib import Path

import pytest

from kit.modules import load
from unfluid.analysis.program.project import Project
from unfluid.codemods.migrations import EXAMPLE_IMPORTS, migrate_module, migrate_text
from unfluid.sources.source import Source

STATIC = """
x = fluid.data('x', [None, 6])
img = fluid.data('img', [None, 3, 8, 8])
flat = fluid.data('flat', [None])
ids = fluid.data('ids', [None, 1], 'int64')
"""
DYGRAPH = """
fluid.dygraph.enable_dygraph()
x = layers.reshape(fluid.dygraph.to_variable(batch), [-1, 6])
"""


def migrated(code, target="2.6", setting=STATIC):
    text = f"{EXAMPLE_IMPORTS}{setting}# here\n{textwrap.dedent(code).strip()}\n"
    return migrate_text(text, target).text.partition("# here\n")[2].strip()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("layers.elementwise_mul(img, flat, axis=0)", "paddle.multiply(img, flat.unsqueeze([1, 2, 3]))"),
        ("layers.elementwise_mul(other, flat, axis=0)", "paddle.multiply(*_aligned(other, flat, axis=0))"),
        ("layers.elementwise_add(x, other, act='relu')", "F.relu(paddle.add(x, other))"),
        ("layers.reduce_sum(x, -1)", "paddle.sum(x, axis=-1)"),
        ("layers.reduce_sum(other, 1)", "paddle.sum(other, axis=1)"),
        ("layers.reduce_sum(other, -1)", "paddle.atleast_1d(paddle.sum(other, axis=-1))"),
        ("layers.reduce_max(flat, 0)", "paddle.max(flat, axis=0).reshape([1])"),
        ("layers.matmul(x, other)", "paddle.matmul(x, other)"),
        ("_, best = layers.topk(x, 1)", "_, best = paddle.topk(x, 1)"),
        ("layers.shape(x)[1] / 2", "paddle.shape(x)[1:2] // 2"),
        ("layers.reshape(x, [layers.shape(x)[0], 2, 3])", "paddle.reshape(x, [paddle.shape(x)[0], 2, 3])"),
        ("ids /= 2", "ids = _divide_keeping_dtype(ids, 2)"),
        ("x - flat", "x - flat.unsqueeze(-1)"),
        ("flat - x", "flat.unsqueeze(-1) - x"),
        ("flat - other", "_batchwise(flat, '-', other)"),
        ("ids *= other", "ids = _batchwise(ids, '*', other)"),
        ("other == layers.argmax(scores, 1)", "_batchwise(other, '==', paddle.argmax(scores, axis=1))"),
        ("layers.reshape(x, [-1, 2], inplace=True)\nuse(x)", "x = paddle.reshape(x, [-1, 2])\nuse(x)"),
        ("y = layers.reshape(x, [-1], inplace=True)\nuse(x)", "y = paddle.reshape(x, [-1])\nx = y\nuse(x)"),
        ("y = layers.reshape(x, [-1], inplace=True)\nuse(y)", "y = paddle.reshape(x, [-1])\nuse(y)"),
    ],
)
def test_static_forms(before, after):
    assert migrated(before) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x * ids", "x * ids.astype('float32')"),
        ("x *= ids", "x *= ids.astype('float32')"),
        ("layers.elementwise_div(x, other)", "paddle.divide(x, other)"),
        ("layers.elementwise_div(one, other)", "_divide_keeping_dtype(one, other)"),
        (
            "mask = x if flag else None\ny = 1 if mask else 0",
            "mask = x if flag else None\ny = 1 if mask is not None else 0",
        ),
    ],
)
def test_forms_for_paddle_3(before, after):
    assert migrated(before, "3") == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("float(layers.mean(x))", "float(paddle.mean(x).item())"),
        ("print('%s %f' % (x.numpy(), loss.numpy()))", "print('%s %f' % (x.numpy(), loss.numpy().item()))"),
        ("log.info('%d: %f', step, loss.numpy())", "log.info('%d: %f', step, loss.numpy().item())"),
        ("float(layers.mean(x)[0])", "float(paddle.mean(x).reshape([1])[0])"),
    ],
)
def test_dygraph_forms(before, after):
    assert migrated(before, setting=DYGRAPH) == after


@pytest.mark.parametrize("target", ["2.6", "3"])
@pytest.mark.parametrize(
    "code",
    [
        "rate = steps / 2 + total // size % 3",
        "name = 'block_%d' % index + prefix % x",
        "y = x / 2 + x * 2.0 - x[0] + x[:, 1:]",
        "parts = [x] * 2 + others",
        "y = x * other + img * other, flat * flat",
        "width = x.shape[1] // 2",
        "value = float(text) + float(loss.numpy()[0])",
        "table = {x: 1}\nvalue = table[x]",
        "if verbose and not steps:\n    pass",
    ],
)
def test_other_python_is_left_alone(code, target):
    assert migrated(code, target) == code


@pytest.mark.parametrize(("value", "is_noted"), [("float('-inf')", True), ("-np.inf", True), ("-INF", False)])
def test_an_infinite_fill_value_is_noted(value, is_noted):
    notes = migrate_text(f"{EXAMPLE_IMPORTS}layers.fill_constant([1], 'float32', {value})\n", "2.6").notes
    assert bool(notes) == is_noted


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_a_second_run_changes_nothing_while_fluid_is_left(target):
    code = """
    ids = layers.data('ids', [1], dtype='int64')
    x = layers.data('x', [6])
    y = ids / 2, ids % 3, ids // other, x * ids, other * (x > 0), x[0, 1], x[0][step], x[ids], other[0] * x[:, 0]
    if x:
        print(float(x.numpy()))
    """

    def run(text):
        module = Project().add(Source(Path("example.py").absolute(), text))
        kept = {number for number, line in enumerate(text.split("\n"), 1) if "layers.data" in line}
        return migrate_module(module, target, skip=lambda line, _: line in kept).text

    once = run(EXAMPLE_IMPORTS + textwrap.dedent(code))
    assert "_divide_keeping_dtype(ids, 2)" in once
    assert run(once) == once


@pytest.mark.parametrize(
    ("call", "is_divided_as_integers"),
    [
        ("net.Ages().bucket(ids)", True),
        ("net.Ages()(ids)", True),
        ("net.bucket(age=ids)", True),
        ("net.bucket(x)", False),
    ],
)
def test_dtypes_are_taken_from_callers_in_other_files(tmp_path, call, is_divided_as_integers):
    net = f"""{EXAMPLE_IMPORTS}
def bucket(age):
    return layers.abs(age / 10)
class Ages:
    def bucket(self, age):
        return age / 10
    def __call__(self, age):
        return age / 10
"""
    module = load(
        tmp_path, net, {"train.py": f"from model import net\n{EXAMPLE_IMPORTS}{STATIC}{call}\n"}, "model/net.py"
    )
    text = migrate_module(module, "2.6").text
    assert ("_divide_keeping_dtype(age, 10)" in text) == is_divided_as_integers


@pytest.mark.parametrize(("dtype", "is_noted"), [("kinds[0]", True), ("'float32'", False)])
def test_a_division_is_noted_only_where_an_input_hides_its_dtype(dtype, is_noted):
    code = f"{EXAMPLE_IMPORTS}inputs = [fluid.data('x', [None], {dtype})]\nhalf = inputs.pop()\nhalf = half / 2\n"
    notes = migrate_text(code, "2.6").notes
    assert [note.line for note in notes if "dtype cannot be seen" in note.message] == [7] * is_noted


@pytest.mark.parametrize(
    ("declaration", "is_noted"),
    [
        ("fluid.data('reward', [None])", True),
        ("layers.data('reward', [])", True),
        ("layers.data('reward', [1])", False),
        ("fluid.data('lengths', [None], 'int64')", False),
    ],
)
def test_a_float_input_with_only_a_batch_axis_is_noted(declaration, is_noted):
    notes = [note.message for note in migrate_text(f"{EXAMPLE_IMPORTS}learn({declaration})\n", "2.6").notes]
    assert any("line 5 has only a batch axis" in note for note in notes) == is_noted


@pytest.mark.parametrize(
    "call",
    [
        "layers.elementwise_add(x, flat, axis={})",
        "layers.elementwise_add(x, x, act={})",
        "layers.strided_slice(x, [0], [0], [1], strides={})",
        "layers.mul(x, x, x_num_col_dims={})",
        "layers.reduce_sum(x, dim={})",
        "layers.flatten(x, axis={})",
        "layers.dropout(x, 0.5, dropout_implementation={})",
        "fluid.nets.simple_img_conv_pool(img, 2, 3, 2, 2, pool_type={})",
        "fluid.nets.img_conv_group(img, [2], 2, pool_type={})",
        "helper = fluid.layer_helper.LayerHelper('a', act={})\nhelper.append_activation(x)",
    ],
)
@pytest.mark.parametrize("value", ["1.5", "['a']"])
def test_a_literal_of_the_wrong_type_is_passed_on(call, value):
    assert value in migrated(call.format(value))


LAYER = f"{DYGRAPH}net = fluid.dygraph.Linear(6, 2)\n"


@pytest.mark.parametrize(
    "code",
    [
        "hidden = net(x).detach()\noptimizer.minimize(loss)\nuse(hidden)",
        "row = net.weight[0]\nuse(row)\noptimizer.minimize(loss)",
        "for batch in data:\n    row = net.weight[0]\n    use(row)\n    optimizer.minimize(loss)",
        "total = net.weight[0] * 2\noptimizer.minimize(loss)\nuse(total)",
        "first = net.parameters()[0]\noptimizer.minimize(loss)\nuse(first)",
        "weight = net.state_dict()[name]\noptimizer.minimize(loss)\nuse(weight)",
    ],
)
def test_a_view_that_no_update_can_reach_is_not_copied(code):
    assert migrated(code, setting=LAYER) == code


@pytest.mark.parametrize(
    "code",
    [
        "self.anchor = net.weight[0]{}",
        "row = net.weight[0]{}\nfor batch in data:\n    use(row)\n    optimizer.minimize(loss)",
        "row = net.weight[0]{}\ntrainer.train_epoch()\nuse(row)",
        "def snapshot(weight):\n    return weight.detach(){}",
        "old = x.detach(){}\nx.set_value(batch)",
    ],
)
def test_a_view_that_would_follow_an_update_is_copied(code):
    assert migrated(code.format(""), setting=LAYER) == code.format(".clone()")
