"""A project whose schedule, optimizer and loop are in three files resumes from 1.8.5's checkpoints, in both modes."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from kit.differential.trials import VERSIONS
from kit.runtimes import python_of
from unfluid import api

FILES = {
    "schedule.py": """
from paddle.fluid import layers

def make_rate():
    return layers.linear_lr_warmup(layers.piecewise_decay([4], [0.2, 0.05]), 2, 0.0, 0.2)
""",
    "solver.py": """
import paddle.fluid as fluid

def make_optimizer(rate, parameters=None):
    decay = fluid.regularizer.L2Decay(0.1)
    return fluid.optimizer.Adam(rate, epsilon=1e-3, parameter_list=parameters, regularization=decay)

def update(optimizer, loss):
    optimizer.minimize(loss)
""",
    "train.py": """
import json
import sys

import numpy as np
import paddle.fluid as fluid

from schedule import make_rate
from solver import make_optimizer, update

BATCH = np.float32([[1, 2], [3, -1]])
START = fluid.initializer.Constant(0.5)

def in_dygraph(resume):
    with fluid.dygraph.guard(fluid.CPUPlace()):
        net = fluid.dygraph.Linear(2, 1, START, act="tanh")
        optimizer = make_optimizer(make_rate(), net.parameters())
        if resume:
            weights, state = fluid.load_dygraph("eager")
            net.set_dict(weights)
            optimizer.set_dict(state)
        for _ in range(3):
            loss = fluid.layers.mean(net(fluid.dygraph.to_variable(BATCH)))
            loss.backward()
            update(optimizer, loss)
            yield loss.numpy().item()
        if not resume:
            fluid.save_dygraph(net.state_dict(), "eager")
            fluid.save_dygraph(optimizer.state_dict(), "eager")

def in_graph(resume):
    loss = fluid.layers.mean(fluid.layers.fc(fluid.data("x", [None, 2]), 1, param_attr=START, act="tanh"))
    update(make_optimizer(make_rate()), loss)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    if resume:
        fluid.io.load_persistables(exe, "graph", filename="all")
    for _ in range(3):
        yield exe.run(feed={"x": BATCH}, fetch_list=[loss])[0].item()
    if not resume:
        fluid.io.save_persistables(exe, "graph", filename="all")

if __name__ == "__main__":
    runs = [False, True] if sys.argv[1] == "both" else [True]
    for resume in runs:
        with fluid.program_guard(fluid.Program(), fluid.Program()), fluid.unique_name.guard():
            losses = [*in_graph(resume), *in_dygraph(resume)]
    print(json.dumps(losses))
""",
}


def losses_of(version, folder, runs):
    done = subprocess.run([python_of(version), "train.py", runs], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder, losses_of("1.8.5", folder, "both")


@pytest.mark.paddle
@pytest.mark.parametrize("target", VERSIONS)
def test_training_resumes_with_fluids_numbers(original, target, tmp_path):
    folder, expected = original
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    assert api.migrate([tmp_path / name for name in FILES], target=target, write=True).exit_code == 0
    np.testing.assert_allclose(losses_of(VERSIONS[target], tmp_path, "resume"), expected, rtol=1e-4, atol=1e-6)
