"""Dtypes as text. `str(x.dtype)` was "VarType.FP32" in 1.x, and `x.dtype.name` "FP32" up to 2.6."""

import ast
import re

from ....analysis.program.outline import mentions
from ....analysis.usage.texts import is_formatted, is_only_shown
from ..engine import DYGRAPH, Example, Site, in_second_series, syntax

_MEMBER = re.compile(r"BOOL|(?:U?INT|FP)\d+")


def _is_text_of_one(node: ast.Call) -> bool:
    return isinstance(node.func, ast.Name) and node.func.id in ("str", "repr") and len(node.args) == 1


def _may_be_tensor_dtype(site: Site, node: ast.expr) -> bool:
    for home, made in site.value_at(node).origins(follows_callers=True):
        if _MEMBER.fullmatch(getattr(made, "attr", "")) and mentions(home, "VarType"):
            return True
        if isinstance(made, ast.Attribute) and made.attr == "dtype":
            owner = site.value_at(made.value).likely.is_tensor if home is site.module else None
            if owner or (owner is None and any(mentions(site.module, mark) for mark in ("VarType.", "FP32", "fp32"))):
                return True
    return False


@syntax(
    "dtype-as-text",
    [ast.Call],
    _is_text_of_one,
    """
    kind = layers.cast(a, 'int64').dtype
    str(layers.relu(x).dtype) == 'VarType.FP32', repr(kind), str(label.dtype).lower(), str(np.ones(1).dtype)
    """,
    "'key_' + str(layers.relu(x).dtype), str(fluid.core.VarDesc.VarType.INT64)",
    when=lambda dialect: not dialect.has_modern_names,
)
def dtype_as_text(site: Site) -> str | None:
    """A helper that gives the old text, unless the text is only shown."""
    node = site.node
    assert isinstance(node, ast.Call)
    if not (mentions(site.module, ".dtype") or mentions(site.module, "VarType")) or is_only_shown(site.module, node):
        return None
    if not _may_be_tensor_dtype(site, node.args[0]):
        return None
    site.bind(dtype=node.args[0])
    return "support.dtype_text(dtype)"


@syntax(
    "dtype-in-format",
    [ast.Attribute],
    lambda node: node.attr == "dtype",
    "out = layers.relu(x)\n'%s' % out.dtype, '%d %s' % (1, out.dtype), '{}'.format(out.dtype), f'{out.dtype}'",
    when=lambda dialect: not dialect.has_modern_names,
)
def dtype_in_format(site: Site) -> str | None:
    """The same where a dtype is formatted."""
    node = site.node
    assert isinstance(node, ast.Attribute)
    if not is_formatted(site.module, node) or is_only_shown(site.module, node) or not _may_be_tensor_dtype(site, node):
        return None
    site.bind(dtype=node)
    return "support.dtype_text(dtype)"


@syntax(
    "dtype-name",
    [ast.Attribute],
    lambda node: node.attr == "name" and getattr(node.value, "attr", "") == "dtype",
    Example("paddle.tanh(x).dtype.name == 'FP32', x.numpy().dtype.name", modes=DYGRAPH, reference="2.4.2"),
    when=in_second_series,
)
def dtype_name(site: Site) -> str | None:
    """On Paddle 3, where it is "FLOAT32", the end of that text."""
    node = site.node
    assert isinstance(node, ast.Attribute)
    if site.target != "3" or is_only_shown(site.module, node) or not _may_be_tensor_dtype(site, node.value):
        return None
    site.bind(dtype=node.value)
    return "support.dtype_text(dtype).split('.')[-1]"
