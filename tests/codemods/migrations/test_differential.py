"""Every example of every declaration: the rewrite on each real target agrees with real 1.8.5."""

import json

import pytest

from kit.differential.agreement import assert_same_outcome
from kit.differential.trials import VERSIONS, all_trials, run_trials
from unfluid.codemods.migrations import migrate_text

TRIALS = all_trials()
every_trial = pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: f"{trial.declaration.family}:{trial.id}")


@pytest.fixture(scope="session")
def batch(request, tmp_path_factory):
    """Runs the selected trials together, since starting Paddle costs more than any of them."""
    selected = [item.callspec.params["trial"] for item in request.session.items if "batch" in item.fixturenames]
    run_trials(selected, tmp_path_factory.mktemp("trials"))


@every_trial
def test_example_is_rewritten_once(trial):
    for target in VERSIONS:
        migration = trial.migrations[target, "literal"]
        assert bool(migration.findings) == trial.is_left_on(target), f"for {target}:\n{migration.text}"
    for (target, _), migration in trial.migrations.items():
        assert migration.findings or "fluid" not in migration.text.replace("fluid'", "").replace("fluid ", "")
        assert migrate_text(migration.text, target, paddle=trial.reference).text == migration.text, (
            "a second run changes it"
        )


@pytest.mark.paddle
@pytest.mark.xdist_group("differential")
@every_trial
def test_rewrite_agrees_with_fluid(trial, batch):
    assert trial.migrations
    outcomes = {key: json.loads(path.read_text()) for key, path in trial.outcomes.items()}
    for (side, kind, mode), outcome in outcomes.items():
        code = trial.migrations[side, kind].text if kind else trial.code
        try:
            assert "error" not in outcome, outcome.get("error")
            if kind:
                assert_same_outcome(outcome, outcomes["reference", "", mode], getattr(trial.case, "is_random", False))
            elif side == "reference":
                assert outcome["result"] is not None, "the example has no result"
        except AssertionError as error:
            pytest.fail(f"{side}, {mode}, {kind} arguments:\n{code}\n{error}", pytrace=False)
