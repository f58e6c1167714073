"""What the support module cannot do on Paddle 3 raises a clear error, where Paddle would go on silently or crash."""

import pytest

from kit.scripts import results_of
from unfluid.api import migrate

PROGRAM = """
import os

import numpy as np
import paddle.fluid as fluid


def build():
    main = fluid.Program()
    with fluid.program_guard(main), fluid.unique_name.guard():
        x, count = fluid.data("x", [None, 3]), fluid.layers.data("count", [1], dtype="int64")
        hidden = fluid.layers.fc(x, 2)
        loss = fluid.layers.mean(hidden * fluid.layers.cast(count, "float32"))
        fluid.optimizer.SGD(0.1).minimize(loss)
    return main, hidden, loss


(main, hidden, loss), (twin, _, _) = build(), build()
with fluid.program_guard(main):
    spread = fluid.layers.reduce_max(hidden)
test = main.clone(for_test=True)
exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
feed = {"x": np.ones((2, 3), "float32"), "count": np.ones((2, 1), "int64")}
fluid.io.save_params(exe, "cut", main)
os.truncate("cut/fc_0.w_0", os.path.getsize("cut/fc_0.w_0") - 4)
"""
ATTEMPT = """
try:
    {}
    print("RESULT no error")
except (KeyError, ValueError) as error:
    print("RESULT", error)
"""
CASES = {
    "exe.run(test, feed, [loss])": "no error",
    "exe.run(twin, feed, [loss])": "no error",
    "exe.run(twin, feed, [spread])": "belongs to another program",
    "exe.run(twin, feed, [spread.name])": "belongs to another program",
    "exe.run(twin, feed, ['absent'])": "is not in this program",
    "exe.run(test, feed, ['fc_0.w_0@GRAD'])": "belongs to training",
    "exe.run(main, [feed, feed], [loss])": "feeds for 2 devices",
    "exe.run(main, {'x': feed['x']}, [loss])": "'count' is not fed",
    "exe.run(main, dict(feed, count=np.full((2, 1), 0.5)), [loss])": "cannot hold its float64 feed",
    "exe.run(main, {**feed, hidden.name: np.ones((2, 2))}, [loss])": "is computed by the program",
    "exe.run(main, {**feed, 'fc_0.b_0': np.ones(2)}, [loss])": "cannot be fed",
    "fluid.io.load_params(exe, 'cut', main)": "is not a whole file",
}


@pytest.mark.paddle
def test_each_misuse_names_its_cause(tmp_path):
    script = tmp_path / "misuse.py"
    script.write_text(PROGRAM + "".join(map(ATTEMPT.format, CASES)))
    assert not migrate([script], target="3", write=True).findings

    messages = [" ".join(words) for words in results_of("3.3.1", tmp_path, script)]

    for (code, expected), message in zip(CASES.items(), messages, strict=True):
        assert expected in message, code
