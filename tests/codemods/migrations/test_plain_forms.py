"""Where the plain modern form is equal, it is the one that is written."""

import re
from pathlib import Path

import pytest

from kit.modules import write_files
from kit.snippets import HEADER, migrated
from unfluid.api import migrate
from unfluid.codemods.migrations import migrate_text


def test_the_only_guard_of_a_script_gives_way_to_the_device():
    text = migrated("with fluid.dygraph.guard(fluid.CPUPlace()):  # all\n    if 1:\n        fluid.dygraph.Layer()\n")
    assert text.endswith('paddle.set_device("cpu")  # all\nif 1:\n    paddle.nn.Layer()\n')


@pytest.mark.parametrize(
    "code",
    [
        "for _ in range(2):\n    with fluid.dygraph.guard():\n        print(1)\n",
        "with fluid.dygraph.guard():\n    print(1)\nwith fluid.dygraph.guard():\n    print(2)\n",
        "with fluid.dygraph.guard():\n    print(1)\nfluid.Executor(fluid.CPUPlace()).run()\n",
        "with fluid.dygraph.guard():\n    if 1:\n   \t    print(1)\n",
        "with fluid.dygraph.guard():\n    print('''a\n    b''')\n",
    ],
)
def test_a_guard_stays_where_its_end_or_its_indent_matters(code):
    assert "with paddle.base.dygraph.guard():" in migrated(code)


CHOOSING = "def main():\n    {}\n    with fluid.dygraph.guard(place):\n        fluid.dygraph.Layer()\nmain()\n"


@pytest.mark.parametrize(
    ("choice", "switch"),
    [
        ("place = fluid.CUDAPlace(0) if gpu else fluid.CPUPlace()", 'paddle.set_device("gpu:0" if gpu else "cpu")'),
        ("place = fluid.CUDAPlace(first + rank())", 'paddle.set_device("gpu:%d" % (first + rank()))'),
        ("place = fluid.CPUPlace()\n    if gpu: place = fluid.CUDAPlace(1)", 'paddle.set_device("gpu:1")'),
    ],
)
def test_the_device_is_set_where_the_place_of_the_only_guard_is_chosen(choice, switch):
    text = migrated(CHOOSING.format(choice))
    assert f"place = {switch}\n    paddle.disable_static()\n    paddle.nn.Layer()\n" in text and "Place" not in text


@pytest.mark.parametrize(
    "choice",
    [
        "cpu, gpu = fluid.CPUPlace(), fluid.CUDAPlace(0)\n    place = gpu if use_gpu else cpu",
        "place, spare = fluid.CUDAPlace(0), fluid.CPUPlace()\n    if slow: place = spare",
        "place = fluid.CUDAPlace(0) if gpu else fluid.cpu_places()[0]",
    ],
)
def test_a_place_that_need_not_be_the_last_one_made_is_set_by_the_helper(choice):
    text = migrated(CHOOSING.format(choice))
    assert "_use_dygraph(place)" in text and "= paddle.set_device" not in text


@pytest.mark.parametrize("target", ["2.6", "3"])
@pytest.mark.parametrize("place", ["", "fluid.CPUPlace()", "fluid.CUDAPlace(0)"])
def test_a_script_that_lost_its_guard_stays_dygraph_code_in_a_later_run(target, place):
    once = migrated(f"with fluid.dygraph.guard({place}):\n    x = fluid.layers.ones([2], 'float32')\n", target)
    later = migrate_text(f"{once}import paddle.fluid as fluid\nprint(fluid.layers.relu(x))\n", target)
    assert "guard" not in once and "enable_static" not in later.text


def test_an_argument_that_the_user_wrote_stays_at_its_default():
    assert "beta2=0.999" in migrated("optimizer = fluid.optimizer.Adam(0.1, beta2=0.999)\n")


NET = """
class Net(fluid.dygraph.Layer):
    def __init__(self):
        super().__init__()
        self.fc = fluid.dygraph.Linear(3, 3, act='relu')

    def forward(self, x):
        return self.fc(x)
{}
with fluid.dygraph.guard():
    print(Net().fc.weight)
"""


def test_a_file_of_layers_says_nn_and_activates_where_it_calls():
    text = migrated(NET.format(""))
    assert "import paddle.nn as nn\n" in text and "class Net(nn.Layer):" in text
    assert "self.fc = nn.Linear(3, 3)\n" in text and "return F.relu(self.fc(x))" in text


