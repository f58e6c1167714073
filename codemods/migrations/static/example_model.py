"""A small static model for the examples of programs, feeding and checkpoints."""

import textwrap

from ..engine import Script

_MODEL = """
def weight(*shape):
    values = np.sin(np.arange(np.prod(shape)) + 1.0).reshape(shape).astype("float32")
    return fluid.ParamAttr(initializer=fluid.initializer.NumpyArrayInitializer(values))

def stored(name):
    return np.array(fluid.global_scope().find_var(name).get_tensor())

def samples():
    for row in np.cos(np.arange(24.0)).reshape(6, 4):
        yield row[:3], row[3:]

batch = {"x": np.float32([x for x, _ in samples()]), "y": np.float32([y for _, y in samples()])}
place = fluid.CPUPlace()
exe = fluid.Executor(place)
main, startup = fluid.default_main_program(), fluid.default_startup_program()
INPUTS
hidden = layers.fc(x, 4, act="tanh", param_attr=weight(3, 4))
prediction = layers.fc(hidden, 1, param_attr=weight(4, 1))
loss = layers.mean((prediction - y) * (prediction - y))
test = main.clone(for_test=True)
fluid.optimizer.Adam(0.1).minimize(loss)
exe.run(startup)

def step():
    return exe.run(main, feed=batch, fetch_list=[loss])[0]
"""
PLAIN_INPUTS = 'x, y = fluid.data("x", [None, 3]), fluid.data("y", [None, 1])\n'


def with_model(code: str, *, after: str = "", inputs: str = PLAIN_INPUTS, only_2_6: bool = False) -> Script:
    """An example that follows a small model. `after` is what real 1.8.5 does with that model beforehand."""
    model = _MODEL.replace("INPUTS", textwrap.dedent(inputs).strip())
    prepare = model + textwrap.dedent(after) if after else ""
    return Script(model + textwrap.dedent(code), prepare=prepare, left_on=("3",) if only_2_6 else ())
