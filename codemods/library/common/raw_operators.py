"""Operators that Paddle 2.6 still has, but no longer wraps in a function."""

from __future__ import annotations

from typing import Any

import paddle


def run_operator(kind: Any, inputs: dict[str, Any], outputs: dict[str, Any], **attrs: Any) -> list[paddle.Tensor]:
    """Run an operator that has no Python function. `kind` is its type or its `LayerHelper`; `outputs` holds dtypes."""
    helper = paddle.base.layer_helper.LayerHelper(kind) if isinstance(kind, str) else kind
    results = {slot: helper.create_variable_for_type_inference(dtype) for slot, dtype in outputs.items()}
    helper.append_op(
        type=helper.layer_type,
        inputs={slot: value for slot, value in inputs.items() if value is not None},
        outputs=results,
        attrs={key: value for key, value in attrs.items() if value is not None},
    )
    return list(results.values())


def run_without_gradient(
    kind: str, inputs: dict[str, Any], outputs: dict[str, Any], **attrs: Any
) -> tuple[paddle.Tensor, ...]:
    """Run an operator whose results are constants for the backward pass."""
    results = run_operator(kind, inputs, outputs, **attrs)
    for result in results:
        result.stop_gradient = True
    return tuple(results)
