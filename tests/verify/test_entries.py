"""Programs are started as people start them, on the runtime that stands for their Paddle."""

import json
from pathlib import Path

import pytest

from kit.command_line import run
from kit.verifying import DYGRAPH_MODEL, FIVE_STEPS, STATIC_GRAPH, replaced, write
from unfluid.api import Outcome, VerifyOptions, migrate, verify
from unfluid.verify.errors import CannotVerify
from unfluid.verify.proofs.runtime_choice import original_version
from unfluid.verify.running.code import UserCode
from unfluid.verify.running.entries import parse_entry

paddle = pytest.mark.paddle


@pytest.fixture
def package(tmp_path, monkeypatch):
    write(tmp_path / "pkg/__init__.py")
    write(tmp_path / "pkg/model.py", DYGRAPH_MODEL, "def unused(x):\n    return fluid.layers.relu(x)\n")
    write(
        tmp_path / "pkg/train.py",
        "import sys\nfrom .model import train\nfor _ in range(int(sys.argv[-1])):\n    print(train())\n",
    )
    write(tmp_path / "run.sh", '#!/bin/sh\nexport PYTHONPATH=\npython -c "print(1)"\npython3 -u -m pkg.train "$@"\n')
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("command", "path", "module", "shell", "arguments"),
    [
        ("python -u -W ignore pkg/model.py -m 1", "pkg/model.py", None, (), ("-m", "1")),
        (
            "CUDA_VISIBLE_DEVICES=0 /opt/py/bin/python3.7 -um pkg.train -c x",
            "pkg/train.py",
            "pkg.train",
            (),
            ("-c", "x"),
        ),
        ("-m pkg.train", "pkg/train.py", "pkg.train", (), ()),
        ("pkg/train.py 'a b'", "pkg/train.py", "pkg.train", (), ("a b",)),
        ("bash -ex run.sh 4", "run.sh", None, ("bash", "-ex"), ("4",)),
        ("./run.sh", "run.sh", None, ("sh",), ()),
    ],
)
def test_a_command_is_read_as_the_shell_and_python_read_it(package, command, path, module, shell, arguments):
    entry = parse_entry(command)
    assert (entry.path, entry.module, entry.shell, entry.arguments) == (Path(path), module, shell, arguments)


def test_a_relative_import_with_a_fallback_leaves_a_script_a_script(package):
    write(package / "pkg/either.py", "try:\n    from . import model\nexcept ImportError:\n    import model\n")
    assert parse_entry("pkg/either.py").module is None


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("python -m absent", "no such module"),
        ("python -m paddle.distributed.launch pkg/train.py", "name the script that it starts"),
        ("python", "give Python a script"),
        ("cd pkg && python train.py", "into a launch script"),
        ("bash -c 'python train.py'", "into a launch script"),
        ("A=1", "nothing to run"),
        ("train.py 'open", "No closing quotation"),
    ],
)
def test_a_command_that_cannot_be_followed_says_why(package, command, cause):
    with pytest.raises(CannotVerify, match=cause):
        parse_entry(command)


@paddle
@pytest.mark.parametrize("entry", ["pkg/train.py 5", "python -m pkg.train 5", "bash run.sh 5"])
def test_a_package_is_migrated_with_proof_however_it_is_started(package, entry):
    verdict = json.loads(run("migrate", ".", "--verify", "--entry", entry, "--format", "json").stdout)["verdict"]
    assert (verdict["outcome"], verdict["rehearsal"]["steps"]) == ("passed", 5), verdict["summary"]
    assert [place["path"] for place in verdict["unreached"]] == ["pkg/model.py"]


@paddle
def test_each_tree_is_run_by_its_own_launch_script_and_with_its_own_packages(package):
    write(package / "bin/start.py", "import sys\nsys.path.append('.')\nimport pkg.train\n")
    migrate(".", output="new")
    options = VerifyOptions(arguments=("5",))
    sibling = verify("new/bin/start.py", against="bin/start.py", options=options)
    assert (sibling.outcome, [place.path for place in sibling.unreached]) == (
        Outcome.PASSED,
        [Path("new/pkg/model.py")],
    )
    write(package / "new/pkg/model.py", replaced((package / "new/pkg/model.py").read_text(), {"0.05": "0.06"}))
    assert "the update of" in verify("bash new/run.sh", against="bash run.sh", options=options).summary


IN_A_CHILD = """
    def main():
        for step in range(10**6):
            loss = train()
        print("last", loss)

    if __name__ == "__main__":
        import multiprocessing, subprocess
        {start}
"""


@paddle
@pytest.mark.parametrize(
    "start",
    [
        "child = multiprocessing.Process(target=main); child.start(); child.join()",
        "multiprocessing.get_context('spawn').Process(target=main).start()",
        "multiprocessing.Pool(1).apply(main)",
        "with multiprocessing.Pool(3) as pool: pool.apply(main)",
        "pool = multiprocessing.Pool(1); pool.apply(main)",
        "main() if sys.argv[1:] else subprocess.check_call([sys.executable, __file__, 'child'])",
    ],
    ids=["fork", "spawn", "pool", "terminated pool", "open pool", "subprocess"],
)
def test_training_in_a_child_is_compared(tmp_path, start):
    script = write(tmp_path / "train.py", DYGRAPH_MODEL, IN_A_CHILD.format(start=start))
    verdict = migrate(script, verify=True).verdict
    assert (verdict.outcome, verdict.rehearsal and verdict.rehearsal.ended_early) == (Outcome.PASSED, None), (
        verdict.summary
    )
    assert "printed numbers, later learning rates" in verdict.summary and verdict.rehearsal.steps > 300


