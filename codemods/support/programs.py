"""Programs and their variables: names, look-ups and evaluation clones."""

from __future__ import annotations

from typing import Any

import paddle

from .parameters import find_var

# The role that Paddle gives to backward and update operations.
TRAINING_ROLE = 2


class CompiledProgram:
    """Only holds a program, since Paddle 3 compiles whatever it runs. `Executor` still tells the two apart."""

    def __init__(self, program: Any) -> None:
        self._program = program


def program_or_default(program: Any) -> Any:
    """The program that an argument stands for: itself, the one that was compiled, or for None the main program."""
    if isinstance(program, CompiledProgram):
        return program._program
    return paddle.static.default_main_program() if program is None else program


def name_of(value: Any) -> Any:
    """`value.name`. An intermediate value has none in Paddle 3, so it gets one by which it can be fetched."""
    if not isinstance(value, paddle.pir.Value) or value.has_name:
        return value.name
    name = f"tmp_{value.id}"
    vars(value.block.program).setdefault("named_values", {})[name] = value
    return name


def clone_history(program: Any) -> list[Any]:
    """The programs that this one was cloned from, oldest first, and then itself."""
    source = getattr(program, "cloned_from", None)
    return [program] if source is None else [*clone_history(source), program]


def lookup(program: Any, key: Any) -> Any:
    """The value in this program that a name stands for, or a value of the program that it was cloned from."""
    if not isinstance(program, paddle.pir.Program):  # An inference model that Paddle 1.x saved.
        return program.global_block().var(key if isinstance(key, str) else key.name)
    history = clone_history(program)
    value = key
    if isinstance(key, str):
        named = [vars(older).get("named_values", {}).get(key) for older in history]
        value = next((found for found in named if found is not None), None)
        if value is None:
            value = find_var(program, key)
    if value is None:
        raise KeyError(f"{key!r} is not in this program. Paddle 3 names only inputs and parameters: pass the variable.")
    for copied in history[1:]:
        if copied.clone_mapping.has(value):
            if value.id in copied.erased_values:
                raise KeyError("this value belongs to training, so the evaluation program does not compute it")
            value = copied.clone_mapping.look_up(value)
    if value.block.program is program:
        return value
    if value.has_name:
        return lookup(program, value.name)
    # Paddle would silently leave it out of the results.
    raise KeyError(f"{name_of(value)} belongs to another program. Pass the variable that was built in this one.")


def adopt_inherited_values(program: Any) -> None:
    """Where operations were added to a clone with the original's variables, make them read the clone's own."""
    if not hasattr(program, "cloned_from") or program.adopted_ops == program.num_ops():
        return
    blocks = [program.global_block()]
    for op in (op for block in blocks for op in block.ops):
        blocks.extend(op.blocks())
        for operand in op.operands():
            value = operand.source()
            if value.initialized() and value.block.program is not program:
                operand.set_source(lookup(program, value))
    program.adopted_ops = program.num_ops()


def set_test_mode(block: Any) -> None:
    """Switch dropout and batch norm to evaluation, also inside branches and loops."""
    for op in block.ops:
        if op.has_attr("is_test"):
            op.set_bool_attr("is_test", True)
        for inner in op.blocks():
            set_test_mode(inner)


def clone(program: Any, for_test: bool = False) -> Any:
    """A copy from which the original's variables can be fetched. `for_test` leaves training out of it."""
    if not isinstance(program, paddle.pir.Program):
        return program.clone(for_test) if for_test else program.clone()
    adopt_inherited_values(program)
    mapping = paddle.pir.IrMapping()
    copied = program.clone(mapping)
    copied.cloned_from, copied.clone_mapping, copied.erased_values = program, mapping, set()
    copied.started_loaders = list(getattr(program, "started_loaders", ()))
    if for_test:
        vars(copied).pop("lr_scheduler", None)
        set_test_mode(copied.global_block())
        for source, op in list(zip(program.global_block().ops, copied.global_block().ops))[::-1]:
            if op.op_role == TRAINING_ROLE and all(result.use_empty() for result in op.results()):
                copied.erased_values.update(result.id for result in source.results() if result.initialized())
                op.erase()
    copied.adopted_ops = copied.num_ops()
    return copied
