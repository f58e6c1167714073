"""What the layer mappings write or refuse, beyond the numbers that their examples compare."""

import subprocess
import textwrap

import pytest

from kit.runtimes import python_of
from unfluid.codemods.migrations import migrate_text, render_support_module

HEADER = "import paddle.fluid as fluid\nfrom paddle.fluid import layers\n"
LAYER = "class Net(fluid.dygraph.Layer):\n    def forward(self, x):\n        return layers.dropout(x, 0.5)\n"


def migrated(code, target="2.6"):
    return migrate_text(f"{HEADER}{textwrap.dedent(code).strip()}\n", target)


def test_dropout_in_a_layer_follows_the_global_switch():
    assert "training=_dropout_is_on()" in migrated(LAYER).text


def test_dropout_under_declarative_is_noted():
    code = LAYER.replace("    def forward", "    @fluid.dygraph.declarative\n    def forward")
    assert any("went on dropping" in note.message for note in migrated(code).notes)
    assert not migrated(LAYER).notes


def test_dropout_in_a_static_graph_obeys_is_test():
    assert "training=not testing" in migrated("layers.dropout(layers.fc(x, 2), 0.5, testing)").text


def test_dropout_notes_only_a_real_seed():
    assert not migrated("seed = None\nlayers.dropout(layers.fc(x, 2), 0.5, seed=seed)").notes
    assert migrated("layers.dropout(layers.fc(x, 2), 0.5, seed=1)").notes


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_a_helper_made_for_one_activation_disappears(target):
    migration = migrated(
        """
        class Block(fluid.dygraph.Layer):
            def forward(self, y):
                helper = fluid.layer_helper.LayerHelper(self.full_name(), act="relu")
                return helper.append_activation(y)
        """,
        target,
    )
    assert migration.text.endswith("def forward(self, y):\n        return F.relu(y)\n")
    assert "paddle_support" not in migration.text
    assert not migration.support


def test_a_helper_with_other_uses_stays():
    text = migrated(
        """
        helper = fluid.layer_helper.LayerHelper("block", act="relu")
        y = helper.append_activation(x)
        z = helper.append_activation(y)
        """
    ).text
    assert "helper = paddle.base.layer_helper.LayerHelper(" in text
    assert text.count("helper.append_activation") == 2


def test_sizes_of_a_tensor_array_are_not_silently_lost():
    (finding,) = migrated("out, sizes = layers.tensor_array_to_tensor(array)\nprint(sizes)", "3").findings
    assert "second result" in finding.message


REFUSALS = """
def attempt(build):
    with fluid.program_guard(fluid.Program(), fluid.Program()):
        try:
            build()
            print("built")
        except (ValueError, NotImplementedError) as error:
            print(error)

def multiply_in_a_loop(state, weight):
    i, end = layers.fill_constant([1], "int64", 0), layers.fill_constant([1], "int64", 3)
    goes_on = layers.less_than(i, end)
    with layers.While(goes_on).block():
        layers.assign(state * weight, state)
        layers.less_than(layers.increment(i), end, cond=goes_on)
    return state

def minimize(values):
    fluid.optimizer.SGD(0.1).minimize(layers.reduce_sum(values))

def through_the_loop():
    weight = layers.create_parameter([2], "float32")
    minimize(multiply_in_a_loop(weight * 2, weight))

def from_a_constant():
    weight = layers.create_parameter([2], "float32")
    start = layers.fill_constant([2], "float32", 1)
    start.stop_gradient = False
    minimize(multiply_in_a_loop(start, weight) + weight)

def beside_the_loop():
    weight = layers.create_parameter([2], "float32")
    multiply_in_a_loop(weight * 2, weight)
    minimize(weight)

def two_shapes():
    layers.fc(layers.fc(fluid.data("x", [None, 3]), 2, param_attr="tied"), 2, param_attr="tied")

def unknown_sizes():
    layers.fc(fluid.data("x", [None, None, None]), 2)

for build in (through_the_loop, from_a_constant, beside_the_loop, two_shapes, unknown_sizes):
    attempt(build)
"""


@pytest.mark.paddle
def test_paddle_3_refuses_what_it_would_get_wrong(tmp_path):
    migration = migrated(REFUSALS, "3")
    assert not migration.findings
    (tmp_path / "paddle_support.py").write_text(render_support_module([migration.support], "3"))
    (tmp_path / "main.py").write_text(migration.text)
    done = subprocess.run([python_of("3.3.1"), "main.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    through, from_constant, beside, two_shapes, unknown = done.stdout.splitlines()
    assert "wrong gradient" in through
    assert "wrong gradient" in from_constant
    assert beside == "built"
    assert "tied has the shape" in two_shapes
    assert "known sizes" in unknown
