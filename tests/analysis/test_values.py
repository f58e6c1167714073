import ast
import json
import subprocess
import textwrap
from pathlib import Path

import pytest

from kit.differential.inputs import make_input
from kit.differential.trials import all_trials
from kit.modules import last_expression, load
from kit.runtimes import python_of
from unfluid.analysis.program.project import Project
from unfluid.analysis.values import BATCH, Basis, Facts, Kind, value_of
from unfluid.codemods.migrations import EXAMPLE_IMPORTS, migrate_text
from unfluid.sources.source import Source

INPUTS = "x = fluid.data('x', [None, 6])\nids = layers.data('ids', [1], dtype='int64')\n"


def parsed(code):
    return Project().add(Source(Path("example.py").absolute(), EXAMPLE_IMPORTS + code))


def last_value(code):
    module = parsed(INPUTS + textwrap.dedent(code))
    return value_of(module, module.nodes(ast.Expr)[-1].value)


def last_facts(code):
    return last_value(code).proved


@pytest.mark.parametrize(
    ("code", "shape", "dtype"),
    [
        ("ids", (BATCH, 1), "int64"),
        ("layers.fc(x, 3)", (BATCH, 3), "float32"),
        ("layers.embedding(ids, [10, 4], dtype='float64')", (BATCH, 4), "float64"),
        ("layers.reduce_sum(x, dim=1)", (BATCH,), "float32"),
        ("layers.reduce_sum(x) * 2", (1,), "float32"),
        ("layers.shape(x)[0]", (1,), "int32"),
        ("layers.cast(ids, x.dtype)[:, 0]", (BATCH,), "float32"),
        ("layers.unsqueeze(x, [0, -1]) > 0", (1, BATCH, 6, 1), "bool"),
        ("values, best = layers.topk(x, 2)\nbest", (None, None), "int64"),
        ("h = ids\nh += 1\nh", (BATCH, 1), "int64"),
        ("def flat(v):\n    return layers.reshape(layers.cast(v, np.int32), [2, n])\nflat(other)", (2, None), "int32"),
        ("h = x if flag else layers.cast(x, 'int32')\nh", (BATCH, 6), None),
        ("h = x\nfor step in steps:\n    h = layers.unsqueeze(h, [0])\nh", None, None),
        ("layers.data('a', [width])", None, "float32"),
        ("x[where]", None, "float32"),
        ("layers.reshape(x, [*sizes, 2])", None, "float32"),
        ("fluid.dygraph.to_variable(np.zeros([2, 3]).astype('int64'))", (2, 3), "int64"),
    ],
)
def test_shape_and_dtype(code, shape, dtype):
    facts = last_facts(code)
    assert (facts.is_tensor, facts.shape, facts.dtype) == (True, shape, dtype)


@pytest.mark.parametrize(
    "code",
    ["'%s' % x", "template % x", "[x] * 2", "x.numpy()", "x if flag else None", "unknown(x)", "layers.split(x, 2)"],
)
def test_other_values_are_not_taken_for_tensors(code):
    assert not last_facts(code).is_tensor


@pytest.mark.parametrize(
    ("array", "kind"),
    [
        ("np.array([[1, 2], [3, 4]])", "int"),
        ("np.array([1, 2.5])", "float"),
        ("np.random.RandomState(0).randint(0, 9, 6).reshape(2, 3)", "int"),
        ("np.array([1, 2], dtype=chosen)", None),
        ("other.randint(9)", None),
    ],
)
def test_an_array_gives_its_kind_to_a_tensor(array, kind):
    assert last_facts(f"fluid.dygraph.to_variable({array})").family == kind


def test_a_parameter_is_known_from_its_callers():
    module = parsed(INPUTS + "def half(value):\n    return value\nhalf(ids)\n")
    node = module.nodes(ast.Return)[0].value
    assert value_of(module, node).proved == Facts()
    assert (value_of(module, node).likely.dtype, value_of(module, node).basis) == ("int64", Basis.SEEN_CALLERS)


def test_results_of_sublayers_and_of_forward():
    facts = last_facts(
        """
        class Net(fluid.dygraph.Layer):
            def __init__(self):
                self.conv = fluid.dygraph.Conv2D(1, 2, 3)
            def forward(self, image):
                return image, self.conv(image)
        net = Net()
        _, features = net(batch)
        features
        """
    )
    assert (facts.is_tensor, facts.rank, facts.family) == (True, 4, "float")


@pytest.mark.parametrize("line", ["x = layers.relu(x)\n", "x = x + x\n", "x += layers.concat([x, x])\n"])
def test_long_chains_end_without_exhausting_the_stack(line):
    assert last_facts(line * 2000 + "x").dtype in (None, "float32")


def test_a_deep_network_is_followed_on_every_basis():
    value = last_value("x = layers.fc(layers.relu(x), 3)\n" * 100 + "x")
    assert value.likely.shape == value.reliable.shape == value.proved.shape == (BATCH, 3)


BUILD_GRAPHS = """
import json, sys
from paddle import fluid
from paddle.fluid.data_feeder import convert_dtype

found = []
for code, expressions in json.load(sys.stdin):
    with fluid.program_guard(fluid.Program(), fluid.Program()), fluid.unique_name.guard():
        names = {}
        exec(code, names)
        values = [eval(expression, names) for expression in expressions]
        found.append([isinstance(v, fluid.Variable) and [v.shape, convert_dtype(v.dtype)] for v in values])
with open(sys.argv[1], "w") as output:
    json.dump(found, output)
"""


