"""The loops and the distributed code that cannot be migrated get a TODO on their own line."""

import pytest

from unfluid.codemods.migrations import migrate_text

HEADER = "import paddle.fluid as fluid\nfrom paddle.fluid import layers\n"
FLEET = "from paddle.fluid.incubate.fleet import collective\nfrom paddle.fluid.incubate.fleet.base import role_maker\n"


def rnn(step, level=1, kind="DynamicRNN", opener="block"):
    return f"""
def encode(x):
    return layers.dynamic_gru(x, 2)
def choose(x):
    return layers.cond(layers.reduce_sum(x) > 0, lambda: x, lambda: -x)
words = fluid.data("words", [None, 6], lod_level={level})
rnn = layers.{kind}()  # left
with rnn.{opener}():
    rnn.output({step})
"""


BOTH = ("2.6", "3")
CASES = {
    "plain": (rnn("layers.tanh(rnn.step_input(words))"), (), ""),
    "nested_lod": (rnn("layers.sequence_pool(rnn.step_input(words), 'sum')", level=2), BOTH, "sequences of sequences"),
    "inner_level": (rnn("rnn.step_input(words, level=1)"), BOTH, "sequences of sequences"),
    "kernel": (
        rnn("rnn.step_input(words) + layers.sequence_last_step(encode(rnn.static_input(words)))"),
        ("3",),
        "gru",
    ),
    "branch": (rnn("choose(rnn.step_input(words))", 0, "StaticRNN", "step"), ("2.6",), "cond"),
    "inner_loop": (rnn("layers.rnn(cell, rnn.step_input(words))[0]"), BOTH, "layers.rnn"),
    "servers": (FLEET + "role = role_maker.PaddleCloudRoleMaker()  # left\n", BOTH, "parameter server"),
    "local_sgd": (
        FLEET + "strategy = collective.DistributedStrategy()\nstrategy.use_local_sgd = True  # left\n",
        BOTH,
        "averaging of gradients",
    ),
    "checkpoints": (FLEET + "collective.fleet.save_check_point(exe, 'a', status)  # left\n", BOTH, "save_persistables"),
}


@pytest.mark.parametrize("target", BOTH)
@pytest.mark.parametrize("name", CASES)
def test_todo_is_on_the_line_that_needs_a_person(name, target):
    code, left_on, reason = CASES[name]
    lines = (HEADER + code).split("\n")
    findings = migrate_text(HEADER + code, target).findings
    assert [lines[finding.line - 1].endswith("# left") for finding in findings] == [True] * (target in left_on)
    assert all(reason in finding.message for finding in findings)
