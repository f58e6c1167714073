"""Each fault in many shapes, and its sound look-alikes: found, repaired once, and proved on real Paddle."""

from functools import cache
from pathlib import Path

import pytest

from kit.variants import faults_in, read_variants, repair_in_place, train
from unfluid.codemods.repairs import RULES

VARIANTS = read_variants(Path(__file__).with_name("variants"))
LATENT = {"expand-integer", "scatter-constant"}
SILENT = {rule.name for rule in RULES.values() if rule.is_unsafe}
each_variant = pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: variant.name)


def texts(folder):
    return {path: path.read_text() for path in folder.rglob("*.py")}


def test_names_are_distinct():
    assert len({variant.name for variant in VARIANTS}) == len(VARIANTS)


@each_variant
def test_finds_the_faults_and_a_second_run_changes_nothing(variant, tmp_path):
    faults = repair_in_place(variant.write(tmp_path))
    found = [fault.finding.rule + "!" * (not fault.finding.fixable) for fault in faults]
    assert sorted(found) == sorted(variant.rules)

    repaired = texts(tmp_path)
    left = repair_in_place(tmp_path)
    assert texts(tmp_path) == repaired
    assert len(left) == sum(rule.endswith("!") for rule in variant.rules)


@each_variant
def test_naming_the_runtime_finds_only_what_fails_there(variant, tmp_path):
    found = {fault.finding.rule for fault in faults_in(variant.write(tmp_path), variant.runtime)}
    assert found == {rule.rstrip("!") for rule in variant.rules} - LATENT


@pytest.fixture(scope="module")
def results(tmp_path_factory, request):
    """The runs of a variant. All selected variants of one runtime share a process, to import Paddle once."""
    selected = {
        item.callspec.params["variant"].name
        for item in request.session.items
        if "results" in item.fixturenames and item.module is request.module
    }

    @cache
    def of_runtime(runtime):
        root, folders = tmp_path_factory.mktemp("variants"), {}
        for variant in (variant for variant in VARIANTS if variant.runtime == runtime and variant.name in selected):
            folders[variant.name, "before"] = variant.write(root / variant.name / "before")
            if variant.is_repairable:
                folders[variant.name, "reference"] = variant.write(root / variant.name / "reference", as_reference=True)
                folders[variant.name, "after"] = variant.write(root / variant.name / "after")
                repair_in_place(folders[variant.name, "after"])
        trained = train(runtime, list(folders.values()))
        return {key: trained[folder] for key, folder in folders.items()}

    return lambda variant, stage: of_runtime(variant.runtime)[variant.name, stage]


@pytest.mark.paddle
@each_variant
def test_fails_before_and_learns_what_the_reference_does_after(variant, results):
    before = results(variant, "before")
    rules = {rule.rstrip("!") for rule in variant.rules}
    if rules - LATENT - SILENT:
        assert "error" in before
    elif not rules & SILENT:
        assert before.get("error") is None
        assert set(before["latent"]) >= rules & LATENT
    if not variant.is_repairable:
        return

    after, reference = results(variant, "after"), results(variant, "reference")
    assert (after.get("error"), reference.get("error")) == (None, None)
    assert after["latent"] == []
    assert len(set(after["losses"])) == 3
    assert after["losses"] == pytest.approx(reference["losses"], rel=1e-5)
    assert after["parameters"] == pytest.approx(reference["parameters"], rel=1e-4, abs=1e-6)
    if rules & SILENT and "error" not in before:
        assert before["parameters"] != pytest.approx(after["parameters"], rel=1e-4, abs=1e-6)
