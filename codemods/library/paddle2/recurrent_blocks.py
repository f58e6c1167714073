"""`StaticRNN` and `DynamicRNN` on the `recurrent` operator, which Paddle 2.6 still has."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import paddle

from ..common.loop_arrays import tied_to_last_items, with_known_sizes
from ..common.raw_operators import run_operator, run_without_gradient
from ..common.step_blocks import RaggedSteps, TimeMajorSteps, longest_first
from .lod import lod_reset


class RecurrentLoop:
    """Builds a `recurrent` operator. It pairs the variables inside its block with those outside by name."""

    def __init__(self) -> None:
        self.program = paddle.static.default_main_program()
        self.outer = self.program.current_block()
        self.step_count: Any = None
        self.inputs: list[Any] = []
        self.inits: dict[str, Any] = {}
        self.carried: dict[str, Any] = {}
        self.results: list[Any] = []

    @contextlib.contextmanager
    def body(self) -> Iterator[None]:
        self.inner = self.program._create_block()
        try:
            yield
        finally:
            self.program._rollback()
        self.append_operator()
        # A state passes its gradient to the step before only if it has one as an output.
        self.results = tied_to_last_items(self.results, [*self.results, *self.carried.values()])

    @contextlib.contextmanager
    def outside(self) -> Iterator[None]:
        current, self.program.current_block_idx = self.program.current_block_idx, self.outer.idx
        try:
            yield
        finally:
            self.program.current_block_idx = current

    def step_of(self, x: paddle.Tensor) -> paddle.Tensor:
        with self.outside():
            self.inputs.append(paddle.assign(x))  # A name of its own, since the block may also read all of `x`.
        name = self.inputs[-1].name
        return self.inner.create_var(name=name, dtype=x.dtype, shape=x.shape[1:], stop_gradient=x.stop_gradient)

    def state(self, init: paddle.Tensor) -> paddle.Tensor:
        name = paddle.utils.unique_name.generate("rnn_memory")
        self.inits[name] = init
        return self.inner.create_var(name=name, dtype=init.dtype, shape=init.shape, stop_gradient=init.stop_gradient)

    def stacked(self, x: paddle.Tensor, is_stopped: bool) -> paddle.Tensor:
        item = paddle.assign(x)
        item.stop_gradient = is_stopped
        return self.outer.create_var(name=item.name, dtype=x.dtype, shape=[-1, *x.shape], stop_gradient=is_stopped)

    def carry(self, state: paddle.Tensor, update: paddle.Tensor) -> None:
        # Tied, as the backward pass crashes on a state that gets no gradient.
        self.carried[state.name] = self.stacked(tied_to_last_items(update, state), not paddle.is_floating_point(update))

    def collect(self, output: paddle.Tensor) -> None:
        self.results.append(self.stacked(output, output.stop_gradient or not paddle.is_floating_point(output)))

    def names_with_gradient(self) -> set[str]:
        """The variables to which the step's backward pass gives a gradient."""
        reached = {var.name for var in (*self.results, *self.carried.values()) if not var.stop_gradient}
        for op in reversed(self.inner.ops):
            if reached.intersection(op.output_arg_names) and paddle.base.core.has_grad_op_maker(op.type):
                _, forward_names = paddle.base.core.get_grad_op_desc(op.desc, set(), [])
                inputs = map(self.inner._var_recursive, set(forward_names.values()) & set(op.input_arg_names))
                reached.update(var.name for var in inputs if not var.stop_gradient and paddle.is_floating_point(var))
        return reached

    def stopped(self, name: str) -> str:
        """The name of an outer variable that takes no gradient: this one, or a copy that the step now reads."""
        var = self.outer._var_recursive(name)
        if var.stop_gradient:
            return name
        copy = paddle.assign(var)
        copy.stop_gradient = True
        for op in self.inner.ops:
            op._rename_input(name, copy.name)
        return str(copy.name)

    def append_operator(self) -> None:
        read = {name for op in self.inner.ops for name in op.input_arg_names if not self.inner.has_var(name)}
        trained = self.names_with_gradient()
        for sequence in self.inputs:
            sequence.stop_gradient = sequence.name not in trained
        constants = [self.stopped(name) for name in sorted(read - trained)]
        operator = self.outer.append_op(
            type="recurrent",
            inputs={
                "inputs": self.inputs,
                "initial_states": list(self.inits.values()),
                "parameters": [self.outer._var_recursive(name) for name in sorted(read & trained)],
            },
            outputs={
                "outputs": [*self.results, *self.carried.values()],
                "step_scopes": [self.outer.create_var(type=paddle.base.core.VarDesc.VarType.STEP_SCOPES)],
            },
            attrs={
                "has_states": bool(self.inits),
                "ex_states": list(self.inits),
                "states": [self.carried[name].name for name in self.inits],
                "sub_block": self.inner,
            },
        )
        # The operator demands a gradient for each of its parameters. In another slot, these are only kept alive.
        operator.desc.set_input("constants", constants)


class StaticRecurrence(TimeMajorSteps):
    """Paddle 1.x's `StaticRNN`: runs the block of `step` along the first axis of its inputs."""

    loop_class = RecurrentLoop


