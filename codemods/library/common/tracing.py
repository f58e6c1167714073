"""Turning a dygraph layer into a program, to run or to export."""

from __future__ import annotations

import warnings
from typing import Any

import paddle


class ListCaller(paddle.nn.Layer):  # type: ignore[misc]
    """Calls a layer, hooks and all, with a list of inputs."""

    def __init__(self, layer: paddle.nn.Layer) -> None:
        super().__init__()
        self.layer, self.training = layer, layer.training

    def forward(self, inputs: list[Any]) -> Any:
        return self.layer(*inputs)


class UnconvertedCaller(ListCaller):
    """The same, with the layer's code run as it is written."""

    def forward(self, inputs: list[Any]) -> Any:
        return self.call_layer(inputs)

    @paddle.jit.not_to_static  # type: ignore[untyped-decorator]
    def call_layer(self, inputs: list[Any]) -> Any:
        return self.layer(*inputs)


def converted_program(caller: ListCaller, specs: list[Any]) -> Any:
    """The graph that this caller builds for such inputs."""
    caller = paddle.jit.to_static(caller, input_spec=[specs], full_graph=True)
    forward: Any = caller.forward
    try:
        return forward.concrete_program
    finally:
        forward.rollback()  # The layer gets its own `forward` methods back.


class LayerProgram:
    """A layer as a static program, in the mode that it had then. The program shares the layer's weights."""

    executor_class = paddle.static.Executor

    def __init__(self, layer: paddle.nn.Layer, inputs: list[Any]) -> None:
        specs = [
            paddle.static.InputSpec([None, *x.shape[1:]] if x.ndim else [], x.dtype, f"feed_{number}")
            for number, x in enumerate(inputs)
        ]
        try:
            converted = converted_program(ListCaller(layer), specs)
        except Exception as error:  # The converter compiles the source anew, and runs its decorators again.
            converted = converted_program(UnconvertedCaller(layer), specs)
            warnings.warn(
                f"{type(layer).__name__} could not be converted ({type(error).__name__}) and was traced as it is "
                "written. If it branches on the value of a tensor, check the program's results.",
                stacklevel=3,
            )
        with paddle.base.framework._dygraph_guard(None):
            self.program = converted.main_program if layer.training else self.for_test(converted.main_program)
        self.scope = paddle.base.core.Scope()
        self.feed_names = [spec.name for spec in specs]
        self.targets = paddle.utils.flatten(converted.outputs)
        self.executor = self.executor_class(paddle.base.framework._current_expected_place())
        for name, tensor in self.named_weights(converted.parameters):
            self.scope.var(name).get_tensor()._share_data_with(tensor.get_tensor())

    def for_test(self, program: Any) -> Any:
        return program.clone(for_test=True)

    def named_weights(self, parameters: Any) -> list[tuple[str, Any]]:
        return [(tensor.name, tensor) for tensor in parameters]

    def save(self, dirname: str, feed_names: list[str], targets: list[Any]) -> None:
        raise NotImplementedError

    @classmethod
    def trace(cls, layer: paddle.nn.Layer, inputs: Any) -> tuple[Any, Any]:
        """What the layer gives for these inputs, and the layer as a program."""
        inputs = list(inputs) if isinstance(inputs, (list, tuple)) else [inputs]
        return layer(*inputs), cls(layer, inputs)

    def set_strategy(self, build_strategy: Any = None, exec_strategy: Any = None) -> None:
        """The strategies changed speed and memory, and no result."""

    def __call__(self, inputs: Any) -> Any:
        if len(inputs) != len(self.feed_names):
            raise ValueError(f"the layer was traced with {len(self.feed_names)} inputs, and got {len(inputs)}")
        feed = {name: x.numpy() if paddle.is_tensor(x) else x for name, x in zip(self.feed_names, inputs)}
        with paddle.base.framework._dygraph_guard(None), paddle.static.scope_guard(self.scope):
            return self.executor.run(self.program, feed, self.targets)

    def save_inference_model(self, dirname: str, feed: Any = None, fetch: Any = None) -> None:
        """`feed` and `fetch` hold the positions of the inputs and outputs to keep."""
        names = self.feed_names if feed is None else [self.feed_names[position] for position in feed]
        targets = self.targets if fetch is None else [self.targets[position] for position in fetch]
        with paddle.base.framework._dygraph_guard(None), paddle.static.scope_guard(self.scope):
            self.save(dirname, names, targets)
