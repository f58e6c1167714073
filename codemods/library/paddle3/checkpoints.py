"""Checkpoints in the formats of Paddle 1.x. A load checks every variable before it changes any."""

from __future__ import annotations

import collections
import os
import pickle
import warnings
from typing import Any

import numpy as np
import paddle

from ..common.partial_loads import check_partial_load
from .checkpoint_files import checkpoint_prefix, read_folder, read_pickled_state, read_tensors, read_vars
from .programs import program_or_default
from .variables import is_parameter, is_persistable, list_vars, persistables


def fitted_array(var: Any, state: dict[str, Any], source: str) -> Any:
    """The saved value of a variable, which must have its shape and dtype."""
    if var.name not in state:
        raise ValueError(f"{source} lacks {var.name}")
    array, shape = np.asarray(state[var.name]), list(var.shape)
    dtype = paddle.base.data_feeder.convert_dtype(var.dtype)
    if array.size == 1 and shape in ([], [1]):  # Paddle 1.x had no scalars.
        array = array.reshape(shape).astype(dtype)
    if array.ndim != len(shape) or any(size not in (saved, -1) for saved, size in zip(array.shape, shape)):
        raise ValueError(f"{var.name} has the shape {list(array.shape)} in {source}, but {shape} in the program")
    if array.dtype != dtype:
        raise ValueError(f"{var.name} is {array.dtype} in {source}, but {dtype} in the program")
    return array


def place_of(tensor: Any) -> Any:
    """The device that a stored tensor is on, or else the current one, in the form that its `set` takes."""
    place = tensor._place() if tensor._is_initialized() else paddle.framework._current_expected_place()
    if not isinstance(place, paddle.base.core.Place):
        return place
    return paddle.CUDAPlace(place.gpu_device_id()) if place.is_gpu_place() else paddle.CPUPlace()


def is_empty_program(program: Any) -> bool:
    """Whether nothing was built in it, so that there is nothing to load and no weight can be missed."""
    return not program_or_default(program).global_block().ops


def restore_vars(variables: Any, state: dict[str, Any], source: str, executor: Any = None) -> None:
    """Put the saved value of each variable into the global scope, once all of them are known to fit."""
    if not variables:
        raise ValueError(f"no variable of the program would be loaded from {source}")
    arrays = {var.name: fitted_array(var, state, source) for var in variables}
    for name, array in arrays.items():
        tensor = paddle.static.global_scope().var(name).get_tensor()
        tensor.set(array, place_of(tensor) if executor is None else executor.place)


def chosen_vars(main_program: Any, vars: Any, predicate: Any) -> list[Any]:
    """`vars`, or else the program's variables that the predicate accepts."""
    if vars is not None:
        return list(vars)
    return list(filter(predicate or is_persistable, list_vars(program_or_default(main_program))))


def save_vars(
    executor: Any,
    dirname: str,
    main_program: Any = None,
    vars: Any = None,
    predicate: Any = None,
    filename: str | None = None,
) -> None:
    """Save variables, each in a file of its name or all in `filename`."""
    variables = chosen_vars(main_program, vars, predicate)
    for var in variables:
        stored = paddle.static.global_scope().find_var(var.name)
        if stored is None or not stored.get_tensor()._is_initialized():
            raise ValueError(f"{var.name} has no value to save: run the startup program first")
    paddle.static.save_vars(executor, dirname, vars=variables, filename=filename)


def save_params(executor: Any, dirname: str, main_program: Any = None, filename: str | None = None) -> None:
    """Save the parameters."""
    save_vars(executor, dirname, main_program, predicate=is_parameter, filename=filename)


def save_persistables(executor: Any, dirname: str, main_program: Any = None, filename: str | None = None) -> None:
    """Save the parameters and all else that training needs to resume."""
    save_vars(executor, dirname, main_program, predicate=is_persistable, filename=filename)


def load_vars(
    executor: Any,
    dirname: str,
    main_program: Any = None,
    vars: Any = None,
    predicate: Any = None,
    filename: str | None = None,
) -> None:
    """Load what `save_vars` wrote."""
    if vars is None and is_empty_program(main_program):
        return
    variables = chosen_vars(main_program, vars, predicate)
    restore_vars(variables, read_vars(dirname, [var.name for var in variables], filename), dirname, executor)


