"""Faults are found however a toolkit chooses its model, and code that is never trained raises no alarm."""

import json
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from kit.command_line import run
from kit.runtimes import python_of
from unfluid import api

ROOT = Path(__file__).parents[3]
IMPORTS = "import os, sys, importlib\nimport paddle.fluid as fluid\nfrom paddle.fluid import layers\n"
DATA = 'x = fluid.data("x", [4, 3], "float32")\n'
TRAIN = "\nfluid.optimizer.SGD(0.1).minimize(layers.mean(out))\n"
# Only a caller that passes data shows this fault.
NORM = "def norm(x):\n    return layers.batch_norm(x)\n"
REGISTRY = """
    class Registry:
        def __init__(self):
            self._items = {}
        def register(self, name=None):
            def add(item):
                if (name or item.__name__) in self._items:
                    raise KeyError(name)
                self._items[name or item.__name__] = item
                return item
            return add
        def get(self, name):
            if name not in self._items:
                raise KeyError(name)
            return self._items[name]
    MODELS = Registry()
    """
CONFIG = """
    import yaml
    class Config(dict):
        def __getattr__(self, key):
            return self.setdefault(key, Config())
        def __setattr__(self, key, value):
            self[key] = value
    cfg = Config()
    """


def model(name, body):
    return f"@MODELS.register()\nclass {name}:\n    def net(self, x):\n        return layers.{body}\n"


REGISTERED = "from registry import MODELS\n" + "".join(model(f"Plain{n}", "fc(x, 2)") for n in range(20))
REACHED = {
    "registry-in-other-files": {
        "registry.py": REGISTRY,
        "zoo.py": REGISTERED + model("Norm", "batch_norm(x)"),
        "train.py": "import zoo\nfrom registry import MODELS\nout = MODELS.get(sys.argv[1])().net(x)",
    },
    "registry-by-a-known-name": {
        "registry.py": REGISTRY,
        "zoo.py": REGISTERED + model("Norm", "batch_norm(x)"),
        "train.py": "import zoo\nfrom registry import MODELS\nout = MODELS.get('Norm')().net(x)",
    },
    "decorator-that-may-replace-a-method": {
        "train.py": "def wrap(cls):\n    if sys.argv[1]:\n        cls.net = lambda self, x: x\n    return cls\n"
        "@wrap\nclass Norm:\n    def net(self, x):\n        return layers.batch_norm(x)\nout = Norm().net(x)"
    },
    "registry-that-is-a-dict": {
        "train.py": "class Registry(dict):\n    def add(self, f):\n        self[f.__name__] = f\n        return f\n"
        f"R = Registry()\n@R.add\n{NORM}out = R[sys.argv[1]](x)"
    },
    "registry-of-several-kinds": {
        "train.py": "import collections\nR = collections.defaultdict(dict)\n"
        f"def head(f):\n    R['head'][f.__name__] = f\n    return f\n@head\n{NORM}out = R['head'][sys.argv[1]](x)"
    },
    "name-in-yaml": {"train.py": "import yaml\nout = getattr(layers, yaml.safe_load('op: batch_norm')['op'])(x)"},
    "joined-name": {"train.py": "out = getattr(layers, '_'.join(['batch', 'norm']))(x)"},
    "getattr-of-a-module": {"zoo.py": NORM, "train.py": "import zoo\nout = getattr(zoo, sys.argv[1])(x)"},
    "dict-of-a-package": {
        "zoo/__init__.py": "from .nets import *\n",
        "zoo/nets.py": NORM,
        "train.py": "import zoo\nout = zoo.__dict__[sys.argv[1]](x)",
    },
    "getattr-of-an-object": {
        "train.py": "class Zoo:\n    def make_norm(self, x):\n        return layers.batch_norm(x)\n"
        "out = getattr(Zoo(), 'make_' + sys.argv[1])(x)"
    },
    "getattr-of-layers": {"train.py": "out = getattr(layers, os.environ.get('OP', 'batch_norm'))(x)"},
    "getattr-of-this-module": {"train.py": NORM + "out = getattr(sys.modules[__name__], sys.argv[1])(x)"},
    "globals": {"train.py": NORM + "out = globals()[sys.argv[1]](x)"},
    "eval": {"train.py": NORM + "out = eval(sys.argv[1])(x)"},
    "import-module": {
        "zoo/nets.py": NORM,
        "train.py": "out = importlib.import_module('zoo.' + sys.argv[1]).norm(x)",
    },
    "easydict": {
        "train.py": "from easydict import EasyDict\nc = EasyDict({'a': {'b': x}})\nout = layers.batch_norm(c.a.b)"
    },
    "dict-that-is-its-own-dict": {
        "train.py": "class Bag(dict):\n    def __init__(self, **given):\n        dict.__init__(self, **given)\n"
        "        self.__dict__ = self\nout = layers.batch_norm(Bag(input=x).input)"
    },
    "getattr-method": {
        "train.py": "class Bag:\n    def __init__(self, **given):\n        self._given = given\n"
        "    def __getattr__(self, key):\n        return self._given[key]\nout = layers.batch_norm(Bag(a=x).a)"
    },
    "default-that-a-file-may-override": {
        "config.py": dedent(CONFIG) + "cfg.MODEL.NAME = ''\n",
        "train.py": "from config import cfg\nout = layers.batch_norm(x) if cfg.MODEL.NAME == 'bn' else layers.fc(x, 1)",
    },
}
NOT_REACHED = {
    "another-known-name": REACHED["registry-by-a-known-name"]
    | {"train.py": "import zoo\nfrom registry import MODELS\nout = MODELS.get('Plain3')().net(x)"},
    "another-prefix": {"train.py": NORM + "out = globals()['make_' + sys.argv[1]](x)"},
    "other-arguments": {"zoo.py": NORM, "train.py": "import zoo\nout = getattr(zoo, sys.argv[1])(x, 2)"},
    "an-activation": {"train.py": "out = getattr(layers, sys.argv[1])(x) + layers.fc(x, 3, name='batch_norm')"},
    "setting-that-nothing-overrides": {
        "train.py": "from easydict import EasyDict\nc = EasyDict(norm=False)\n"
        "out = layers.batch_norm(x) if c.norm else layers.fc(x, 1)"
    },
}


