"""Awkward code ends the analysis quickly and without a crash, and faults beside it are still found."""

import pickle
import random

import pytest

from kit.modules import load, write_files
from kit.variants import faults_in
from unfluid.analysis.dialects.dialect import FLUID_1_8_5
from unfluid.analysis.flow.entries import trace_of
from unfluid.analysis.flow.flags import Assumptions, Flags
from unfluid.analysis.flow.gradients import Passes
from unfluid.analysis.program.project import Project
from unfluid.codemods.repairs.faults import merge_faults
from unfluid.codemods.repairs.finding import examine

HEADER = (
    "import paddle.fluid as fluid\nfrom paddle.fluid import layers\nx = fluid.data('x', [4, 3], 'float32')\nh = x\n"
)
FAULT = "\nfluid.optimizer.SGD(0.1).minimize(layers.mean(layers.batch_norm(x)))\n"
MINIMIZE = "fluid.optimizer.SGD(0.1).minimize(layers.mean(h))\n"
MANY_PASSES = ("h = layers.fc(h, 3)\n" + MINIMIZE) * 200


def nested(header, depth, innermost):
    return "".join(" " * level + header.format(level) + "\n" for level in range(depth)) + " " * depth + innermost


AWKWARD = {
    "long sum": "h = " + " + ".join(["h"] * 450),
    "long chain of attributes": "h = h" + ".astype('float32')" * 200,
    "nested calls": "h = " + "layers.tanh(" * 180 + "h" + ")" * 180,
    "nested loops": nested("for i{} in range(5):", 19, "h = layers.fc(h, 3)"),
    "nested comprehensions": "h = " + "[" * 30 + "layers.fc(h, 3)" + " for i in range(5)]" * 30,
    "nested branches": nested("if unknown{}:", 90, "h = layers.fc(h, 3)"),
    "long elif": "if a == 0:\n h = layers.fc(h, 1)\n"
    + "".join(f"elif a == {n}:\n h = layers.fc(h, 1)\n" for n in range(400)),
    "many branches": "".join(f"if a{n}:\n h = layers.fc(h, 1)\n" for n in range(500)),
    "recursion": "def f(h):\n return f(layers.fc(h, 1)) + f(h) + g(h)\ndef g(h):\n return f(h) + g(h)\nf(h)",
    "doubling calls": "".join(f"def f{n}(h):\n return f{n + 1}(f{n + 1}(h))\n" for n in range(200)) + "f0(h)",
    "doubling lambdas": "".join(f"f{n} = lambda h: f{n + 1}(f{n + 1}(h))\n" for n in range(200)) + "f0(h)",
    "self application": "(lambda f: f(f))(lambda f: f(f))",
    "object that calls itself": "class A:\n pass\na = A()\nA.__call__ = a\na()",
    "recursive property": "class A:\n @property\n def p(self):\n  return self.p\nA().p",
    "own ancestor": "class A(A):\n b = c\n c = b\nA().b",
    "list that holds itself": "a = [h]\na.append(a)\nlayers.concat(a)\nd = {}\nd[a] = d\nprint(**d)",
    "cyclic sequential": "s = fluid.dygraph.Sequential()\ns.add_sublayer('a', s)\ns.add_sublayer('b', s)\ns(h)",
    "growing list": "a = [h]\n" + "a = a + a\n" * 100 + "for item in a:\n a.append(item)",
    "huge constants": "a = 9 ** 9 ** 9\nb = 'x' * 10 ** 12\nc = '%999999999d' % 1\nd = [h] * 10 ** 9\nrange(1, 2, 0)",
    "long table": "a = [" + "(1, -2), " * 100 + "]\nfor b, c in a:\n h = layers.fc(h, a[b][0])\na.append(h)",
    "long dict": "a = {" + "".join(f"'{n}': [{n}], " for n in range(100)) + "}\nh = layers.fc(h, a['7'][0], **a)",
    "growing string": "a = 'xx'\n" + "a = a + a\n" * 100,
    "wrong arguments": "layers.gather()\nlayers.cast(1, 2, 3, 4)\nlayers.split(h, 0)\nzip()\nsum()\nmap()\nsuper().a()",
    "unpacking": "a, *b, c = h\na, b = [1]\n[a, [b, c]] = layers.topk(h, 1)\nlayers.stack(*h, **h)\n{**h, h: [*h]}",
    "newer syntax": "match h:\n case [a, *b] if (c := a):\n  h = a\nasync def f():\n async with a as b:\n  await b",
}


@pytest.mark.parametrize("code", AWKWARD.values(), ids=AWKWARD)
def test_awkward_code(code, tmp_path):
    module = load(tmp_path, HEADER + code + FAULT)
    assert [fault.finding.rule for fault in faults_in(tmp_path)] == ["batch-norm-input"]
    assert len(trace_of(module).ops) < 20_000


def test_files_that_import_each_other(tmp_path):
    write_files(
        tmp_path,
        {
            "a.py": HEADER + "from b import y\nz = layers.fc(y, 1)" + FAULT,
            "b.py": "from paddle.fluid import layers\nfrom a import *\nimport broken\ny = layers.fc(z, broken.size)\n",
        },
    )
    (tmp_path / "broken.py").write_text("def (")
    assert len(merge_faults(examine(Project([tmp_path]), tmp_path / "a.py", None).faults)) == 1