@paddle
def test_a_worker_ends_on_a_signal_that_does_not_interrupt_its_wait(tmp_path):
    """As when a pool's signal comes just before the wait begins. A signal to another thread does so every time."""
    waiting = """
        import signal, threading

        def train_and_wait():
            main()
            threading.Timer(0.5, lambda: signal.pthread_kill(threading.get_ident(), signal.SIGTERM)).start()
            multiprocessing.Semaphore(0).acquire()
    """
    start = "child = multiprocessing.Process(target=train_and_wait); child.start(); child.join(); print(child.exitcode)"
    script = write(tmp_path / "train.py", DYGRAPH_MODEL, waiting, IN_A_CHILD.format(start=start))
    verdict = migrate(script, verify=VerifyOptions(timeout=60)).verdict
    assert (verdict.outcome, verdict.rehearsal.ended_early) == (Outcome.PASSED, None), verdict.summary
    assert "evaluation, printed numbers, later learning rates" in verdict.summary


@paddle
def test_a_launch_script_that_trains_and_then_evaluates_is_compared_in_both(tmp_path, monkeypatch):
    saving = 'fluid.io.save_params(exe, "weights")\n'
    evaluating = (
        'fluid.io.load_params(exe, "weights")\nprint(np.array(fluid.global_scope().find_var("w").get_tensor()).sum())\n'
    )
    write(tmp_path / "old/train.py", STATIC_GRAPH, FIVE_STEPS, saving)
    write(tmp_path / "old/test.py", STATIC_GRAPH, evaluating)
    write(tmp_path / "old/run.sh", "set -e\npython train.py\nnohup python test.py > log 2>&1 &\n")
    monkeypatch.chdir(tmp_path)
    migrate("old", output="new")
    verdict = verify("new/run.sh", against="old/run.sh")
    assert (verdict.outcome, "printed numbers" in verdict.summary) == (Outcome.PASSED, True), verdict.summary
    write(tmp_path / "new/test.py", (tmp_path / "new/test.py").read_text(), "paddle.fluid\n")
    assert verify("new/run.sh", against="old/run.sh").runs[1].failure.place.text == "paddle.fluid"


@paddle
def test_all_missing_packages_are_named_at_once(tmp_path):
    write(tmp_path / "data.py", "import sklearn.metrics\ntry:\n    import optional\nexcept ImportError:\n    pass\n")
    imports = "import jieba, json\nimport cv2\nimport data\ndef on_gpu():\n    import nvidia.dali\n"
    script = write(tmp_path / "train.py", imports, STATIC_GRAPH, FIVE_STEPS)
    verdict = migrate(script, verify=True).verdict
    assert verdict.outcome is Outcome.COULD_NOT_VERIFY
    assert verdict.summary.endswith("add: --with jieba --with scikit-learn --with opencv-python-headless")


def test_the_original_runs_on_the_version_that_its_whole_project_shows(tmp_path):
    write(tmp_path / "kit/__init__.py")
    fluid = "import paddle\nimport paddle.fluid as fluid\nfluid.CPUPlace()\n"
    write(tmp_path / "kit/mode.py", fluid, "try:\n    paddle.enable_static()\nexcept AttributeError:\n    pass\n")
    script = write(tmp_path / "tools/train.py", fluid, "import kit.mode\nif use_xpu:\n    fluid.xpu_places()\n")
    assert original_version(UserCode(parse_entry(script)), VerifyOptions()) == "1.8.5"


@pytest.mark.parametrize("version", ["2", "4.0"])
def test_a_version_that_no_runtime_stands_for_is_not_verified(tmp_path, version):
    script, options = write(tmp_path / "train.py", STATIC_GRAPH, FIVE_STEPS), VerifyOptions(paddle=version)
    for verdict in (verify(script, options=options), migrate(script, verify=options).verdict):
        assert (verdict.outcome, verdict.runs) == (Outcome.COULD_NOT_VERIFY, ())
        assert f"no runtime stands for Paddle {version}" in verdict.summary


@paddle
def test_against_chooses_the_runtime_that_migrate_does(tmp_path, monkeypatch):
    write(tmp_path / "old/pyproject.toml", '[tool.unfluid]\npaddle = "1.8.3"\n')
    write(tmp_path / "old/model.py", DYGRAPH_MODEL)
    write(tmp_path / "old/train.py", "from model import train\ntrain()\n")
    migrate(tmp_path / "old", output=tmp_path / "new")
    (tmp_path / "new/pyproject.toml").unlink()
    monkeypatch.chdir(tmp_path / "new")

    def runtime(*arguments):
        return json.loads(run(*arguments, "--format", "json").stdout)["verdict"]["runs"][0]["paddle"]

    against = ("verify", "train.py", "--against", "../old/train.py")
    assert runtime(*against) == runtime("migrate", "../old", "--verify", "--entry", "../old/train.py") == "1.8.3"
    # The migrated `model.py` of the current folder is no sign that the original needs the names of 2.0.
    (tmp_path / "old/pyproject.toml").unlink()
    assert runtime(*against) == "1.8.5"
