"""A project of several modules resumes from a checkpoint that real 1.8.5 wrote, and gets 1.8.5's numbers."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from kit.scripts import results_of
from unfluid.api import migrate

pytestmark = [pytest.mark.paddle, pytest.mark.xdist_group("project")]

PROJECT = Path(__file__).parents[3] / "fixtures" / "project"


def resume_and_evaluate(version, folder, checkpoint):
    lines = results_of(version, folder, "train.py", "resumed", checkpoint)
    lines += results_of(version, folder, "evaluate.py", "resumed")
    return [tag for tag, *_ in lines], np.array([numbers for _, *numbers in lines], float)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """The checkpoint is six steps old, so the run resumes between two steps of the learning rate."""
    folder = shutil.copytree(PROJECT, tmp_path_factory.mktemp("fluid") / "project")
    results_of("1.8.5", folder, "train.py", "first")
    return folder / "first", *resume_and_evaluate("1.8.5", folder, "first")


@pytest.mark.parametrize(("target", "version"), [("2.6", "2.6.2"), ("3", "3.3.1")])
def test_migrated_project_resumes_with_the_same_numbers(reference, tmp_path, target, version):
    checkpoint, expected_tags, expected = reference
    folder = shutil.copytree(PROJECT, tmp_path / "project")
    result = migrate([folder], target=target, write=True)
    assert not result.findings and not result.errors

    tags, numbers = resume_and_evaluate(version, folder, checkpoint)

    assert tags == expected_tags == (["train"] * 3 + ["test"] * 2) * 2 + ["evaluate"] * 2
    np.testing.assert_allclose(numbers, expected, rtol=1e-3, atol=1e-5)
