"""`verify NEW --against ORIGINAL`: what is compared, what is excused, and what is not."""

import textwrap

import pytest

from kit.verifying import FIXTURES, edited, write
from unfluid.api import Change, Outcome, VerifyOptions, verify
from unfluid.api.verifying import verify_migration
from unfluid.codemods.migrations import migrate_text

pytestmark = pytest.mark.paddle

FLUID = """
    import os
    import numpy as np
    import paddle.fluid as fluid
    from paddle.fluid import layers
    from paddle.fluid.dygraph import Linear, to_variable

    fluid.enable_dygraph()
"""
MODERN = """
    import os
    import numpy as np
    import paddle
    from paddle.nn import Linear
    from paddle import to_tensor as to_variable
"""
STATIC_FLUID = """
    import paddle.fluid as static
    from paddle.fluid import unique_name
    from paddle.fluid.layers import fc, mean
    from paddle.fluid.optimizer import SGD
"""
STATIC_MODERN = """
    import paddle
    from paddle import mean, static
    from paddle.optimizer import SGD
    from paddle.static.nn import fc
    from paddle.utils import unique_name

    paddle.enable_static()
"""


def compare(tmp_path, original, new, **options):
    write(tmp_path / "old.py", *original)
    return verify(write(tmp_path / "new.py", *new), against=tmp_path / "old.py", options=VerifyOptions(**options))


def compare_edited(tmp_path, mode, old=None, new=None, **options):
    original = edited(f"by_hand/{mode}_fluid.py", tmp_path, old)
    migrated = edited(f"by_hand/{mode}_modern.py", tmp_path, new)
    return verify(migrated, against=original, options=VerifyOptions(**options))


def test_a_gradient_that_fluid_gets_wrong_is_named_and_can_be_accepted(tmp_path):
    rows = "np.array([0, 0, 1, 2, 3, 3, 4, 5])"
    old = {
        "        return": f"        pooled = layers.gather(pooled, dygraph.to_variable({rows}))\n        return",
        "fluid.clip.GradientClipByGlobalNorm(0.2)": "None",
    }
    new = {
        "        return self": f"        pooled = paddle.gather(pooled, paddle.to_tensor({rows}))\n        return self",
        ", grad_clip=clip": "",
    }
    verdict = compare_edited(tmp_path, "dygraph", old, new)
    (reason,) = verdict.known_reasons
    assert (verdict.outcome, verdict.exit_code, reason.name) == (Outcome.KNOWN_DIFFERENCE, 1, "gather"), verdict.summary
    assert "layers.gather" in reason.place.text

    accepted = compare_edited(tmp_path, "dygraph", old, new, accept=("gather",))
    assert accepted.outcome is Outcome.PASSED
    assert "not proved equal" in accepted.notes[-1]

    also_wrong = compare_edited(tmp_path, "dygraph", old, new | {"    rate.step()\n": ""}, accept=("gather",))
    assert also_wrong.outcome is Outcome.FAILED


def test_layers_built_in_another_order_are_paired_by_attribute(tmp_path):
    query, key = "        self.query = nn.Linear(6, 6)\n", "        self.key = nn.Linear(6, 6)\n"
    verdict = compare_edited(tmp_path, "dygraph", new={query + key: key + query})
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert ("linear_0.w_0", "linear_1.w_0") in {(each.name, each.new_name) for each in verdict.measurements}


def test_another_initializer_is_a_warning_and_a_line_that_never_ran_is_listed(tmp_path):
    normal = "nn.Linear(64, 8, weight_attr=nn.initializer.Normal(0, 1))"
    unused = "def export(x):\n    return paddle.tile(\n        x, [2]\n    )\npaddle.enable_static()"
    verdict = compare_edited(tmp_path, "static", new={"nn.Linear(64, 8)": normal, "paddle.enable_static()": unused})
    assert verdict.outcome is Outcome.PASSED
    (warning,) = verdict.warnings
    assert "initialised differently" in warning
    assert [place.text for place in verdict.unreached] == ["return paddle.tile("]


@pytest.mark.parametrize("mode", ["static", "dygraph"])
def test_batches_that_no_seed_controls_are_lent_with_a_warning(tmp_path, mode):
    reseed = {"import numpy as np\n": "import os\nimport numpy as np\nnp.random.seed(os.getpid())\n"}
    verdict = compare_edited(tmp_path, mode, reseed, reseed)
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert "both were given the original's" in verdict.warnings[0]


def test_fixed_data_that_the_new_program_prepares_otherwise_is_a_failure(tmp_path):
    random = "np.random.randn(8, 2, 6, 6)"
    fixed = "np.arange(576).reshape(8, 2, 6, 6) % 7"
    verdict = compare_edited(tmp_path, "static", {random: f"({fixed})"}, {random: f"({fixed} * 2 % 5)"})
    assert verdict.outcome is Outcome.FAILED
    assert "other data" in verdict.notes[0]


def test_a_script_that_only_predicts_is_compared_on_its_outputs(tmp_path):
    predict = """
        head = Linear(3, 2{act})
        for _ in range(2):
            scores = head(to_variable(np.random.RandomState().rand(4, 3).astype("float32")))
            print({result}.numpy())
    """
    original = (FLUID, predict.format(act=', act="tanh"', result="scores"))
    right = compare(tmp_path, original, (MODERN, predict.format(act="", result="paddle.tanh(scores)")))
    assert right.outcome is Outcome.PASSED, right.summary
    assert [each.quantity for each in right.measurements] == ["output", "output"]
    wrong = compare(tmp_path, original, (MODERN, predict.format(act="", result="scores")))
    assert (wrong.outcome, wrong.divergence.new.text[:13]) == (Outcome.FAILED, "scores = head")


