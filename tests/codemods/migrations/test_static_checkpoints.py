"""Each way to load what 1.8.5 saved ends as it did on 1.8.5, except that no load goes on without having worked."""

import math

import pytest

from kit.scripts import results_of
from unfluid.api import migrate

pytestmark = [pytest.mark.paddle, pytest.mark.xdist_group("static-checkpoints")]

MODEL = """
import os
import warnings

import numpy as np
import paddle.fluid as fluid

exe = fluid.Executor(fluid.CPUPlace())


def build(sizes=(4,), prefix=None, rate=0.1, is_lamb=False, marks_loss=False):
    main, startup = fluid.Program(), fluid.Program()
    with fluid.program_guard(main, startup), fluid.unique_name.guard(prefix):
        out = fluid.data("x", [None, 3])
        for size in sizes:
            out = fluid.layers.fc(out, size, param_attr=fluid.initializer.Constant(0.3))
        steps = fluid.layers.create_global_var([1], 0.0, "float32", True, name=fluid.unique_name.generate("steps"))
        loss = fluid.layers.mean(out * out) + fluid.layers.increment(steps)
        if marks_loss:
            loss.persistable = True
        optimizer = fluid.optimizer.Lamb(rate) if is_lamb else fluid.optimizer.Momentum(rate, 0.9)
        optimizer.minimize(loss)
    exe.run(startup)
    return main, loss


def train(main, loss):
    losses = [exe.run(main, {"x": np.ones((2, 3), "float32")}, [loss])[0] for _ in range(2)]
    return losses[-1].item()
"""
SAVE = """
for root, options in {"good": {}, "lamb": {"is_lamb": True}, "marked": {"marks_loss": True}}.items():
    main, loss = build(**options)
    train(main, loss)
    fluid.io.save_persistables(exe, root + "/split", main)
    fluid.io.save_persistables(exe, root + "/joined", main, "all")
    fluid.save(main, root + "/pickled")
    fluid.io.save_inference_model(root + "/inference", ["x"], [loss], exe, main)
for name in ("split", "joined", "inference"):
    os.makedirs("empty/" + name)
"""
LOADS = {
    "persistables": 'fluid.io.load_persistables(exe, root + "/split", main)',
    "params": 'fluid.io.load_params(exe, root + "/split", main)',
    "joined": 'fluid.io.load_persistables(exe, root + "/joined", main, "all")',
    "pickled": 'fluid.load(main, root + "/pickled", exe)',
    "folder": 'fluid.load(main, root + "/split", exe)',
    "existing": 'fluid.io.load_vars(exe, root + "/split", main, '
    'predicate=lambda var: os.path.exists(root + "/split/" + var.name))',
    "state": 'fluid.io.set_program_state(main, fluid.io.load_program_state(root + "/split"))',
}
# The folder to load, and how the program that loads it is built.
CASES = {
    "good": ("good", {}),
    "absent": ("absent", {}),
    "empty": ("empty", {}),
    "renamed": ("good", {"prefix": "new_"}),
    "wider": ("good", {"sizes": [5]}),
    "deeper": ("good", {"sizes": [4, 2]}),
    "other-rate": ("good", {"rate": 0.01}),
    "lamb": ("lamb", {"is_lamb": True}),
    "marked": ("marked", {"marks_loss": True}),
}
ATTEMPT = """
for case, (root, options) in {cases}.items():
    with fluid.scope_guard(fluid.Scope()), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        main, loss = build(**options)
        try:
            {load}
            outcome = train(main, loss)
        except Exception:
            outcome = float("nan")
        print("RESULT {name}", case, outcome, any("lacks" in str(warning.message) for warning in caught))
"""
LOAD_INFERENCE_MODELS = """
for root in ("good", "absent", "empty"):
    try:
        outcome = len(fluid.io.load_inference_model(root + "/inference", exe))
    except Exception:
        outcome = float("nan")
    print("RESULT inference", root, outcome, False)
"""
LOAD = "".join(ATTEMPT.format(cases=CASES, name=name, load=load) for name, load in LOADS.items())
LOAD += LOAD_INFERENCE_MODELS

FAILS = math.nan
# 1.8.5 went on here, with the initial values or with weights of the wrong shape.
NOW_FAIL = {(load, case) for load in ("folder", "existing", "state") for case in ("absent", "empty", "renamed")}
NOW_FAIL |= {("pickled", "wider")}
NOW_WARN = {("folder", "deeper"), ("state", "deeper")}
# 1.8.5 stumbled over a marked result that had no value yet; and its combined file holds that result too.
NOT_COMPARED = {"2.6": set(), "3": {("state", "marked"), ("joined", "marked")}}


def outcomes_of(version, folder, script):
    """The loss after two more steps, or FAILS; and the loads that warned of a missing parameter."""
    rows = results_of(version, folder, script)
    outcomes = {(load, case): float(outcome) for load, case, outcome, _ in rows}
    return outcomes, {(load, case) for load, case, _, has_warned in rows if has_warned == "True"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return tmp_path_factory.mktemp("saved")


@pytest.fixture(scope="module")
def on_fluid(saved):
    (saved / "original.py").write_text(MODEL + SAVE + LOAD)
    outcomes, _ = outcomes_of("1.8.5", saved, "original.py")
    assert not any(math.isnan(outcomes[load, "good"]) for load in LOADS)
    return outcomes


@pytest.mark.parametrize(("target", "version"), [("2.6", "2.6.2"), ("3", "3.3.1")])
def test_loads_end_as_on_1_8_5_or_fail(saved, on_fluid, tmp_path, target, version):
    script = tmp_path / "load.py"
    script.write_text(MODEL + LOAD)
    assert not migrate([script], target=target, write=True).findings

    outcomes, warned = outcomes_of(version, saved, script)

    expected = on_fluid | dict.fromkeys(NOW_FAIL, FAILS) | {key: outcomes[key] for key in NOT_COMPARED[target]}
    assert outcomes == pytest.approx(expected, rel=1e-5, nan_ok=True)
    assert warned == NOW_WARN
