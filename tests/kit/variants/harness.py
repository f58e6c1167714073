"""Runs inside a Paddle runtime: trains each given program in a process of its own, and prints the results as JSON.

Programs import it for their data, for their first parameter values, and to record what they learn.
"""

import json
import os
import runpy
import signal
import sys
import tempfile

import numpy as np
import paddle.fluid as fluid

STEPS = 3
record = {"losses": [], "parameters": [], "latent": []}


def batch():
    rng = np.random.RandomState(0)
    return {
        "x": rng.randn(4, 3).astype("float32"),
        "image": rng.rand(4, 3, 2, 2).astype("float32"),
        "ids": np.array([[0, 1], [2, 0], [1, 2], [2, 2]], "int64"),
        "rows": np.array([3, 0, 2, 1], "int32"),
    }


def stop(tensor):
    """The reference repair, made with other means than unfluid's."""
    is_number = tensor.dtype != fluid.core.VarDesc.VarType.BOOL
    copy = fluid.layers.cast(tensor, tensor.dtype) if is_number else tensor
    copy.stop_gradient = True
    return copy


def free(tensor):
    copy = fluid.layers.cast(tensor, tensor.dtype)
    copy.stop_gradient = False
    return copy


def first_values(index, shape):
    return np.random.RandomState(index + 1).uniform(-0.9, 0.9, shape).astype("float32")


def train_static(loss):
    program, place = fluid.default_main_program(), fluid.CPUPlace()
    block, executor = program.global_block(), fluid.Executor(place)
    executor.run(fluid.default_startup_program())
    names = [parameter.name for parameter in block.all_parameters() if "batch_norm" not in parameter.name]
    for index, name in enumerate(names):
        fluid.global_scope().find_var(name).get_tensor().set(first_values(index, block.var(name).shape), place)
    feed = {name: value for name, value in batch().items() if block.has_var(name)}
    if block.has_var("words"):
        feed["words"] = fluid.create_lod_tensor(batch()["x"], [[1, 3]], place)
    if block.has_var("tags"):
        feed["tags"] = fluid.create_lod_tensor(batch()["ids"][:, :1].copy(), [[1, 3]], place)
    for _ in range(STEPS):
        record["losses"].append(float(executor.run(feed=feed, fetch_list=[loss])[0][0]))
    for parameter in block.all_parameters():
        record["parameters"] += np.array(fluid.global_scope().find_var(parameter.name).get_tensor()).ravel().tolist()
    for op in block.ops:
        if op.type == "expand_grad" and "INT" in str(block.var(op.input("X")[0]).dtype):
            record["latent"].append("expand-integer")
        if op.type == "scatter_grad" and not op.output("X@GRAD"):
            record["latent"].append("scatter-constant")


def initialise(net):
    for index, parameter in enumerate(net.parameters()):
        if "norm" not in parameter.name:
            parameter.set_value(first_values(index, parameter.shape))


def note(loss, net):
    record["losses"].append(float(loss.numpy()[0]))
    record["parameters"] = [value for parameter in net.parameters() for value in parameter.numpy().ravel().tolist()]


def run_apart(folder):
    with tempfile.TemporaryFile("w+") as channel:
        child = os.fork()
        if not child:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            signal.signal(signal.SIGSEGV, signal.SIG_DFL)  # Paddle's own handler takes long to print a stack.
            signal.alarm(120)
            sys.path.insert(0, folder)
            try:
                runpy.run_path(os.path.join(folder, "train.py"), run_name="__main__")
            except BaseException as error:
                record["error"] = type(error).__name__ + ": " + str(error)[-400:]
            json.dump(record, channel)
            channel.flush()
            os._exit(0)
        status = os.waitpid(child, 0)[1]
        channel.seek(0)
        return {"error": "killed by signal " + str(status & 127)} if status else json.load(channel)


if __name__ == "__main__":
    sys.modules["harness"] = sys.modules[__name__]
    print(json.dumps({folder: run_apart(folder) for folder in sys.argv[1:]}))
