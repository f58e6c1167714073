"""Whether dropout applies, which in Paddle 1.x dygraph was one switch for all Layers."""

from __future__ import annotations

import paddle


def dropout_is_on(is_test: bool = False) -> bool:
    """In dygraph mode, follow the last `train()` or `eval()` of any Layer, and `no_grad`; else follow `is_test`."""
    if paddle.in_dynamic_mode():
        return bool(paddle.base.framework._dygraph_tracer()._train_mode and paddle.is_grad_enabled())
    return not is_test
