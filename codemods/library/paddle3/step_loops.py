"""A loop whose body is written as a `with` block, and `StaticRNN` on it."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import paddle

from ..common.step_blocks import TimeMajorSteps
from .operations import declare_shape, inserting_before
from .sequence_ops import building_loop_body


class StepLoop:
    """The body is built in line, on stand-ins for the time and the states, and then moves into a `while_loop`."""

    def __init__(self) -> None:
        self.step_count: Any = None
        self.time = paddle.zeros([1], "int64")
        self.inits: list[tuple[Any, Any]] = []
        self.carried: dict[int, Any] = {}
        self.collected: list[tuple[Any, Any]] = []
        self.results: list[Any] = []

    @contextlib.contextmanager
    def body(self) -> Iterator[None]:
        self.start = paddle.zeros([1]).get_defining_op()
        with building_loop_body():
            yield
        end = paddle.zeros([1]).get_defining_op()
        self.run(self.ops_until(end))
        self.start.erase()
        end.erase()
        for array, shape in self.collected:
            joined, _ = paddle.tensor.manipulation.tensor_array_to_tensor(array, axis=0)
            self.results.append(declare_shape(joined, [-1, *shape[1:]]))

    def ops_until(self, end: Any) -> list[Any]:
        ops = list(end.get_parent_block().ops)
        numbers = [op.id() for op in ops]
        return ops[numbers.index(self.start.id()) + 1 : numbers.index(end.id())]

    def outside(self) -> Any:
        return inserting_before(self.start)

    def step_of(self, x: Any) -> Any:
        return paddle.gather(x, self.time).squeeze(0)

    def state(self, init: Any) -> Any:
        with self.outside():
            stand_in = paddle.assign(init)
        self.inits.append((stand_in, init))
        return stand_in

    def carry(self, state: Any, update: Any) -> None:
        # A copy, as Paddle loses the gradients that a loop variable gets from the rest of its own step.
        copy = paddle.assign(update)
        copy.stop_gradient = not paddle.is_floating_point(copy)
        self.carried[state.id] = copy

    def collect(self, rows: Any) -> None:
        """The results will hold the rows of all steps, one after the other."""
        with self.outside():
            array = paddle.tensor.create_array(rows.dtype)
            array.stop_gradient = rows.stop_gradient or not paddle.is_floating_point(rows)
        paddle.tensor.array_write(rows, self.time, array)
        self.collected.append((array, rows.shape))

    def run(self, ops: list[Any]) -> None:
        stand_ins = [self.time, *(stand_in for stand_in, _ in self.inits)]
        updates = [self.carried[stand_in.id] for stand_in, _ in self.inits]
        for (_, init), update in zip(self.inits, updates):
            shared = [size if size == other else -1 for size, other in zip(init.shape, update.shape)]
            declare_shape(init, shared)
            declare_shape(update, shared)

        def step(*variables: Any) -> list[Any]:
            anchor = paddle.zeros([1]).get_defining_op()
            for op in ops:
                is_parameter = op.name() in ("builtin.parameter", "pd_op.data")
                op.move_before(self.start if is_parameter else anchor)
            anchor.erase()
            for stand_in, variable in zip(stand_ins, variables):
                stand_in.replace_all_uses_with(variable)
            return [variables[0] + 1, *updates]

        first = [paddle.zeros([1], "int64"), *(init for _, init in self.inits)]
        paddle.static.nn.while_loop(lambda time, *_: time < self.step_count, step, first)
        for stand_in in stand_ins:
            stand_in.get_defining_op().erase()


class StaticRNN(TimeMajorSteps):
    """Runs the block of `step` along the first axis of its inputs."""

    loop_class = StepLoop

    def step_result(self, output: Any) -> Any:
        return output.unsqueeze(0)
