"""The APIs behind 99% of the fluid uses in PaddlePaddle/models and eight PyPI packages each have their own answer."""

from pathlib import Path

import pytest

from unfluid.analysis.dialects import fluid_api
from unfluid.codemods.migrations import registry

MOST_USED = (Path(__file__).parents[3] / "fixtures/most_used_apis.txt").read_text().split()
CATCH_ALLS = {"fluid", *(f"fluid.{name}" for name in "layers dygraph core io framework contrib incubate".split())}


def test_the_list_is_whole():
    assert len(set(MOST_USED)) == 302


@pytest.mark.parametrize("name", MOST_USED)
def test_api_is_mapped_or_has_specific_advice(name):
    declaration = registry().covering(fluid_api.canonical(name))
    assert declaration
    assert declaration.name not in CATCH_ALLS
