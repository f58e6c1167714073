"""What the interpreter knows of a tensor: its maker, dtype, flag, whether a parameter feeds it, and the mode."""

from textwrap import dedent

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
    assert sign.mode == ("dygraph" if code.startswith(DYGRAPH) else "static")


def trace(tmp_path, code):
    return trace_of(load(tmp_path, HEADER + dedent(code)))


def named(traced, name):
    return [op for op in traced.ops if op.name == name]


def code_at(site):
    return site.module.code(site.node)


def test_settings_are_the_known_constants_with_their_defaults(tmp_path):
    code = """
    layers.dropout(x, 0.2, is_test=library.ON)
    fluid.dygraph.BatchNorm(3, is_test=True)(x)
    """
    traced = trace(tmp_path, code)
    (dropout,), (norm,) = named(traced, "dropout"), named(traced, "batch_norm")
    assert (dropout.settings["dropout_prob"], dropout.settings["dropout_implementation"]) == (0.2, "downgrade_in_infer")
    assert "is_test" not in dropout.settings
    assert (norm.is_test, norm.settings["use_global_stats"]) == (True, False)


def test_an_operator_knows_its_block(tmp_path):
    code = """
    with layers.While(x).block():
        with layers.Switch() as switch:
            with switch.default():
                layers.sign(x)
        layers.cond(x, lambda: layers.sign(x))
    layers.while_loop(library.going, lambda h: [layers.sign(h)], [x])
    layers.sign(x)
    """
    blocks = [op.block for op in named(trace(tmp_path, code), "sign")]
    assert [block and block.kind for block in blocks] == ["Switch", "cond", "While", None]
    assert code_at(blocks[0].outer.site) == "layers.While(x).block()"


def test_assign_writes_into_its_output(tmp_path):
    traced = trace(tmp_path, "kept = layers.zeros([1], 'float32')\nlayers.assign(layers.fc(x, 1), kept)\n")
    (writer,) = named(traced, "zeros")[0].outputs[0].writers
    assert Flags(traced, Assumptions(), FLUID_1_8_5).is_fed(writer.operands[0])


def test_startup_runs_are_matched_with_their_optimizer(tmp_path):
    code = """
    exe, own = fluid.Executor(fluid.CPUPlace()), fluid.Program()
    exe.run(fluid.default_startup_program())
    with fluid.program_guard(fluid.Program(), own):
        fluid.optimizer.Adam().minimize(layers.fc(x, 1))
    exe.run(own)
    exe.run(fluid.default_main_program())
    """
    traced = trace(tmp_path, code)
    (backward,) = traced.backwards
    assert "Adam" in backward.optimizer
    assert [run.program is backward.startup for run in traced.startup_runs] == [False, True]


def test_an_untraced_operator_names_the_eval_call_and_its_layer(tmp_path):
    code = """
    fluid.enable_dygraph()
    student, teacher = fluid.dygraph.Linear(3, 3), fluid.dygraph.Sequential(fluid.dygraph.Linear(3, 3))
    teacher.eval()
    student(x), teacher(x)
    """
    ops = named(trace(tmp_path, code), "Linear")
    assert [code_at(op.untraced_by.site) for op in ops] == ["teacher.eval()"] * 2
    assert [op.layers[-1].is_within(op.untraced_by.layer) for op in ops] == [False, True]


def test_only_layers_that_paddle_cannot_know_are_unregistered(tmp_path):
    code = """
    class Net(fluid.dygraph.Layer):
        def __init__(self):
            self.plain, self.first = {}, fluid.dygraph.Linear(1, 1)
            self.plain["a"] = [fluid.dygraph.Linear(2, 2), self.first, fluid.dygraph.Linear(3, 3)]
            setattr(self, library.name(), self.plain["a"][2])
            self.added = [self.add_sublayer("b", fluid.dygraph.Linear(4, 4))]
            self.listed = fluid.dygraph.LayerList([fluid.dygraph.Linear(5, 5)])
    Net()
    """
    (lost,) = [layer for layer in trace(tmp_path, code).layers if layer.is_unregistered]
    assert (code_at(lost.site), code_at(lost.plain_holder.site)) == ("fluid.dygraph.Linear(2, 2)", "self.plain")
