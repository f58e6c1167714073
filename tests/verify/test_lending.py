"""The new program is lent what chance decides, and nothing that is its own work."""

import pytest

from kit.verifying import DYGRAPH_MODEL, verify_edited_migration, write
from unfluid.api import Outcome, migrate

pytestmark = pytest.mark.paddle

SHUFFLED = """
    for epoch in range(6):
        order = list(range(64))
        random.shuffle(order)
        for start in range(0, 64, 16):
            pick = order[start : start + 16]
            train(X[pick], Y[pick])
"""
BY_NUMPY = {"random.shuffle(order)": "order = np.random.permutation(64)"}
BY_SORTING = {"random.shuffle(order)": "order = np.argsort(np.random.rand(64))"}
UNSCALED = {"train(X[pick],": "train(X[pick] * 2,"}
UNALIGNED = {"Y[pick])": "Y[start : start + 16])"}


@pytest.mark.parametrize(
    ("edits", "remark"),
    [(BY_NUMPY, "both were given the same order"), (BY_SORTING, "how the new program reads its data is not proved")],
)
def test_another_shuffle_passes_and_says_what_was_lent(tmp_path, edits, remark):
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, SHUFFLED, edits=edits)
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert remark in " ".join(verdict.notes + verdict.warnings)


@pytest.mark.parametrize(
    "edits",
    [UNALIGNED, BY_NUMPY | UNSCALED, BY_SORTING | UNALIGNED, {"random.shuffle(order)": "pass"}],
    ids=["labels", "scale under another shuffle", "labels under an unknown shuffle", "no shuffle"],
)
def test_a_shuffle_does_not_excuse_other_data(tmp_path, edits):
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, SHUFFLED, edits=edits)
    assert verdict.outcome is Outcome.FAILED, verdict.summary


def test_a_seed_from_the_process_number_does_not_excuse_other_data(tmp_path):
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, "random.seed(os.getpid())\n", SHUFFLED, edits=UNSCALED)
    assert verdict.outcome is Outcome.FAILED, verdict.summary


def test_ids_that_follow_the_order_of_a_set_are_chance(tmp_path):
    program = """
        pick = [int(word[4:]) for word in {f"word{number}" for number in range(64)}]
        for start in [0, 16, 32, 48] * 3:
            train(X[pick[start : start + 16]], Y[pick[start : start + 16]])
    """
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program)
    assert verdict.outcome is Outcome.PASSED, verdict.summary


TRAINS_A_HEAD = """
    drawn = fluid.initializer.NumpyArrayInitializer(np.random.randn(4, 1).astype("float32"))
    model = fluid.dygraph.Linear(4, 1, param_attr=drawn)
    optimizer = fluid.optimizer.{optimizer}
    for step in range(4):
        train()
"""


def test_initial_values_that_numpy_draws_are_lent_too(tmp_path):
    program = TRAINS_A_HEAD.format(optimizer="Adagrad(0.1, parameter_list=model.parameters())")
    verdict = verify_edited_migration(
        tmp_path, DYGRAPH_MODEL, program, edits={"drawn = ": "np.random.rand()\ndrawn = "}
    )
    assert verdict.outcome is Outcome.PASSED, verdict.summary


def test_a_weight_decay_too_small_for_float32_to_show_fails_when_it_is_dropped(tmp_path):
    decayed = "SGD(0.001, parameter_list=model.parameters(), regularization=decay)"
    program = "decay = fluid.regularizer.L2Decay(1e-6)\n", TRAINS_A_HEAD.format(optimizer=decayed)
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, *program, edits={"drawn = ": "decay = None\ndrawn = "})
    assert (verdict.outcome, "is none, and L2 with 1e-06" in verdict.summary) == (Outcome.FAILED, True), verdict.summary


def test_a_whole_layer_whose_gradient_is_rounding_is_not_blamed(tmp_path):
    program = """
        class Shifted(fluid.dygraph.Layer):
            def __init__(self):
                super().__init__()
                self.scores = fluid.dygraph.Linear(4, 5)
                self.shift = fluid.dygraph.Linear(4, 1)

            def forward(self, x):
                return fluid.layers.softmax(self.scores(x) + self.shift(x))[:, :1]

        model = Shifted()
        optimizer = fluid.optimizer.Adam(0.01, parameter_list=model.parameters())
        for step in range(20):
            train()
        fluid.save_dygraph(optimizer.state_dict(), "state")
    """
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program)
    assert verdict.outcome is Outcome.PASSED, verdict.summary


def test_parallel_readers_that_draw_as_they_go_need_nothing_lent(tmp_path):
    program = """
        import paddle

        def augmented(row):
            return X[row] + np.random.rand(4).astype("float32"), Y[row]

        samples = paddle.reader.xmap_readers(augmented, lambda: (row % 64 for row in range(10**9)), 4, 16)
        for epoch in range(100):
            for batch in paddle.reader.buffered(paddle.batch(samples, 8), 5)():
                train(*map(np.stack, zip(*batch)))
    """
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program)
    assert (verdict.outcome, verdict.warnings, verdict.notes) == (Outcome.PASSED, (), ()), verdict.summary


DROPPING_ON_1_6 = """
    import numpy as np
    import paddle.fluid as fluid

    class Net(fluid.dygraph.Layer):
        def __init__(self):
            super().__init__("net")
            self.dense = fluid.dygraph.FC("dense", 8)

        def forward(self, x):
            return fluid.layers.dropout(self.dense(x), 0.5, dropout_implementation="upscale_in_train")

    with fluid.dygraph.guard(fluid.CPUPlace()):
        net, optimizer = Net(), fluid.optimizer.SGD(0.1)
        for _ in range(3):
            loss = fluid.layers.mean(net(fluid.dygraph.to_variable(np.ones([4, 3], "float32"))))
            loss.backward()
            optimizer.minimize(loss)
            net.clear_gradients()
"""


def test_no_mask_is_lent_where_1_6_has_stopped_dropping(tmp_path):
    verdict = migrate(write(tmp_path / "train.py", DROPPING_ON_1_6), verify=True).verdict
    assert (verdict.runs[0].paddle, verdict.outcome) == ("1.6.1", Outcome.PASSED), verdict.summary
    assert "evaluation" in verdict.summary
