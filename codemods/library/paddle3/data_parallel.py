"""`with_data_parallel` and `ParallelExecutor`, on one device."""

from __future__ import annotations

from typing import Any

import paddle

from ..common.replicas import Replicas
from .execution import ParallelExecutor
from .operations import inner_ops, inserting_after, is_in_place, overwritten_value
from .parameters import all_parameters, global_var
from .programs import clone, clone_history, lookup, named_values


class ReplicaPrograms:
    """Makes the programs that `Replicas` runs: those that only add up gradients, and the one that updates."""

    def __init__(self, program: Any) -> None:
        self.loaders = list(getattr(program, "started_loaders", ()))
        self.program = clone(program)
        self.program.started_loaders = []
        self.gradients: dict[str, Any] = {}
        self.updates: set[int] = set()
        self.written: set[str] = set()
        self.made: dict[Any, Any] = {}
        weights = set()
        for weight in all_parameters(self.program):
            name = f"{weight.name}@GRAD"
            if any(name in named_values(older) for older in clone_history(program)):
                try:
                    self.gradients[name] = lookup(self.program, name)
                except KeyError:  # An evaluation clone has lost it.
                    continue
                weights.add(weight.id)
        self.updated = {gradient.id for gradient in self.gradients.values()}
        for position, outer in enumerate(self.program.global_block().ops):
            ops = [outer, *inner_ops(outer)]
            targets = {overwritten_value(op).id for op in ops if is_in_place(op)}
            sources = [(op, value) for op in ops for value in op.operands_source() if value.initialized()]
            stored = [value for op, value in sources if op.name().endswith("_") and value.persistable]
            if targets & weights or any(value.id in self.updated for _, value in sources):
                self.updates.add(position)
                self.updated.update(targets, (value.id for value in [*stored, *outer.results()] if value.initialized()))
            elif any(is_in_place(op) and "grad" in op.get_input_names() for op in ops):
                raise NotImplementedError("on several devices, the gradients must come from `minimize` of this module")
            else:
                self.written.update(value.name for value in stored if value.has_name and value.id not in weights)

    def precedes_update(self, fetch: Any) -> bool:
        return lookup(self.program, fetch).id not in self.updated

    def read_batches(self, executor: Any, count: int, scope: Any) -> list[dict[str, Any]]:
        """A batch of the program's started loaders for each device."""
        loaders, batches = [loader for loader in self.loaders if loader.is_started], []
        for _ in range(count if loaders else 0):
            try:
                batches.append({name: value for loader in loaders for name, value in loader.next_feed().items()})
            except paddle.base.core.EOFException:
                if not batches or self.gradients or any(loader._drop_last for loader in loaders):
                    raise
                break
        return batches

    def programs(self, count: int, scale: float, scope: Any) -> list[Any]:
        """One for each device. The first one's runs last."""
        for name in self.gradients:
            scope.var(f"{name}@SUM").get_tensor()  # Or each program would get one of its own.
        if count not in self.made:
            later = self.adding(is_first=False)
            first = self.updating(scale) if count > 1 else self.program
            self.made[count] = [first, self.adding(is_first=True), *[later] * count]
        return list(self.made[count][:count])

    def total_of(self, name: str) -> Any:
        like = self.gradients[name]
        return global_var(like.shape, 0.0, like.dtype, f"{name}@SUM")

    def adding(self, is_first: bool) -> Any:
        program = clone(self.program)
        for position, op in reversed(list(enumerate(program.global_block().ops))):
            if position in self.updates:
                op.erase()
        with paddle.static.program_guard(program, paddle.static.Program()):
            for name, gradient in self.gradients.items():
                total, own = self.total_of(name), lookup(program, gradient)
                paddle.assign(own if is_first else total + own, total)
        return program

    def updating(self, scale: float) -> Any:
        program = clone(self.program)
        with paddle.static.program_guard(program, paddle.static.Program()):
            for name, gradient in self.gradients.items():
                total, own = self.total_of(name), lookup(program, gradient)
                with inserting_after(own.get_defining_op()):
                    paddle.assign((own + total) * scale, own)
        return program


def with_data_parallel(
    compiled: Any, build_strategy: Any = None, share_vars_from: Any = None, places: Any = None
) -> Any:
    """Have each run of this compiled program do the work of all the places, on the executor's own one."""
    compiled.replicas = Replicas(ReplicaPrograms, compiled._program, build_strategy, share_vars_from, places)
    return compiled


class EveryDeviceExecutor(ParallelExecutor):
    """`ParallelExecutor`: each run does the work of all the devices, on the first one."""

    def __init__(
        self,
        use_cuda: bool,
        main_program: Any = None,
        share_vars_from: Any = None,
        build_strategy: Any = None,
        scope: Any = None,
    ) -> None:
        super().__init__(use_cuda, main_program, scope)
        with_data_parallel(self.program, build_strategy, getattr(share_vars_from, "program", None))
        self.device_count = self.program.replicas.count(self.executor.place)
