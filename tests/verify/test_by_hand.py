"""Migrations as a person writes them: other checkpoint formats, schedulers, loaders and exports."""

import pytest

from kit.verifying import joined, replaced, write
from unfluid.api import Outcome, VerifyOptions, verify

pytestmark = pytest.mark.paddle

DATA = """
    import numpy as np
    import paddle

    X = np.random.RandomState(0).randn(96, 6).astype("float32")
    Y = X[:, :3].argmax(1).reshape(-1, 1)
"""
DYGRAPH_FLUID = """
    import paddle.fluid as fluid
    from paddle.fluid.dygraph import Linear, to_variable

    fluid.enable_dygraph()
    net = fluid.dygraph.Sequential(Linear(6, 6, act="tanh"), Linear(6, 6, act="relu"), Linear(6, 6))
    rate = fluid.dygraph.MultiStepDecay(0.01, [30, 6000])
    optimizer = fluid.optimizer.RMSProp(rate, momentum=0.5, parameter_list=net.parameters())
    reader = paddle.batch(paddle.reader.shuffle(lambda: zip(X, Y), 500), 16)
    best = 9
    for epoch in range(10000):
        for batch in reader():
            x, y = (to_variable(np.array(column)) for column in zip(*batch))
            loss = fluid.layers.mean(fluid.layers.softmax_with_cross_entropy(net(x), y))
            loss.backward()
            optimizer.minimize(loss)
            net.clear_gradients()
        rate.epoch()
        print("epoch", epoch, loss.numpy(), fluid.layers.accuracy(net(to_variable(X)), to_variable(Y)))
        if loss.numpy()[0] < best:
            best = loss.numpy()[0]
            fluid.save_dygraph(net.state_dict(), "best")
    fluid.save_dygraph(optimizer.state_dict(), "last")
    net.eval()
    fluid.dygraph.TracedLayer.trace(net, [to_variable(X)])[1].save_inference_model("exported")
"""
DYGRAPH_MODERN = """
    from paddle import nn

    net = nn.Sequential(nn.Linear(6, 6), nn.Tanh(), nn.Linear(6, 6), nn.ReLU(), nn.Linear(6, 6))
    rate = paddle.optimizer.lr.MultiStepDecay(0.01, [30, 6000])
    optimizer = paddle.optimizer.RMSProp(rate, momentum=0.5, parameters=net.parameters())
    loader = paddle.io.DataLoader(paddle.io.TensorDataset([X, Y]), batch_size=16, shuffle=True)
    best, criterion = 9, nn.CrossEntropyLoss()
    for epoch in range(10000):
        for x, y in loader:
            loss = criterion(net(x), y)
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
        rate.step()
        print(f"Epoch {epoch}:", float(loss), paddle.metric.accuracy(net(paddle.to_tensor(X)), paddle.to_tensor(Y)))
        if float(loss) < best:
            best = float(loss)
            paddle.save(net.state_dict(), "best.pdparams")
    paddle.save(optimizer.state_dict(), "last.pdopt")
    net.eval()
    paddle.jit.save(net, "exported/model", [paddle.static.InputSpec([None, 6])])
"""
STATIC_FLUID = """
    import paddle.fluid as fluid

    x, y = fluid.data("x", [None, 6]), fluid.data("y", [None, 1], "int64")
    probabilities = fluid.layers.fc(fluid.layers.fc(x, 8, act="relu"), 3, act="softmax")
    loss = fluid.layers.mean(fluid.layers.cross_entropy(probabilities, y))
    rate = fluid.layers.polynomial_decay(0.01, 80000, 0.0001, power=2.0)
    fluid.optimizer.Adam(rate, regularization=fluid.regularizer.L2Decay(1e-5)).minimize(loss)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    for step in range(100000):
        (value,) = exe.run(feed={"x": X, "y": Y}, fetch_list=[loss])
        if step % 20000 == 19999:
            print(step, value)
            fluid.io.save_persistables(exe, "checkpoint")
    fluid.io.save_inference_model("exported", ["x"], [probabilities], exe)
"""
STATIC_MODERN = """
    from paddle import static

    paddle.enable_static()
    x, y = static.data("x", [None, 6]), static.data("y", [None, 1], "int64")
    logits = static.nn.fc(static.nn.fc(x, 8, activation="relu"), 3)
    probabilities = paddle.nn.functional.softmax(logits)
    loss = paddle.nn.functional.cross_entropy(logits, y)
    rate = paddle.optimizer.lr.PolynomialDecay(0.01, 80000, 0.0001, power=2.0)
    paddle.optimizer.Adam(rate, weight_decay=1e-5).minimize(loss)
    exe = static.Executor()
    exe.run(static.default_startup_program())
    for step in range(100000):
        (value,) = exe.run(feed={"x": X, "y": Y}, fetch_list=[loss])
        rate.step()
        if (step + 1) % 20000 == 0:
            print(step, float(value))
            static.save(static.default_main_program(), "checkpoint/model")
    static.save_inference_model("exported/model", [x], [probabilities], exe)
"""
PROGRAMS = {"dygraph": (DYGRAPH_FLUID, DYGRAPH_MODERN), "static": (STATIC_FLUID, STATIC_MODERN)}


def compare(tmp_path, mode, target, edits=None):
    old, new = PROGRAMS[mode]
    original, script = (
        write(tmp_path / "old.py", DATA, old),
        write(tmp_path / "new.py", replaced(joined(DATA, new), edits)),
    )
    return verify(script, against=original, options=VerifyOptions(target=target))


@pytest.mark.parametrize("target", ["2.6", "3"])
@pytest.mark.parametrize("mode", PROGRAMS)
def test_the_right_one_passes_to_its_end(tmp_path, mode, target):
    verdict = compare(tmp_path, mode, target)
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert verdict.rehearsal.ended_early is None
    assert "printed numbers, saved files, later learning rates" in verdict.summary, verdict.warnings


@pytest.mark.parametrize(
    ("mode", "edits", "cause"),
    [
        ("dygraph", {"[30, 6000]": "[30, 600]"}, "epochs later"),
        ("dygraph", {"best = float(loss)": "pass"}, "only the new program saves best.pdparams"),
        ("static", {"80000": "70000"}, "the update of"),
        ("static", {"range(100000)": "range(300)"}, "makes 302 updates, the new program 300"),
    ],
)
def test_a_wrong_one_fails(tmp_path, mode, edits, cause):
    verdict = compare(tmp_path, mode, "2.6", edits)
    assert (verdict.outcome, cause in verdict.summary) == (Outcome.FAILED, True), verdict.summary