class DynamicRecurrence(RaggedSteps):
    """Paddle 1.x's `DynamicRNN`: runs its `block` along LoD sequences.

    The operator needs steps of one size, so they are padded between the steps, and cut again as each begins.
    """

    def block(self) -> Any:
        return self.building(RecurrentLoop())

    def step_input(self, x: paddle.Tensor, level: int = 0) -> paddle.Tensor:
        if level or x.lod_level > 1:
            raise NotImplementedError("this DynamicRNN cannot step through sequences of sequences")
        with self.outside():
            ragged, lengths = self.measured(x)
        if self.order is None:
            self.plan_steps(ragged, lengths)
        with self.outside():
            starts = paddle.gather(lengths.cumsum(0) - lengths, self.order)
            rows = paddle.where(self.is_running, starts + self.times, paddle.zeros_like(starts + self.times))
            flat = paddle.zeros([1], x.dtype) + paddle.gather(x, rows.flatten())  # The sum drops a stale LoD.
            sizes = paddle.shape(rows)
            padded = flat.reshape([sizes[0], sizes[1], *self.row_shape(x)])
        return self.running_rows(self.loop.step_of(padded))

    def measured(self, x: paddle.Tensor) -> tuple[paddle.Tensor, paddle.Tensor]:
        """A copy that takes no gradient and is known to have a LoD, and the lengths of its sequences."""
        ragged = paddle.assign(x)
        ragged.stop_gradient = True
        ragged.desc.set_lod_level(max(x.lod_level, 1))
        return ragged, paddle.static.nn.sequence_pad(ragged, paddle.zeros([1], x.dtype))[1]

    def row_shape(self, x: paddle.Tensor) -> list[Any]:
        return [size if size >= 0 else paddle.shape(x)[axis] for axis, size in enumerate(x.shape) if axis]

    def plan_steps(self, ragged: paddle.Tensor, lengths: paddle.Tensor) -> None:
        with self.outside():
            self.ragged, self.lengths, self.order = ragged, lengths, longest_first(lengths)
            self.loop.step_count = lengths.max()
            self.times = paddle.arange(self.loop.step_count, dtype="int64").unsqueeze(1)
            self.is_running = self.times < paddle.gather(lengths, self.order)
            # For each step, the row that each padded row repeats.
            sources = self.is_running.astype("int64").cumsum(1) - 1
            kind = paddle.base.core.VarDesc.VarType.LOD_RANK_TABLE
            self.ranks = self.loop.outer.create_var(type=kind, stop_gradient=True)
            self.loop.outer.append_op(type="lod_rank_table", inputs={"X": ragged}, outputs={"Out": self.ranks})
        self.time, self.sources = self.loop.step_of(self.times), self.loop.step_of(sources)

    def running_rows(self, x: paddle.Tensor) -> paddle.Tensor:
        inputs = {"X": x, "I": self.time, "RankTable": self.ranks}
        (rows,) = run_operator("shrink_rnn_memory", inputs, {"Out": x.dtype})
        rows.desc.set_shape([-1, *x.shape[1:]])
        rows.stop_gradient = x.stop_gradient
        return rows

    def static_input(self, x: paddle.Tensor) -> paddle.Tensor:
        self.check_has_input()
        with self.outside():
            # The operator reorders the rows' numbers: its own gradient needs a LoD, which the loop would not give it.
            column = paddle.zeros_like(x, "int64").reshape([0, -1])[:, :1]
            numbers = column + paddle.arange(paddle.shape(x)[0], dtype="int64").unsqueeze(1)
            numbers.stop_gradient = True
            inputs = {"X": numbers, "RankTable": self.ranks}
            (rows,) = run_without_gradient("reorder_lod_tensor_by_rank", inputs, {"Out": numbers.dtype})
            # A sum takes the LoD of its left operand, if that has one.
            zeros = (rows * 0).astype(x.dtype).reshape([-1] + [1] * (x.ndim - 1))
            ordered = with_known_sizes(zeros + paddle.gather(x, rows.flatten()), x.shape)
            ordered.desc.set_lod_level(x.lod_level)
        return self.running_rows(ordered)

    def next_state(self, update: paddle.Tensor) -> paddle.Tensor:
        return paddle.gather(update, self.sources)

    def step_result(self, output: paddle.Tensor) -> paddle.Tensor:
        # Fails for an output that has not one row for each running sequence.
        checked = output.reshape([(self.sources[-1] + 1).astype("int32")] + [0] * (output.ndim - 1))
        return paddle.gather(checked, self.sources)

    def whole_result(self, collected: paddle.Tensor) -> paddle.Tensor:
        times = self.times.transpose([1, 0])
        places = times * paddle.shape(self.order)[0].astype("int64") + paddle.argsort(self.order).unsqueeze(1)
        rows = paddle.masked_select(places, times < self.lengths.unsqueeze(1))
        flat = with_known_sizes(collected.flatten(0, 1), [-1, *collected.shape[2:]])
        return lod_reset(paddle.gather(flat, rows), self.ragged)
