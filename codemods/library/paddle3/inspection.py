"""Reading a program: its operators, its size, and its serialized form."""

from __future__ import annotations

import os
import tempfile
from typing import Any

import numpy as np
import paddle

from .operations import inner_ops, short_op_name
from .programs import name_of, program_or_default

# Paddle 1.x had no operators for these: they stand for variables and for attributes.
DECLARING_OPS = ("builtin.", "cf.", "pd_op.data", "pd_op.full_int_array")


class OperatorView:
    """An operation, which can be read as an operator of Paddle 1.x was."""

    def __init__(self, op: Any) -> None:
        self.op = op
        self.type = short_op_name(op).replace("depthwise_conv2d", "conv2d")

    @property
    def input_arg_names(self) -> list[str]:
        return [name_of(value) for value in self.op.operands_source() if value.initialized()]

    @property
    def output_arg_names(self) -> list[str]:
        return [name_of(value) for value in self.op.results() if value.initialized()]

    def input(self, slot: str) -> list[str]:
        position = 0 if slot in ("X", "Input") else self.op.get_input_names().index(slot.lower())
        value = self.op.operand_source(position)
        return [name_of(value)] if value.initialized() else []

    def output(self, slot: str) -> list[str]:
        names = [name.replace("_", "") for name in self.op.get_output_names()]
        return [name_of(self.op.result(0 if slot in ("Y", "Out", "Output") else names.index(slot.lower())))]

    def attr(self, name: str) -> Any:
        return self.op.attrs()[name]

    def __repr__(self) -> str:
        return str(self.op)


def operators_of(block: Any, with_inner_blocks: bool = False) -> list[Any]:
    """`block.ops`. `program.blocks` now leaves out branches and loops, so a walk over it needs `with_inner_blocks`."""
    if not isinstance(block, paddle.pir.Block):  # Of an inference model that Paddle 1.x saved.
        return list(block.ops)
    inner = [op for outer in block.ops for op in inner_ops(outer)] if with_inner_blocks else []
    return [OperatorView(op) for op in [*block.ops, *inner] if not op.name().startswith(DECLARING_OPS)]


def estimate_memory(program: Any, batch_size: int) -> tuple[float, float, str]:
    """A low and a high estimate of the memory that the results of a program's operations take, and their unit."""
    size = 0.0
    for view in operators_of(program_or_default(program).global_block()):
        for value in view.op.results():
            if value.initialized() and value.is_dense_tensor_type():
                count = np.prod([batch_size if n < 0 else n for n in value.shape], dtype="float64")
                size += float(count) * value.element_size()
    unit = "B"
    for larger_unit in ("KB", "MB"):
        if size > 1024:
            size, unit = size / 1024, larger_unit
    return size * 1.05, size * 1.1, unit


def serialized_program(program: Any) -> bytes:
    """The program in Paddle 3's JSON format."""
    if not isinstance(program, paddle.pir.Program):  # An inference model that Paddle 1.x saved.
        return bytes(program.desc.serialize_to_string())
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "program.json")
        paddle.base.core.serialize_pir_program(program, path)
        with open(path, "rb") as file:
            return file.read()
