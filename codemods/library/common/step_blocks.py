"""What `StaticRNN` and `DynamicRNN` share on both targets."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import paddle

from .loop_arrays import with_declared_length


def first_state(init: paddle.Tensor) -> paddle.Tensor:
    """A copy that takes a gradient. Without one, none would pass from a step to the one before."""
    state = paddle.assign(init)
    state.stop_gradient = not paddle.is_floating_point(state)
    return state


def longest_first(lengths: paddle.Tensor) -> paddle.Tensor:
    """The numbers of the sequences by falling length. Equally long ones keep their order."""
    count = paddle.shape(lengths)[0].astype("int64")
    return paddle.argsort(paddle.arange(count, dtype="int64") - lengths * count)


class StepBlock:
    """A `with` block that builds one step of a loop: what it remembers, and what it puts out."""

    def __init__(self, name: str | None = None) -> None:
        self.loop: Any = None
        self.is_open = False
        self.states: list[tuple[Any, Any]] = []  # Each memory, with the loop's state behind it.
        self.updates: dict[int, Any] = {}
        self.outputs: list[Any] = []
        self.results: list[Any] = []

    @contextlib.contextmanager
    def building(self, loop: Any) -> Iterator[None]:
        if self.loop is not None:
            raise ValueError("the block of an RNN can be built only once")
        self.loop, self.is_open = loop, True
        with loop.body():
            yield
            if loop.step_count is None:
                raise ValueError("the block of an RNN must call step_input")
            for memory, state in self.states:
                loop.carry(state, self.next_state(self.updates.get(id(memory), memory)))
            for output in self.outputs:
                loop.collect(self.step_result(output))
        self.is_open = False
        self.results = [self.whole_result(collected) for collected in loop.results]

    def outside(self) -> Any:
        """What is built inside runs once, ahead of the loop."""
        if not self.is_open:
            raise ValueError("inputs and memories belong inside the block of their RNN")
        return self.loop.outside()

    def next_state(self, update: paddle.Tensor) -> paddle.Tensor:
        return update

    def step_result(self, output: paddle.Tensor) -> paddle.Tensor:
        return output

    def whole_result(self, collected: paddle.Tensor) -> paddle.Tensor:
        return collected

    def update_memory(self, ex_mem: Any = None, new_mem: Any = None, *, mem: Any = None, var: Any = None) -> None:
        memory, update = (mem if ex_mem is None else ex_mem), (var if new_mem is None else new_mem)
        if not any(memory is known for known, _ in self.states):
            raise ValueError("update_memory takes a result of this RNN's memory()")
        self.updates[id(memory)] = update

    def output(self, *outputs: paddle.Tensor) -> None:
        self.outputs += outputs

    def __call__(self) -> Any:
        if not self.results:
            raise ValueError("an RNN has results only after its block, which must name an output")
        return self.results[0] if len(self.results) == 1 else self.results


class TimeMajorSteps(StepBlock):
    """Steps along the first axis of dense inputs, and stacks the outputs along it."""

    loop_class: Any = None

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name)
        self.inputs: list[tuple[Any, Any]] = []

    def step(self) -> Any:
        return self.building(self.loop_class())

    def step_input(self, x: paddle.Tensor) -> paddle.Tensor:
        with self.outside():
            if self.loop.step_count is None:
                self.loop.step_count = paddle.shape(x)[:1].astype("int64")
        self.inputs.append((self.loop.step_of(x), x))
        return self.inputs[-1][0]

    def memory(
        self,
        init: Any = None,
        shape: Any = None,
        batch_ref: Any = None,
        init_value: float = 0.0,
        init_batch_dim_idx: int = 0,
        ref_batch_dim_idx: int = 1,
    ) -> paddle.Tensor:
        with self.outside():
            if init is None:
                if shape is None or batch_ref is None:
                    raise ValueError("a memory needs init, or else shape and batch_ref")
                # For a step input, `ref_batch_dim_idx` counts the axes of the whole sequence.
                whole = next((x for step, x in self.inputs if step is batch_ref), batch_ref)
                sizes = list(shape)
                sizes[init_batch_dim_idx] = paddle.shape(whole)[ref_batch_dim_idx]
                init = paddle.full(sizes, init_value, whole.dtype)
            init = first_state(init)
        state = self.loop.state(init)
        self.states.append((state, state))
        return state

    def step_output(self, o: paddle.Tensor) -> None:
        self.output(o)

    def whole_result(self, collected: paddle.Tensor) -> paddle.Tensor:
        return with_declared_length(collected, self.inputs[0][1].shape[0])


class RaggedSteps(StepBlock):
    """Steps through LoD sequences. A step has a row for each sequence that has not ended, the longest first."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name)
        self.order: Any = None  # The numbers of the sequences, the longest first.

    def running_rows(self, x: paddle.Tensor) -> paddle.Tensor:
        raise NotImplementedError

    def check_has_input(self) -> None:
        if self.order is None:
            raise ValueError("call step_input before memory and static_input")

    def memory(
        self,
        init: Any = None,
        shape: Any = None,
        value: float = 0.0,
        need_reorder: bool = False,
        dtype: Any = "float32",
    ) -> paddle.Tensor:
        self.check_has_input()
        with self.outside():
            if init is None:
                init = paddle.full([paddle.shape(self.order)[0], *shape], value, dtype)
            elif need_reorder:
                init = paddle.gather(init, self.order)
            init = first_state(init)
        state = self.loop.state(init)
        self.states.append((self.running_rows(state), state))
        return self.states[-1][0]
