"""Each operator whose gradient is odd in fluid really differs from a correct migration, and is named for it."""

import pytest

from kit.verifying import DYGRAPH_MODEL, verify_edited_migration, write
from unfluid.api import Outcome, VerifyOptions, migrate, verify
from unfluid.verify.comparing.known_differences import NAMES

#: For each reason, an expression of a 4 by 6 parameter `w` in fluid, and its correct migration.
ODD = {
    "gather": ("layers.gather(w, integers(0, 0, 3))", "paddle.gather(w, integers(0, 0, 3))"),
    "scatter": (
        "layers.scatter(w, integers(1), layers.ones([1, 6], 'float32'))",
        "paddle.scatter(w, integers(1), paddle.ones([1, 6]))",
    ),
    "topk": ("layers.topk(w, 2)[0] + w[:, :2]", "paddle.topk(w, 2)[0] + w[:, :2]"),
    "argsort": ("layers.argsort(w)[0] + w", "paddle.sort(w) + w"),
    "softmax_with_cross_entropy": (
        "layers.softmax_with_cross_entropy(w, integers([1], [0], [2], [0]), ignore_index=0)",
        "F.softmax_with_cross_entropy(w, integers([1], [0], [2], [0]), ignore_index=0)",
    ),
    "reduce_sum": ("layers.reduce_sum(w, keep_dim=True)", "paddle.sum(w, keepdim=True)"),
    "pad": ("layers.pad(w, [1, 0, 0, 2])", "F.pad(w, [1, 0, 0, 2])"),
    "pad_constant_like": (
        "layers.pad_constant_like(layers.ones([7, 8], 'float32'), w)",
        "F.pad(w, [0, 3, 0, 2])",
    ),
    "group_norm": (
        "layers.group_norm(layers.reshape(w, [1, 4, 3, 2]), 2)",
        "F.layer_norm(w.reshape([2, 12]), [12]).reshape([1, 4, 3, 2])",
    ),
    "shuffle_channel": (
        "layers.shuffle_channel(layers.reshape(w, [1, 6, 2, 2]), 2)",
        "F.channel_shuffle(w.reshape([1, 6, 2, 2]), 2)",
    ),
    "soft_relu": ("layers.soft_relu(w, 0.8)", "paddle.log1p(paddle.exp(paddle.clip(w, -0.8, 0.8)))"),
    "while_loop": (
        "layers.while_loop(lambda i, h: i < 2, lambda i, h: [i + 1, layers.tanh(h)], [integers(0), w * 1])[1] + w",
        "static.nn.while_loop(lambda i, h: i < 2, lambda i, h: [i + 1, F.tanh(h)], [integers(0), w * 1])[1] + w",
    ),
}
STATIC_ONLY = {"argsort", "while_loop", "group_norm"}  # in dygraph the last is a class, with the same operator

FLUID = """
    import paddle.fluid as fluid
    import paddle.fluid as static
    from paddle.fluid import ParamAttr, layers
    from paddle.fluid.initializer import NumpyArrayInitializer as Assign
    from paddle.fluid.layers import assign, cast, create_parameter, reduce_mean as mean
    from paddle.fluid.optimizer import SGD
"""
MODERN = """
    import paddle
    import paddle.nn.functional as F
    from paddle import ParamAttr, assign, cast, create_parameter, mean, static
    from paddle.nn.initializer import Assign
    from paddle.optimizer import SGD
"""
MODEL = """
    import numpy as np

    random, weights, terms = np.random.RandomState(0), [], []

    def integers(*values):
        tensor = cast(assign(np.array(values, "int32")), "int64")
        tensor.stop_gradient = True
        return tensor

    def add_term(name, function):
        initial = Assign(random.randn(4, 6).astype("float32"))
        weights.append(create_parameter([4, 6], "float32", attr=ParamAttr(name, initial)))
        result = function(weights[-1])
        terms.append(mean(result * assign(random.randn(*result.shape).astype("float32"))))
"""
STATIC_STEP = """
    SGD(0.1).minimize(sum(terms))
    executor = static.Executor(static.cpu_places()[0])
    executor.run(static.default_startup_program())
    executor.run()
"""
DYGRAPH_STEP = """
    sum(terms).backward()
"""


def compare(tmp_path, mode, terms, **options):
    """Verifies a model that has a parameter of its own for each term, so that none can stand in for another."""
    old_lines = [f"add_term({name!r}, lambda w: {old})\n" for name, (old, _) in terms.items()]
    new_lines = [f"add_term({name!r}, lambda w: {new})\n" for name, (_, new) in terms.items()]
    if mode == "static":
        switch = "import paddle\npaddle.enable_static()\n" if options.get("paddle", "").startswith("2") else ""
        original = write(tmp_path / "old.py", FLUID, switch, MODEL, *old_lines, STATIC_STEP)
        new = write(tmp_path / "new.py", MODERN, "paddle.enable_static()\n", MODEL, *new_lines, STATIC_STEP)
    else:
        original = write(tmp_path / "old.py", FLUID, "fluid.enable_dygraph()\n", MODEL, *old_lines, DYGRAPH_STEP)
        new = write(tmp_path / "new.py", MODERN, MODEL, *new_lines, DYGRAPH_STEP)
    return verify(new, against=original, options=VerifyOptions(steps=1, **options))