def test_an_evaluation_program_that_does_not_share_the_trained_weights_is_caught(tmp_path):
    program = """
        import numpy as np

        def build():
            with unique_name.guard():
                return mean(fc(static.data("x", [None, 4], "float32"), 2) ** 2)

        loss = build()
        SGD(0.1).minimize(loss)
        test = static.Program()
        with static.program_guard(test, static.default_startup_program()):
            test_loss = build()
        exe = static.Executor()
        exe.run(static.default_startup_program())
        for _ in range(100):
            exe.run(feed=dict(x=np.ones((2, 4), "float32")), fetch_list=[loss])
        print(exe.run(test, feed=dict(x=np.ones((2, 4), "float32")), fetch_list=[test_loss]))
    """
    original, new = [STATIC_FLUID, program], [STATIC_MODERN, program]
    assert compare(tmp_path, original, new, target="2.6").outcome is Outcome.PASSED
    # In Paddle 3 `static.nn.fc` ignores the guard, so the test program gets weights of its own.
    verdict = compare(tmp_path, original, new, target="3")
    assert verdict.outcome is Outcome.FAILED
    assert {each.quantity for each in verdict.measurements if not each.agrees} == {"evaluation"}


def test_evaluating_a_program_with_two_optimizers_trains_nothing(tmp_path):
    program = """
        import numpy as np

        hidden = fc(static.data("x", [None, 4]), 2)
        test = static.default_main_program().clone()
        SGD(0.1).minimize(mean(hidden))
        second = mean(fc(static.data("y", [None, 4]), 3))
        SGD(0.1).minimize(second)
        exe, rows = static.Executor(), np.ones((2, 4), "float32")
        exe.run(static.default_startup_program())
        for _ in range(4):
            exe.run(feed=dict(x=rows, y=rows), fetch_list=[second])
    """
    verdict = compare(tmp_path, [STATIC_FLUID, program], [STATIC_MODERN, program], target="3")
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert "evaluation" in {each.quantity for each in verdict.measurements}


def test_a_reader_that_finds_no_data_gives_both_programs_the_same_synthetic_batches(tmp_path):
    loop = "for step in range(1000):"
    reading = (
        "loader = {}.io.DataLoader.from_generator([image, word, label], capacity=2)\n"
        "loader.set_batch_generator(lambda: open('absent'), {}.CPUPlace())\n"
        "for step in loader():"
    )
    old, new = {loop: reading.format("fluid", "fluid")}, {loop: reading.format("paddle.base", "paddle")}
    verdict = compare_edited(tmp_path, "static", old, new)
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert "synthetic data" in verdict.notes[0] and "FileNotFoundError" in verdict.notes[0]


def test_a_crash_of_the_new_code_fails_and_of_the_original_does_not_verify(tmp_path):
    verdict = compare_edited(tmp_path, "dygraph", new={"    rate.step()": "    print(loss.numpy()[0])"})
    assert (verdict.outcome, verdict.runs[1].failure.place.text) == (Outcome.FAILED, "print(loss.numpy()[0])")
    verdict = compare_edited(tmp_path, "dygraph", old={"    model = Tagger()": "    open('absent')"})
    assert verdict.outcome is Outcome.COULD_NOT_VERIFY
    assert "in the original" in verdict.summary


def test_a_rewritten_module_is_used_even_through_an_absolute_path(tmp_path):
    model = write(tmp_path / "library/model.py", (FIXTURES / "by_hand/dygraph_fluid.py").read_text())
    script = write(tmp_path / "run/train.py", f"import sys\nsys.path.append({str(model.parent)!r})\nimport model\n")
    changes = [Change(model, model.read_bytes(), (FIXTURES / "by_hand/dygraph_modern.py").read_bytes())]
    verdict = verify_migration(changes, VerifyOptions(entry=str(script)))
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert "fluid" in model.read_text()


STATIC_PROGRAM = """
    import numpy as np
    import paddle.fluid as fluid

    x = fluid.data("x", [None, 4], "float32")
    loss = fluid.layers.mean(fluid.layers.fc(x, 2)) * 1e-6
    fluid.optimizer.Adam(0.01, name="generator").minimize(loss)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    loader = fluid.io.DataLoader.from_generator([x], capacity=2)
    loader.set_batch_generator(lambda: ([np.load(name)] for name in ["absent.npy"]), fluid.CPUPlace())
    for batch in loader():
        exe.run(feed=batch, fetch_list=[loss])
"""


def test_a_named_adam_and_a_loader_without_its_data_are_not_blamed_on_the_migration(tmp_path):
    new = migrate_text(textwrap.dedent(STATIC_PROGRAM), "2.6").text
    verdict = compare(tmp_path, [STATIC_PROGRAM], [new])
    assert verdict.outcome is Outcome.PASSED, verdict.summary


def test_rounding_is_no_mismatch_where_momentum_cancels_the_gradient(tmp_path):
    training = """
    layer = Linear(2, 2)
    optimizer = {module}.optimizer.Momentum(0.1, 0.9, {keyword}=[layer.weight])
    for pull in (1.0, -0.899, 0.5):
        loss = {total}(layer.weight * (pull * (1 + {rounding} * pull)))
        loss.backward()
        optimizer.minimize(loss)
        layer.clear_gradients()
    """
    old = training.format(module="fluid", keyword="parameter_list", total="layers.reduce_sum", rounding=0)
    new = training.format(module="paddle", keyword="parameters", total="paddle.sum", rounding=1e-5)
    verdict = compare(tmp_path, (FLUID, old), (MODERN, new))
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert not any("widened" in note for note in verdict.notes)
