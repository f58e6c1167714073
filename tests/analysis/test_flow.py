"""What the interpreter knows of a tensor: its maker, dtype, flag, whether a parameter feeds it, and the mode."""

import pytest

from kit.modules import load
from unfluid.analysis.dialects.dialect import FLUID_1_8_5
from unfluid.analysis.flow.entries import trace_of
from unfluid.analysis.flow.flags import Assumptions, Flags

HEADER = """\
import numpy as np
import paddle.fluid as fluid
from paddle.fluid import layers
import library
x = fluid.data("x", [4, 3], "float32")
"""
DYGRAPH = "fluid.enable_dygraph()\nx = fluid.dygraph.to_variable(np.ones(3).astype('float32'))\n"

# Each program leaves a tensor in `t`: (maker, dtype, stopped, parameter-fed) for each value that it may have.
CASES = {
    "t = x": [("data", "float32", True, False)],
    "t = layers.reshape(x, [-1])": [("reshape", "float32", False, False)],
    "t = layers.fc(x, 2).astype(np.int32)[0] + 1": [("scale", "int32", False, True)],
    "t = layers.fc(x, 2) > 0": [("comparison", "bool", False, False)],
    "t = layers.cast(x, fluid.core.VarDesc.VarType.FP64)": [("cast", "float64", False, False)],
    "t = layers.topk(layers.fc(x, 2), 1)[1]": [("topk", "int64", True, False)],
    "t = layers.fc(x, 2, param_attr=fluid.ParamAttr(trainable=False), bias_attr=False)": [
        ("fc", "float32", False, False)
    ],
    "h = layers.fc(x, 2)\nh.stop_gradient = True\nt = -h": [("scale", "float32", False, False)],
    "h = layers.fc(x, 2)\nif library.on():\n h.stop_gradient = True\nt = -h": [("scale", "float32", False, None)],
    "t = library.make(x)": [("unknown", None, None, None)],
    "t = x * library.make()": [("elementwise_mul", "float32", False, None)],
    "t = layers.tanh(x) if library.on() else x": [("tanh", "float32", False, False), ("data", "float32", True, False)],
    "t = x if library.ON else -x": [("data", "float32", True, False), ("scale", "float32", False, False)],
    "t = x if library.SIZE is None else -x": [("data", "float32", True, False), ("scale", "float32", False, False)],
    "h = [-x, x]\ndel h[0]\nt = h[0]": [("data", "float32", True, False)],
    "on = library.on()\nh = layers.tanh(x) if on else x\nt = x if not on else h\nif on:\n t = x": [
        ("data", "float32", True, False)
    ],
    "def f(h, n):\n return f(layers.tanh(h), n - 1) if n else h\nt = f(x, 2)": [("tanh", "float32", False, False)],
    "def f():\n global t\n t = layers.ones([1], 'int64')\nf()": [("ones", "int64", True, False)],
    "first, *rest = [x, x, layers.tanh(x)]\nt = dict(a=rest).get('a').pop()": [("tanh", "float32", False, False)],
    DYGRAPH + "t = layers.reshape(x, [-1])": [("reshape", "float32", True, False)],
    DYGRAPH + "t = fluid.dygraph.Linear(3, 3)(x)": [("Linear", "float32", False, True)],
    DYGRAPH + "t = fluid.dygraph.Linear(3, 3)(x).detach() * 2": [("scale", "float32", True, False)],
    DYGRAPH + "m = fluid.dygraph.Linear(3, 3)\nm.eval()\nt = m(x)": [("Linear", "float32", True, False)],
}


@pytest.mark.parametrize("code", CASES)
def test_facts(code, tmp_path):
    trace = trace_of(load(tmp_path, f"{HEADER}{code}\nlayers.sign(t)\n"))
    flags = Flags(trace, Assumptions(), FLUID_1_8_5)
    (sign,) = [op for op in trace.ops if op.name == "sign"]
    facts = [(t.tensor.op.name, t.tensor.dtype, flags.is_stopped(t), flags.is_fed(t)) for t in sign.operands]
    assert facts == CASES[code]
    assert sign.mode.value == ("dygraph" if code.startswith(DYGRAPH) else "static")
