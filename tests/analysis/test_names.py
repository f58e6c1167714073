import pytest

from kit.modules import last_expression, load
from unfluid.analysis.program.modes import mode_at
from unfluid.analysis.program.names import qualified_name
from unfluid.analysis.program.outline import reaches_fluid


def meaning(folder, text, others=None, name="main.py"):
    module = load(folder, text, others, name)
    return qualified_name(module, last_expression(module))


@pytest.mark.parametrize(
    "text",
    [
        "import paddle\npaddle.fluid.layers.fc",
        "import paddle.fluid.layers.nn as n\nn.fc",
        "from paddle import fluid as f\nf.layers.nn.fc",
        "from paddle.fluid.layers import fc as dense\ndense",
        "from paddle.fluid.layers import *\nfc",
        "import paddle.fluid as fluid\nL = fluid.layers\ndense = L.fc\ndense",
        "from paddle import fluid\ngetattr(getattr(fluid, 'layers').nn, 'fc')",
        "def f():\n    from paddle.fluid import layers\n    return layers.fc",
        "try:\n    import paddle.fluid as fluid\nexcept ImportError:\n    fluid = None\nfluid.layers.fc",
        "from paddle.fluid.layers import fc\nclass A:\n    fc = 1\n    def f(self):\n        return fc",
    ],
)
def test_spellings_of_one_api(tmp_path, text):
    assert meaning(tmp_path, text) == "fluid.layers.fc"


@pytest.mark.parametrize(
    "text",
    [
        "from paddle.fluid import layers\ndef f(layers):\n    return layers.fc",
        "from paddle.fluid.layers import *\ndef fc(): pass\nfc",
        "import paddle.fluid as fluid\nf = fluid.layers.fc\nif a:\n    f = fluid.layers.conv2d\nf",
        "from paddle import fluid\ngetattr(fluid.layers, name)",
        "from paddle import fluid\nfrom other import getattr\ngetattr(fluid.layers, 'fc')",
        "import fluid\nfluid.layers.fc",
        "fluid.layers.fc",
    ],
)
def test_look_alikes(tmp_path, text):
    assert meaning(tmp_path, text) is None


def test_star_import_hides_builtins_that_it_exports(tmp_path):
    assert meaning(tmp_path, "from paddle.fluid.layers import *\nrange") == "fluid.layers.range"
    assert meaning(tmp_path, "from paddle.fluid.layers import *\nlen") == "builtins.len"


@pytest.mark.parametrize(
    "text",
    [
        "from .base import *\nL.fc",
        "from pkg.base import L\nL.fc",
        "from . import base\nbase.L.fc",
        "import pkg\npkg.L.fc",
    ],
)
def test_names_through_the_projects_modules(tmp_path, text):
    others = {"pkg/__init__.py": "from .base import *", "pkg/base.py": "from paddle.fluid import layers as L"}
    assert meaning(tmp_path, text, others, "pkg/model.py") == "fluid.layers.fc"


def test_import_cycle_and_broken_module(tmp_path):
    others = {"a.py": "from b import *\nfrom broken import *", "b.py": "from a import *", "broken.py": "print 'x'"}
    assert meaning(tmp_path, "from a import *\nmissing", others) is None


@pytest.mark.parametrize(
    ("text", "mode"),
    [
        ("x = fluid.data('x', [1])\nx", "static"),
        ("fluid.Executor(p)\nwith fluid.dygraph.guard():\n    x", "dygraph"),
        ("class A(fluid.Layer):\n    def forward(self, x):\n        return x", "dygraph"),
        ("fluid.layers.relu(x)", None),
        ("import net\nnet.build()", "static"),
    ],
)
def test_mode(tmp_path, text, mode):
    others = {"net.py": "from paddle.fluid import layers\ndef build(x):\n    return layers.fc(x, 1)"}
    module = load(tmp_path, f"import paddle.fluid as fluid\n{text}", others)
    assert mode_at(module, last_expression(module)) == mode


def test_fluid_is_reached_through_imports(tmp_path):
    others = {"a.py": "import b", "b.py": "import paddle.fluid", "c.py": "import paddle"}
    assert reaches_fluid(load(tmp_path, "import a", others))
    assert not reaches_fluid(load(tmp_path, "import c", others))
