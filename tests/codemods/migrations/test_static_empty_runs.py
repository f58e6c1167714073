"""Which files get the executor that counts the run at the end of an epoch. The rule's examples test its numbers."""

import pytest

from kit.modules import write_files
from unfluid.api import VerifyOptions, migrate

COUNTING = "StepCountingExecutor(paddle."
IMPORT = "import paddle.fluid as fluid\n"
MAKE_EXECUTOR = "def executor():\n    return fluid.Executor(fluid.CPUPlace())\n"
EPOCH = """
def epoch(exe):
    try:
        while True:
            exe.run()
    except fluid.core.EOFException:
        pass
"""
SHORT_EPOCHS = """
import numpy as np

loader = fluid.layers.py_reader(2, [[-1, 3]], ["float32"])
loss = fluid.layers.mean(fluid.layers.square(fluid.layers.fc(fluid.layers.read_file(loader), 1) - 1))
fluid.optimizer.SGD(fluid.layers.exponential_decay(0.3, 1, 0.7)).minimize(loss)
exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
loader.decorate_tensor_provider(lambda: iter([[np.eye(3, dtype="float32")]]))
for _ in range(4):
    loader.start()
    try:
        while True:
            exe.run(fetch_list=[loss])
    except fluid.core.EOFException:
        loader.reset()
"""


def migrate_files(folder, files):
    write_files(folder, files)
    findings = migrate([folder], write=True).findings
    assert not migrate([folder]).changes, "a second run changes it"
    return findings


@pytest.mark.parametrize(
    ("arguments", "is_counting"),
    [
        ("[x], 4", False),
        ("[x], 4, iterable=True", False),
        ("[x], 4, iterable=False", True),
        ("[x], 4, True, False", True),
        ("[x], 4, iterable=args.iterable", True),
        ("[x], **args", True),
    ],
)
def test_imported_loader_decides(tmp_path, arguments, is_counting):
    loader = f"def loader(x, args):\n    return fluid.io.DataLoader.from_generator({arguments})\n"
    migrate_files(tmp_path, {"data.py": IMPORT + loader, "train.py": f"{IMPORT}import data\n{MAKE_EXECUTOR}"})
    assert (COUNTING in (tmp_path / "train.py").read_text()) == is_counting


def test_executor_from_a_file_nearby_counts(tmp_path):
    files = {"tools/setup.py": IMPORT + MAKE_EXECUTOR, "train.py": f"{IMPORT}from tools import setup\n{EPOCH}"}
    assert not migrate_files(tmp_path, files)
    assert COUNTING in (tmp_path / "tools/setup.py").read_text()


def test_executor_from_far_away_gets_a_todo(tmp_path):
    files = {
        "a/b/setup.py": IMPORT + MAKE_EXECUTOR,
        "between.py": "from a.b import setup\n",
        "train.py": f"{IMPORT}from between import setup\n{EPOCH}",
    }
    (finding,) = migrate_files(tmp_path, files)
    assert "setup.py" in finding.message
    assert "@LR_DECAY_COUNTER@" in finding.message
    assert "TODO(unfluid)" in (tmp_path / "train.py").read_text()


@pytest.mark.paddle
def test_verifying_counts_that_run_on_1_8_5_too(tmp_path):
    write_files(tmp_path, {"train.py": IMPORT + SHORT_EPOCHS})
    verdict = migrate([tmp_path], verify=VerifyOptions(entry=str(tmp_path / "train.py"))).verdict
    assert verdict.exit_code == 0, verdict.summary


@pytest.mark.parametrize(
    ("plug_in", "executor"),
    [
        (EPOCH, "StepCountingExecutor"),
        ("def spread(main):\n    return fluid.CompiledProgram(main).with_data_parallel()\n", "DataParallelExecutor"),
    ],
)
@pytest.mark.parametrize("picks", [True, False])
def test_an_executor_serves_the_modules_that_its_program_imports_by_a_computed_name(tmp_path, plug_in, executor, picks):
    trainer = IMPORT + MAKE_EXECUTOR + "def runner(name):\n    return __import__(name)\n" * picks
    files = {"__init__.py": "", "trainer.py": trainer, "runners/__init__.py": "", "runners/single.py": IMPORT + plug_in}
    migrate_files(tmp_path / "kit", files)
    assert (f"{executor}(" in (tmp_path / "kit/trainer.py").read_text()) == picks
