"""A script that trains a graph and then a dygraph model gets the form of each mode in its place."""

import textwrap

import pytest

from kit.snippets import HEADER, migrated
from kit.verifying import write
from unfluid.api import Outcome, migrate

GRAPH = """
x = fluid.data("x", [None, 3])
loss = fluid.layers.mean(fluid.layers.square(fluid.layers.fc(x, 1)))
sgd = fluid.optimizer.SGD(0.1)
sgd.minimize(loss)
exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
for _ in range(3):
    print(exe.run(feed={"x": np.eye(3, dtype="float32")}, fetch_list=[loss])[0])
"""
EAGER = """
net = fluid.dygraph.Linear(3, 1)
adam = fluid.optimizer.Adam(0.1, parameter_list=net.parameters())
for _ in range(3):
    cost = fluid.layers.mean(fluid.layers.square(net(fluid.dygraph.to_variable(np.eye(3, dtype="float32")))))
    cost.backward()
    adam.minimize(cost)
    net.clear_gradients()
"""
INDENTED = textwrap.indent(EAGER, "    ")
SCRIPTS = {
    "guard": f"{GRAPH}with fluid.dygraph.guard():{INDENTED}",
    "switch": f"{GRAPH}fluid.enable_dygraph(){EAGER}",
    "switch back": f"fluid.enable_dygraph(){EAGER}fluid.disable_dygraph(){GRAPH}",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_only_the_dygraph_optimizer_takes_a_step(name):
    text = migrated(SCRIPTS[name])
    assert "sgd.minimize(loss)" in text and "adam.step()" in text


@pytest.mark.parametrize(
    "script",
    [
        f"{GRAPH}if wanted:\n    fluid.enable_dygraph(){EAGER}",
        f"def leave():\n    fluid.disable_dygraph()\nfluid.enable_dygraph(){EAGER}leave(){GRAPH}",
    ],
    ids=["in a branch", "in a function"],
)
def test_a_switch_that_may_not_hold_leaves_the_form_for_either_mode(script):
    assert ".step()" not in migrated(script)


@pytest.mark.paddle
@pytest.mark.parametrize(("name", "target"), [("guard", "2.6"), ("switch", "3"), ("switch back", "2.6")])
def test_both_parts_train_as_before(tmp_path, name, target):
    result = migrate(write(tmp_path / "train.py", HEADER + SCRIPTS[name]), target=target, verify=True)
    assert (result.verdict.outcome, result.exit_code) == (Outcome.PASSED, 0), result.verdict.summary
