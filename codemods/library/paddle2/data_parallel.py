"""`with_data_parallel` and `ParallelExecutor`, on one device."""

from __future__ import annotations

from typing import Any

import paddle

from ..common.replicas import Replicas
from ..common.running import SingleDeviceExecutor
from .execution import StepCountingExecutor

READER_OPS = ("read", "create_py_reader", "create_double_buffer_reader")


def without_ops(program: Any, positions: Any) -> Any:
    """A copy that lacks the operators at these positions."""
    copied = program.clone()
    for position in sorted(positions, reverse=True):
        copied.global_block()._remove_op(position, sync=False)
    return copied


class ReplicaStages:
    """Makes the programs that `Replicas` runs: those that only add up gradients, and the one that updates."""

    def __init__(self, program: Any) -> None:
        block = program.global_block()
        readers = {position for position, op in enumerate(block.ops) if op.type in READER_OPS}
        self.reads = [op for op in block.ops if op.type == "read"]
        self.reading = without_ops(program, set(range(len(block.ops))) - readers) if readers else None
        self.program = without_ops(program, readers)
        self.gradients: dict[str, int] = {}  # Each with the position of the operator that completes it.
        self.updates: set[int] = set()
        self.updated: set[str] = set()
        self.written: set[str] = set()
        self.made: dict[Any, Any] = {}
        ops, weights = self.program.global_block().ops, set()
        for position, op in enumerate(ops):
            if op._is_backward_op() and op.has_attr("op_role_var"):
                weights.update(op.attr("op_role_var")[::2])
                self.gradients.update(dict.fromkeys(op.attr("op_role_var")[1::2], position))
        stored = {var.name for var in program.list_vars() if var.persistable and var.type.name == "LOD_TENSOR"}
        for position, op in enumerate(ops):
            if self.updated.intersection(op.input_arg_names) or weights.intersection(op.output_arg_names):
                self.updates.add(position)
                self.updated.update(op.output_arg_names)
            else:
                self.updated.update(name for name in op.output_arg_names if self.gradients.get(name) == position)
                self.written.update(stored.intersection(op.output_arg_names))

    def precedes_update(self, fetch: Any) -> bool:
        return getattr(fetch, "name", fetch) not in self.updated

    def read_batches(self, executor: Any, count: int, scope: Any) -> list[dict[str, Any]]:
        """A batch of the program's started loaders for each device."""
        names, batches = [name for op in self.reads for name in op.output("Out")], []
        for device in range(count if self.reading else 0):
            self.reading.replica_number = device  # type: ignore[union-attr]
            try:
                batches.append(dict(zip(names, executor.run(self.reading, {}, names, scope=scope, return_numpy=False))))
            except paddle.base.core.EOFException:
                if not batches or self.gradients or any(op.attr("drop_last") for op in self.reads):
                    raise
                break
        return batches

    def programs(self, count: int, scale: float, scope: Any) -> list[Any]:
        """One for each device. The first one's runs last."""
        if count not in self.made:
            later = self.adding(is_first=False)
            first = self.updating(scale) if count > 1 else self.program
            self.made[count] = [first, self.adding(is_first=True), *[later] * count]
        return list(self.made[count][:count])

    def total_of(self, block: Any, name: str) -> Any:
        like = block.var(name)
        return block.create_var(
            name=f"{name}@SUM", type=like.type, shape=like.shape, dtype=like.dtype, persistable=True
        )

    def adding(self, is_first: bool) -> Any:
        program = without_ops(self.program, self.updates)
        block = program.global_block()
        for name in self.gradients:
            total = self.total_of(block, name)
            if is_first:
                block.append_op(type="scale", inputs={"X": [name]}, outputs={"Out": [total]}, attrs={"scale": 1.0})
            else:
                block.append_op(type="sum", inputs={"X": [total, block.var(name)]}, outputs={"Out": [total]})
        return program

    def updating(self, scale: float) -> Any:
        program = self.program.clone()
        block = program.global_block()
        for name, position in sorted(self.gradients.items(), key=lambda item: -item[1]):
            own, insert = [block.var(name)], block._insert_op_without_sync
            insert(position + 1, type="sum", inputs={"X": [*own, self.total_of(block, name)]}, outputs={"Out": own})
            insert(position + 2, type="scale", inputs={"X": own}, outputs={"Out": own}, attrs={"scale": scale})
        return program


class DataParallelExecutor(StepCountingExecutor):
    """Also runs the programs that `spread_over_devices` has marked."""

    def run(
        self,
        program: Any = None,
        feed: Any = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Any = None,
        return_numpy: bool = True,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        devices = program.replicas.count(self.place) if hasattr(program, "replicas") else 1
        if devices > 1:
            program._places = [self.place] * devices  # Scripts count the devices by it.
            return program.replicas.run(self, feed, fetch_list, scope, return_numpy)
        others: Any = (feed_var_name, fetch_var_name, scope, return_numpy, *args)
        return super().run(program, feed, fetch_list, *others, **kwargs)


def spread_over_devices(
    compiled: Any, build_strategy: Any = None, share_vars_from: Any = None, places: Any = None
) -> Any:
    """`with_data_parallel`: each run of a `DataParallelExecutor` does the work of all the places, on its own one."""
    strategy, compile_plainly = build_strategy or compiled._build_strategy, compiled._compile
    compiled.replicas = Replicas(ReplicaStages, compiled._program, strategy, share_vars_from, places)

    def compile_for_one(scope: Any, place: Any) -> Any:
        if compiled.replicas.count(place) > 1:  # Any other executor would silently make a step of each batch.
            raise TypeError("this program takes a batch for each of several devices: run it with DataParallelExecutor")
        return compile_plainly(scope, place)

    compiled._compile = compile_for_one
    return compiled


class AllDevicesExecutor(SingleDeviceExecutor):
    """`ParallelExecutor`: each run does the work of all the devices, on the first one."""

    executor_class = DataParallelExecutor

    def __init__(
        self,
        use_cuda: bool,
        main_program: Any = None,
        share_vars_from: Any = None,
        build_strategy: Any = None,
        scope: Any = None,
    ) -> None:
        super().__init__(use_cuda, main_program, scope)
        compiled, shared = paddle.static.CompiledProgram(self.program), getattr(share_vars_from, "program", None)
        self.program = spread_over_devices(compiled, build_strategy, shared)
        self.device_count = self.program.replicas.count(self.executor.place)
