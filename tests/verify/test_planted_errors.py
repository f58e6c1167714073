"""Silent errors, planted one at a time in correct migrations: each must be caught, and placed where it can be."""

import pytest

from kit.verifying import FIXTURES, edited
from unfluid.api import Outcome, VerifyOptions, migrate, verify

pytestmark = pytest.mark.paddle

# Name, mode, target, the correct text, the wrong text, and a part of the line in the original.
FORWARD = [
    ("double softmax", "static", "2.6", "use_softmax=False, ", "", "cross_entropy"),
    ("dropout mode", "static", "3", ', mode="downscale_in_infer"', "", "dropout"),
    ("dropout rate", "static", "2.6", "F.dropout(h, 0.25", "F.dropout(h, 0.3", "dropout"),
    ("lost act", "static", "3", "paddle.tanh(nn.Linear(64, 8)(h))", "nn.Linear(64, 8)(h)", 'act="tanh"'),
    ("softmax axis", "static", "2.6", "axis=-1", "axis=0", 'act="softmax"'),
    ("resize alignment", "static", "3", "align_corners=True", "align_corners=False", "resize_bilinear"),
    ("padding order", "static", "2.6", "[2, 0, 0, 1]", "[0, 1, 2, 0]", "pad2d"),
    ("noise deviation", "static", "3", "0.0, 0.1, [8]", "0.0, 1.0, [8]", "gaussian_random"),
    ("frozen statistics", "static", "2.6", "momentum=0.8", "momentum=0.8, use_global_stats=True", "batch_norm"),
    ("lost act in a layer", "dygraph", "2.6", "paddle.tanh(self.query(x))", "self.query(x)", "self.query(x)"),
    ("reduced axis", "dygraph", "2.6", "paddle.mean(x, axis=1)", "paddle.mean(x, axis=2)", "reduce_mean"),
    ("dropout in evaluation", "dygraph", "3", "training=self.training, ", "", "layers.dropout"),
    ("lost residual", "dygraph", "3", "self.norm(x + mixed)", "self.norm(mixed)", "self.norm(x + mixed)"),
]

# Name, mode, target, the correct text, the wrong text, and the first quantity and step to differ.
TRAINING = [
    ("scheduler never stepped", "static", "3", "    rate.step()\n", "", "update", 2),
    ("lost weight decay", "static", "2.6", ", weight_decay=decay", "", "update", 1),
    ("running statistics", "static", "2.6", "momentum=0.8", "momentum=0.9", "update", 1),
    ("gradients never cleared", "dygraph", "2.6", "    adam.clear_grad()\n", "", "gradient", 2),
    ("lost clipping", "dygraph", "3", ", grad_clip=clip", "", "update", 1),
    ("Adam's beta", "dygraph", "2.6", "rate, 0.5,", "rate,", "update", 2),
    ("untrained parameters", "dygraph", "3", "model.parameters()", "model.parameters()[1:]", "gradient", 1),
]


def compare(mode, target, new):
    return verify(new, against=FIXTURES / f"by_hand/{mode}_fluid.py", options=VerifyOptions(target=target))


def ids(cases):
    return [case[0] for case in cases]


@pytest.mark.parametrize("target", ["2.6", "3"])
@pytest.mark.parametrize("mode", ["static", "dygraph"])
def test_the_correct_migration_passes(mode, target):
    verdict = compare(mode, target, FIXTURES / f"by_hand/{mode}_modern.py")
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert verdict.largest_error < 1e-4
    assert {each.quantity for each in verdict.measurements} >= {"loss", "gradient", "update", "evaluation"}
    assert {each.step for each in verdict.measurements} == {1, 2, 3}
    assert (verdict.warnings, verdict.unreached) == ((), ())


@pytest.mark.parametrize(("name", "mode", "target", "right", "wrong", "original"), FORWARD, ids=ids(FORWARD))
def test_a_forward_error_is_placed_on_its_line(tmp_path, name, mode, target, right, wrong, original):
    fixture = f"by_hand/{mode}_modern.py"
    verdict = compare(mode, target, edited(fixture, tmp_path, {right: wrong}))
    assert verdict.outcome is Outcome.FAILED, verdict.summary
    assert verdict.divergence.new.line == (FIXTURES / fixture).read_text().partition(right)[0].count("\n") + 1
    assert original in verdict.divergence.original.text


def test_an_error_in_a_function_that_a_person_added_is_placed_inside_it(tmp_path):
    new = edited("by_hand/dygraph_modern.py", tmp_path, {"key, 2.0)": "key, 1.0)"})
    verdict = compare("dygraph", "3", new)
    assert verdict.outcome is Outcome.FAILED, verdict.summary
    assert verdict.divergence.new.text.startswith("product = paddle.matmul(")
    assert "alpha=2.0" in verdict.divergence.original.text


@pytest.mark.parametrize(("name", "mode", "target", "right", "wrong", "quantity", "step"), TRAINING, ids=ids(TRAINING))
def test_an_error_of_training_is_caught(tmp_path, name, mode, target, right, wrong, quantity, step):
    verdict = compare(mode, target, edited(f"by_hand/{mode}_modern.py", tmp_path, {right: wrong}))
    first = next(each for each in verdict.measurements if not each.agrees)
    assert (verdict.outcome, verdict.exit_code) == (Outcome.FAILED, 1)
    assert (first.quantity, first.step) == (quantity, step)


@pytest.mark.parametrize(
    ("mode", "right", "wrong"),
    [
        ("dygraph", "paddle.matmul(weights, x)", "paddle.matmul(weights.detach(), x)"),
        ("static", "h = h + meaning", "meaning.stop_gradient = True\nh = h + meaning"),
    ],
)
def test_a_cut_gradient_is_caught_and_placed(tmp_path, mode, right, wrong):
    verdict = compare(mode, "3", edited(f"by_hand/{mode}_modern.py", tmp_path, {right: wrong}))
    assert verdict.outcome is Outcome.FAILED
    assert any(each.remark == "only the original has one" for each in verdict.measurements)
    assert "only the new program stops the gradient" in verdict.summary
    assert ("detach" if mode == "dygraph" else "meaning = ") in verdict.divergence.new.text


def test_an_error_in_a_constructor_names_the_layer_too(tmp_path):
    wrong = 'nn.Dropout(0.3, mode="downscale_in_infer")'
    new = edited("by_hand/dygraph_modern.py", tmp_path, {"nn.Dropout(0.3)": wrong})
    divergence = compare("dygraph", "2.6", new).divergence
    assert divergence.new.text == "x = self.drop(x)"
    assert wrong in divergence.new_layer.text
    assert "dygraph.Dropout" in divergence.original_layer.text


@pytest.mark.parametrize(
    ("program", "target", "right", "wrong"),
    [
        ("static_cnn_a.py", "3", ', mode="downscale_in_infer"', ""),  # its dropout is live only in the test program
        ("dygraph_mlp_a.py", "2.6", "F.tanh", "F.sigmoid"),
    ],
)
def test_an_error_in_migrated_code_is_placed_outside_the_generated_helpers(tmp_path, program, target, right, wrong):
    script = edited(f"migrate/{program}", tmp_path)
    migrate(script, target=target, write=True)
    before, found, after = script.read_text().partition(right)
    script.write_text(before + wrong + after)
    divergence = verify(script, against=FIXTURES / "migrate" / program, options=VerifyOptions(target=target)).divergence
    assert found
    assert (divergence.new_layer or divergence.new).line == before.count("\n") + 1
