"""A project that still holds fluid after one run is not changed by the next."""

import pytest

from kit.command_line import run
from kit.modules import write_files

NAMES_BESIDE_A_LEFTOVER = """
    import tarfile
    import paddle.fluid as fluid
    def build():
        x = fluid.data("x", [None, 3])
        w = fluid.layers.create_parameter([3, 1], "float32")
        return fluid.layers.lstm(), x.name, w.name, tarfile
"""
LAZY_SCRIPT = """
    import sys
    def main():
        import model
        model.build()
    if __name__ == "__main__":
        main()
"""


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_second_run_changes_nothing(tmp_path, target):
    write_files(tmp_path, {"model.py": NAMES_BESIDE_A_LEFTOVER, "train.py": LAZY_SCRIPT})
    assert run("migrate", "--target", target, "--write", tmp_path).exit_code == 1
    assert ("import zlib" in (tmp_path / "train.py").read_text()) == (target == "2.6")
    assert "+++" not in run("migrate", "--target", target, tmp_path).stdout


FINISHED_BESIDE_A_LEFTOVER = """
    import paddle.fluid as fluid
    import model
    def place():
        return fluid.CUDAPlace(fluid.dygraph.ParallelEnv().dev_id)
    def accumulate(deltas):
        rnn = fluid.layers.StaticRNN()
        with rnn.step():
            delta = rnn.step_input(fluid.layers.reverse(deltas, [0]))
            later = rnn.memory(init=fluid.layers.fill_constant_batch_size_like(deltas, [-1], "float32", 0, 1))
            rnn.update_memory(later, delta + delta * later)
"""


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_a_finished_file_stays_although_it_imports_a_leftover(tmp_path, target):
    write_files(tmp_path, {"model.py": NAMES_BESIDE_A_LEFTOVER, "steps.py": FINISHED_BESIDE_A_LEFTOVER})
    assert run("migrate", "--target", target, "--write", tmp_path).exit_code == 1
    assert "+++" not in run("migrate", "--target", target, tmp_path).stdout
