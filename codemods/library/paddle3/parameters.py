"""Parameters and global variables that are known by name, as they were in Paddle 1.x."""

from __future__ import annotations

import copy
from typing import Any

import paddle


def find_var(program: paddle.static.Program, name: str) -> Any:
    """The program's input, parameter or global variable of this name, or None."""
    return next((value for value in program.list_vars() if value.has_name and value.name == name), None)


def all_parameters(program: paddle.static.Program) -> list[Any]:
    """The parameters of a program, or of a block's program, in the order of their creation."""
    return list(getattr(program, "program", program).global_block().all_parameters())[::-1]


def is_initialized_by(startup: paddle.static.Program, name: str) -> bool:
    """Whether a startup program gives this parameter its first value."""
    setters = (op for op in startup.global_block().ops if op.name() == "builtin.set_parameter")
    return any(op.str_attr("parameter_name") == name for op in setters)


def at_top_level(value: Any) -> Any:
    """Move a variable that was made in a branch or loop to the program's start, where optimizers and savers look."""
    op = value.get_defining_op()
    first = paddle.static.default_main_program().global_block().front()
    if op.id() != first.id():
        op.move_before(first)
    return value


def parameter(layer: str, attr: Any, shape: Any, init: Any = None, bias: bool = False, dtype: Any = "float32") -> Any:
    """A layer's weight or bias; None if `attr` is False. A name that is used again means the same parameter."""
    attr = copy.copy(paddle.ParamAttr._to_attr(attr))
    if attr is False:
        return None
    attr.name = attr.name or paddle.utils.unique_name.generate(layer + (".b" if bias else ".w"))
    shape = [int(size) for size in shape]
    if any(size < 0 for size in shape):
        raise ValueError(f"{attr.name} would have the shape {shape}: reshape the layer's input to known sizes")
    if paddle.in_dynamic_mode():
        return paddle.create_parameter(shape, dtype, None, attr, bias, init)
    main, startup = paddle.static.default_main_program(), paddle.static.default_startup_program()
    shared = main.get_parameter_value_by_name(attr.name)
    if shared.initialized():
        if shared.shape != shape:
            raise ValueError(f"{attr.name} has the shape {shared.shape}, and is used again with {shape}")
        # The first use chooses the initializer, and the last one how it is trained.
        shared.trainable, shared.stop_gradient = attr.trainable, not attr.trainable
        shared.optimize_attr, shared.regularizer = {"learning_rate": attr.learning_rate}, attr.regularizer
        return shared
    if is_initialized_by(startup, attr.name):  # Another main program made it first, so this initializer is discarded.
        startup = paddle.static.Program()
    with paddle.static.program_guard(main, startup):
        return at_top_level(paddle.create_parameter(shape, dtype, None, attr, bias, init))


def create_parameter(
    shape: Any,
    dtype: Any,
    name: str | None = None,
    attr: Any = None,
    is_bias: bool = False,
    default_initializer: Any = None,
) -> Any:
    """A parameter that is shared by every use of its name."""
    layer = name or paddle.utils.unique_name.generate("create_parameter")
    return parameter(layer, name if attr is None else attr, shape, default_initializer, is_bias, dtype)


def global_var(shape: Any, value: float, dtype: Any, name: str) -> Any:
    """A variable that keeps its value from run to run, and is shared by every use of its name."""
    variable = find_var(paddle.static.default_main_program(), name)
    if variable is None:
        initializer = paddle.nn.initializer.Constant(float(value))
        variable = paddle.pir.core.create_persistable_value(dtype, list(shape), name, initializer=initializer)
        at_top_level(variable).stop_gradient = True
    return variable


def create_global_var(shape: Any, value: float, dtype: Any, persistable: bool = False, name: str | None = None) -> Any:
    """A filled variable for `paddle.assign` to write to. If persistable, it keeps its value from run to run."""
    if paddle.in_dynamic_mode() or not persistable:
        return paddle.full(shape, value, dtype)
    return global_var(shape, value, dtype, name or paddle.utils.unique_name.generate("_generated_var"))
