import pytest

from kit.modules import last_expression, load
from unfluid.analysis.program.literals import UNKNOWN
from unfluid.analysis.values import value_of


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a = 1\na = 2\na", 2),
        ("a = 1\nif c:\n    a = 2\na", UNKNOWN),
        ("a = 1\nif c:\n    a = 2\n    a", 2),
        ("a = 1\nfor i in r:\n    b = a\n    a = 2\n    b", UNKNOWN),
        ("a = 1\na += 1\na", UNKNOWN),
        ("a, b = 1, 'x'\nb", "x"),
        ("def f():\n    return 1, 2\na, b = f()\nb", 2),
        ("def f(a=1):\n    return a", UNKNOWN),
        ("def f(c):\n    if c:\n        return 1\nf(2)", UNKNOWN),
        ("a = 1\ndef f():\n    global a\n    a = 2\nf()\na", UNKNOWN),
        ("a = 1\ntry:\n    g()\n    a = 2\nexcept E:\n    pass\na", UNKNOWN),
        ("a = [1]\na.append(2)\na", UNKNOWN),
        ("from settings import SIZE\nSIZE", 7),
    ],
)
def test_constant(tmp_path, text, value):
    module = load(tmp_path, text, {"settings.py": "SIZE = 7"})
    assert value_of(module, last_expression(module)).constant == value


def test_makers_follow_attributes_parameters_and_bases(tmp_path):
    text = """
        import paddle.fluid as fluid
        class Net(fluid.Layer): pass
        def main():
            Trainer(Net())
        class Trainer:
            def __init__(self, model):
                self.model = model
            def step(self):
                return self.model
    """
    module = load(tmp_path, text)
    assert value_of(module, last_expression(module)).classes == {"fluid.dygraph.Layer"}
