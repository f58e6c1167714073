"""Programs for Paddle 2.2 and 2.4, which mix fluid with modern names, as the original of a comparison."""

import pytest

from kit.verifying import joined, replaced, write
from unfluid.api import Outcome, VerifyOptions, verify

pytestmark = pytest.mark.paddle

DYGRAPH = """
    import numpy as np
    import paddle
    import paddle.fluid as fluid
    import paddle.nn.functional as F

    class Net(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.words = paddle.nn.Embedding(9, 4, padding_idx=0)
            self.tags = paddle.nn.Embedding(9, 4, sparse=True)
            self.hidden = fluid.dygraph.Linear(4, 3)

        def forward(self, ids):
            hidden = F.tanh(self.hidden(paddle.sum(self.words(ids) + self.tags(ids), axis=1)))
            return F.dropout(hidden, 0.3, training=self.training)

    net, head = Net(), paddle.nn.Linear(3, 3)
    ids = paddle.to_tensor(np.random.RandomState(0).randint(0, 9, (32, 5)))
    loader = paddle.io.DataLoader(paddle.io.TensorDataset([ids, ids[:, 0] % 3]), batch_size=8, shuffle=True)
    adam = paddle.optimizer.AdamW(0.05, parameters=[net.words.weight, *net.hidden.parameters()])
    sgd = fluid.optimizer.SGD(0.1, parameter_list=[net.tags.weight, *head.parameters()])
    for x, y in loader:
        head.eval()
        logits = head(net(x)) + 0.1 * paddle.randn([8, 3]) + fluid.layers.uniform_random([8, 3])
        logits = fluid.layers.dropout(logits, 0.2, is_test=False)
        loss = F.cross_entropy(logits, y) + paddle.mean(paddle.topk(logits, 2)[0])
        loss.backward()
        adam.step()
        sgd.minimize(loss)
        net.clear_gradients()
        head.clear_gradients()
        print(float(loss))
    paddle.jit.save(net, "export/net", input_spec=[paddle.static.InputSpec([None, 5], "int64")])
"""
DYGRAPH_EDITS = {
    "import paddle.fluid as fluid\n": "",
    "fluid.dygraph.Linear": "paddle.nn.Linear",
    "fluid.optimizer.SGD(0.1, parameter_list": "paddle.optimizer.SGD(0.1, parameters",
    "fluid.layers.uniform_random": "paddle.uniform",
    "fluid.layers.dropout(logits, 0.2, is_test=False)": 'F.dropout(logits, 0.2, mode="downscale_in_infer")',
}
STATIC = """
    import numpy as np
    import paddle
    import paddle.fluid as fluid

    paddle.enable_static()
    x = paddle.static.data("x", [None, 4], "float32")
    hidden = fluid.layers.dropout(paddle.static.nn.fc(x, 6), 0.3)
    loss = paddle.mean(paddle.square(hidden - 1.0))
    test = paddle.static.default_main_program().clone(for_test=True)
    fluid.optimizer.Momentum(0.1, 0.9).minimize(loss)
    exe = paddle.static.Executor(paddle.CPUPlace())
    exe.run(paddle.static.default_startup_program())
    for step in range(5):
        print(exe.run(feed={"x": np.random.rand(8, 4).astype("float32")}, fetch_list=[loss])[0].item())
    paddle.static.save_inference_model("export/net", [x], [hidden], exe, program=test)
"""
STATIC_EDITS = {
    "import paddle.fluid as fluid\n": "",
    "fluid.layers.dropout": "paddle.nn.functional.dropout",
    "0.3)": '0.3, mode="downscale_in_infer")',
    "fluid.optimizer": "paddle.optimizer",
}


def compare(folder, program, edits, **options):
    original, new = write(folder / "old.py", program), write(folder / "new.py", replaced(joined(program), edits))
    return verify(new, against=original, options=VerifyOptions(**options))


@pytest.mark.parametrize(
    ("program", "edits", "stated", "runtime"),
    [
        pytest.param(DYGRAPH, DYGRAPH_EDITS, "2.1", "2.2.2", id="dygraph-2.2"),
        pytest.param(DYGRAPH, DYGRAPH_EDITS, None, "2.4.2", id="dygraph-inferred"),
        pytest.param(STATIC, STATIC_EDITS, "2.4.2", "2.4.2", id="static-2.4"),
    ],
)
def test_a_right_migration_passes(tmp_path, program, edits, stated, runtime):
    verdict = compare(tmp_path, program, edits, paddle=stated)
    assert (verdict.outcome, verdict.runs[0].paddle, verdict.warnings) == (Outcome.PASSED, runtime, ()), verdict.summary
    assert "gradients, updates, evaluation" in verdict.summary and "saved files" in verdict.summary
    assert verdict.rehearsal.ended_early is None


def test_a_wrong_migration_fails_at_its_line(tmp_path):
    verdict = compare(tmp_path, DYGRAPH, DYGRAPH_EDITS | {"F.tanh": "F.relu"}, paddle="2.4.2", quick=True)
    assert verdict.outcome is Outcome.FAILED
    assert "F.tanh" in verdict.divergence.original.text and "F.relu" in verdict.divergence.new.text


REINITIALISED = """
    import paddle

    net = paddle.nn.Sequential(paddle.nn.Conv2D(1, 2, 3, bias_attr=False), paddle.nn.BatchNorm2D(2))
    paddle.nn.initializer.Normal(std=0.1)(net[0].weight, net[0].weight.block)
    paddle.nn.initializer.Uniform(0.5, 1.5)(net[1].weight, net[1].weight.block)
    sgd = paddle.optimizer.SGD(0.1, parameters=net.parameters())
    images = paddle.sin(paddle.arange(32, dtype="float32")).reshape([2, 1, 4, 4])
    for _ in range(3):
        paddle.mean(paddle.exp(net(images))).backward()
        sgd.step()
        sgd.clear_grad()
    net.eval()
    paddle.jit.save(paddle.jit.to_static(net, [paddle.static.InputSpec([None, 1, 4, 4], "float32")]), "export/net")
"""


def test_weights_that_are_initialised_again_and_an_export_of_a_converted_layer_agree(tmp_path):
    verdict = compare(tmp_path, REINITIALISED, {}, paddle="2.2.2", target="3")
    assert (verdict.outcome, verdict.warnings) == (Outcome.PASSED, ()), verdict.summary
