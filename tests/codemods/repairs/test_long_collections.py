"""Long collections are followed while that is cheap. Giving one up invents no fault and cuts no gradient."""

import pytest

from kit.modules import load
from kit.variants import faults_in
from unfluid.analysis.flow.entries import trace_of

HEADER = """\
import paddle.fluid as fluid
from paddle.fluid import layers
program = fluid.default_main_program()
h = x = fluid.data("x", [4, 3], "float32")
"""
MINIMIZE = "fluid.optimizer.SGD(0.1).minimize(layers.mean(h))\n"
LAYER = "h = layers.fc(h, 3)\n"
LONG = 1000
STOPS = {"STOP", "STOP_COPY", "STOP_RESULT"}

# What is set up once, and the lines that are repeated. `#` stands for the number of the repeat.
WHOLE_USES = {
    "list": ("held = [ITEMS]\n", "h = h + layers.sums(held)\n"),
    "slices": ("held = [ITEMS]\n", "h = h + layers.sums(held[:#])\n"),
    "either list": ("held = [ITEMS] if input() else [x]\n", "h = h + layers.sums(held)\n"),
    "list in a dict": ("held = {'all': [ITEMS]}\n", "print(held)\n"),
    "dict": ("held = {}\n", LAYER + "held['k#'] = h\nprint(held)\n"),
    "unknown key": ("held = {}\n", LAYER + "held['k#'] = h\nprint(held[input()])\n"),
    "program's parameters": ("", LAYER + "print(program.all_parameters())\n"),
    "layer's parameters": ("net = fluid.dygraph.Layer()\n", "net.l# = fluid.dygraph.Linear(3, 3)\nnet.parameters()\n"),
    "sequential": ("net = fluid.dygraph.Sequential(ITEMS)\n", "net(x)\n"),
}


def repeated(text, count):
    return "".join(text.replace("#", str(number)) for number in range(count))


def used_whole(kind):
    setup, lines = WHOLE_USES[kind]
    item = "fluid.dygraph.Linear(3, 3), " if kind == "sequential" else "layers.fc(x, 3), "
    return setup.replace("ITEMS", item * LONG) + repeated(lines, LONG)


@pytest.mark.parametrize("kind", WHOLE_USES)
def test_a_collection_used_whole_on_every_line_is_given_up(kind, tmp_path):
    code = "normed = layers.batch_norm(x)\n" + used_whole(kind) + "h = normed\n" + MINIMIZE
    trace = trace_of(load(tmp_path, HEADER + code))
    assert trace.has_gaps
    assert sum(len(op.operands) for op in trace.ops) < LONG * LONG / 2
    assert [fault.finding.rule for fault in faults_in(tmp_path)] == ["batch-norm-input"]


def test_a_long_dict_that_is_used_by_key_is_followed(tmp_path):
    lines = "held['k#'] = layers.fc(held['data'], 3)\n"
    code = "held = {'data': x}\n" + repeated(lines, LONG) + "h = layers.batch_norm(held['data'])\n" + MINIMIZE
    assert not trace_of(load(tmp_path, HEADER + code)).has_gaps
    assert [fault.finding.rule for fault in faults_in(tmp_path)] == ["batch-norm-input"]


def test_a_long_list_of_data_leaves_no_gap(tmp_path):
    code = "samples = []\n" + repeated("samples.append({'image': [[#, 0]], 'name': input()})\n", LONG)
    assert not trace_of(load(tmp_path, HEADER + code + MINIMIZE)).has_gaps


def test_the_parameters_of_a_large_model_are_followed(tmp_path):
    trace = trace_of(load(tmp_path, HEADER + LAYER * LONG + "print(program.all_parameters())\n" * 10 + MINIMIZE))
    assert not trace.has_gaps
    assert sum(tensor.is_read for op in trace.ops for tensor in op.outputs) == 2 * LONG


def test_a_flag_set_through_a_collection_that_was_given_up_is_no_fault(tmp_path):
    code = f"held = [x, {'layers.fc(x, 3), ' * LONG}]\n" + "print(held)\n" * LONG
    load(tmp_path, HEADER + code + "held[0].stop_gradient = False\nh = layers.batch_norm(x)\n" + MINIMIZE)
    assert faults_in(tmp_path) == []


HIDINGS = {
    "given up": f"held = [{'-x, ' * LONG} learned]\n" + "print(held)\n" * LONG,
    "appended": "held = []\n" + "held.append(x)\n" * 300 + "held.append(learned)\nheld.append(x)\n",
    "concatenated": f"held = [{'x, ' * 300}] + [learned]\n",
    "beside an item that was replaced": "held = [learned, x]\nheld[int(input())] = x\n",
    "one of many": f"held = [[{'-x, ' * 200} learned][int(input())]]\n",
    "late in a long loop": f"held = []\nfor item in [{'-x, ' * 200} learned]:\n"
    " for a in range(6):\n  for b in range(6):\n   -x\n held.append(item)\n",
}


@pytest.mark.parametrize("hiding", HIDINGS.values(), ids=HIDINGS)
def test_a_gradient_through_an_item_that_is_not_followed_is_not_cut(hiding, tmp_path):
    code = """
def tiled(cells):
    return layers.cast(layers.expand(cells, [1, 2]), "float32")
learned = tiled(layers.cast(layers.fc(x, 1), "int32"))
h = tiled(layers.cast(x, "int32"))
"""
    load(tmp_path, HEADER + code + hiding + MINIMIZE + "h = layers.sums(held)\n" + MINIMIZE)
    (fault,) = faults_in(tmp_path)
    assert not STOPS & {repair.action.name for repair in fault.repairs}


def test_a_call_on_an_item_that_is_not_followed_is_not_harmed(tmp_path):
    code = f"""
def tiled(cells):
    return layers.cast(layers.expand(cells, [1, 2]), "float32")
data, learned = layers.cast(x, "int32"), layers.cast(layers.fc(x, 1), "int32")
h = layers.sums([tiled(cells) for cells in [{"data, " * 300}] + [learned]])
"""
    load(tmp_path, HEADER + code + MINIMIZE)
    (fault,) = faults_in(tmp_path)
    assert not STOPS & {repair.action.name for repair in fault.repairs}
