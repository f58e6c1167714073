"""Wherever a fluid call stands, its rewrite compiles, keeps the comments, and is not changed by a second run."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from unfluid.codemods.migrations import migrate_text

CALLS = [
    "layers.relu({})",
    "layers.mean(x={})",
    "layers.l2_normalize({}, axis=next(axes))",
    "layers.matmul({},  # inner\n    w, alpha=a + b)",
    "layers.fc({}, 3,\n          act='relu', **options)",
    "layers.argsort(({}))[1]",
    "layers.elementwise_add(y=g(), x={}, act=act)",
    "layers.gru_unit({}, 1, 2, unknown=3)",
    "(-{} ** 2)",
    "({} if c else 'é')",
    "[{} for _ in r]",
    "(lambda: {})",
]
STATEMENTS = [
    "y = {}  # outer",
    "if c: y = {}; z = 1",
    "if c:\n    pass\nelif {}:\n    pass",
    "while {}: break",
    "for i in {}:  # outer\n    pass",
    "with g() as a, {} as b:\n    pass",
    "def f(a={0}):\n\treturn {0}",
    "@wrap({})\nclass A:\n  field = layers.relu",
    "try:\n    y += {}\nfinally:\n    fluid.require_version('1.6')",
    "assert c, \\\n    {}",
    "d[{0}] = {0}",
]
expressions = st.recursive(
    st.just("x"), lambda inner: st.builds(str.format, st.sampled_from(CALLS), inner), max_leaves=4
)
programs = st.lists(st.builds(str.format, st.sampled_from(STATEMENTS), expressions), min_size=1, max_size=3)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(programs, st.sampled_from(["2.6", "3"]))
def test_calls_in_any_place(statements, target):
    text = "\n".join(["import paddle.fluid as fluid", "from paddle.fluid import layers", *statements, ""])
    migrated = migrate_text(text, target).text
    compile(migrated, "<migrated>", "exec")
    assert sorted(re.findall("# (inner|outer)", migrated)) == sorted(re.findall("# (inner|outer)", text))
    assert migrate_text(migrated, target).text == migrated
