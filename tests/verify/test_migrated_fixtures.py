"""`migrate --verify` on whole programs, as they are and with Paddle's own random initializers and live dropout."""

import ast
import re

import pytest

from kit.verifying import FIXTURES, write
from unfluid.api import Outcome, VerifyOptions, migrate

PROGRAMS = sorted((FIXTURES / "migrate").glob("*.py"))
TARGETS = ("2.6", "3")
LAYERS = ("fc", "conv2d", "self._fc1", "self.fc1", "self.conv1", "self.fc", "self._conv", "self.embedding", "mul")


class Randomised(ast.NodeTransformer):
    """Leaves initialisation to Paddle, and puts a training-mode dropout after the commonest layers."""

    def visit_Call(self, node):
        self.generic_visit(node)
        name = re.sub(r"^(fluid\.)?layers\.", "", ast.unparse(node.func))
        if name.endswith("NumpyArrayInitializer"):
            return ast.Constant(None)
        if name in LAYERS and "softmax" not in ast.unparse(node):
            return ast.parse(f"fluid.layers.dropout({ast.unparse(node)}, 0.2)", mode="eval").body
        return node


def randomised(program):
    text = ast.unparse(Randomised().visit(ast.parse(program.read_text())))
    assert "NumpyArrayInitializer" not in text and "0.2)" in text
    return text + "\n"


def cases():
    """Each program meets both targets and both variants once; the pairing alternates to halve the time."""
    for index, program in enumerate(PROGRAMS):
        for variant, target in enumerate(TARGETS):
            random = bool((index + variant) % 2)
            yield pytest.param(program, target, random, id=f"{program.stem}-{target}-{'random' if random else 'fixed'}")


@pytest.mark.paddle
def test_a_program_that_has_left_dygraph_mode_is_still_replayed():
    verdict = migrate(FIXTURES / "more/dygraph_q_learning.py", verify=True).verdict
    assert verdict.outcome is Outcome.PASSED, verdict.summary


@pytest.mark.paddle
@pytest.mark.parametrize(("program", "target", "random"), list(cases()))
def test_a_migrated_program_learns_what_the_original_did(tmp_path, program, target, random):
    script = write(tmp_path / "train.py", randomised(program) if random else program.read_text())
    verdict = migrate(script, target=target, verify=VerifyOptions()).verdict
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert {each.quantity for each in verdict.measurements} >= {"loss", "gradient", "update", "evaluation"}
    assert verdict.rehearsal.ended_early is None
    # That program's loss has a term on the values of `topk`, which trains nothing in fluid.
    assert ["`topk`" in each for each in verdict.warnings] == ([True] if program.stem == "static_indexing_a" else [])
    assert "printed numbers" in verdict.summary
