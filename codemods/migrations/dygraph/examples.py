"""Makers of the examples that run in dygraph mode."""

from ....analysis.dialects.context import Target
from ..engine import DYGRAPH, Example

HALF = "fluid.ParamAttr(initializer=fluid.initializer.Constant(0.5))"


def eager(code: str, *, gradients: bool = True, left_on: tuple[Target, ...] = ()) -> Example:
    return Example(code, modes=DYGRAPH, gradients=gradients, left_on=left_on)


def layer_run(call: str, inputs: str = "x", *, gradients: bool = True) -> Example:
    """The output and the `state_dict` keys of `fluid.dygraph.<call>`."""
    return eager(f"layer = fluid.dygraph.{call}\n[layer({inputs}), list(layer.state_dict())]", gradients=gradients)


def subclass_run(name: str, arguments: str, inputs: str = "x") -> Example:
    """The output of a subclass that passes these arguments up to `fluid.dygraph.<name>`."""
    return eager(f"""
        class Doubled(fluid.dygraph.{name}):
            def __init__(self):
                super(Doubled, self).__init__({arguments})

            def forward(self, input):
                return super(Doubled, self).forward(input) * 2

        Doubled()({inputs})
    """)
