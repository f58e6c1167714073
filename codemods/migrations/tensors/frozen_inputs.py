"""Examples in which an input has passed a frozen layer.

In 1.8.5 it still took a gradient. It takes none now, and the backward pass of some operators crashes on that.
"""

from collections.abc import Mapping

from ....analysis.program.modes import Mode
from ..engine import Example


def behind_frozen_layer(
    source: str, code: str, inputs: Mapping[str, str] | None = None, modes: tuple[Mode, ...] | None = None
) -> Example:
    """`code` reads the input `source`, stopped and joined with a frozen parameter, as `frozen`."""
    attr = "fluid.ParamAttr('fixed', fluid.initializer.Constant(0.5), trainable=False)"
    setup = (
        f"{source}.stop_gradient = True\nfrozen = {source} + 0 * layers.create_parameter([1], 'float32', attr={attr})"
    )
    return Example(f"{setup}\n{code}", inputs or {}, modes)