@pytest.mark.parametrize(
    "other_use",
    [
        "def head(net, x):\n    return net.fc(x)",
        "def apply(net, x):\n    return [layer(x) for layer in net.sublayers()]",
        "class Deeper(Net):\n    def forward(self, x):\n        return self.fc(self.fc(x))",
        "class Other(Net):\n    def replace(self, layer):\n        self.fc = layer",
        "    def layers(self):\n        return [self.fc]",
        "def head(net, name, x):\n    return getattr(net, name)(x)",
    ],
)
def test_a_sublayer_that_may_be_called_elsewhere_keeps_its_activation(other_use):
    text = migrated(NET.format(other_use))
    assert "with_activation(nn.Linear(3, 3), F.relu)" in text and "F.relu(" not in text


def test_a_lookup_in_the_options_does_not_keep_an_activation_in_its_layer():
    lookup = "import argparse\nprint(getattr(argparse.ArgumentParser().parse_args(), input()))"
    assert "return F.relu(self.fc(x))" in migrated(NET.format(lookup))


def test_a_sublayer_that_is_left_keeps_its_activation_for_the_next_run():
    text = migrated(NET.format("").replace("Linear(3, 3, act", "Conv2D(3, 3, 3, unknown=1, act"))
    assert "act='relu'" in text and "F.relu" not in text


@pytest.mark.parametrize(
    ("other", "base"), [("from net import Net", "nn.Layer"), ("import nn\nfrom net import *", "paddle.nn.Layer")]
)
def test_nn_is_not_imported_where_it_could_shadow_another(tmp_path, other, base):
    (tmp_path / "net.py").write_text(HEADER + "class Net(fluid.dygraph.Layer):\n    pass\n")
    (tmp_path / "train.py").write_text(other + "\n")
    [change] = migrate(tmp_path).changes
    assert f"class Net({base}):" in change.after.decode()


GUARDS = """
for _ in range(2):
    with fluid.dygraph.guard({}){}:
        fluid.dygraph.Linear(1, 1)
"""


@pytest.mark.parametrize("second_item", ["", ", fluid.unique_name.guard()"])
def test_a_repeated_guard_only_starts_names_afresh(second_item):
    text = migrated(GUARDS.format("fluid.CPUPlace()", second_item))
    assert '    paddle.set_device("cpu")\n    with paddle.utils.unique_name.guard():\n' in text


@pytest.mark.parametrize("line", ["fluid.layers.dropout(x, 0.5)", "paddle.enable_static()", "import a_model_zoo"])
def test_a_repeated_guard_stays_where_it_may_do_more(line):
    assert "paddle.base.dygraph.guard(" in migrated(f"import paddle\n{line}" + GUARDS.format("fluid.CPUPlace()", ""))


MODEL = """
class Block(fluid.dygraph.Layer):
    def forward(self, x):
        return fluid.layers.dropout(x, 0.5)
class Net(fluid.dygraph.Layer):
    def __init__(self):
        super().__init__()
        {}
"""
SWITCHING = """
def evaluate(model):
    model.eval()
with fluid.dygraph.guard():
    net = Net()
    evaluate(net)
    {}
"""
REGISTERED = "self.block = Block()"


@pytest.mark.parametrize(
    "holding",
    [REGISTERED, "self.all = [self.add_sublayer('a', Block())]", "self.b = fluid.dygraph.Sequential(Block())"],
)
def test_dropout_obeys_its_own_layer_if_the_one_model_holds_that(holding):
    assert "training=self.training" in migrated(MODEL.format(holding) + SWITCHING.format("net.train()"))


@pytest.mark.parametrize(
    ("holding", "then"),
    [
        ("self.blocks = [Block()]", ""),
        ("self.make = Block", ""),
        (REGISTERED, "other = Net()"),
        (REGISTERED, "Block()(x)"),
        (REGISTERED, "net.block.train()"),
        (REGISTERED, "unseen.train()"),
        (REGISTERED, "callbacks = [net.block.train]"),
        (REGISTERED, "net.training = True"),
        (REGISTERED, "with fluid.dygraph.no_grad(): net(x)"),
        (REGISTERED, "import a_trainer"),
        (REGISTERED, "class Wider(Block): pass\n    blocks = [Wider()]"),
    ],
)
def test_dropout_obeys_the_last_switch_wherever_its_own_layer_may_not(holding, then):
    text = migrated(MODEL.format(holding) + SWITCHING.format(then))
    assert "dropout_is_on()" in text and "self.training" not in text