def project(folder, files):
    for name, text in files.items():
        text = DATA + dedent(text) + TRAIN if name == "train.py" else dedent(text)
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(IMPORTS + text)
    return folder


def rules(found):
    return [finding.rule for finding in found]


@pytest.mark.parametrize("case", REACHED)
def test_a_model_is_followed_however_it_is_chosen(case, tmp_path):
    (finding,) = api.check(project(tmp_path, REACHED[case])).findings
    assert (finding.rule, finding.fixable) == ("batch-norm-input", True)


@pytest.mark.parametrize("case", NOT_REACHED)
def test_a_model_that_cannot_be_chosen_is_not_blamed(case, tmp_path):
    assert api.check(project(tmp_path, NOT_REACHED[case])).findings == ()


def test_one_model_of_a_registry_does_not_hide_the_fault_of_another(tmp_path):
    train = """
    HEADS = {"pick": lambda h, i: layers.gather(h, i), "scale": lambda h, i: h * layers.cast(i, "float32")}
    out = HEADS[sys.argv[1]](layers.fc(x, 3), layers.cast(layers.fc(x, 1), "int32"))
    """
    assert rules(api.check(project(tmp_path, {"train.py": train})).findings) == ["index-gradient"]


@pytest.mark.parametrize("name", ["layers", "fluid.layers"])
def test_a_fragment_is_checked_and_the_report_says_what_was_assumed(name, tmp_path):
    (tmp_path / "pasted.py").write_text(f"index = {name}.cast(position * 5, 'int32')\nrow = {name}.gather(h, index)\n")
    result = api.check(tmp_path)
    assert (rules(result.findings), rules(result.notes)) == (["index-gradient"], ["assumed-import"])
    assert api.migrate(tmp_path).changes == ()


def test_the_layers_of_another_library_are_not_taken_for_fluid(tmp_path):
    (tmp_path / "pasted.py").write_text("out = layers.Dense(3)(x)\n")
    assert api.check(tmp_path).notes == ()


def test_a_file_is_checked_with_the_importers_that_were_not_named(tmp_path):
    own_fault = "from nets import norm\nout = norm(x) + layers.instance_norm(x)"
    project(tmp_path, {"nets.py": NORM, "train.py": own_fault})
    (tmp_path / "broken.py").write_text("import nets\nprint 'minimize'\n")
    result = api.check(tmp_path / "nets.py")
    assert [(finding.path.name, finding.rule) for finding in result.findings] == [("nets.py", "batch-norm-input")]
    assert (len(result.files), result.errors, result.faults_elsewhere) == (1, (), ())


@pytest.mark.parametrize(("paddle", "findings", "notes"), [(None, 0, 1), ("1.8.3", 1, 0), ("1.8.5", 0, 0)])
def test_the_fault_of_one_release_is_a_note_when_no_version_is_known(paddle, findings, notes, tmp_path):
    code = "def saliency(x):\n    return fluid.dygraph.grad([layers.tanh(layers.tanh(x) + x)], [x])\n"
    result = api.check(project(tmp_path, {"saliency.py": code}), paddle=paddle)
    assert (rules(result.findings), rules(result.notes)) == (["dygraph-grad"] * findings, ["dygraph-grad"] * notes)
    assert result.exit_code == findings


BEST = "layers.gather(h, layers.reshape(layers.transpose(layers.topk(h, 2)[1], [1, 0]), [-1]))"
LEARNED = "layers.gather(h, layers.cast(h * 5, 'int32'))"
BUILD = f"def build(h, mode):\n    return h if mode == 'train' else decode(h)\ndef decode(h):\n    return {LEARNED}\n"
CALL = "out = build(layers.fc(x, 3), 'train')"


