"""The rules, one a module."""

from collections.abc import Mapping
from types import MappingProxyType

from ....analysis.flow import operators
from ..rule import Rule
from .batch_norm_input import batch_norm_input
from .dygraph_grad import dygraph_grad
from .expand_bool import expand_bool
from .expand_integer import expand_integer
from .index_gradient import index_gradient
from .integer_gradient import WITHOUT_KERNEL, integer_gradient
from .label_gradient import label_gradient
from .scatter_constant import scatter_constant
from .silent_gradient import SILENT_NEEDS, silent_gradient
from .stopped_input import NEEDS, stopped_input

RULES: Mapping[str, Rule] = MappingProxyType(
    {
        rule.name: rule
        for rule in (
            index_gradient,
            expand_integer,
            expand_bool,
            scatter_constant,
            label_gradient,
            batch_norm_input,
            dygraph_grad,
            stopped_input,
            integer_gradient,
            silent_gradient,
        )
    }
)

WATCHED = frozenset(
    {
        *("expand", "batch_norm", "cast"),
        *operators.INDEX_ARGUMENTS,
        *operators.LABEL_ARGUMENTS,
        *(row.operator for row in (*NEEDS, *SILENT_NEEDS)),
        *WITHOUT_KERNEL,
    }
)
"""The operators at which a repair that suits one caller could harm another."""
