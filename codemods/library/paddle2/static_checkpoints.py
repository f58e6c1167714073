"""Loading static graphs' checkpoints on Paddle 2.6, whose own loaders can do nothing or the wrong thing silently."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import paddle

from ..common.partial_loads import check_partial_load


def load_chosen_vars(
    executor: Any,
    dirname: str,
    main_program: Any = None,
    vars: Any = None,
    predicate: Any = None,
    filename: str | None = None,
) -> None:
    """`paddle.static.load_vars`, which fails if there is nothing to load."""
    program = main_program or paddle.static.default_main_program()
    chosen = list(filter(predicate, program.list_vars()) if vars is None else vars)
    if not chosen:
        raise ValueError(f"no variable of the program would be loaded from {dirname}")
    paddle.static.load_vars(executor, dirname, program, chosen, filename=filename)


def is_marked_result(var: Any) -> bool:
    """Whether this is a result that was marked persistable. Each run sets it, and 1.x had other names for some."""
    return bool(var.persistable) and ".tmp_" in f".{var.name}" and not paddle.framework.is_parameter(var)


def load_training_state(executor: Any, dirname: str, main_program: Any = None, filename: str | None = None) -> None:
    """Load parameters and optimizer state. Results that were marked persistable may be absent."""

    def is_wanted(var: Any) -> bool:
        if is_marked_result(var) and not filename:
            return os.path.exists(os.path.join(dirname, var.name))
        return bool(paddle.framework.is_persistable(var))

    paddle.static.load_vars(executor, dirname, main_program, predicate=is_wanted, filename=filename)


def without_marked_results(program: Any) -> Any:
    """A copy of the program in which no result is persistable."""
    copied = program.clone()
    for var in filter(is_marked_result, copied.list_vars()):
        var.persistable = False
    return copied


def load_static_checkpoint(program: Any, model_path: str, executor: Any = None, var_list: Any = None) -> None:
    """`paddle.static.load`, which fails if it finds no parameter or one of the wrong shape."""
    parameters = program.all_parameters()
    if os.path.isdir(model_path) and not os.path.exists(model_path + ".pdparams"):
        names = [var.name for var in parameters]
        found = [name for name in names if os.path.isfile(os.path.join(model_path, name))]
        check_partial_load(names, found, model_path)
        paddle.static.load(program, model_path, executor)
        return
    paddle.static.load(without_marked_results(program), model_path, executor, var_list)
    for var in parameters:
        stored = paddle.static.global_scope().find_var(var.name)
        shape = stored.get_tensor().shape() if stored else list(var.shape)
        if shape != list(var.shape):
            raise ValueError(f"{var.name} has the shape {shape} in {model_path}, but {list(var.shape)} in the program")


def read_program_state(model_path: str, var_list: Any = None) -> dict[str, Any]:
    """`paddle.static.load_program_state`, which fails if it finds nothing."""
    state: dict[str, Any] = paddle.static.load_program_state(model_path, var_list)
    if not state:
        raise ValueError(f"no checkpoint was found at {model_path}")
    return state


def apply_program_state(program: Any, state_dict: dict[str, Any]) -> None:
    """`paddle.static.set_program_state`, which fails if no name matches, and takes 1.x's learning rate of shape [1]."""
    check_partial_load([var.name for var in program.all_parameters()], state_dict, "the state")
    state = dict(state_dict)
    for name in state:
        var = paddle.static.global_scope().find_var(name)
        if var and np.size(state[name]) == 1 and var.get_tensor().shape() in ([], [1]):
            state[name] = np.reshape(state[name], var.get_tensor().shape())
    paddle.static.set_program_state(program, state)
