"""Mixed precision on Paddle 2.6."""

from __future__ import annotations

from typing import Any


def with_loss_scale(optimizer: Any) -> Any:
    """A mixed-precision optimizer whose `get_loss_scaling` works before `minimize`, as it did in Paddle 1.x."""
    optimizer._init_amp_var()
    optimizer._init_amp_var = lambda: None  # `minimize` would make a second scale.
    return optimizer