def test_work_and_findings_grow_in_step_with_the_file(tmp_path):
    block = """
def model{0}(kinds):
    x = fluid.data("x", [4, 3], "float32")
    h = layers.batch_norm(x)
    for kind in kinds:
        h = shared(h) if kind else shared(shared(h))
    fluid.optimizer.SGD(0.1).minimize(layers.mean(h))
"""
    sizes = {}
    for count in (20, 200):
        text = HEADER + "def shared(h):\n    return layers.fc(h, 3)\n" + "".join(map(block.format, range(count)))
        sizes[count] = len(trace_of(load(tmp_path / str(count), text)).ops)
        assert len(faults_in(tmp_path / str(count))) == count
    assert sizes[200] <= 11 * sizes[20]


@pytest.mark.parametrize(
    "start",
    ["opt.minimize(h)", "opt.minimize(library.loss(h))", "fluid.gradients(h, x)", "opt.minimize(h, no_grad_set=[x])"],
)
def test_passes_over_one_graph_grow_in_step_with_the_file(start, tmp_path):
    visits = {}
    for count in (100, 1000):
        trace = trace_of(load(tmp_path / str(count), HEADER + f"h = layers.fc(h, 3)\n{start}\n" * count))
        passes = Passes(Flags(trace, Assumptions(), FLUID_1_8_5)).all()
        visits[count] = sum(len([*backward.reached, *backward.built]) for backward in passes)
    assert visits[1000] <= 10 * visits[100]


@pytest.mark.parametrize(
    ("code", "rules"),
    [
        (MANY_PASSES + "h = h + layers.batch_norm(x)\n" + MANY_PASSES, ["batch-norm-input"]),
        ("h = layers.batch_norm(x)\nx.stop_gradient = False\n" + MANY_PASSES, []),
        (
            "g = layers.batch_norm(x)\ng.stop_gradient = True\nh = g\n"
            + MANY_PASSES
            + "g.stop_gradient = False\n"
            + MINIMIZE,
            ["batch-norm-input"],
        ),
        (
            "i = layers.cast(layers.fc(x, 1), 'int32')\nh = layers.cast(i, 'float32')\n"
            + MANY_PASSES
            + "h = layers.gather(h, i)\n"
            + MANY_PASSES,
            [],
        ),
    ],
    ids=["fault among the passes", "sound", "unfrozen for the last pass", "index that gets a gradient further back"],
)
def test_many_passes_over_one_graph_neither_hide_nor_invent_faults(code, rules, tmp_path):
    load(tmp_path, HEADER + code)
    assert [fault.finding.rule for fault in faults_in(tmp_path)] == rules


def test_a_gradient_that_no_examined_pass_shows_is_not_cut(tmp_path):
    code = """
def tiled(cells):
    return layers.cast(layers.expand(cells, [1, 2]), "float32")
learned = tiled(layers.cast(layers.fc(x, 1), "int32"))
learned.stop_gradient = True
h = learned + tiled(layers.cast(x, "int32"))
"""
    thawed = "learned.stop_gradient = False\n" + MINIMIZE + "learned.stop_gradient = True\n" + MINIMIZE
    load(tmp_path, HEADER + code + MANY_PASSES + thawed)
    (fault,) = faults_in(tmp_path)
    assert [repair.action.name for repair in fault.repairs] == ["VIA_FLOAT"]


def test_a_tensor_with_very_many_uses_is_repaired_through_copies(tmp_path):
    load(
        tmp_path, HEADER + "i = layers.cast(layers.fc(x, 1), 'int32')\n" + "h = layers.gather(h, i)\n" * 150 + MINIMIZE
    )
    assert [fault.repairs[0].action.name for fault in faults_in(tmp_path)] == ["STOP_COPY"] * 150


def test_merging_does_not_depend_on_order_or_process(tmp_path):
    caller = "import paddle.fluid as fluid\nfrom heads import head\nx = fluid.data('x', [4, 3], 'float32')\n{}\n"
    caller += "fluid.optimizer.SGD(0.1).minimize(head(x))\n"
    files = {
        "heads.py": "from paddle.fluid import layers\ndef head(x):\n    return layers.batch_norm(x)\n",
        "data.py": caller.format(""),
        "frozen.py": caller.format("x = fluid.layers.fc(x, 3)\nx.stop_gradient = True"),
        "hidden.py": caller.format("x = fluid.layers.fc(x, 3)"),
    }
    write_files(tmp_path, files)
    found = [fault for name in files for fault in examine(Project([tmp_path]), tmp_path / name, None).faults]
    (merged,) = merge_faults(found)
    assert [repair.action.name for repair in merged.repairs] == ["FREE_COPY"]
    for seed in range(5):
        shuffled = pickle.loads(pickle.dumps(random.Random(seed).sample(found, len(found))))
        assert merge_faults(shuffled) == [merged]


def test_a_caller_that_was_skipped_to_save_time_is_not_harmed(tmp_path):
    code = """
def tiled(cells):
    return layers.expand(cells, [1, 2])
mask = layers.cast(tiled(x > 0.0), "float32")
for a in range(6):
    for b in range(6):
        for c in range(6):
            for d in range(6):
                for e in range(6):
                    h = layers.fc(h, 3)
fluid.optimizer.SGD(0.1).minimize(mask * tiled(h))
"""
    load(tmp_path, HEADER + code)
    (fault,) = faults_in(tmp_path)
    assert [repair.action.name for repair in fault.repairs] == ["STOP_BOOL_RESULT"]