def test_dropout_obeys_the_last_switch_in_a_class_that_shadows_its_base():
    model = "from numpy import *\nclass Net(Net, fluid.dygraph.Layer):\n"
    forward = "    def forward(self, x):\n        return fluid.layers.dropout(x, 0.5)\n"
    text = migrated(model + forward + SWITCHING.format(""))
    assert "dropout_is_on()" in text and "self.training" not in text


@pytest.mark.parametrize(
    ("files", "is_plain"),
    [
        ({}, True),
        ({"__init__.py": ""}, False),
        ({"two.py": "from model import Net\nfor net in (Net(), Net()):\n    net.eval()\n"}, False),
        ({"library.py": "from model import Net\n"}, False),
    ],
)
def test_dropout_is_judged_by_every_script_that_imports_its_layer(tmp_path, files, is_plain):
    script = HEADER + "from model import Net\n" + SWITCHING.format("")
    write_files(tmp_path, {"model.py": HEADER + MODEL.format(REGISTERED), "train.py": script, **files})
    migrate(tmp_path, write=True)
    assert ("self.training" in (tmp_path / "model.py").read_text()) == is_plain


@pytest.mark.parametrize(("line", "is_plain"), [("", True), ("fluid.layers.dropout(x, 0.5)", False)])
def test_no_grad_restores_the_switch_only_for_a_program_that_obeys_it(line, is_plain):
    text = migrated(f"with fluid.dygraph.guard():\n    with fluid.dygraph.no_grad():\n        net.eval()\n    {line}\n")
    assert ("no_grad_restoring_dropout" not in text) == is_plain


LOOP = """
with fluid.dygraph.guard():
    net = fluid.dygraph.Linear(1, 1)
    sgd = fluid.optimizer.SGD(fluid.layers.piecewise_decay({boundaries}, [0.1, 0.01]), {parameters})
    for loss in losses:
        loss.backward()
        sgd.minimize(loss)
        net.clear_gradients()
    {then}
"""


def loop(boundaries="[2]", parameters="net.parameters()", then=""):
    return migrated(LOOP.format(boundaries=boundaries, parameters=parameters, then=then))


def test_a_loop_in_sight_steps_a_stock_scheduler():
    text = loop()
    assert "scheduler = paddle.optimizer.lr.PiecewiseDecay([2], [0.1, 0.01])\n" in text
    assert "    sgd.step()\n    scheduler.step()\n    sgd.clear_grad()\n" in text


@pytest.mark.parametrize(
    "change",
    [
        {"then": "train(sgd)"},
        {"then": "sgd.set_dict(state)"},
        {"then": "print(sgd.current_step_lr())"},
        {"then": "sgd = other"},
        {"boundaries": "unseen"},
    ],
)
def test_a_schedule_steps_itself_if_anything_else_may_use_it(change):
    text = loop(**change)
    assert "_PiecewiseSchedule(" in text and "scheduler.step()" not in text


def test_a_layer_is_still_cleared_if_its_optimizer_has_only_some_of_its_parameters():
    assert "net.clear_gradients()" in loop(parameters="[net.bias]")


def test_an_optimizer_that_may_be_a_wrapper_keeps_minimize():
    assert "sgd.minimize(loss)" in migrated(
        LOOP.replace("    for", "    sgd = wrap(sgd)\n    for").format(
            boundaries="[2]", parameters="net.parameters()", then=""
        )
    )


LOADING = """
def load(net, folder):
    weights, _ = fluid.load_dygraph({path})
    net.set_dict(weights)
with fluid.dygraph.guard():
    net = fluid.dygraph.Linear(1, 1)
    {call}
"""


def test_weights_are_loaded_by_paddle_alone():
    text = migrated(LOADING.format(path="folder + '/best'", call="load(net, 'run')"))
    assert "weights = paddle.load(folder + '/best' + '.pdparams')\n    net.set_state_dict(weights)" in text


@pytest.mark.parametrize("path", ["folder", "folder + '/best.pdparams'", "'best' + folder"])
def test_a_path_that_may_have_its_suffix_is_loaded_by_the_helper(path):
    assert f"_load_states({path})" in migrated(LOADING.format(path=path, call="load(net, input())"))


