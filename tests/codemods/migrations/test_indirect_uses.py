"""A plain form is not written where the program gets at a value in a roundabout way."""

import textwrap

import pytest

from kit.modules import write_files
from kit.snippets import HEADER, migrated
from unfluid.api import migrate


@pytest.mark.parametrize(
    ("start", "adding", "is_kept"),
    [
        ("np.zeros((2, 1))", "sums += fetched", True),
        ("np.zeros((2, 1))", "sums = fetched + sums", True),
        ("[]", "sums += fetched", False),
    ],
)
def test_fetched_values_that_are_added_to_an_array_keep_their_axis(start, adding, is_kept):
    text = migrated(f"""
        def main():
            x = fluid.data("x", [None, 3])
            wanted = [fluid.layers.mean(x), fluid.layers.reduce_sum(x)]
            fetched = fluid.Executor(fluid.CPUPlace()).run(feed={{"x": np.eye(3, dtype="float32")}}, fetch_list=wanted)
            sums = {start}
            {adding}
            print(float(sums[0]))
        main()
    """)
    assert text.count(".reshape([1])") == (2 if is_kept else 0)


WITH_FACTORY = """
class Net(fluid.dygraph.Layer):
    @classmethod
    def create(cls):
        return cls()
    def forward(self, x):
        return fluid.layers.{}
with fluid.dygraph.guard():
    x = fluid.dygraph.to_variable(np.ones(3))
    net = Net()
    {}
    print({})
"""


@pytest.mark.parametrize(("reader", "is_kept"), [("Net.create()(x).shape[0]", True), ("float(Net.create()(x))", False)])
def test_a_loss_is_followed_out_of_a_layer_that_a_class_method_makes(reader, is_kept):
    assert (".reshape([1])" in migrated(WITH_FACTORY.format("mean(x)", "print(float(net(x)))", reader))) == is_kept


def test_a_model_that_a_class_method_makes_obeys_the_switch_of_another():
    assert "self.training" not in migrated(WITH_FACTORY.format("dropout(x, 0.5)", "net.eval()", "Net.create()(x)"))


@pytest.mark.parametrize(
    ("change", "is_moved"),
    [("net.add_sublayer('fc', ", False), ("setattr(net, 'fc', ", False), ("net.add_sublayer('other', ", True)],
)
def test_a_sublayer_that_is_replaced_by_name_takes_its_activation_along(change, is_moved):
    text = migrated(f"""
        class Net(fluid.dygraph.Layer):
            def __init__(self):
                super().__init__()
                self.fc = fluid.dygraph.Linear(3, 3, act='relu')
            def forward(self, x):
                return self.fc(x)
        with fluid.dygraph.guard():
            net = Net()
            {change}fluid.dygraph.Linear(3, 2))
    """)
    assert ("F.relu(self.fc(x))" in text) == is_moved


def test_a_graph_that_another_library_runs_may_have_sparse_gradients(tmp_path):
    optimizer = "def make(decay):\n    return fluid.optimizer.Momentum(0.1, 0.9, regularization=decay)\n"
    script = """
        import parl, solver
        rows = fluid.embedding(fluid.data("ids", [None], "int64"), [5, 3], is_sparse=True)
        solver.make(fluid.regularizer.L2Decay(1)).minimize(fluid.layers.mean(rows))
        parl.Agent().learn()
    """
    write_files(tmp_path, {"solver.py": HEADER + optimizer, "train.py": HEADER + textwrap.dedent(script)})
    migrate(tmp_path, target="2.6", write=True)
    assert "DenseDecayMomentum" in (tmp_path / "solver.py").read_text()


@pytest.mark.parametrize(("lines", "forced"), [("setup(level=20)", 1), ("setup(level=20)\nlogging.basicConfig()", 0)])
def test_a_logging_setup_is_known_under_another_name(lines, forced):
    text = migrated(f"import logging\nfrom logging import basicConfig as setup\n{lines}\n")
    assert "setup(level=20)" not in text and text.count("level=20, force=True") == forced
    assert "basicConfig(force=True)" not in text
