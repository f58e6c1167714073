"""Checkpoints in the formats of Paddle 1.x. A load checks every variable before it changes any."""

from __future__ import annotations

import os
import pickle
import re
import struct
import warnings
from typing import Any

import numpy as np
import paddle

from ..helpers.static_checkpoints import check_partial_load
from .programs import program_or_default
from .variables import is_parameter, is_persistable, list_vars, persistables

# The dtypes of a tensor file, by their number in Paddle's `VarType`.
SAVED_DTYPES = {0: "?", 1: "<i2", 2: "<i4", 3: "<i8", 4: "<f2", 5: "<f4", 6: "<f8", 20: "u1", 21: "i1"}


def read_tensors(path: str) -> list[Any]:
    """The arrays in a file that `save_vars` wrote."""
    arrays = []
    with open(path, "rb") as file:
        try:
            while file.peek(1):
                version, levels = struct.unpack("<IQ", file.read(12))
                if version != 0:
                    raise ValueError("unknown format")
                for _ in range(levels):
                    file.seek(struct.unpack("<Q", file.read(8))[0], os.SEEK_CUR)
                _, length = struct.unpack("<Ii", file.read(8))
                header = paddle.base.proto.framework_pb2.VarType.TensorDesc.FromString(file.read(length))
                dtype, shape = np.dtype(SAVED_DTYPES[header.data_type]), list(header.dims)
                data = file.read(dtype.itemsize * int(np.prod(shape)))
                arrays.append(np.frombuffer(data, dtype).reshape(shape).copy())
        except Exception as error:
            raise ValueError(f"{path} is not a whole file of Paddle tensors") from error
    return arrays


def read_vars(dirname: str, names: Any, filename: str | None = None) -> dict[str, Any]:
    """Arrays from a file for each name, or from one file that holds exactly these in the order of their names."""
    state: dict[str, Any] = {}
    for file, held in [(filename, sorted(set(names)))] if filename else [(name, [name]) for name in names]:
        path = os.path.join(dirname, file)
        arrays = read_tensors(path)
        if len(arrays) != len(held):
            raise ValueError(
                f"{path} holds {len(arrays)} tensors and no names, so they cannot be matched with these {len(held)}: "
                f"{held}. Save the checkpoint again without `filename`, which gives a file for each name."
            )
        state.update(zip(held, arrays))
    return state


def read_pickled_state(path: str) -> dict[str, Any]:
    """The arrays of a `.pdparams` or `.pdopt` file, which Python 2 may have written."""
    with open(path, "rb") as file:
        return dict(pickle.load(file, encoding="latin1"))


def checkpoint_prefix(model_path: str) -> str:
    """The path of a checkpoint without the suffix of any of its files."""
    return re.sub(r"\.pd(params|opt|model)$", "", os.fspath(model_path))


def restore_vars(variables: Any, state: dict[str, Any], source: str, executor: Any = None) -> None:
    """Put the saved value of each variable into the global scope."""
    if not variables:
        raise ValueError(f"no variable of the program would be loaded from {source}")
    arrays = {}
    for var in variables:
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
        arrays[var.name] = array
    for name, array in arrays.items():
        tensor = paddle.static.global_scope().var(name).get_tensor()
        place = tensor._place() if tensor._is_initialized() else paddle.framework._current_expected_place()
        if executor is None and isinstance(place, paddle.base.core.Place):
            place = paddle.CUDAPlace(place.gpu_device_id()) if place.is_gpu_place() else paddle.CPUPlace()
        tensor.set(array, place if executor is None else executor.place)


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
    save_vars(executor, dirname, main_program, None, is_parameter, filename)


def save_persistables(executor: Any, dirname: str, main_program: Any = None, filename: str | None = None) -> None:
    """Save the parameters and all else that training needs to resume."""
    save_vars(executor, dirname, main_program, None, is_persistable, filename)


def load_vars(
    executor: Any,
    dirname: str,
    main_program: Any = None,
    vars: Any = None,
    predicate: Any = None,
    filename: str | None = None,
) -> None:
    """Load what `save_vars` wrote."""
    variables = chosen_vars(main_program, vars, predicate)
    restore_vars(variables, read_vars(dirname, [var.name for var in variables], filename), dirname, executor)


def load_params(executor: Any, dirname: str, main_program: Any = None, filename: str | None = None) -> None:
    """Load the parameters."""
    load_vars(executor, dirname, main_program, None, is_parameter, filename)


def load_persistables(executor: Any, dirname: str, main_program: Any = None, filename: str | None = None) -> None:
    """Load the parameters and all else that training needs to resume."""
    load_vars(executor, dirname, main_program, None, is_persistable, filename)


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


def load(program: Any, model_path: str, executor: Any = None, var_list: Any = None) -> None:
    """Load what `save` wrote; or what a folder holds of the program; or `var_list` from a combined file."""
    prefix, variables = checkpoint_prefix(model_path), persistables(program)
    if os.path.exists(prefix + ".pdparams"):
        state = read_pickled_state(prefix + ".pdparams")
        if any(map(is_training_state, variables)):
            state.update(read_pickled_state(prefix + ".pdopt"))
    elif os.path.isdir(model_path):
        found = {var.name for var in variables if os.path.isfile(os.path.join(model_path, var.name))}
        check_partial_load([var.name for var in variables if is_parameter(var)], found, model_path)
        variables, state = [var for var in variables if var.name in found], read_vars(model_path, found)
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
        state = read_vars("", [var.name for var in var_list], model_path)
    elif var_list is not None:
        state = read_vars(model_path, [var.name for var in var_list])
    else:
        for path in (os.path.join(folder, file) for folder, _, files in os.walk(model_path) for file in files):
            try:
                state.update(read_vars(model_path, [os.path.relpath(path, model_path).replace(os.sep, "/")]))
            except ValueError as error:
                warnings.warn(f"skipped: {error}", stacklevel=2)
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
