"""Whole sequence models train on each target as they did on 1.8.5."""

import json
import re
from pathlib import Path

import pytest

from kit.differential.agreement import assert_same_outcome
from kit.differential.trials import DifferentialTrial, run_trials
from kit.modules import load
from unfluid.codemods.migrations import migrate_module, migrate_text, registry
from unfluid.codemods.migrations.engine import Script

PROGRAMS = {path.stem: path.read_text() for path in sorted((Path(__file__).parents[3] / "fixtures/lod").glob("*.py"))}
IMPORTS = "import paddle.fluid as fluid\nfrom paddle.fluid import layers\n"
WORDS = "words = fluid.data('words', [None, 6], lod_level=1)\nlayers.sequence_pool(words, 'sum')\n"


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    declaration = registry().apis["fluid.layers.Decoder"]  # Any that the programs do not call: no argument is hidden.
    made = {name: DifferentialTrial(declaration, 1, Script(code)) for name, code in PROGRAMS.items()}
    run_trials(list(made.values()), tmp_path_factory.mktemp("programs"))
    return made


@pytest.mark.paddle
@pytest.mark.xdist_group("sequence programs")
@pytest.mark.parametrize("name", PROGRAMS)
def test_program_trains_as_before(name, trials):
    outcomes = {side: json.loads(path.read_text()) for (side, _, _), path in trials[name].outcomes.items()}
    assert not (errors := [outcome["error"] for outcome in outcomes.values() if "error" in outcome]), errors[0]
    reference = outcomes.pop("reference")
    assert sorted(outcomes) == ["2.6", "3"]
    for outcome in outcomes.values():
        assert_same_outcome(outcome, reference, is_random=False)


@pytest.mark.parametrize(
    ("code", "is_restored"),
    [
        (WORDS + "layers.reduce_sum(layers.fc(words, 3) * 2, dim=1)", True),
        (WORDS + "def norm(rows):\n    return layers.abs(rows)", True),
        (WORDS + "hidden, cell = layers.dynamic_lstm(words, 8)\nlayers.abs(hidden)", True),
        (WORDS + "layers.reduce_sum(words)", False),
        (WORDS + "layers.reduce_sum(words, dim=0)", False),
        (WORDS + "layers.abs(layers.fc(layers.sequence_last_step(words), 3))", False),
        (WORDS + "layers.abs(fluid.data('image', [None, 6]))", False),
        ("def norm(rows):\n    return layers.abs(rows)", False),
    ],
)
def test_lod_is_restored_only_where_there_may_be_some(code, is_restored):
    assert ("_with_lod_of" in migrate_text(f"{IMPORTS}{code}\n", "2.6").text) == is_restored


@pytest.mark.parametrize(("imported", "is_restored"), [("blocks.scoring", True), ("os", False)])
def test_lod_is_restored_in_a_module_that_sequence_code_imports(tmp_path, imported, is_restored):
    scoring = IMPORTS + "def score(rows):\n    return layers.reduce_sum(rows, dim=1)\n"
    module = load(tmp_path, scoring, {"train.py": f"import {imported}\n{IMPORTS}{WORDS}"}, name="blocks/scoring.py")
    assert ("_with_lod_of" in migrate_module(module, "2.6").text) == is_restored


@pytest.mark.parametrize("target", ["2.6", "3"])
@pytest.mark.parametrize(("level", "has_helpers"), [(0, False), (1, True)])
def test_only_a_program_that_makes_a_lod_gets_its_helpers(tmp_path, target, level, has_helpers):
    """Like a DQN that imports a framework which wraps every layer."""
    framework = IMPORTS + "def pool(rows):\n    return layers.sequence_pool(rows, 'sum')\n"
    agent = (
        f"import framework\n{IMPORTS}state = fluid.data('state', [None, 4], lod_level={level})\n"
        "best = layers.reduce_max(layers.abs(state), dim=1)\n"
        "ones = layers.fill_constant_batch_size_like(state, [-1, 1], 'float32', 1)\n"
        "exe = fluid.Executor(fluid.CPUPlace())\n"
    )
    text = migrate_module(load(tmp_path, agent, {"framework.py": framework}), target).text
    assert bool(re.search("with_lod|for_each_sequence|count_sequences|SequenceExecutor", text)) == has_helpers
