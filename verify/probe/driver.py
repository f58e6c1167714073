"""Trains a function or a layer that has no script of its own, on made-up inputs."""

from __future__ import annotations

import inspect
import re
from typing import Any

import numpy as np

from .dygraph.tensors import leaves
from .paddle_names import (
    IS_FLUID,
    IS_OLD_FLUID,
    Layer,
    base,
    core,
    dtype_name,
    in_dygraph,
    ops,
    paddle,
    static,
    to_tensor,
)
from .parameters import Parameters
from .session import Session
from .synthetic import made_up, seed_for

_RATE = 0.01


class Unusable(Exception):
    """The callable cannot be found, or cannot be called as asked."""


#: What only a static graph takes from fluid, or once it is migrated, from its support module.
_STATIC_LAYERS = re.compile(r"static_support|(_support\w*|\blayers)\.(fc|conv\w+|embedding|\w+_norm|input_data)\(")


def train_callable(session: Session, namespace: dict[str, Any], source: str) -> None:
    expression, parameters = session.plan.callable or "", session.parameters
    root = expression.partition("(")[0].partition(".")[0]
    if root not in namespace:
        raise Unusable(f"the file defines no {root!r}")
    session.note("The callable ran on made-up inputs, under a loss and an SGD optimizer that unfluid supplied.")
    if _is_dygraph_code(namespace[root], source):
        with base.dygraph.guard(core.CPUPlace()):
            _train_dygraph(session, parameters, _resolve(expression, namespace))
    else:
        _train_static(session, parameters, expression, namespace)


def _is_dygraph_code(root: Any, source: str) -> bool:
    """A layer is; for a function, the words in its file have to tell."""
    if issubclass(root if inspect.isclass(root) else type(root), Layer):
        return True
    if IS_OLD_FLUID:
        return in_dygraph() or ("dygraph" in source and ".data(" not in source)
    return in_dygraph() and ".static" not in source and not _STATIC_LAYERS.search(source)


def _resolve(expression: str, namespace: dict[str, Any]) -> Any:
    """`Net` and `Net.method` mean an instance made without arguments; `Net(3).method` spells them out."""
    owner, _, method = expression.rpartition(".")
    try:
        if method.isidentifier() and owner and "(" not in owner and inspect.isclass(eval(owner, namespace)):
            needs_no_instance = isinstance(
                inspect.getattr_static(eval(owner, namespace), method), (staticmethod, classmethod)
            )
            expression = expression if needs_no_instance else f"{owner}().{method}"
        found = eval(expression, namespace)
        found = found() if inspect.isclass(found) else found
    except (TypeError, AttributeError, NameError, SyntaxError) as error:
        raise Unusable(f"{error}; a constructor's arguments can be given, as in 'file.py:Net(3, 10)'") from error
    if not callable(found):
        found = getattr(found, "forward", None)
    if found is None:
        raise Unusable(f"{expression} is not callable; name its method, as in 'file.py:Net.build'")
    return found


def _loss(function: Any, inputs: dict[str, Any]) -> Any:
    signature = inspect.signature(function.forward if isinstance(function, Layer) else function)
    by_name = all(name in signature.parameters for name in inputs)
    args, kwargs = ((), inputs) if by_name else (tuple(inputs.values()), {})
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise Unusable(f"{error}; give each with --input, as in 'x=float32[2,3,8,8]'") from error
    outputs = [each for each in leaves(function(*args, **kwargs)) if _is_float_tensor(each)]
    if not outputs:
        raise Unusable("the callable returns no floating-point tensor")
    # Squared too, since the mean of a normalised output has no gradient.
    losses = [ops.mean(output * (output + 1.0)) for output in outputs]
    return sum(losses[1:], losses[0])


def _is_float_tensor(value: Any) -> bool:
    return hasattr(value, "stop_gradient") and dtype_name(value.dtype).startswith("float")


def _through_parameter(session: Session, inputs: dict[str, Any], scale: Any) -> dict[str, Any]:
    session.note("The callable has no parameters, so its floating-point inputs were made to depend on one.")
    return {
        name: value * ops.cast(scale, dtype_name(value.dtype)) if _is_float_tensor(value) else value
        for name, value in inputs.items()
    }


def _unit_scale() -> Any:
    one = base.initializer.Constant(1.0) if IS_FLUID else paddle.nn.initializer.Constant(1.0)
    return ops.create_parameter([1], "float32", attr=base.ParamAttr("input_scale"), default_initializer=one)


def _batch(session: Session, step: int) -> dict[str, Any]:
    inputs = enumerate(session.plan.inputs)
    return {name: made_up(dtype, shape, seed_for(step, index)) for index, (name, dtype, shape) in inputs}


def _train_dygraph(session: Session, parameters: Parameters, function: Any) -> None:
    scale = optimizer = None
    for step in range(session.plan.steps):
        inputs = {name: to_tensor(np.array(array)) for name, array in _batch(session, step).items()}
        loss = _loss(function, inputs if scale is None else _through_parameter(session, inputs, scale))
        if not parameters.by_label:
            scale = _unit_scale()
            loss = _loss(function, _through_parameter(session, inputs, scale))
        trained = [each.tensor for each in parameters.by_label.values() if each.tensor is not None]
        optimizer = optimizer or _dygraph_optimizer(trained)
        loss.backward()
        optimizer.minimize(loss)
        for tensor in trained:
            tensor.clear_gradient()


def _dygraph_optimizer(trained: list[Any]) -> Any:
    if not IS_FLUID:
        return paddle.optimizer.SGD(_RATE, parameters=trained)
    takes_parameters = "parameter_list" in inspect.signature(base.optimizer.SGD).parameters
    return base.optimizer.SGD(_RATE, **({"parameter_list": trained} if takes_parameters else {}))


def _train_static(session: Session, parameters: Parameters, expression: str, namespace: dict[str, Any]) -> None:
    if not IS_OLD_FLUID:
        paddle.enable_static()
    for with_scale in (False, True):
        main, startup = static.Program(), static.Program()
        with static.program_guard(main, startup):
            inputs = {name: static.data(name, shape, dtype) for name, dtype, shape in session.plan.inputs}
            inputs = _through_parameter(session, inputs, _unit_scale()) if with_scale else inputs
            loss = _loss(_resolve(expression, namespace), inputs)
            if parameters.by_label:
                (base if IS_FLUID else paddle).optimizer.SGD(_RATE).minimize(loss)
                break
    executor = base.Executor(core.CPUPlace())
    executor.run(startup)
    for step in range(session.plan.steps):
        executor.run(main, feed=_batch(session, step))