def test_a_load_whose_error_is_caught_still_raises_it():
    call = "try:\n        load(net, 'run')\n    except RuntimeError:\n        pass"
    text = migrated(LOADING.format(path="'best'", call=call))
    assert "_load_states('best')" in text and "_restore_state(net, weights)" in text


NORMALIZING = """
class Block(fluid.dygraph.Layer):
    def __init__(self, act=None):
        super().__init__()
        self.norm = fluid.dygraph.BatchNorm(3, act=act)
with fluid.dygraph.guard():
    blocks = Block(), Block('relu'), {}
"""


@pytest.mark.parametrize(
    ("other", "is_plain"), [("1", True), ("Block('leaky_relu')", False), ("Block(**more)", False), ("Block", False)]
)
def test_batch_norm_applies_its_own_activation_if_every_caller_names_one_that_it_knows(other, is_plain):
    assert ("nn.BatchNorm(3, act=act)" in migrated(NORMALIZING.format(other))) == is_plain


def test_a_project_has_private_names_in_its_support_module_alone(tmp_path):
    code = HEADER + "def fill(array):\n    return fluid.create_lod_tensor(array, [[1]], fluid.CPUPlace())\n"
    write_files(tmp_path, {"a.py": code, "b.py": code})
    migrate(tmp_path, write=True)
    assert "paddle_support.create_lod_tensor(array" in (tmp_path / "a.py").read_text()
    assert "create_lod_tensor = paddle.base.create_lod_tensor" in (tmp_path / "paddle_support.py").read_text()
    assert not migrate(tmp_path).changes


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_the_dygraph_samples_have_no_private_name_and_most_no_helper(target):
    samples = sorted((Path(__file__).parents[3] / "fixtures" / "migrate").glob("dygraph_*.py"))
    results = [migrate_text(path.read_text(), target) for path in samples]
    assert len(results) == 6 and not any(re.search(r"paddle\.(base|_)", each.text) for each in results)
    assert sum(not any(use.through_helper for use in each.uses) for each in results) >= 4


@pytest.mark.parametrize(("other_use", "is_plain"), [("", True), ("net.fc(1)", False), ("net.sublayers()", False)])
def test_a_layer_activates_where_it_calls_if_no_importer_may_call_its_sublayer(tmp_path, other_use, is_plain):
    model = HEADER + NET.format("").partition("with fluid")[0]
    script = f"{HEADER}import model\nwith fluid.dygraph.guard():\n    net = model.Net()\n    {other_use}\n"
    write_files(tmp_path, {"model.py": model, "train.py": script})
    migrate(tmp_path, write=True)
    assert ("F.relu(self.fc(x))" in (tmp_path / "model.py").read_text()) == is_plain


@pytest.mark.parametrize(("rate", "is_plain"), [("0.1", True), ("fluid.layers.noam_decay(4, 2)", False)])
def test_an_executor_counts_empty_runs_only_in_a_program_with_a_counter(rate, is_plain):
    loader = "loader = fluid.layers.py_reader(2, [[-1, 3]], ['float32'])"
    text = migrated(f"{loader}\nfluid.optimizer.SGD({rate}).minimize(loss)\nfluid.Executor(place).run()\n")
    assert ("StepCountingExecutor" not in text) == is_plain


def test_batch_norm_with_unpacked_options_keeps_the_helper():
    assert "with_named_activation" in migrated("fluid.dygraph.BatchNorm(3, **options)\n")


@pytest.mark.parametrize(("method", "is_plain"), [("convert", True), ("forward", False)])
def test_an_array_from_every_seen_caller_needs_no_helper_unless_a_container_may_call_too(method, is_plain):
    layer = (
        f"class Net(fluid.dygraph.Layer):\n    def {method}(self, x):\n        return fluid.dygraph.to_variable(x)\n"
    )
    assert ("ensure_tensor" not in migrated(f"{layer}Net().{method}(np.ones(3))\n")) == is_plain


@pytest.mark.parametrize(
    ("in_model", "is_plain"), [("", True), ("def g():\n    with fluid.dygraph.guard(): pass", False)]
)
def test_the_only_guard_of_a_program_of_several_files_goes_too(tmp_path, in_model, is_plain):
    model = f"{HEADER}class Net(fluid.dygraph.Layer):\n    pass\n{in_model}\n"
    script = f"{HEADER}import model\nwith fluid.dygraph.guard():\n    model.Net()\n"
    write_files(tmp_path, {"model.py": model, "train.py": script})
    migrate(tmp_path, write=True)
    assert (tmp_path / "train.py").read_text().endswith("paddle.disable_static()\nmodel.Net()\n") == is_plain


