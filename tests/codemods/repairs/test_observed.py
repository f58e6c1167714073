"""Faults that analysis cannot see are found in the real graph, repaired, and proved."""

import pytest

from kit.modules import load
from kit.verifying import write
from unfluid.api import VerifyOptions, check, fix
from unfluid.api.verifying import Outcome
from unfluid.codemods.repairs import ObservedFault, observed_faults
from unfluid.codemods.repairs.writing import render_repairs

HEADER = """
    import queue

    import numpy as np
    import paddle.fluid as fluid
    from paddle.fluid import layers


    def hidden(value):
        channel = queue.Queue()
        channel.put(value)
        return channel.get()

"""
STATIC = """
    x = fluid.data("x", [4, 3], "float32")
    known = layers.batch_norm(x)
    features = layers.fc(known, 3)
    frozen = layers.fc(x, 3)
    frozen.stop_gradient = True
    out = layers.stack(
        [features, hidden(frozen)],
        axis=1,
    )
    mask = hidden(layers.expand)(layers.cast(features, "bool"), [1, 1])
    loss = layers.mean(layers.square(out)) + layers.mean(layers.cast(mask, "float32") * features)
    fluid.optimizer.SGD(0.1).minimize(loss)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    exe.run(feed={"x": np.random.rand(4, 3).astype("float32")})
"""
OLD_STATIC = """
    x = fluid.data("x", [4, 3], "float32")
    h = layers.fc(x, 3)
    where = layers.cast(layers.sigmoid(h[:, 0]) * 3.9, "int32")
    loss = layers.mean(layers.square(layers.gather(h, hidden(where))))
    fluid.optimizer.SGD(0.1).minimize(loss)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    exe.run(feed={"x": np.random.rand(4, 3).astype("float32")})
"""
BEFORE_1_6 = """
    x, rows = fluid.data("x", [4, 3], "float32"), fluid.data("rows", [4], "int32")
    table = layers.scatter(hidden(layers.zeros([4, 3], "float32")), rows, layers.fc(x, 3))
    counts = layers.expand(hidden(layers.cast(layers.reshape(rows, [4, 1]), "int32")), [1, 3])
    fluid.optimizer.SGD(0.1).minimize(layers.mean(table * layers.cast(counts, "float32")))
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    exe.run(feed={"x": np.random.rand(4, 3).astype("float32"), "rows": np.int32([3, 2, 1, 0])})
"""
DYGRAPH = """
    with fluid.dygraph.guard(fluid.CPUPlace()):
        norm, head = fluid.dygraph.BatchNorm(3), fluid.dygraph.Linear(3, 1)
        optimizer = fluid.optimizer.SGD(0.1, parameter_list=norm.parameters() + head.parameters())
        x = hidden(fluid.dygraph.to_variable(np.random.rand(4, 3).astype("float32")))
        loss = layers.mean(layers.square(head(norm(x))))
        loss.backward()
        optimizer.minimize(loss)
"""


@pytest.mark.paddle
@pytest.mark.parametrize(
    ("body", "paddle", "seen", "missed"),
    [
        (STATIC, "1.8.5", ["batch-norm-input"], ["stopped-input", "expand-bool"]),
        (OLD_STATIC, "1.6.1", [], ["index-gradient"]),
        (BEFORE_1_6, "1.6.1", [], ["scatter-constant", "expand-integer"]),
        (DYGRAPH, "1.8.5", [], ["batch-norm-input"]),
    ],
    ids=["static", "old", "before 1.6", "dygraph"],
)
def test_fix_repairs_what_only_the_real_graph_shows(body, paddle, seen, missed, tmp_path):
    script = write(tmp_path / "train.py", HEADER, body)
    lines = script.read_text().splitlines()
    assert [finding.rule for finding in check(script, paddle=paddle).findings] == seen

    result = fix(script, write=True, paddle=paddle, verify=VerifyOptions(timeout=900))

    assert result.verdict.outcome is Outcome.PASSED, result.verdict.summary
    assert [finding.rule for finding in result.findings] == seen + missed
    assert all(finding.source_line == lines[finding.line - 1] for finding in result.findings)
    assert result.written and script.read_text().splitlines() != lines
    if body is STATIC:  # The frozen layer stays frozen.
        assert {"fc_1.w_0", "fc_1.b_0"} <= set(result.verdict.runs[1].without_gradient)


def test_a_callback_is_told_from_its_neighbours_by_where_its_tensor_was_made(tmp_path):
    text = """
        from paddle.fluid import layers

        def build(read, post, h):
            where = layers.cast(h, "int32")
            return post(read(where, h), h)
    """
    module = load(tmp_path, text)
    seen = ObservedFault("index-gradient", "gather", "index", None, "stop", line=5, origin_line=4)
    assert "return post(read(where_copy, h), h)" in render_repairs(module, observed_faults(module, seen)).text


def test_calls_that_cannot_be_told_apart_are_left(tmp_path):
    module = load(tmp_path, "def build(read, post, a, b):\n    return post(read(a, b), a)\n")
    assert observed_faults(module, ObservedFault("index-gradient", "gather", "index", None, "stop", 2)) == []


def test_an_integer_is_not_stopped_in_a_function_with_several_callers(tmp_path):
    text = """
        from paddle.fluid import layers

        def padded(x):
            return layers.pad(x, [0, 1])

        def build(a, b):
            return padded(a), padded(b)
    """
    module = load(tmp_path, text)
    (fault,) = observed_faults(module, ObservedFault("integer-gradient", "pad", "x", None, "stop", 4))
    assert not fault.finding.fixable
