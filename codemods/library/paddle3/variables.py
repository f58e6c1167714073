"""Listing the variables of a program, and telling their kinds apart."""

from __future__ import annotations

from typing import Any

import paddle

# A main program reads what is stored through the first two, and a startup program writes it through the others.
READING_OPS = ("builtin.parameter", "pd_op.data")
WRITING_OPS = ("builtin.set_parameter", "builtin.shadow_output")


def named_vars(program: Any) -> dict[str, Any]:
    """The program's inputs, parameters and global variables by name, in the order of their creation."""
    if not isinstance(program, paddle.pir.Program):  # An inference model that Paddle 1.x saved.
        return {var.name: var for var in program.list_vars()}
    ops = [op for op in program.global_block().ops if op.name() in READING_OPS + WRITING_OPS]
    values = [op.result(0) if op.name() in READING_OPS else op.operand_source(0) for op in ops]
    return {value.name: value for value in sorted(values, key=lambda value: value.id)}


def list_vars(program: Any) -> list[Any]:
    """The variables that have a name. Paddle's own list also holds every intermediate value."""
    return list(named_vars(program).values())


def is_parameter(var: Any) -> bool:
    """Whether this is a parameter, of a main or a startup program or of a dygraph layer."""
    if not isinstance(var, paddle.pir.Value):
        return isinstance(var, (paddle.base.framework.EagerParamBase, paddle.base.framework.Parameter))
    ops = [var.get_defining_op(), *var.all_used_ops()]
    return any(op is not None and op.name() in ("builtin.parameter", "builtin.set_parameter") for op in ops)


def is_persistable(var: Any) -> bool:
    """Whether this keeps its value from run to run: a parameter, optimizer state or a global variable."""
    if not isinstance(var, paddle.pir.Value):
        return bool(paddle.framework.is_persistable(var))
    return bool(var.has_name and (var.persistable or any(op.name() in WRITING_OPS for op in var.all_used_ops())))


def persistables(program: Any) -> list[Any]:
    """All that a checkpoint of this program holds."""
    return [var for var in list_vars(program) if is_persistable(var)]


class ParameterKind(type):
    """Makes `isinstance(var, Parameter)` ask `is_parameter`."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return is_parameter(instance)


class Parameter(metaclass=ParameterKind):
    """For `isinstance`: in Paddle 3 a parameter has the same class as any other value."""
