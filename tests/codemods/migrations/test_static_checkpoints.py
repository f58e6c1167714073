"""A load that finds nothing, lacks a parameter or meets a wrong shape fails, in each format that 1.8.5 wrote."""

import pytest

from kit.scripts import results_of
from unfluid.api import migrate

pytestmark = [pytest.mark.paddle, pytest.mark.xdist_group("static-checkpoints")]

MODEL = """
import os
import warnings

import paddle.fluid as fluid

exe = fluid.Executor(fluid.CPUPlace())


def build(*sizes):
    main, startup = fluid.Program(), fluid.Program()
    with fluid.program_guard(main, startup), fluid.unique_name.guard():
        out = fluid.data("x", [None, 3])
        for size in sizes:
            out = fluid.layers.fc(out, size)
        fluid.optimizer.Momentum(0.1, 0.9).minimize(fluid.layers.mean(out))
    exe.run(startup)
    return main, out
"""
SAVE = """
main, out = build(4)
fluid.io.save_persistables(exe, "good/split", main)
fluid.io.save_persistables(exe, "good/joined", main, "all")
fluid.save(main, "good/pickled")
fluid.io.save_inference_model("good/inference", ["x"], [out], exe, main)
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
    "inference": 'fluid.io.load_inference_model(root + "/inference", exe)',
}
CASES = {
    "good": ("good", [4]),
    "absent": ("absent", [4]),
    "empty": ("empty", [4]),
    "wider": ("good", [5]),
    "deeper": ("good", [4, 2]),
}
ATTEMPT = """
for case, (root, sizes) in {cases}.items():
    with fluid.scope_guard(fluid.Scope()), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        main, _ = build(*sizes)
        try:
            {load}
            print("RESULT {name}", case, "warns" if any("lacks" in str(w.message) for w in caught) else "loads")
        except Exception:
            print("RESULT {name}", case, "fails")
"""
# Loading part of a model on purpose, as fine-tuning does, must go on working. An inference model brings its own graph.
EXCEPTIONS = {
    ("folder", "deeper"): "warns",
    ("state", "deeper"): "warns",
    ("existing", "deeper"): "loads",
    ("inference", "deeper"): "loads",
    ("inference", "wider"): "loads",
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    (folder / "save.py").write_text(MODEL + SAVE)
    results_of("1.8.5", folder, "save.py")
    return folder


@pytest.mark.parametrize(("target", "version"), [("2.6", "2.6.2"), ("3", "3.3.1")])
def test_bad_checkpoints_fail_loudly(saved, tmp_path, target, version):
    script = tmp_path / "load.py"
    script.write_text(MODEL + "".join(ATTEMPT.format(cases=CASES, name=n, load=load) for n, load in LOADS.items()))
    assert not migrate([script], target=target, write=True).findings

    outcomes = {(name, case): outcome for name, case, outcome in results_of(version, saved, script)}

    expected = {(name, case): "loads" if case == "good" else "fails" for name in LOADS for case in CASES}
    assert outcomes == expected | EXCEPTIONS
