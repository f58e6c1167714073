"""Whether dropout applies, which in Paddle 1.x dygraph was one switch for all Layers."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import paddle


def dropout_is_on(is_test: bool = False) -> bool:
    """In dygraph mode, follow the last `train()` or `eval()` of any Layer, and `no_grad`; else follow `is_test`."""
    if paddle.in_dynamic_mode():
        return bool(paddle.base.framework._dygraph_tracer()._train_mode and paddle.is_grad_enabled())
    return not is_test


def dropout_is_training() -> bool:
    """In dygraph mode, follow the last `train()` or `eval()` of any Layer, also inside `no_grad`."""
    return not paddle.in_dynamic_mode() or bool(paddle.base.framework._dygraph_tracer()._train_mode)


@contextlib.contextmanager
def no_grad_restoring_dropout() -> Iterator[None]:
    """`paddle.no_grad` at whose end, as in Paddle 1.x, an `eval()` inside it stops holding back `dropout`."""
    tracer = paddle.base.framework._dygraph_tracer()
    was_on = tracer and tracer._train_mode
    try:
        with paddle.no_grad():
            yield
    finally:
        if tracer:
            tracer._train_mode = was_on