def claims_about(trial):
    """The example's set-up with declared inputs, and the facts about each result that is said to be a tensor."""
    declared = ""
    for name, specification in trial.inputs.items():
        array, shape, lod = make_input(name, specification)
        declared += f"{name} = fluid.data({name!r}, {shape}, {str(array.dtype)!r}, lod_level={len(lod or ())})\n"
    module = parsed(declared + trial.code)
    *setup, last = module.tree.body
    results = getattr(last.value, "elts", [last.value])
    claims = {ast.unparse(node): value_of(module, node).proved for node in results}
    return "\n".join(map(ast.unparse, setup)), {code: facts for code, facts in claims.items() if facts.is_tensor}


@pytest.mark.paddle
def test_every_claim_about_the_examples_holds_on_real_fluid(tmp_path):
    cases = [claims_about(trial) for trial in all_trials() if "static" in trial.modes and trial.reference == "1.8.5"]
    cases = [(setup, claims) for setup, claims in cases if claims]
    jobs = json.dumps([(setup, list(claims)) for setup, claims in cases])
    command = [python_of("1.8.5"), "-c", BUILD_GRAPHS, tmp_path / "found.json"]
    done = subprocess.run(command, input=jobs, text=True, capture_output=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr[-2000:]
    found = json.loads((tmp_path / "found.json").read_text())
    checked = [
        pair for (_, claims), real in zip(cases, found, strict=True) for pair in zip(claims.items(), real, strict=True)
    ]
    assert len(checked) > 300
    wrong = [f"{code}: {facts} for {real}" for (code, facts), real in checked if not holds(facts, real)]
    assert not wrong, "\n".join(wrong)


def holds(facts, real):
    if not real:
        return False
    shape, dtype = real
    sizes = [None] * len(shape) if facts.shape is None else facts.shape
    return (
        len(sizes) == len(shape) >= facts.least_rank
        and all(claimed in (None, size) for claimed, size in zip(sizes, shape, strict=True))
        and facts.dtype in (None, dtype)
        and (facts.family or "") in dtype
    )


@pytest.mark.parametrize(
    "code",
    [
        "parts = []\nparts.append(ids)\nparts[0]",
        "parts = [ids]\nfor part in parts:\n    pass\npart",
        "table = {'a': ids, 'b': x}\ntable['a']",
        "class Batch: pass\nbatch = Batch()\nbatch.words = ids\nbatch.words",
        "def pair():\n    return x, ids\npair()[1]",
        "parts = [each for each in (ids, ids)]\nparts[-1]",
        "class Box:\n    def __init__(self, item):\n        setattr(self, 'item', item)\nBox(ids).item",
    ],
)
def test_a_tensor_is_followed_through_containers_and_objects(code):
    module = parsed(INPUTS + code + " / 2")
    facts = value_of(module, module.nodes(ast.Expr)[-1].value.left).interpreted
    assert (facts.is_tensor, facts.dtype) == (True, "int64")


@pytest.mark.parametrize(
    ("code", "dtype"),
    [
        ("paddle.static.data('a', [None, 2], 'int32')", "int32"),
        ("paddle.to_tensor(np.zeros(2, 'int64'))", "int64"),
        ("paddle.argmax(x, axis=1)", "int64"),
        ("paddle.nn.functional.relu(paddle.cast(ids, 'float64'))", "float64"),
    ],
)
def test_modern_calls_are_understood(code, dtype):
    assert (last_facts(code).is_tensor, last_facts(code).dtype) == (True, dtype)


def test_a_name_never_outranks_what_made_the_value():
    assert not last_value("main_program = layers.relu(x)\nmain_program").seems(Kind.PROGRAM)
    assert last_value("loss = fluid.Program()\nloss").seems(Kind.PROGRAM)


def test_a_guess_from_a_name_is_reported():
    module, doubts = parsed("main_program = unknown()\nmain_program"), []
    assert value_of(module, module.nodes(ast.Expr)[-1].value, doubts.append).seems(Kind.PROGRAM)
    assert "by its name alone" in doubts[0]


def test_a_limit_that_is_hit_gives_a_note_on_the_line():
    branches = "".join(f"if flags[{index}]:\n    h = make({index})\n" for index in range(70))
    code = f"{INPUTS}h = ids\n{branches}"
    assert last_value(f"{code}h").basis is Basis.GAVE_UP
    migration = migrate_text(f"{EXAMPLE_IMPORTS}{code}h / 2\n", "2.6")
    assert any("gave up" in note.message for note in migration.notes)


def test_the_callers_of_a_library_are_not_relied_on(tmp_path):
    files = {"train.py": f"{EXAMPLE_IMPORTS}{INPUTS}from nets import half\nhalf(ids)\n"}
    for name, is_relied_on in ("nets.py", True), ("nets/__init__.py", False):
        module = load(tmp_path / str(is_relied_on), "def half(value):\n    return value\n", files, name)
        value = value_of(module, last_expression(module))
        assert (value.likely.dtype, value.reliable.dtype) == ("int64", "int64" if is_relied_on else None)
