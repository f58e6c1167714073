"""Which dialect a version has, and whether what it says of a program is true of the real Paddle."""

import pytest

from kit.scripts import results_of
from unfluid.analysis.dialects.dialect import FLUID_1_8_5, dialect_of, dialects_to_check

MEASURE = """
import numpy as np
import paddle.fluid as fluid
from paddle.fluid import dygraph, layers

print("RESULT starts_in_static_mode", not fluid.in_dygraph_mode())
column, row = fluid.data("column", [None, 1]), fluid.data("row", [None])
feed = {"column": np.ones([3, 1], "float32"), "row": np.ones([3], "float32")}
(difference,) = fluid.Executor(fluid.CPUPlace()).run(feed=feed, fetch_list=[column - row])
print("RESULT aligns_operands_by_axis", difference.shape == (3, 1))

with dygraph.guard(fluid.CPUPlace()):
    integers = dygraph.to_variable(np.array([-7], "int64"))
    print("RESULT divides_integers_as_integers", (integers / 2).numpy().tolist() == [-3])
    print("RESULT remainder_has_sign_of_dividend", (integers % 2).numpy().tolist() == [-1])
    x = dygraph.to_variable(np.ones([2, 2], "float32"))
    print("RESULT keeps_one_axis", layers.reduce_sum(x).shape == x[0, 0].shape == [1])

    linear, gradients = dygraph.Linear(2, 1), []
    for _ in range(2):
        layers.reduce_sum(linear(x)).backward()
        gradients.append(linear.weight.gradient().tolist())
    print("RESULT backward_overwrites_gradients", gradients[0] == gradients[1])

    ones = dygraph.to_variable(np.ones([10, 100], "float32"))
    drops_in_training = layers.dropout(ones, 0.5).numpy().min() == 0
    linear.eval()
    print("RESULT eval_switches_tracer", drops_in_training and layers.dropout(ones, 0.5).numpy().min() > 0)
"""


@pytest.mark.paddle
def test_the_facts_about_programs_hold_on_the_real_paddle(tmp_path):
    measured = dict(results_of(FLUID_1_8_5.version, tmp_path, "-c", MEASURE))
    assert len(measured) == MEASURE.count("RESULT")
    assert measured == {fact: str(getattr(FLUID_1_8_5, fact)) for fact in measured}


@pytest.mark.parametrize(
    ("version", "release"),
    [("1.4.1", "1.5"), ("1.6.3", "1.6.1"), ("1.8.2", "1.8.0"), ("1.8.3.post107", "1.8.3"), ("1.8", "1.8.5")],
)
def test_a_version_has_the_dialect_of_the_release_that_stands_for_it(version, release):
    assert dialect_of(version).version == release
    assert dialects_to_check(version) == [dialect_of(release)]


def test_paddle_2_has_dialects_until_fluid_went_and_no_backward_rules():
    found = [dialect_of(version) for version in ("2.0.0rc1", "2.1.3", "2.3", "2", "2.5.1", "2.6.0")]
    assert [each and each.version for each in found] == ["2.0.2", "2.2.2", "2.2.2", "2.4.2", "2.5.2", None]
    assert dialects_to_check("2.2.2") == dialects_to_check("2.6.2") == []
