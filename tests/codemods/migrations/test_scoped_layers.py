"""Dygraph code for Paddle 1.6: how it is recognised, and what is known of its values."""

import pytest

from unfluid.api import migrate

IMPORTS = "import numpy as np\nimport paddle.fluid as fluid\n"
NET = """
class Net(fluid.dygraph.Layer):
    def __init__(self):
        super().__init__({scope})

with fluid.dygraph.guard():
    net = Net()
    optimizer = fluid.optimizer.SGD(0.1{parameters})
"""


def migrated(tmp_path, code, **options):
    path = tmp_path / "train.py"
    path.write_text(IMPORTS + code)
    result = migrate(path, write=True, **options)
    return result, path.read_text()


@pytest.mark.parametrize(
    ("scope", "parameters", "is_1_6"),
    [
        ("'net'", "", True),
        ("'net'", ", net.parameters()", False),
        ("'net'", ", parameter_list=net.parameters()", False),
        ("'net'", ", **{'parameter_list': net.parameters()}", False),
        ("", "", False),
    ],
)
def test_an_optimizer_without_parameters_shows_1_6(tmp_path, scope, parameters, is_1_6):
    _, text = migrated(tmp_path, NET.format(scope=scope, parameters=parameters))
    assert ("ScopedLayer" in text) == is_1_6
    assert ("optimizer_of_every_parameter" in text) == is_1_6


def test_a_static_graph_keeps_its_plain_optimizer(tmp_path):
    code = """
loss = fluid.layers.mean(fluid.layers.fc(fluid.data("x", [None, 2]), 1))
fluid.optimizer.SGD(0.1).minimize(loss, grad_clip=clip)
fluid.Executor(fluid.CPUPlace()).run(fluid.default_startup_program())
"""
    result, text = migrated(tmp_path, code, paddle="1.6")
    assert "paddle.optimizer.SGD(" in text
    assert ["1.6 ignored `grad_clip`" in finding.message for finding in result.findings] == [True]


def test_passes_that_each_follow_their_own_loss_need_no_person(tmp_path):
    code = """
with fluid.dygraph.guard():
    net = fluid.dygraph.FC("net", 1)
    for step in range(2):
        loss = net(fluid.dygraph.to_variable(np.ones((1, 2), "float32")))
        loss.backward()
        loss = net(fluid.dygraph.to_variable(np.ones((1, 2), "float32")))
        loss.backward()
"""
    result, text = migrated(tmp_path, code)
    assert "ScopedFC" in text
    assert not result.findings
