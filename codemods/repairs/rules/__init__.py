"""The rules, one a module."""

from collections.abc import Mapping
from types import MappingProxyType

from ....analysis.dialects import operators
from ....analysis.dialects.gradient_needs import MISSING_KERNELS, NEEDS, SILENT_NEEDS
from ..rule import Rule
from .batch_norm_input import batch_norm_input
from .dygraph_grad import dygraph_grad
from .expand_bool import expand_bool
from .expand_integer import expand_integer
from .index_gradient import index_gradient
from .integer_gradient import integer_gradient
from .label_gradient import label_gradient
from .scatter_constant import scatter_constant
from .silent_gradient import silent_gradient
from .stopped_input import stopped_input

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
        *operators.INPUTS_WITHOUT_GRADIENT,
        *(row.operator for row in (*NEEDS, *SILENT_NEEDS)),
        *MISSING_KERNELS,
    }
)
"""The operators at which a repair that suits one caller could harm another."""