@pytest.mark.parametrize(
    ("code", "plain", "told"),
    [
        ("fluid.layers.equal(x, x * 2)", "paddle.equal(x, x * 2)", "within 1e-8"),
        ("x == 0", "x == 0", "within 1e-8"),
        ("fluid.layers.clip(x, 0.0, 1.0)", "paddle.clip(x, min=0.0, max=1.0)", "exactly at a bound"),
    ],
)
def test_a_corner_of_paddle_3_gets_the_plain_call_and_a_note_on_its_line(code, plain, told):
    program = f"{HEADER}x = fluid.layers.softmax(fluid.data('x', [None, 3]))\nresult = {code}\n"
    on_2, on_3 = (migrate_text(program, target) for target in ("2.6", "3"))
    assert f"result = {plain}\n" in on_3.text
    assert [[note.line for note in each.notes if told in note.message] for each in (on_2, on_3)] == [[], [4]]


RAGGED = """
def distances(words):
    return fluid.layers.abs(words - 1)
words = fluid.data("words", [None, 3], lod_level=1)
pooled = fluid.layers.sequence_pool(words, "sum")
far = fluid.layers.reduce_sum(distances(words), dim=1, keep_dim=True) * 2
loss = fluid.layers.mean(far)
"""


@pytest.mark.parametrize(
    ("reader", "helpers"),
    [
        ("", 0),
        ("fluid.layers.sequence_last_step(fluid.layers.concat([far, far], 1))", 2),
        ("fluid.layers.sequence_softmax(distances(words))", 1),
        ("exe.run(fetch_list=[far], return_numpy=False)", 2),
        ("fluid.layers.fill_constant_batch_size_like(far, [-1], 'int64', 0)", 2),
    ],
)
def test_a_result_gets_its_lod_back_only_if_that_may_be_read(reader, helpers):
    assert len(re.findall(r"(?<!def )\b_with_lod_of\(", migrated(RAGGED + reader))) == helpers


@pytest.mark.parametrize(
    ("other", "is_plain"),
    [
        ("", True),
        ("def again(net, rows):\n    return net.excite(rows, rows)", False),
        ("import model\nlayers = [model.Net.excite]", False),
    ],
)
def test_operands_are_lined_up_by_their_callers_ranks_if_no_other_file_may_call(tmp_path, other, is_plain):
    model = "class Net:\n    def excite(self, x, y):\n        return fluid.layers.elementwise_mul(x, y, axis=0)\n"
    inputs = "fluid.data('x', [None, 3, 5, 5]), fluid.data('y', [None, 3])"
    script = f"import model, other\nmodel.Net().excite({inputs})\n"
    write_files(tmp_path, {"model.py": HEADER + model, "train.py": HEADER + script, "other.py": other})
    migrate(tmp_path, write=True)
    assert ("paddle.multiply(x, y.unsqueeze([2, 3]))" in (tmp_path / "model.py").read_text()) == is_plain


@pytest.mark.parametrize(("reduction", "lines"), [("reduce_max", [3]), ("reduce_mean", [])])
def test_cosines_that_may_tie_in_a_maximum_get_a_note(reduction, lines):
    result = migrate_text(f"{HEADER}alike = fluid.layers.cos_sim(x, y)\nfluid.layers.{reduction}(alike)\n", "2.6")
    assert [note.line for note in result.notes if "last bit" in note.message] == lines


@pytest.mark.parametrize(
    ("first_line", "is_plain"),
    [
        ("pooled = fluid.layers.pool2d(x, global_pooling=True)", True),
        ("if flag: pooled = fluid.layers.pool2d(x, global_pooling=True)", False),
        ("pooled = fluid.layers.pool2d(x[0], global_pooling=True)", False),
    ],
)
def test_a_parameter_that_is_always_pooled_is_known_to_be_an_image(first_line, is_plain):
    product = "fluid.layers.elementwise_mul(x, fluid.layers.fc(pooled, 3), axis=0)"
    text = migrated(f"def excite(x, flag):\n    {first_line}\n    return {product}\n")
    assert (".unsqueeze([2, 3])" in text and "aligned" not in text) == is_plain