def load_params(executor: Any, dirname: str, main_program: Any = None, filename: str | None = None) -> None:
    """Load the parameters."""
    load_vars(executor, dirname, main_program, predicate=is_parameter, filename=filename)


def load_persistables(executor: Any, dirname: str, main_program: Any = None, filename: str | None = None) -> None:
    """Load the parameters and all else that training needs to resume."""
    load_vars(executor, dirname, main_program, predicate=is_persistable, filename=filename)


def is_training_state(var: Any) -> bool:
    """Whether a variable belongs in a `.pdopt` file: accumulators, rates, counters, averages and global variables."""
    return is_persistable(var) and not is_parameter(var)


def save(program: Any, model_path: str) -> None:
    """Save the parameters in `model_path.pdparams`, all other state in `.pdopt`, and a listing in `.pdmodel`."""
    folder, name = os.path.split(model_path)
    if not name:
        raise ValueError(f"{model_path} must end in a file name")
    os.makedirs(folder or ".", exist_ok=True)
    for suffix, belongs in ((".pdparams", is_parameter), (".pdopt", is_training_state)):
        names = [var.name for var in persistables(program) if belongs(var)]
        state = {name: np.array(paddle.static.global_scope().find_var(name).get_tensor()) for name in names}
        with open(f"{model_path}{suffix}", "wb") as file:
            pickle.dump(state, file, protocol=4)
    # Nothing loads this one, but scripts tell a checkpoint by it.
    with open(f"{model_path}.pdmodel", "w", encoding="utf-8") as listing:
        listing.write(str(program))


DeclaredVariable = collections.namedtuple("DeclaredVariable", "name shape dtype")


def declare_for_loading(program: Any, name: str, shape: Any, dtype: Any) -> Any:
    """Let `load` read one more variable from a folder into the scope. The graph cannot compute with it."""
    variable = DeclaredVariable(name, tuple(shape), dtype)
    program.declared_for_loading = [*getattr(program, "declared_for_loading", ()), variable]
    return variable


def load(program: Any, model_path: str, executor: Any = None, var_list: Any = None) -> None:
    """Load what `save` wrote; or what a folder holds of the program; or `var_list` from a combined file."""
    if is_empty_program(program):
        return
    prefix, variables = checkpoint_prefix(model_path), persistables(program)
    if os.path.exists(prefix + ".pdparams"):
        state = read_pickled_state(prefix + ".pdparams")
        if any(map(is_training_state, variables)):
            state.update(read_pickled_state(prefix + ".pdopt"))
    elif os.path.isdir(model_path):
        variables += getattr(program, "declared_for_loading", [])
        variables = [var for var in variables if os.path.isfile(os.path.join(model_path, var.name))]
        state = read_vars(model_path, [var.name for var in variables])
        check_partial_load([var.name for var in list_vars(program) if is_parameter(var)], state, model_path)
    else:
        variables, state = var_list, load_program_state(model_path, var_list)
    restore_vars(variables, state, model_path, executor)


def load_program_state(model_path: str, var_list: Any = None) -> dict[str, Any]:
    """The arrays of a checkpoint of any kind, by name. A combined file holds no names, so it needs `var_list`."""
    prefix, state = checkpoint_prefix(model_path), {}
    if os.path.exists(prefix + ".pdparams"):
        for path in filter(os.path.exists, [prefix + ".pdparams", prefix + ".pdopt"]):
            state.update(read_pickled_state(path))
    elif os.path.isfile(model_path):
        if var_list is None:
            raise ValueError(f"{model_path} holds no names, so var_list is needed")
        state = read_tensors(model_path, [var.name for var in var_list])
    elif var_list is not None:
        state = read_vars(model_path, [var.name for var in var_list])
    else:
        state = read_folder(model_path)
    if not state:
        raise ValueError(f"no checkpoint was found at {model_path}")
    return state


def set_program_state(program: Any, state_dict: dict[str, Any]) -> None:
    """Set the variables that the state holds. The others keep their values."""
    check_partial_load([var.name for var in list_vars(program) if is_parameter(var)], state_dict, "the state")
    variables = [var for var in persistables(program) if var.name in state_dict]
    restore_vars(variables, state_dict, "the state")
    unused = sorted(state_dict.keys() - {var.name for var in variables})
    if unused:
        warnings.warn(f"the program has no use for {unused}", stacklevel=2)
