"""The rules, one a module."""

from collections.abc import Mapping
from types import MappingProxyType

from ....analysis.dialects.gradient_needs import DEMANDING_OPERATORS
from ..rule import Rule
from .assign_into_constant import assign_into_constant
from .batch_norm_input import batch_norm_input
from .dygraph_grad import dygraph_grad
from .eval_stops_training import eval_stops_training
from .expand_bool import expand_bool
from .expand_integer import expand_integer
from .gradient_in_test_mode import gradient_in_test_mode
from .index_gradient import index_gradient
from .integer_gradient import integer_gradient
from .label_gradient import label_gradient
from .repeated_index import repeated_index
from .scatter_constant import scatter_constant
from .silent_gradient import silent_gradient
from .startup_order import startup_order
from .stopped_input import stopped_input
from .unregistered_layers import unregistered_layers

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
            startup_order,
            gradient_in_test_mode,
            assign_into_constant,
            unregistered_layers,
            eval_stops_training,
            repeated_index,
        )
    }
)

WATCHED = DEMANDING_OPERATORS | {"cast"}
"""The operators at which a repair that suits one caller could harm another."""
