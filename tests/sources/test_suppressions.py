import pytest

from unfluid.sources.suppressions import Suppressions


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a  # unfluid: ignore[rule]\nb\n", [1]),
        ("a  # noqa # unfluid:ignore[other, rule] because\nb\n", [1]),
        ("a  # unfluid: ignore\nb\n", [1]),
        ("f(\n  a,\n)  # unfluid: ignore[rule]\nb\n", [1, 2, 3]),
        ("if a:\n    # unfluid: ignore[rule]\n    b\n    c\n", [3]),
        ("if a:  # unfluid: ignore[rule]\n    b\n", [1]),
        ("a  # unfluid: ignore[rule-two]\n", []),
        ("a  # unfluid: ignore[rule\n", []),
        ("a  # unfluid: ignored\n", []),
        ("a = '# unfluid: ignore[rule]'\n", []),
    ],
)
def test_lines_that_a_comment_covers(text, lines):
    assert [line for line in range(1, 6) if Suppressions(text).covers(line, "rule")] == lines
