"""A sample of the mutation benchmark: verification agrees with full runs of seeded, small edits."""

import random

import pytest
from mutants import mutants_of
from mutation import CRASHES, DIFFERS, choose, judge, prepare

from kit.verifying import FIXTURES


def test_each_kind_of_edit_is_made():
    mutants = mutants_of("x = f(a, b)\nx = 2.0\ng(x)\n", random.Random(0))
    assert [each.kind for each in mutants] == ["constant", "swap", "drop", "drop"]
    assert mutants[1].text == "x = f((b), (a))\nx = 2.0\ng(x)\n"


@pytest.mark.paddle
@pytest.mark.parametrize(
    ("program", "target"),
    [("migrate/dygraph_checkpoint_a.py", "3"), ("migrate/static_io_a.py", "2.6"), ("long/dygraph_epochs.py", "2.6")],
)
def test_a_mutant_fails_if_and_only_if_its_full_run_differs(program, target):
    subject = prepare(FIXTURES / program, target)
    judged = [judge(subject, mutant) for mutant in choose(subject, count=5, seed=0)]
    assert [(each.mutant.change, each.truth, each.summary) for each in judged if each.is_misjudged] == []
    assert any(each.truth in (CRASHES, DIFFERS) for each in judged)