def test_every_reason_has_a_case():
    assert {*ODD, "dynamic_lstmp", "reduce"} == set(NAMES)  # those two are whole programs, in `fixtures/sound`


@pytest.mark.paddle
@pytest.mark.parametrize("mode", ["static", "dygraph"])
def test_each_odd_gradient_differs_and_is_named_at_its_line(tmp_path, mode):
    names = set(ODD) if mode == "static" else set(ODD) - STATIC_ONLY
    verdict = compare(tmp_path, mode, {name: ODD[name] for name in ODD if name in names})
    assert {each.name for each in verdict.measurements if not each.agrees} == names
    assert verdict.outcome is Outcome.KNOWN_DIFFERENCE, verdict.summary
    assert {reason.name for reason in verdict.known_reasons} == names
    assert all(ODD[reason.name][0] in reason.place.text for reason in verdict.known_reasons)


@pytest.mark.paddle
@pytest.mark.parametrize(
    ("version", "mode", "still_odd"),
    [
        ("2.2.2", "static", "gather topk argsort reduce_sum group_norm shuffle_channel soft_relu"),
        ("2.4.2", "dygraph", "gather topk shuffle_channel soft_relu"),
    ],
)
def test_paddle_2_has_only_some_of_the_odd_gradients(tmp_path, version, mode, still_odd):
    terms = {name: ODD[name] for name in ODD if mode == "static" or name not in STATIC_ONLY}
    verdict = compare(tmp_path, mode, terms, paddle=version)
    assert {each.name for each in verdict.measurements if not each.agrees} == set(still_odd.split())
    assert {reason.name for reason in verdict.known_reasons} == set(still_odd.split())
    assert verdict.outcome is Outcome.KNOWN_DIFFERENCE, verdict.summary


@pytest.mark.paddle
def test_a_wrong_gradient_is_not_excused_by_what_paddle_2_mended(tmp_path):
    doubled = "w * 2 - assign(w.numpy())"
    terms = {"w": (ODD["pad"][0], f"F.pad({doubled}, [1, 0, 0, 2])")}
    verdict = compare(tmp_path, "dygraph", terms, paddle="2.2.2", accept=("pad",))
    assert (verdict.outcome, verdict.known_reasons) == (Outcome.FAILED, ())


@pytest.mark.paddle
def test_a_later_clip_is_not_blamed_for_repeated_indices(tmp_path):
    program = """
        rows = fluid.dygraph.to_variable(np.array([0, 0, 1, 3, 3]))
        for step in range(5):
            picked = fluid.layers.gather(model(fluid.dygraph.to_variable(X)), rows)
            loss = fluid.layers.mean(fluid.layers.square(fluid.layers.clip(picked, -5.0, 5.0) - 1))
            loss.backward()
            optimizer.minimize(loss)
            model.clear_gradients()
    """
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program, accept=("gather",))
    assert (verdict.outcome, [each.name for each in verdict.known_reasons]) == (Outcome.PASSED, ["gather"])


@pytest.mark.paddle
@pytest.mark.parametrize(
    ("mode", "old", "new"),
    [
        ("static", "layers.argsort(w)[0]", "paddle.sort(w)"),
        ("static", "layers.topk(w, 6)[0]", "paddle.topk(w, 6)[0]"),
        ("dygraph", "layers.topk(w, 6)[0]", "paddle.topk(w, 6)[0]"),
    ],
)
def test_a_lost_gradient_is_not_excused_where_the_original_freed_the_values(tmp_path, mode, old, new):
    freed = f"[setattr(values, 'stop_gradient', False) or values + w for values in [{old}]][0]"
    verdict = compare(tmp_path, mode, {"w": (freed, f"{new}.detach() + w")}, accept=("argsort", "topk"))
    assert (verdict.outcome, verdict.known_reasons) == (Outcome.FAILED, ())


@pytest.mark.paddle
def test_a_tie_in_an_accuracy_fails_with_its_cause_and_has_a_note(tmp_path):
    program = """
        scores = fluid.layers.relu(model[0](fluid.dygraph.to_variable(X)) - 5)
        hits = fluid.layers.accuracy(scores, fluid.dygraph.to_variable(np.zeros([64, 1], "int64")))
        (hits * fluid.layers.mean(model(fluid.dygraph.to_variable(X)))).backward()
    """
    result = migrate(write(tmp_path / "train.py", DYGRAPH_MODEL, program), verify=True)
    assert (result.verdict.outcome, "equal values are the cause" in result.verdict.summary) == (Outcome.FAILED, True)
    assert any("among equal values" in note.message for note in result.notes)


