"""What the engine assumes of Paddle's signatures, against the real ones."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from kit.differential.trials import VERSIONS
from kit.runtimes import python_of
from unfluid.analysis.program.literals import UNKNOWN, literal
from unfluid.codemods.migrations import registry
from unfluid.codemods.migrations.engine.namespace import MODULES
from unfluid.codemods.migrations.engine.templates import dotted_name, parse_template

pytestmark = pytest.mark.paddle
CHECKOUT = Path(__file__).parents[3]
# `data` takes dtype=None for float32, and a decorator's one argument is never named.
EQUAL_IN_OTHER_WORDS = {"fluid.data", "fluid.dygraph.declarative"}
PRINT_SIGNATURES = """
import inspect, json, operator, sys, paddle
def parameters(name):
    function = operator.attrgetter(name.partition('.')[2])(paddle)
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # Written in C++, with no signature to read.
        return [['args', '']]
    return [[p.name, repr(p.default)] for p in found if p.kind is not p.VAR_KEYWORD]
print(json.dumps({name: parameters(name) for name in sys.argv[1:]}))
"""


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-1000:]
    return done.stdout


def renames(target):
    """Each API whose form is only a new name in Paddle, with that name in full."""
    for declaration in registry().apis.values():
        form, signature = declaration.form_for(target), declaration.signature
        name = dotted_name(parse_template(form)) if isinstance(form, str) else None
        root, _, rest = (name or "").partition(".")
        has_fixed_parameters = signature and signature.parameters and not signature.is_open
        if root in ("paddle", "F") and has_fixed_parameters and declaration.name not in EQUAL_IN_OTHER_WORDS:
            yield declaration, f"{MODULES[root]}.{rest}"


def takes_every_call(old, new):
    """`old` is fluid's signature, and `new` has the repr of the default of each of its successor's parameters."""
    if list(new) == ["args"]:
        return True
    defaults = {name: literal(value) for name, value in old.defaults.items()}
    has_same_defaults = all(repr(value) == new.get(name) for name, value in defaults.items() if value is not UNKNOWN)
    return tuple(new)[: len(old.parameters)] == old.parameters and has_same_defaults


@pytest.mark.parametrize("target", VERSIONS)
def test_a_plain_rename_takes_every_call_that_fluid_took(target):
    pairs = list(renames(target))
    real = json.loads(output_of(python_of(VERSIONS[target]), "-c", PRINT_SIGNATURES, *(name for _, name in pairs)))
    wrong = [
        f"{declaration.name}({declaration.signature.text}) is not {name}({real[name]})"
        for declaration, name in pairs
        if not takes_every_call(declaration.signature, dict(real[name]))
    ]
    assert not wrong, "\n".join(wrong)


def test_fluid_catalogue_is_what_real_fluid_gives():
    made = output_of(python_of("1.8.5"), CHECKOUT / "tools/catalogue_fluid.py")
    stored = json.loads((CHECKOUT / "analysis/dialects/fluid_api.json").read_text())
    assert json.loads(made)["public"] == stored["public"]
    assert json.loads(made)["signatures"] == stored["signatures"]


def test_paddle_defaults_are_what_the_real_targets_give():
    made = output_of(sys.executable, CHECKOUT / "tools/catalogue_paddle.py", *map(python_of, VERSIONS.values()))
    assert json.loads(made) == json.loads((CHECKOUT / "codemods/migrations/engine/paddle_defaults.json").read_text())


def test_changed_arguments_are_what_the_real_releases_give():
    pythons = (f"{each}={python_of(each)}" for each in ("2.0.0b0", "2.2.2", "2.4.2", *VERSIONS.values()))
    made = output_of(sys.executable, CHECKOUT / "tools/catalogue_changed_arguments.py", *pythons)
    assert json.loads(made) == json.loads((CHECKOUT / "analysis/dialects/changed_arguments.json").read_text())
