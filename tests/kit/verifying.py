"""Programs to verify, written into a test's folder."""

import textwrap
from pathlib import Path

FIXTURES = Path(__file__).parents[2] / "fixtures"


def write(path, *parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(textwrap.dedent(part).lstrip("\n") for part in parts), encoding="utf-8")
    return path


def edited(fixture, folder, replacements=None):
    """A copy of a fixture in which each key of `replacements`, which must occur once, is replaced by its value."""
    text = (FIXTURES / fixture).read_text(encoding="utf-8")
    for old, new in (replacements or {}).items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return write(folder / Path(fixture).name, text)


#: A fluid program up to the point where it has a backward pass and an executor, and then a loop that trains it.
STATIC_GRAPH = """
    import numpy as np
    import paddle.fluid as fluid

    x = fluid.data("x", [None, 4], "float32")
    loss = fluid.layers.mean(fluid.layers.square(fluid.layers.fc(x, 2, param_attr="w")))
    fluid.optimizer.SGD(0.1).minimize(loss)
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
"""
STATIC_LOOP = """
    while True:
        exe.run(feed={"x": np.ones((2, 4), "float32")}, fetch_list=[loss])
"""