@pytest.mark.parametrize(("check", "is_plain"), [("isinstance(lr, float)", True), ("lr is not None", False)])
def test_a_rate_that_is_asserted_to_be_a_number_needs_no_helper(check, is_plain):
    text = migrated(f"def make(lr):\n    assert {check}\n    return fluid.optimizer.SGD(lr)\n")
    assert ("make_optimizer" not in text) == is_plain


@pytest.mark.parametrize(
    ("annotation", "other", "is_plain"),
    [(": np.ndarray", "sizes or ", True), (": np.ndarray", "", False), ("", "sizes or ", False)],
)
def test_what_is_declared_an_array_is_one_unless_a_caller_surely_passes_a_tensor(annotation, other, is_plain):
    text = migrated(f"def half(size{annotation}):\n    return size // 2\nhalf({other}fluid.layers.argmax(x) - 1)\n")
    assert ("return size // 2" in text) == is_plain


@pytest.mark.parametrize(("script", "is_plain"), [("", True), ("fluid.Executor(place)", False)])
def test_an_optimizer_is_plain_where_no_program_of_its_file_runs_a_graph(tmp_path, script, is_plain):
    maker = (
        "def unused():\n    return fluid.data('x', [1])\n"
        "def make(rate, weights):\n    return fluid.optimizer.Momentum(rate, 0.9, parameter_list=weights)\n"
    )
    train = f"import maker\n{script}\nwith fluid.dygraph.guard():\n    maker.make(rate, weights)\n"
    write_files(tmp_path, {"maker.py": HEADER + maker, "train.py": HEADER + train})
    migrate(tmp_path, write=True)
    text = (tmp_path / "maker.py").read_text()
    assert ("return paddle.optimizer.Momentum(" in text and "overwrite_gradients(weights)" in text) == is_plain


@pytest.mark.parametrize(
    ("reader", "is_plain"), [("sequence_pool(rows, 'sum')", True), ("cross_entropy(rows, tags)", False)]
)
def test_unpadded_rows_need_no_helper_if_they_are_only_pooled(reader, is_plain):
    code = f"def net(x, sizes):\n    rows = fluid.layers.sequence_unpad(x, sizes)\n    return fluid.layers.{reader}\n"
    assert ("with_ragged_gradient" not in migrated(code)) == is_plain


@pytest.mark.parametrize(
    ("code", "plain"),
    [
        (
            "total = fluid.layers.create_tensor('int64')\nfluid.layers.accuracy(x, y, total=total)",
            "assign(paddle.shape",
        ),
        ("values, best = fluid.layers.topk(x, 2)\nprint(values)", "paddle.topk(x.detach(), 2)"),
        ("fluid.layers.smooth_l1(fluid.data('x', [None, 4]), y)", "F.smooth_l1_loss("),
        ("fluid.layers.smooth_l1(x, y)", ".flatten(1).sum(axis=1, keepdim=True)"),
        ("fluid.layers.l2_normalize(x, -1)", "x / paddle.sqrt(x.square().sum(axis=-1, keepdim=True) + 1e-12)"),
        ("fluid.layers.cumsum(x, 0, exclusive=True)", "paddle.cumsum(x, axis=0).astype(x.dtype) - x"),
        ("fluid.layers.strided_slice(x, [1], [0], [x.shape[1]], [step])", "paddle.strided_slice("),
        ("fluid.layers.array_write(fluid.layers.argmax(x), i, ids)", "paddle.tensor.array_write("),
        ("isinstance(x, fluid.framework.Parameter)", "paddle.framework.is_parameter(x)"),
        ("fluid.layers.elementwise_mod(fluid.layers.argmax(x), width)", "paddle.remainder("),
    ],
)
def test_a_call_with_an_equal_successor_needs_no_helper(code, plain):
    result = migrate_text(f"{HEADER}{code}\n", "2.6")
    assert plain in result.text and not any(use.through_helper for use in result.uses)


@pytest.mark.parametrize(
    ("last_line", "helpers"),
    [
        ("fluid.layers.beam_search_decode(ids, scores, 4, 1)", 0),
        ("fluid.layers.beam_search_decode(ids, scores, 4, 1), fluid.layers.tensor_array_to_tensor(scores)[0]", 1),
        ("fluid.layers.array_read(scores, i)", 1),
    ],
)
def test_the_scores_of_a_beam_search_need_no_gradient(last_line, helpers):
    code = f"def search(first, i, ids):\n    scores = fluid.layers.array_write(first, i)\n    return {last_line}\n"
    assert migrated(code).count("write_item(first") == helpers