@pytest.mark.parametrize(
    ("files", "is_fault"),
    [
        ({"nets.py": f"def f(h):\n    return {BEST}\n"}, False),
        ({"nets.py": f"def f(h):\n    return layers.mean({BEST})\n"}, True),
        ({"nets.py": f"def f(h):\n    return layers.fc({BEST}, 3)\n"}, True),
        ({"nets.py": f"def f(h):\n    with layers.While(h).block():\n        return layers.fc({BEST}, 3)\n"}, False),
        ({"nets.py": f"def f(h):\n    return {LEARNED}\n"}, True),
        ({"train.py": f"h = layers.fc(x, 3)\nout = {BEST}"}, True),
        ({"train.py": BUILD + CALL}, False),
        ({"nets.py": BUILD, "train.py": "from nets import build\n" + CALL}, False),
        ({"nets.py": BUILD, "train.py": "from nets import build\nout = build(layers.fc(x, 3), sys.argv[1])"}, True),
        ({"train.py": f"def unused(h):\n    return {LEARNED}\nout = layers.fc(x, 3)"}, True),
    ],
)
def test_code_that_only_decodes_gets_a_note(files, is_fault, tmp_path):
    result = api.check(project(tmp_path, files))
    assert (rules(result.findings), rules(result.notes))[:: 1 if is_fault else -1] == (["index-gradient"], [])


@pytest.mark.parametrize(
    ("use", "is_fault"),
    [
        ("layers.log1p(x)", False),
        ("fluid.optimizer.SGD(0.1, grad_clip=None)", False),
        ("layers.gelu(x)", True),
        ("try:\n    layers.log1p(x)\nexcept AttributeError:\n    pass", True),
        ("if hasattr(layers, 'log1p'):\n    layers.log1p(x)", True),
    ],
)
def test_the_rules_of_a_release_that_cannot_run_the_code_are_left_out(use, is_fault, tmp_path):
    project(tmp_path, {"train.py": f"{use}\nh = layers.fc(x, 3)\nout = {LEARNED}"})
    assert len(api.check(tmp_path).findings) == is_fault
    assert len(api.check(tmp_path, paddle="1.7.1").findings) == 1


def test_a_model_that_needs_a_newer_release_does_not_clear_the_others(tmp_path):
    files = {
        "old.py": f"def net(h):\n    return {LEARNED}\n",
        "new.py": f"def net(h):\n    return layers.log1p({LEARNED})\n",
        "train.py": "import old, new\nout = (old if sys.argv[1] else new).net(layers.fc(x, 3))",
    }
    assert [finding.path.name for finding in api.check(project(tmp_path, files)).findings] == ["old.py"]


def test_a_model_is_followed_when_training_only_comes_up_long_after_it(tmp_path):
    files = {
        "nets.py": "def warm_up():\n" + "    fluid.default_main_program()\n" * 400 + NORM,
        "solver.py": "def optimise(out):\n    " + TRAIN.lstrip(),
        "main.py": f"import nets, solver\n{DATA}nets.warm_up()\nsolver.optimise(nets.norm(x))\n",
    }
    assert rules(api.check(project(tmp_path, files)).findings) == ["batch-norm-input"]


def test_a_builder_that_leaves_training_to_its_caller_is_followed_into_the_model(tmp_path):
    files = {
        "zoo.py": "class Norm:\n    def net(self, x):\n        return layers.batch_norm(x)\n",
        "build.py": f"import zoo\ndef build(name):\n    model = zoo.__dict__[name]()\n    {DATA}"
        "    return layers.mse_loss(model.net(x), x)\n",
    }
    assert rules(api.check(project(tmp_path, files)).findings) == ["batch-norm-input"]


def test_a_state_that_feeds_only_the_memory_is_not_stopped(tmp_path):
    train = """
    rnn = layers.DynamicRNN()
    with rnn.block():
        before = rnn.memory(init=layers.zeros([2, 3], "float32"))
        said = layers.fc(rnn.step_input(x) + before, 3)
        rnn.update_memory(before, layers.fc(said, 3))
        rnn.output(said)
    out = rnn()
    """
    assert api.fix(project(tmp_path, {"train.py": train}), paddle="1.6.1").changes == ()


@pytest.mark.paddle
def test_the_additions_are_what_the_real_releases_give():
    pythons = map(python_of, ("1.6.1", "1.7.1", "1.8.5"))
    made = subprocess.check_output([sys.executable, ROOT / "tools/catalogue_additions.py", *pythons], timeout=600)
    assert json.loads(made) == json.loads((ROOT / "analysis/dialects/additions.json").read_bytes())


@pytest.mark.parametrize(("output_format", "mark"), [("text", ": note "), ("github", "::notice "), ("sarif", '"note"')])
def test_every_report_shows_the_notes(output_format, mark, tmp_path):
    (tmp_path / "pasted.py").write_text("out = layers.fc(x, 3)\n")
    result = run("check", "--format", output_format, str(tmp_path))
    assert result.exit_code == 0
    assert mark in result.stdout and "is not imported" in result.stdout
