"""Where the plain modern form is equal, it is the one that is written."""

import textwrap

import pytest

from unfluid.api import migrate
from unfluid.codemods.migrations import migrate_text

HEADER = "import numpy as np\nimport paddle.fluid as fluid\n"
STEP = """
def step(x):
    loss = fluid.layers.mean(fluid.dygraph.to_variable(np.ones(3, 'float32')) * x)
    loss.backward()
    {}
"""


def migrated(code, target="2.6"):
    return migrate_text(HEADER + textwrap.dedent(code), target).text


@pytest.mark.parametrize("reader", ["print(float(loss))", "print(loss.numpy()[0])", "(loss * 2).backward()"])
def test_a_loss_whose_axis_is_not_read_is_not_reshaped(reader):
    text = migrated(STEP.format(reader))
    assert "reshape" not in text and ".numpy()[0]" not in text


@pytest.mark.parametrize(
    "reader",
    ["return loss", "print(loss.shape)", "log(loss)", "print(loss.numpy())", "n = loss.numpy()[0]; n.astype(int)"],
)
def test_a_loss_keeps_its_axis_for_a_reader_that_may_need_it(reader):
    text = migrated(STEP.format(reader))
    assert ".reshape([1])" in text and ".item()" not in text


@pytest.mark.parametrize(("reader", "is_reshaped"), [("", True), ("print(float(loss))", False)])
def test_a_global_loss_that_the_script_never_shows_keeps_its_axis(reader, is_reshaped):
    text = migrated(f"loss = fluid.layers.mean(fluid.layers.ones([2], 'float32'))\nsgd.minimize(loss)\n{reader}\n")
    assert (".reshape([1])" in text) == is_reshaped


def test_the_only_guard_of_a_script_gives_way_to_the_device():
    text = migrated("with fluid.dygraph.guard(fluid.CPUPlace()):  # all\n    if 1:\n        fluid.dygraph.Layer()\n")
    assert text.endswith('paddle.set_device("cpu")  # all\nif 1:\n    paddle.nn.Layer()\n')


@pytest.mark.parametrize(
    "code",
    [
        "for _ in range(2):\n    with fluid.dygraph.guard():\n        print(1)\n",
        "with fluid.dygraph.guard():\n    print(1)\nwith fluid.dygraph.guard():\n    print(2)\n",
        "with fluid.dygraph.guard():\n    print(1)\nfluid.Executor(fluid.CPUPlace()).run()\n",
        "with fluid.dygraph.guard():\n    print('''a\n    b''')\n",
    ],
)
def test_a_guard_stays_where_its_end_or_its_indent_matters(code):
    assert "with paddle.base.dygraph.guard():" in migrated(code)


@pytest.mark.parametrize("target", ["2.6", "3"])
@pytest.mark.parametrize("place", ["", "fluid.CPUPlace()"])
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
    ],
)
def test_a_sublayer_that_may_be_called_elsewhere_keeps_its_activation(other_use):
    text = migrated(NET.format(other_use))
    assert "with_activation(nn.Linear(3, 3), F.relu)" in text and "F.relu(" not in text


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