RELATED = "def scale(x, other):\n    fluid.Executor\n    {}\n    return {}\n"
NORMS = "norm = fluid.layers.sqrt(fluid.layers.reduce_sum(x * x, {}) + 1e-6)"
DIVIDED = "fluid.layers.elementwise_div(x, norm, axis=0)"


@pytest.mark.parametrize(
    ("lines", "result", "written"),
    [
        (NORMS.format("1"), DIVIDED, "paddle.divide(x, norm.unsqueeze(-1))"),
        (NORMS.format("-1, keep_dim=True"), DIVIDED, "paddle.divide(x, norm)"),
        (NORMS.format("-1, keep_dim=True"), "x / norm", "return x / norm"),
        (NORMS.format("1"), "x / norm", "batchwise("),
        (NORMS.format("-1"), DIVIDED, "aligned(x"),
        (NORMS.format("1").replace("x * x", "x * other"), DIVIDED, "aligned(x"),
        (NORMS.format("1") + "; x = other", DIVIDED, "aligned(x"),
        (NORMS.format("1") + "; fluid.layers.reshape(x, [-1], inplace=True)", DIVIDED, "aligned(x"),
        (f"for x in other:\n        if x: {NORMS.format(1)}", DIVIDED, "aligned(x"),
    ],
)
def test_operands_of_one_source_are_lined_up_whatever_its_rank(lines, result, written):
    assert written in migrated(RELATED.format(lines, result))


@pytest.mark.parametrize(("limit", "is_plain"), [("cfg.TRAIN.limit", True), ("seen", True), ("unseen", False)])
def test_an_option_or_a_number_beside_a_batch_gets_no_helper(limit, is_plain):
    code = f"""
        def above(cfg, seen, unseen):
            return fluid.layers.reduce_max(fluid.data("x", [None, 3]), dim=1) > {limit}
        above(load(), 0.5, load()), above(load(), load(), load())
    """
    assert ("batchwise" not in migrated(code)) == is_plain


def test_an_item_of_what_may_be_a_tuple_keeps_no_axis():
    code = """
        def build(x, trains):
            return fluid.layers.mean(x) if trains else (fluid.layers.argmax(x), x)
        outputs = {"best": build(fluid.data("x", [None, 3]), flag)[0]}
    """
    assert "keep_one_axis" not in migrated(code)


READING = """
def rows():
    yield np.ones(3), fluid.layers.tanh(weight)
def main(reader, model, unseen):
    {}
        fluid.dygraph.to_variable(x)
main(*load())
"""


@pytest.mark.parametrize(
    ("lines", "is_plain"),
    [
        ("for step, (x, y) in enumerate(reader()):", True),
        ("for batch in reader():\n        x = batch[0].astype('int64')", True),
        ("if 1:\n        x = unseen.reshape((-1, 1))", True),
        ("if 1:\n        x = (unseen.numpy() != 0).astype('float32')", True),
        ("for x, _ in rows():", True),
        ("for _, x in rows():", False),
        ("for x in model.features():", False),
        ("for x in model(unseen):", False),
        ("for x in reader():\n        x = model(x) if unseen else x", False),
        ("if 1:\n        x = unseen.astype('float32')", False),
    ],
)
def test_data_from_a_reader_or_from_numpy_has_no_gradient_to_lose(lines, is_plain):
    assert ("paddle.to_tensor(x)" in migrated(READING.format(lines))) == is_plain


@pytest.mark.parametrize(
    ("other", "is_plain"), [({}, True), ({"setup.py": "setup()"}, False), ({"kit/a.py": "from . import train"}, False)]
)
def test_an_init_file_that_nothing_needs_does_not_keep_a_scripts_guard(tmp_path, other, is_plain):
    script = HEADER + "if __name__ == '__main__':\n    with fluid.dygraph.guard():\n        fluid.dygraph.Layer()\n"
    write_files(tmp_path, {"kit/__init__.py": "", "kit/train.py": script, **other})
    migrate(tmp_path, write=True)
    assert ("guard" not in (tmp_path / "kit/train.py").read_text()) == is_plain
