"""Evaluates one example inside a Paddle runtime, 1.6.1 or later."""

import importlib

import numpy as np
import paddle
from inputs import make_input, make_parameter

IS_FLUID = not hasattr(paddle, "base")
STARTS_IN_DYGRAPH = not paddle.__version__.startswith(("1.", "2.0.0"))
base = importlib.import_module("paddle.fluid" if IS_FLUID else "paddle.base")
static = base if IS_FLUID else paddle.static
ops = base.layers if IS_FLUID else paddle
total = base.layers.reduce_sum if IS_FLUID else paddle.sum
GRAPH_TENSORS = (static.Variable, *([paddle.pir.Value] if paddle.__version__.startswith("3.") else []))
# Paddle 3.3.1 can crash in a loop's backward pass if the cycle collector frees an earlier example's program meanwhile.
KEPT_PROGRAMS = []


def plain(value):
    """A result as JSON: arrays keep their shape and dtype."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if hasattr(value, "set_lod") and any(len(offsets) > 1 for offsets in value.lod()):
        return {**plain(np.array(value)), "lod": value.lod()}
    if hasattr(value, "numpy") or hasattr(value, "__array__"):
        array = value.numpy() if hasattr(value, "numpy") else np.array(value)
        return {"shape": list(array.shape), "dtype": str(array.dtype), "values": array.ravel().tolist()}
    return value if value is None or isinstance(value, (bool, int, float, str)) else repr(value)


def leaves(nest):
    if isinstance(nest, (list, tuple, dict)):
        return [leaf for item in (nest.values() if isinstance(nest, dict) else nest) for leaf in leaves(item)]
    return [nest]


def refill(nest, values):
    if isinstance(nest, dict):
        return {key: refill(item, values) for key, item in nest.items()}
    return [refill(item, values) for item in nest] if isinstance(nest, (list, tuple)) else values.get(id(nest), nest)


def is_float(tensor):
    return any(mark in str(tensor.dtype).lower() for mark in ("fp32", "fp64", "float32", "float64"))


def loss_of(tensors):
    """A loss whose gradient differs for every output element; None when no output takes a gradient."""
    terms = [total(ops.sin(ops.cast(t, "float32") + 0.3)) for t in tensors if is_float(t) and not t.stop_gradient]
    return sum(terms[1:], terms[0]) if terms else None


def run_static(case, inputs, wants_gradients):
    if STARTS_IN_DYGRAPH:
        paddle.enable_static()
    main, startup, place = static.Program(), static.Program(), base.CPUPlace()
    KEPT_PROGRAMS.append(main)
    with static.program_guard(main, startup), base.unique_name.guard(), static.scope_guard(base.core.Scope()):
        tensors, feed = {}, {}
        for name, specification in inputs.items():
            array, shape, lod = make_input(name, specification)
            tensors[name] = static.data(name, shape, str(array.dtype), lod_level=len(lod or ()))
            if lod and not isinstance(tensors[name], static.Variable):  # As the helper `lod_input` does.
                tensors[name].get_defining_op().set_int_attr("lod_level", len(lod))
            tensors[name].stop_gradient = not is_float(tensors[name])
            feed[name] = base.create_lod_tensor(array, lod, place) if lod else array
        result = case(**tensors)
        outputs = [leaf for leaf in leaves(result) if isinstance(leaf, GRAPH_TENSORS)]
        parameters = {parameter.name: parameter for parameter in main.global_block().all_parameters()}
        gradients = _static_gradients(outputs, {**tensors, **parameters}) if wants_gradients else {}
        executor = static.Executor(place)
        executor.run(startup)
        stored = {name: static.global_scope().find_var(name).get_tensor() for name in parameters}
        initial = {name: np.array(tensor) for name, tensor in stored.items()}
        for name, tensor in stored.items():
            tensor.set(make_parameter(name, initial[name]), place)
        wanted = outputs + list(gradients.values())
        fetched = executor.run(main, feed=feed, fetch_list=wanted, return_numpy=False) if wanted else []
        return {
            "result": plain(refill(result, dict(zip(map(id, outputs), fetched)))),
            "gradients": {name: plain(np.array(value)) for name, value in zip(gradients, fetched[len(outputs) :])},
            "initial": plain(initial),
            "parameters": plain({name: np.array(tensor) for name, tensor in stored.items()}),
        }


def _static_gradients(outputs, sources):
    loss = loss_of(outputs)
    sources = {name: tensor for name, tensor in sources.items() if not tensor.stop_gradient}
    if loss is None or not sources:
        return {}
    if not isinstance(loss, static.Variable):
        found = dict(zip(sources, static.gradients([loss], list(sources.values()))))
    else:
        if not _depends_on(loss, sources):
            return {}
        base.backward.append_backward(loss)
        found = {name: loss.block.vars.get(tensor.name + "@GRAD") for name, tensor in sources.items()}
        written = {name for op in loss.block.ops for name in op.output_arg_names}
        found = {name: grad for name, grad in found.items() if grad is not None and grad.name in written}
    dense = {name: grad for name, grad in found.items() if grad is not None}
    return {name: grad for name, grad in dense.items() if "SELECTED_ROWS" not in str(getattr(grad, "type", ""))}


def _depends_on(loss, sources):
    reached = {tensor.name for tensor in sources.values()}
    for op in loss.block.ops:
        if reached.intersection(op.input_arg_names) and op.type != "shape" and not op.type.endswith("batch_size_like"):
            reached.update(op.output_arg_names)
    return loss.name in reached


def run_dygraph(case, inputs, wants_gradients):
    created, initial = [], {}
    helper = base.layer_helper_base.LayerHelperBase
    create = helper.create_parameter

    def create_with_known_values(*args, **kwargs):
        parameter = create(*args, **kwargs)
        if parameter is not None:
            created.append(parameter)
            initial[parameter.name] = parameter.numpy().copy()
            parameter.set_value(make_parameter(parameter.name, initial[parameter.name]))
        return parameter

    helper.create_parameter = create_with_known_values
    try:
        with base.dygraph.guard(base.CPUPlace()), base.unique_name.guard():
            if IS_FLUID:
                base.framework._dygraph_tracer().train_mode()
            convert = base.dygraph.to_variable if IS_FLUID else paddle.to_tensor
            tensors = {name: convert(make_input(name, specification)[0]) for name, specification in inputs.items()}
            for tensor in tensors.values():
                tensor.stop_gradient = not is_float(tensor)
            result = case(**tensors)
            values = plain(result)
            loss = loss_of([leaf for leaf in leaves(result) if hasattr(leaf, "stop_gradient")])
            parameters = {parameter.name: parameter for parameter in created}
            gradients = {}
            if wants_gradients and loss is not None:
                loss.backward()
                gradients = {name: _gradient(tensor) for name, tensor in {**tensors, **parameters}.items()}
            return {
                "result": values,
                "gradients": {name: plain(grad) for name, grad in gradients.items() if isinstance(grad, np.ndarray)},
                "initial": plain(initial),
                "parameters": plain(parameters),
            }
    finally:
        helper.create_parameter = create


def _gradient(tensor):
    if not IS_FLUID:
        return None if tensor.grad is None or tensor.grad.is_selected_rows() else tensor.grad.numpy()
    stored = getattr(tensor, "_ivar", tensor)._grad_ivar()  # 1.6 wrapped its tensors.
    is_dense = stored is not None and "SELECTED_ROWS" not in str(getattr(stored, "type", ""))
    return tensor.gradient() if is_dense and stored.value().get_tensor()._is_initialized() else None
