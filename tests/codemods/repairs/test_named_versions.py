"""Faults that are reported only when the version is named, since sound code for later versions often has them."""

import pytest

from kit.variants import faults_in, repair_in_place, train, variant_of

GRAD = """
with dygraph.guard(fluid.CPUPlace()):
    x = dygraph.to_variable(harness.batch()["x"])
    x.stop_gradient = False
    (slope,) = dygraph.grad([{}], [x], retain_graph=True)
    layers.mean(x * slope).backward()
"""
REPAIRABLE = [
    variant_of("stack | 1.7.1 | stopped-input\nout = layers.fc(layers.stack([free«x», free«x»], axis=1), 2)\n"),
    variant_of(
        "mask | 1.6.1 | index-gradient\nout = layers.fc(x, 3) * layers.cast(stop«layers.fc(x, 3) > 0.0», 'float32')\n"
    ),
]


@pytest.mark.paddle
@pytest.mark.parametrize("variant", REPAIRABLE, ids=lambda variant: variant.name)
def test_repaired_for_the_version_that_fails(variant, tmp_path):
    before, after = variant.write(tmp_path / "before"), variant.write(tmp_path / "after")
    reference = variant.write(tmp_path / "reference", as_reference=True)
    assert faults_in(before) == faults_in(before, "1.8.5") == []
    assert {fault.finding.rule for fault in repair_in_place(after, variant.runtime)} == set(variant.rules)

    results = train(variant.runtime, [before, after, reference])
    assert "error" in results[before] and "error" not in results[after]
    assert results[after]["parameters"] == pytest.approx(results[reference]["parameters"], rel=1e-4, abs=1e-6)


@pytest.mark.paddle
@pytest.mark.parametrize("runtime", ["1.8.3", "1.8.5"])
def test_dygraph_grad_is_reported_exactly_where_it_fails(runtime, tmp_path):
    outputs = ["layers.tanh(layers.tanh(x) + x)", "layers.tanh(x) + x", "layers.tanh(layers.tanh(x))"]
    variants = [variant_of(f"grad | {runtime} | sound\n{GRAD.format(output)}") for output in outputs]
    folders = [variant.write(tmp_path / str(number)) for number, variant in enumerate(variants)]
    results = train(runtime, folders)

    expected = [runtime == "1.8.3", False, False]
    assert ["error" in results[folder] for folder in folders] == expected
    assert [bool(faults_in(folder, runtime)) for folder in folders] == expected
