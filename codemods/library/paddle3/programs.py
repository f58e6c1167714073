"""Programs and their variables: names, look-ups and evaluation clones."""

from __future__ import annotations

import sys
import weakref
from typing import Any

import paddle

from .operations import all_ops
from .parameters import find_var

# The role that Paddle gives to backward and update operations.
TRAINING_ROLE = 2
# The programs in which `name_of` has named a value.
NAMING_PROGRAMS: weakref.WeakSet[Any] = weakref.WeakSet()


class SharedKind(type):
    """Makes `isinstance` accept the class of the same name in another project's support module."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return any(kind.__name__ == cls.__name__ for kind in type(instance).__mro__)


class CompiledProgram(metaclass=SharedKind):
    """Only holds a program, since Paddle 3 compiles whatever it runs. `Executor` still tells the two apart."""

    def __init__(self, program: Any) -> None:
        self._program = program


class UnknownVariable(KeyError, ValueError):
    """The program has no variable of this name. Paddle 1.x raised `ValueError` for that."""


def program_or_default(program: Any) -> Any:
    """The program that an argument stands for: itself, the one that was compiled, or for None the main program."""
    if isinstance(program, CompiledProgram):
        return program._program
    return paddle.static.default_main_program() if program is None else program


def named_values(program: Any) -> dict[str, Any]:
    """The program's intermediate values and gradients that have been given a name to be fetched by."""
    names: dict[str, Any] = vars(program).setdefault("named_values", {})
    return names


def name_of(value: Any) -> Any:
    """`value.name`. An intermediate value has none in Paddle 3, so it gets one by which it can be fetched."""
    if not isinstance(value, paddle.pir.Value) or value.has_name:
        return value.name
    name = f"tmp_{value.id}"
    named_values(value.block.program)[name] = value
    NAMING_PROGRAMS.add(value.block.program)
    return name


def has_name(value: Any) -> bool:
    """`hasattr(value, "name")`, which raises for an intermediate value in Paddle 3."""
    return isinstance(value, paddle.pir.Value) or hasattr(value, "name")


def name_or(value: Any, default: Any) -> Any:
    """`getattr(value, "name", default)`, which raises for an intermediate value in Paddle 3."""
    return name_of(value) if has_name(value) else default


def clone_history(program: Any) -> list[Any]:
    """The programs that this one was cloned from, oldest first, and then itself."""
    source = getattr(program, "cloned_from", None)
    return [program] if source is None else [*clone_history(source), program]


def naming_programs() -> list[Any]:
    """The programs in which a value was named, here or by the support module of a library."""
    others = [module for name, module in list(sys.modules.items()) if "_support" in name]
    return [*NAMING_PROGRAMS, *(program for module in others for program in getattr(module, "NAMING_PROGRAMS", ()))]


def value_named(program: Any, name: str) -> Any:
    """The value of this name, in the program, in one that it was cloned from, or in the one that named it."""
    for older in clone_history(program):
        if name in named_values(older):
            return named_values(older)[name]
    value = find_var(program, name)
    if value is not None:
        return value
    for other in naming_programs():
        if name in named_values(other) and not name.endswith("@GRAD"):
            return named_values(other)[name]
    raise UnknownVariable(
        f"{name!r} is not in this program. Paddle 3 names only inputs and parameters: pass the value."
    )


def value_recipes(program: Any, numbers: dict[Any, int]) -> dict[Any, int]:
    """For each value's id, a number that values share if the same operations make them from the same names."""
    recipes: dict[Any, int] = {}
    for op in program.global_block().ops:
        sources = tuple(recipes.get(source.id) for source in op.operands_source() if source.initialized())
        for position, result in enumerate(op.results()):
            if result.initialized():
                recipe = (op.name(), sources, position) if sources or not result.has_name else result.name
                recipes[result.id] = numbers.setdefault(recipe, len(numbers))
    return recipes


def twin_value(program: Any, value: Any) -> Any:
    """The value that the same code built in this program. Under `unique_name.guard`, Paddle 1.x named both alike."""
    twins = vars(program).setdefault("twin_values", {})
    if value.id not in twins:
        numbers: dict[Any, int] = {}
        theirs, ours = value_recipes(value.block.program, numbers), value_recipes(program, numbers)
        # Values with one recipe are paired in their order.
        alike = [[key for key in recipes if recipes[key] == theirs.get(value.id)] for recipes in (theirs, ours)]
        own = dict(zip(*alike)).get(value.id)
        if own is None:
            # Paddle would silently leave it out of the results.
            raise KeyError(f"{name_of(value)} belongs to another program. Pass the variable built in this one.")
        results = (result for op in program.global_block().ops for result in op.results() if result.initialized())
        # The other program is kept, so that no later value gets this id.
        twins[value.id] = next(result for result in results if result.id == own), value.block.program
    return twins[value.id][0]


def lookup(program: Any, key: Any) -> Any:
    """The program's own value for a name, or for a value of a program that it was cloned from or built like."""
    if not isinstance(program, paddle.pir.Program):  # An inference model that Paddle 1.x saved.
        return program.global_block().var(key if isinstance(key, str) else key.name)
    value = value_named(program, key) if isinstance(key, str) else key
    for copied in clone_history(program)[1:]:
        if copied.clone_mapping.has(value):
            if value.id in copied.erased_values:
                raise KeyError("this value was pruned, or belongs to training, so this clone does not compute it")
            value = copied.clone_mapping.look_up(value)
    if value.block.program is program:
        return value
    if value.has_name:
        return lookup(program, value.name)
    return twin_value(program, value)


def adopt_inherited_values(program: Any) -> None:
    """Where operations were added to a clone with the original's variables, make them read the clone's own."""
    if not hasattr(program, "cloned_from") or program.adopted_ops == program.num_ops():
        return  # No clone, or nothing was added since the last time.
    for op in all_ops(program):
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


def erase_training(copied: Any) -> None:
    """Erase a fresh clone's backward and update operations, last first, and remember which values went."""
    twins = list(zip(copied.cloned_from.global_block().ops, copied.global_block().ops))
    for original, op in reversed(twins):
        if op.op_role == TRAINING_ROLE and all(result.use_empty() for result in op.results()):
            copied.erased_values.update(result.id for result in original.results() if result.initialized())
            op.erase()


def clone(program: Any, for_test: bool = False) -> Any:
    """A copy from which the original's variables can be fetched. `for_test` leaves training out of it."""
    if not isinstance(program, paddle.pir.Program):  # A 1.x inference model, or a tensor.
        return program.clone(for_test) if for_test else program.clone()
    adopt_inherited_values(program)
    mapping = paddle.pir.IrMapping()
    copied = program.clone(mapping)
    copied.cloned_from, copied.clone_mapping, copied.erased_values = program, mapping, set()
    copied.started_loaders = list(getattr(program, "started_loaders", ()))
    if for_test:
        vars(copied).pop("lr_scheduler", None)
        set_test_mode(copied.global_block())
        erase_training(copied)
    copied.adopted_ops = copied.num_ops()
    return copied
