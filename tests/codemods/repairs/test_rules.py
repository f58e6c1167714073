"""The rules' own examples, their versions and their page."""

from pathlib import Path

import pytest

from kit.variants import faults_in, repair_in_place
from unfluid.codemods.repairs import RULES
from unfluid.codemods.repairs.page import render
from unfluid.codemods.repairs.rule import EXAMPLE_HEADER

ROOT = Path(__file__).parents[3]
EXAMPLES = [
    pytest.param(rule, example, id=f"{rule.name}-{n}")
    for rule in RULES.values()
    for n, example in enumerate(rule.examples)
]


@pytest.mark.parametrize(("rule", "example"), EXAMPLES)
def test_example(rule, example, tmp_path):
    path = tmp_path / "model.py"
    path.write_text(EXAMPLE_HEADER + "\n" + example.before)
    faults = repair_in_place(tmp_path, example.paddle)
    found = [(fault.finding.rule, fault.finding.fixable) for fault in faults]
    repaired = path.read_text()

    if example.after is None:
        assert found == []
    elif example.after == example.before:
        assert found == [(rule.name, False)]
        assert f"# TODO(unfluid): {rule.name}:" in repaired
        code = [line for line in repaired.splitlines() if not line.lstrip().startswith("#")]
        assert code == f"{EXAMPLE_HEADER}\n{example.before}".splitlines()
    else:
        assert found == [(rule.name, True)]
        assert repaired == EXAMPLE_HEADER + "\n" + example.after
    repair_in_place(tmp_path, example.paddle)
    assert path.read_text() == repaired


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_each_rule_shows_a_fault_and_a_look_alike(rule):
    assert {example.after is None for example in rule.examples} == {True, False}
    assert rule.summary.endswith(".") and rule.summary in rule.explain()


def test_the_page_is_current():
    assert (ROOT / "docs/rules.md").read_text(encoding="utf-8") == render()


@pytest.mark.parametrize(
    ("rule", "reported", "quiet"),
    [
        ("index-gradient", ["1.4.1", "1.6.3", "1.7.2"], ["1.8.0", "1.8", "2.0.0b0"]),
        ("expand-integer", ["1.5.2", None], ["1.6", "1.8.5"]),
        ("scatter-constant", ["1.4.1", None], ["1.6.1"]),
        ("batch-norm-input", ["1.6.1", "1", "1.8.5", "2.0.0b0"], ["2.0.0", "2.6.2"]),
        ("dygraph-grad", ["1.8.3", "1.8.3.post107"], ["1.8.2", "1.8.4", "1.8", None]),
    ],
)
def test_a_version_selects_the_rules(rule, reported, quiet, tmp_path):
    (tmp_path / "model.py").write_text(EXAMPLE_HEADER + RULES[rule].examples[0].before)
    assert [version for version in reported + quiet if faults_in(tmp_path, version)] == reported


def test_every_faulty_fixture_has_a_repair_and_no_clean_one_a_finding():
    faults = faults_in(ROOT / "fixtures/repair")
    assert {fault.finding.path for fault in faults} == set((ROOT / "fixtures/repair").glob("*.py"))
    assert all(fault.finding.fixable for fault in faults)
    assert faults_in(ROOT / "fixtures/clean") == []


def test_an_attention_discriminator_is_reported_at_the_call_of_grad(tmp_path):
    (tmp_path / "model.py").write_text(
        EXAMPLE_HEADER
        + """\
class Attention(fluid.dygraph.Layer):
    def __init__(self):
        self.query, self.key = fluid.dygraph.Linear(4, 4), fluid.dygraph.Linear(4, 4)

    def forward(self, x):
        return layers.softmax(layers.matmul(self.query(x), self.key(x))) + x

def penalty(x):
    return fluid.dygraph.grad(outputs=Attention()(x), inputs=x)[0]
"""
    )
    (fault,) = faults_in(tmp_path, "1.8.3")
    assert (fault.finding.rule, fault.finding.line, fault.finding.fixable) == ("dygraph-grad", 12, False)
    assert "1.8.4" in fault.finding.message


def test_the_chain_names_each_line_that_causes_the_fault():
    (fault,) = [fault for fault in faults_in(ROOT / "fixtures/repair") if fault.finding.path.stem == "bn_frozen_a"]
    assert [(step.line, step.message) for step in fault.finding.chain] == [
        (15, "`stop_gradient` is set to True"),
        (26, "`head` is called"),
        (20, "`batch_norm` takes it as `input`"),
        (27, "`minimize` starts the backward pass"),
    ]


@pytest.mark.parametrize(
    "code",
    [
        "def predict(x):\n    return layers.unsqueeze(layers.argmax(layers.fc(x, 3)), [0])",
        "def take(rows, index):\n    return layers.gather(rows, layers.cast(index, 'int32'))",
        "def features():\n    return layers.batch_norm(fluid.data('x', [4, 3]))",
        "y = layers.batch_norm(fluid.data('x', [4, 3]))\nfluid.Executor(fluid.CPUPlace()).run(fetch_list=[y])",
        "def pairs(x):\n    return layers.stack([layers.range(0, 4, 1, 'int32'), layers.cast(x, 'int32')])",
    ],
)
def test_code_that_may_never_be_trained_is_left_alone(code, tmp_path):
    (tmp_path / "model.py").write_text(f"{EXAMPLE_HEADER}{code}\n")
    assert faults_in(tmp_path) == []
