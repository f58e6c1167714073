"""Readers and small layers that `fluid.contrib` held."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F


def distributed_batch_reader(batch_reader: Any) -> Any:
    """A reader of this trainer's share of the batches. A last round too short for all trainers is dropped."""
    trainers = int(os.environ.get("PADDLE_TRAINERS_NUM", 1))
    rank = int(os.environ.get("PADDLE_TRAINER_ID", 0)) if trainers > 1 else 0

    def share() -> Any:
        batches = []
        for batch in batch_reader():
            batches.append(batch)
            if len(batches) == trainers:
                yield batches[rank]
                batches = []

    return share


def memory_usage(program: Any, batch_size: int) -> tuple[float, float, str]:
    """A low and a high estimate of the memory that a program's results take, and their unit."""
    block = program.global_block()
    size = 0.0
    for name in {name for op in block.ops for name in op.output_arg_names} & set(block.vars):
        variable = block.vars[name]
        if variable.type == paddle.base.core.VarDesc.VarType.LOD_TENSOR:
            count = np.prod([-n * batch_size if n < 0 else n for n in variable.shape], dtype="float64")
            size += float(count) * paddle.base.core.size_of_dtype(variable.dtype)
    unit = "B"
    for larger_unit in ("KB", "MB"):
        if size > 1024:
            size, unit = size / 1024, larger_unit
    return size * 1.05, size * 1.1, unit


def ctr_metric_bundle(input: paddle.Tensor, label: paddle.Tensor) -> tuple[paddle.Tensor, ...]:
    """Running totals of squared error, absolute error, prediction, its sigmoid, positive labels and instances."""
    error = input - label
    totals = []
    for amount in (error * error, paddle.abs(error), input, F.sigmoid(input), label, paddle.ones_like(label)):
        total = paddle.static.create_global_var([1], 0.0, "float32", persistable=True)
        updated = total + amount.sum()
        updated.stop_gradient = True
        paddle.assign(updated, total)
        totals.append(total)
    return tuple(totals)


def add_position_encoding(input: paddle.Tensor, alpha: float, beta: float, name: str | None = None) -> paddle.Tensor:
    """`alpha * input + beta * encoding`, whose first half holds each position's sines and the second its cosines."""
    half = input.shape[-1] // 2
    rates = 10000.0 ** -(np.arange(half) / (half - 1)) if half > 1 else np.array([1e-4])
    angles = paddle.arange(paddle.shape(input)[1]).astype("float64").unsqueeze(1) * paddle.assign(rates)
    encoding = paddle.concat([paddle.sin(angles), paddle.cos(angles)], axis=1).astype(input.dtype)
    return input * alpha + encoding * beta
