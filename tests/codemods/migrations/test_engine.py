"""The engine's promises, shown on made-up APIs so that they do not depend on any mapping's form."""

import textwrap

import pytest

from kit.modules import load
from unfluid.codemods.migrations import migrate_module, migrate_text, registry
from unfluid.codemods.migrations.engine import REMOVE, api, manual

HEADER = "import paddle.fluid as fluid\n"


@pytest.fixture(autouse=True)
def made_up_apis(monkeypatch):
    monkeypatch.setattr(registry(), "apis", dict(registry().apis))
    monkeypatch.setattr(registry(), "every", [])
    api("plus(x, y)", "x + y")
    api("twice(x)", "paddle.add(x, x)")
    api("swapped(x, y)", "paddle.pow(y, x)")
    api(
        "leaky(x, alpha=0.02, cudnn=True, odd=0, name=None)",
        "F.leaky_relu(x, negative_slope=alpha, name=name)",
        drop="cudnn",
    )
    api("slope(x, alpha=0.02)", "F.leaky_relu(x, negative_slope=alpha)")
    api("count(x)", "len(x)")
    api("nothing(x)", REMOVE, drop="x")
    api("Thing(x)", "paddle.Tensor(x)", as_class="paddle.Tensor")
    api("layers.same", "paddle.same")
    api("renamed(x)", "paddle.renamed")
    manual("gone", "Use something else.")


@pytest.fixture
def migrate(tmp_path):
    def run(text, others=None):
        text = migrate_module(load(tmp_path, text, others), "2.6").text
        again = migrate_module(load(tmp_path, text, others), "2.6").text
        assert again == text
        return text

    return run


@pytest.fixture
def body(migrate):
    def run(code):
        lines = migrate(HEADER + textwrap.dedent(code).lstrip("\n") + "\n").splitlines()
        return "\n".join(line for line in lines if not line.startswith("import ")).strip()

    return run


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("z = fluid.plus(a, b) * 2", "z = (a + b) * 2"),
        ("z = fluid.plus(a if c else d, b - c).shape", "z = ((a if c else d) + (b - c)).shape"),
        ("z = f(fluid.plus(a, fluid.plus(b, c)))", "z = f(a + (b + c))"),
        ("z = fluid.leaky(x)", "z = F.leaky_relu(x, negative_slope=0.02)"),
        ("z = fluid.leaky(alpha=k, x=x, cudnn=flag, odd=0)", "z = F.leaky_relu(x, negative_slope=k)"),
        ("z = fluid.twice(self.x)", "z = paddle.add(self.x, self.x)"),
        ("z = fluid.twice(f(x))", "twice_x = f(x)\nz = paddle.add(twice_x, twice_x)"),
        ("z = fluid.swapped(f(), g())", "swapped_x = f()\nswapped_y = g()\nz = paddle.pow(swapped_y, swapped_x)"),
        ("z = g() + fluid.twice(f())", "z = g() + (lambda twice_x: paddle.add(twice_x, twice_x))(f())"),
        ("z = c and fluid.twice(f())", "z = c and (lambda twice_x: paddle.add(twice_x, twice_x))(f())"),
        ("if c: z = fluid.twice(f()); w = 1", "if c: twice_x = f(); z = paddle.add(twice_x, twice_x); w = 1"),
        ("z = fluid.leaky(x, cudnn=f())", "f()\nz = F.leaky_relu(x, negative_slope=0.02)"),
        ("z = fluid.leaky(*[x], **{'alpha': 1})", "z = F.leaky_relu(x, negative_slope=1)"),
        (
            "k = dict(alpha=1)\nz = fluid.leaky(x, **k)",
            'k = dict(alpha=1)\nz = F.leaky_relu(x, negative_slope=k["alpha"])',
        ),
        ("z = '中文', fluid.plus('é', b)", "z = '中文', 'é' + b"),
        ("z = f'{fluid.plus(a, b):.2f}'", "z = f'{a + b:.2f}'"),
        ("def f(len):\n    return fluid.count(len)", "def f(len):\n    return builtins.len(len)"),
        ("if c:\n    fluid.nothing(x)\nz = 1", "if c:\n    pass\nz = 1"),
        ("z = isinstance(x, (int, fluid.Thing))", "z = isinstance(x, (int, paddle.Tensor))"),
        ("z = map(fluid.layers.same, xs)", "z = map(paddle.same, xs)"),
        ("L = fluid.layers\nz = L.same(*a, **k)", "z = paddle.same(*a, **k)"),
        ("z = getattr(fluid, 'plus')(a, b) * 2", "z = (a + b) * 2"),
        ("z = map(getattr(fluid.layers, 'same'), xs)", "z = map(paddle.same, xs)"),
        ("L = getattr(fluid, 'layers')\nz = L.same(x)", "z = paddle.same(x)"),
        ("z = fluid.plus(a\n               .b, c)", "z = (a.b) + c"),
    ],
)
def test_rewrite(body, before, after):
    assert body(before) == after


