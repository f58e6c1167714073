"""Migrated data-parallel programs, run as two CPU processes. 1.8.5 needed GPUs for that, so NumPy is the reference."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from kit import runtimes
from unfluid.api import migrate

TWO_TRAINERS = Path(runtimes.__file__).with_name("two_trainers.py")
RUNTIMES = {"2.6": "2.6.2", "3": "3.3.1"}
HEADER = """\
import json
import os

import numpy as np
import paddle.fluid as fluid
from paddle.fluid import layers

rank = int(os.environ["PADDLE_TRAINER_ID"])
rows = np.float32([[1, 2], [-1, 3]]) * (rank + 1) / 4
first = fluid.initializer.Constant(0.5 + rank)


def report(*values):
    with open(os.path.join(os.path.dirname(__file__), f"{rank}.json"), "w") as file:
        json.dump([np.ravel(value).tolist() for value in values], file)


"""
PROGRAMS = {
    "fleet": """\
from paddle.fluid.incubate.fleet.base import role_maker
from paddle.fluid.incubate.fleet.collective import DistributedStrategy, fleet

fleet.init(role_maker.PaddleCloudRoleMaker(is_collective=True))
x = fluid.data("x", [None, 2])
loss = layers.mean(layers.square(layers.fc(x, 1, param_attr=fluid.ParamAttr("w", first), bias_attr=False) - 1))
optimizer = fleet.distributed_optimizer(fluid.optimizer.Momentum(0.1, 0.9), DistributedStrategy())
optimizer.minimize(loss)
test = fluid.default_main_program().clone(for_test=True)
exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
for _ in range(3):
    exe.run(fleet.main_program, {"x": rows}, [loss.name])
if fleet.is_first_worker():
    exe.run(test, {"x": rows}, [loss])
    fleet.save_persistables(exe, "checkpoint")
    fleet.save_inference_model(exe, "model", ["x"], [loss])
    assert os.listdir("checkpoint") and os.listdir("model")
report(np.array(fluid.global_scope().find_var("w").get_tensor()), fleet.split_files([1, 2, 3]))
""",
    "dygraph": """\
class Net(fluid.dygraph.Layer):
    def __init__(self):
        super().__init__()
        self.used, self.unused = (fluid.dygraph.Linear(2, 1, first, False) for _ in range(2))

    def forward(self, x):
        return self.used(x)


with fluid.dygraph.guard(fluid.CPUPlace()):
    strategy = fluid.dygraph.parallel.prepare_context()
    net = Net()
    optimizer = fluid.optimizer.Momentum(0.1, 0.9, parameter_list=net.parameters())
    model = fluid.dygraph.parallel.DataParallel(net, strategy)
    for _ in range(3):
        loss = model.scale_loss(layers.mean(layers.square(model(fluid.dygraph.to_variable(rows)) - 1)))
        loss.backward()
        model.apply_collective_grads()
        optimizer.minimize(loss)
        model.clear_gradients()
    report(net.used.weight.numpy(), net.unused.weight.numpy())
""",
}


def trained_on_both_batches():
    rows = np.concatenate([np.array([[1, 2], [-1, 3]]) * scale / 4 for scale in (1, 2)])
    weight, velocity = np.full(2, 0.5), np.zeros(2)
    for _ in range(3):
        velocity = 0.9 * velocity + 2 * rows.T @ (rows @ weight - 1) / len(rows)
        weight -= 0.1 * velocity
    return pytest.approx(weight.tolist(), rel=1e-5)


@pytest.mark.paddle
@pytest.mark.parametrize("target", RUNTIMES)
def test_trainers_start_alike_and_follow_the_mean_gradient(target, tmp_path):
    scripts = [tmp_path / name / "train.py" for name in PROGRAMS]
    for script, code in zip(scripts, PROGRAMS.values(), strict=True):
        script.parent.mkdir()
        script.write_text(HEADER + code)
        assert migrate(script, target=target, write=True).findings == ()
    command = ["unshare", "-Urn", runtimes.python_of(RUNTIMES[target]), TWO_TRAINERS, *scripts]
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "PYTHONPATH": ""}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr[-3000:]

    reports = {
        path.relative_to(tmp_path).as_posix(): json.loads(path.read_text()) for path in tmp_path.glob("*/?.json")
    }
    assert reports == {
        "fleet/0.json": [trained_on_both_batches(), [1, 2]],
        "fleet/1.json": [trained_on_both_batches(), [3]],
        "dygraph/0.json": [trained_on_both_batches(), [0.5, 0.5]],
        "dygraph/1.json": [trained_on_both_batches(), [0.5, 0.5]],
    }
