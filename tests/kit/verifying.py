"""Programs to verify, written into a test's folder."""

import textwrap
from pathlib import Path

from unfluid.api import VerifyOptions, verify
from unfluid.codemods.migrations import migrate_text

FIXTURES = Path(__file__).parents[2] / "fixtures"


def joined(*parts):
    return "".join(textwrap.dedent(part).lstrip("\n") for part in parts)


def write(path, *parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(joined(*parts), encoding="utf-8")
    return path


def replaced(text, replacements):
    """Each key of `replacements`, which must occur once, is replaced by its value."""
    for old, new in (replacements or {}).items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def edited(fixture, folder, replacements=None):
    return write(folder / Path(fixture).name, replaced((FIXTURES / fixture).read_text(encoding="utf-8"), replacements))


def verify_edited_migration(folder, *parts, edits=None, **options):
    """Migrates a program to 2.6, makes these edits in the result, and compares that with the program."""
    original = write(folder / "old.py", *parts)
    new = write(folder / "new.py", replaced(migrate_text(original.read_text(encoding="utf-8"), "2.6").text, edits))
    return verify(new, against=original, options=VerifyOptions(**options))


def contents(folder):
    """All that a user could find changed."""
    paths = sorted(folder.rglob("*"))
    return {path: (path.is_file() and path.read_bytes(), path.lstat().st_mode, path.lstat().st_mtime) for path in paths}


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
FIVE_STEPS = """
    for _ in range(5):
        exe.run(feed={"x": np.ones((2, 4), "float32")}, fetch_list=[loss])
"""
#: A dygraph model with random initial weights, and `train`, which makes one step and returns its loss.
DYGRAPH_MODEL = """
    import os
    import random
    import sys
    import time

    import numpy as np
    import paddle.fluid as fluid

    fluid.enable_dygraph()
    X = np.random.RandomState(0).randn(64, 4).astype("float32")
    Y = np.sin(X[:, :1] * 2)
    model = fluid.dygraph.Sequential(fluid.dygraph.Linear(4, 8, act="tanh"), fluid.dygraph.Linear(8, 1))
    optimizer = fluid.optimizer.SGD(0.05, parameter_list=model.parameters())

    def train(x=X, y=Y):
        loss = fluid.layers.mse_loss(model(fluid.dygraph.to_variable(x)), fluid.dygraph.to_variable(y))
        loss.backward()
        optimizer.minimize(loss)
        model.clear_gradients()
        return float(loss.numpy()[0])
"""