@pytest.mark.parametrize(
    "code",
    [
        "fluid.leaky(x, odd=1)",
        "fluid.leaky(x, unknown=1)",
        "fluid.leaky()",
        "fluid.renamed(x, unknown=1)",
        "fluid.leaky(**k)",
        "getattr(fluid, 'gone')(x)",
        "getattr(fluid.layers, name)(x, y)",
    ],
)
def test_what_is_not_certain_is_left(migrate, code):
    text = migrate(f"{HEADER}{code}\n")
    assert "\n# TODO(unfluid): fluid." in text
    assert text.endswith(f"\n{code}\n")


@pytest.mark.parametrize("use", ["map(fluid.slope, xs)", "fluid.slope(x, **options)"])
def test_unseen_arguments_go_through_a_wrapper(body, use):
    wrapper = "def _slope(x, alpha=0.02):\n    return F.leaky_relu(x, negative_slope=alpha)"
    assert body(use) == f"{wrapper}\n\n\n{use.replace('fluid.', '_')}"


def test_a_wrapper_keeps_the_notes_of_its_rule():
    [note] = migrate_text(HEADER + "map(fluid.layers.dropout, xs, rates)\n", "2.6").notes
    assert "a `seed` made 1.8.5 drop the same elements" in note.message


def test_a_last_line_needs_no_newline():
    assert migrate_text(HEADER + "z = fluid.plus(a, b)", "2.6").text.endswith("z = a + b\n")


def test_an_api_that_getattr_names_gets_the_same_wrapper(body):
    assert body('map(getattr(fluid.initializer, "Uniform"), xs)') == body("map(fluid.initializer.Uniform, xs)")


def test_a_dict_that_is_changed_is_not_certain(body):
    assert body("k = {'alpha': 1}\nk['odd'] = 2\nfluid.leaky(x, **k)").endswith("fluid.leaky(x, **k)")


def test_comments_survive(body):
    text = body("z = fluid.leaky(  # one\n    x,  # two\n    cudnn=False,  # three\n    alpha='#',\n)  # four")
    assert [text.count(f"# {word}") for word in ("one", "two", "three", "four")] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    "code",
    [
        "L = (  # one\n    # two\n    fluid.layers\n)  # three\nL.same(x)",
        "fluid.nothing(  # one\n    f('# four',  # two\n      ),\n)  # three",
        "fluid.nothing(fluid.plus(  # one\n    a, b)  # two\n)  # three",
        "from paddle.fluid import (  # one\n    plus,  # two\n)  # three",
    ],
)
def test_the_comments_of_a_statement_that_goes_stay(body, code):
    text = body(code)
    assert [text.count(f"# {word}") for word in ("one", "two", "three", "four")] == [1, 1, 1, code.count("four")]


@pytest.mark.parametrize("indent", ["\t", "  "])
def test_long_statements_are_laid_out_in_the_files_indent(body, indent):
    name = "x" * 55
    lines = body(f"def f():\n{indent}z = fluid.leaky({name})\n{indent}return fluid.slope").split("\n")
    assert lines[1] == f"{indent}return F.leaky_relu(x, negative_slope=alpha)"
    assert lines[5:8] == [f"{indent}z = F.leaky_relu(", f"{indent * 2}{name}, negative_slope=0.02", f"{indent})"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import os, paddle.fluid\npaddle.fluid.twice(x)\n", "import os\nimport paddle\npaddle.add(x, x)\n"),
        ("import paddle as P\nfrom paddle import fluid\nfluid.twice(x)\n", "import paddle as P\nP.add(x, x)\n"),
        (
            "def f(F):\n    import paddle.fluid as fluid\n    return fluid.slope(F, 1)\n",
            "def f(F):\n    import paddle\n    return paddle.nn.functional.leaky_relu(F, negative_slope=1)\n",
        ),
        (
            "import os\nos.environ['A'] = '1'\nimport paddle.fluid as fluid\nfluid.twice(x)\n",
            "import os\nos.environ['A'] = '1'\nimport paddle\npaddle.add(x, x)\n",
        ),
        ("from paddle.fluid import (\n    core,  # why\n    io,\n)\nx = 1\n", "# why\nx = 1\n"),
    ],
)
def test_imports(migrate, before, after):
    assert migrate(before) == after


def test_a_star_import_that_must_stay_no_longer_hides_builtins(tmp_path):
    module = load(tmp_path, "from paddle.fluid.layers import *\nlstm()\n")
    text = migrate_module(module, "2.6", skip=lambda line, rule: line == 2, paddle="2.4.2").text
    assert text.endswith("from paddle.fluid.layers import lstm\nlstm()\n")


def test_fluid_that_comes_through_another_module(migrate):
    text = migrate("from common import fluid, other\nfluid.twice(other)\n", {"common.py": HEADER + "other = 1\n"})
    assert text == "from common import other\nimport paddle\npaddle.add(other, other)\n"


def test_the_arguments_of_a_left_use_are_rewritten(migrate):
    expected = "# TODO(unfluid): fluid.gone: Use something else.\nfluid.gone(a + b)\n"
    assert migrate(f"{HEADER}fluid.gone(fluid.plus(a, b))\n").endswith(expected)
