"""Which raw operator calls stay, and which get a TODO. The declarations' examples compare the rewrites' results."""

import textwrap

import pytest

from unfluid.codemods.migrations import migrate_text
from unfluid.codemods.migrations.raw_operators import samples
from unfluid.codemods.migrations.raw_operators.table import OPERATORS

IMPORTS = "import paddle\nfrom paddle import _C_ops, _legacy_C_ops\n"
HELPER = """
from paddle.fluid.layer_helper import LayerHelper
helper = LayerHelper("clip")
out = helper.create_variable_for_type_inference(x.dtype)
"""
CLIP = "helper.append_op(type='clip', inputs={'X': x}, outputs={'Out': out}, attrs={'min': 0.0, 'max': 1.0})"
both_targets = pytest.mark.parametrize("target", ["2.6", "3"])


def in_function(body):
    return f"{IMPORTS}\n\ndef run(x, y, more):\n{textwrap.indent(body.strip(), '    ')}\n"


def test_every_operator_is_called_in_an_example():
    code = "".join(example.code for example in samples.CALLS)
    assert [name for name in OPERATORS if f".{name}(" not in code] == []


@both_targets
@pytest.mark.parametrize("paddle", ["2.2.2", "2.4.2"])
@pytest.mark.parametrize(
    "body",
    [
        "return _C_ops.scale(x, 2.0, 0.0, True)",
        "return _C_ops.relu(x)",
        "return _C_ops.matmul(x, y, False, True)",
        "attrs = (2.0, 0.0, True)\nreturn _C_ops.scale(x, *attrs)",
        "return _C_ops.pool2d(x, [2, 2], [2, 2], [0, 0], False, True, 'NCHW', 'max', False, False, 'EXPLICIT')",
    ],
)
def test_a_positional_call_stays(body, paddle, target):
    migration = migrate_text(in_function(body), target, paddle=paddle)
    assert (migration.text, migration.findings) == (in_function(body), [])


@both_targets
@pytest.mark.parametrize(
    "body",
    [
        "return _C_ops.cumsum(x, 'axis', 0)",
        "return _C_ops.mean(x)",
        "return _C_ops.reduce_sum(x)",
        "return _C_ops.scale(x, *more)",
        "return _C_ops.scale(x, more, 2.0)",
        "return getattr(_C_ops, more)(x, 'scale', 2.0)",
        "attrs = ['scale', 2.0]\nattrs.extend(more)\nreturn _C_ops.scale(x, *attrs)",
        "attrs = ('scale', 2.0)\nfor _ in more:\n    x = _C_ops.scale(x, *attrs)\n    attrs = y",
        "return _C_ops.elementwise_add(x, y, 'axis', 0)",
        "return _C_ops.layer_norm(x, y, y, 'epsilon', 1e-5)",
        "out, mean, _ = _C_ops.layer_norm(x, y, y, 'epsilon', 1e-5)\nreturn out + mean",
        "_C_ops.matmul(x, y, more, 'alpha', 2.0)",
        "return _legacy_C_ops.reduce_sum(x, 'reduce_all', True)",
        f"{HELPER}more.append(out)\n{CLIP}",
        f"{HELPER}out.stop_gradient = True\n{CLIP}\nreturn out",
        HELPER + CLIP.replace("'X': x", "'X': x, 'Min': y"),
    ],
)
def test_a_call_with_no_equal_form_gets_a_todo(body, target):
    migration = migrate_text(in_function(body), target, paddle="2.2.2")
    assert len(migration.findings) == 1
    assert "TODO(unfluid)" in migration.text


@both_targets
def test_what_only_served_the_operator_goes(target):
    body = f"{HELPER}{CLIP}\nattrs = ('axis', more)\nreturn _C_ops.softmax(out, *attrs)"
    text = migrate_text(in_function(body), target, paddle="2.2.2").text
    assert text.endswith("    out = paddle.clip(x, 0.0, 1.0)\n    return F.softmax(out, axis=more)\n")
    assert "create_variable" not in text