@pytest.mark.paddle
def test_a_wrong_gradient_is_not_excused_by_an_operator_that_is_right_in_this_mode(tmp_path):
    same_value_twice_the_gradient = "paddle.sort(w * 2 - assign(w.numpy()))"
    terms = {"w": ("layers.argsort(w)[0]", same_value_twice_the_gradient)}
    verdict = compare(tmp_path, "dygraph", terms, accept=("argsort",))
    assert (verdict.outcome, verdict.known_reasons) == (Outcome.FAILED, ())
    assert "the gradient of w differs" in verdict.summary


@pytest.mark.paddle
def test_repeated_indices_are_seen_when_they_are_fed(tmp_path):
    program = """
        import numpy as np
        import paddle.fluid as fluid

        rows = fluid.data("rows", [3], "int32")
        table = fluid.layers.create_parameter([4, 2], "float32")
        fluid.optimizer.SGD(0.1).minimize(fluid.layers.mean(fluid.layers.gather(table, rows)))
        executor = fluid.Executor(fluid.CPUPlace())
        executor.run(fluid.default_startup_program())
        executor.run(feed={"rows": np.int32([0, 0, 3])})
    """
    verdict = verify_edited_migration(tmp_path, program)
    assert (verdict.outcome, [each.name for each in verdict.known_reasons]) == (Outcome.KNOWN_DIFFERENCE, ["gather"])


SAVING = """
    import numpy as np
    import paddle.fluid as fluid

    rows = fluid.data("rows", [3], "int32")
    table = fluid.layers.create_parameter([4, 2], "float32", name="table")
    fluid.optimizer.Momentum(0.1, 0.9).minimize(fluid.layers.mean(fluid.layers.gather(table, rows)))
    average = fluid.optimizer.ExponentialMovingAverage(0.5)
    average.update()
    executor = fluid.Executor(fluid.CPUPlace())
    executor.run(fluid.default_startup_program())
    for step in range(4):
        executor.run(feed={"rows": np.int32([0, 0, 3])})
    fluid.io.save_persistables(executor, "apart")
    fluid.io.save_persistables(executor, "together", filename="all")
    with average.apply(executor):
        fluid.io.save_params(executor, "averaged")
    np.save("table_scale.npy", np.arange(8) * 2)
    np.save("weights.npy", np.array(fluid.global_scope().find_var(table.name).get_tensor()) * 1.0)
"""


@pytest.mark.paddle
@pytest.mark.parametrize(
    ("edits", "file"), [({"(8) * 2": "(8) * 3"}, "table_scale.npy"), ({"* 1.0": "* 1.5"}, "weights.npy")]
)
def test_a_reason_does_not_excuse_a_saved_array_that_it_cannot_explain(tmp_path, edits, file):
    verdict = verify_edited_migration(tmp_path, SAVING, edits=edits, accept=("gather",))
    assert (verdict.outcome, verdict.summary.split()[0]) == (Outcome.FAILED, file), verdict.summary


@pytest.mark.paddle
def test_a_reason_excuses_the_saved_state_and_averages_of_its_parameters(tmp_path):
    verdict = verify_edited_migration(tmp_path, SAVING, accept=("gather",))
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert any("saved arrays that follow from it" in note for note in verdict.notes), verdict.notes


@pytest.mark.paddle
def test_a_reason_excuses_a_saved_gradient_and_all_state_under_global_clipping(tmp_path):
    program = """
        head = fluid.dygraph.Linear(1, 3)
        clip = fluid.clip.GradientClipByGlobalNorm(0.01)
        optimizer = fluid.optimizer.Adam(0.05, parameter_list=model.parameters() + head.parameters(), grad_clip=clip)
        rows = fluid.dygraph.to_variable(np.array([0, 0, 0, 0, 3]))
        for step in range(4):
            picked = fluid.layers.gather(model(fluid.dygraph.to_variable(X)), rows)
            loss = fluid.layers.mean(fluid.layers.square(head(picked) - 1))
            loss.backward()
            np.save("gradient.npy", model[0].weight.gradient())
            optimizer.minimize(loss)
            optimizer.clear_gradients()
        fluid.save_dygraph(model.state_dict(), "model")
        fluid.save_dygraph(optimizer.state_dict(), "model")
    """
    verdict = verify_edited_migration(tmp_path, DYGRAPH_MODEL, program, accept=("gather",))
    assert verdict.outcome is Outcome.PASSED, verdict.summary
