"""Entering dygraph mode, and its tensors, gradients and devices."""

import ast

from ....analysis.module import Module
from ....analysis.names import qualified_name
from ....analysis.origins import Origin, makers, origins
from ....analysis.scopes import position
from ..engine import Call, Decline, Example, Script, Site, api, manual, mapping, syntax
from ..training.training_examples import eager

_ARRAY_METHODS = frozenset({"numpy", "copy", "ravel"})
_ARRAY_KEEPING_METHODS = frozenset("astype reshape transpose squeeze flatten repeat sum mean clip swapaxes".split())
_DRAWS = frozenset("rand randn randint uniform normal random random_sample permutation".split())
_RETURN_THEIR_ARGUMENT = ("numpy.load", "numpy.random.choice")

api(
    "dygraph.guard",
    "paddle.base.dygraph.guard",
    Script("""
        result = []
        for _ in range(2):
            with fluid.dygraph.guard(fluid.CPUPlace()):
                result += [fluid.in_dygraph_mode(), fluid.dygraph.Linear(2, 3).weight.name]
    """),
)
_SWITCHING = """
fluid.dygraph.enable_{0}({1})
result = [fluid.dygraph.enabled(), fluid.dygraph.to_variable(np.ones(2)).numpy()]
fluid.dygraph.disable_{0}()
result.append(fluid.in_dygraph_mode())
"""


def enable(call: Call) -> str:
    """`paddle.disable_static()`; with a place, a helper that also sets the device."""
    return "paddle.disable_static()" if call.literal("place") is None else "helpers.use_dygraph(place)"


for _name, _place in (("dygraph", "fluid.CPUPlace()"), ("imperative", "")):
    api(f"dygraph.enable_{_name}", enable, Script(_SWITCHING.format(_name, _place)))
    api(f"dygraph.disable_{_name}", "paddle.enable_static", Script(_SWITCHING.format(_name, "")))
api("in_dygraph_mode", "paddle.in_dynamic_mode", "fluid.in_dygraph_mode()")
api("dygraph.enabled", "paddle.in_dynamic_mode", "fluid.dygraph.enabled()")
api("core.VarBase", "paddle.Tensor", eager("isinstance(x, fluid.core.VarBase)"))
api(
    "framework.ParamBase",
    "paddle.base.framework.EagerParamBase",
    eager("isinstance(fluid.dygraph.Linear(2, 3).weight, fluid.framework.ParamBase)"),
)
api("framework.dygraph_only", "paddle.base.framework.dygraph_only", eager("fluid.framework.dygraph_only(lambda: x)()"))
manual(
    "framework._dygraph_tracer",
    "its mode no longer stops gradients or dropout. Use `layer.train()`, `layer.eval()` and `paddle.no_grad()`.",
)


@mapping(
    "dygraph.to_variable",
    eager("fluid.dygraph.to_variable(np.arange(6).reshape(2, 3), 'numbers', zero_copy=False)"),
    eager("fluid.dygraph.to_variable(np.ones(3) * 0.5)"),
    eager("[fluid.dygraph.to_variable(value) * 2 for value in (x, x.astype('float64'), x.numpy())]"),
    drop="name zero_copy",
)
def to_variable(call: Call) -> str:
    """`paddle.to_tensor`, which copies where 1.8.5 shared the array's memory on the CPU. What may already be a tensor
    goes through a helper, because `to_tensor` would cut its gradient."""
    value = call["value"]
    if isinstance(value, ast.Name) and call.literal("zero_copy") is not False and _relies_on_sharing(call, value):
        raise Decline(
            f"on the CPU this tensor shared the memory of `{value.id}`, which is changed later, and `paddle.to_tensor` "
            "copies. Call `paddle.to_tensor` after each change, or once here if the change should not show."
        )
    return "paddle.to_tensor(value)" if value and _is_array(call.module, value) else "helpers.ensure_tensor(value)"


def _relies_on_sharing(call: Call, array: ast.Name) -> bool:
    """Whether the array is written to, and the tensor read after that without being made anew."""
    module, statement = call.module, call.module.parent(call.node)
    if not isinstance(statement, ast.Assign) or not isinstance(tensor := statement.targets[0], ast.Name):
        return False
    block = module.block(statement)
    is_changed = False
    for later in block[block.index(statement) + 1 :]:
        for node in sorted((node for node in ast.walk(later) if isinstance(node, ast.Name)), key=position):
            user = module.parent(node)
            if node.id in (array.id, tensor.id) and not isinstance(node.ctx, ast.Load):
                return False
            if node.id == array.id != tensor.id and isinstance(user, ast.Subscript) and user.value is node:
                is_changed = is_changed or isinstance(user.ctx, ast.Store)
            elif node.id == tensor.id and is_changed:
                return True
    return False


def _is_array(module: Module, node: ast.expr, depth: int = 0) -> bool:
    """Whether it is certainly no tensor."""
    return depth < 8 and all(_makes_array(origin, depth + 1) for origin in origins(module, node))


def _makes_array(origin: Origin, depth: int) -> bool:
    module, node = origin.module, origin.node
    if isinstance(node, ast.BinOp):
        # 1.8.5 could not mix arrays and tensors.
        return _is_array(module, node.left, depth) or _is_array(module, node.right, depth)
    if isinstance(node, ast.Subscript) or (isinstance(node, ast.Attribute) and node.attr == "T"):
        return _is_array(module, node.value, depth)
    if callee := origin.callee:
        return callee.startswith("numpy.") and callee not in _RETURN_THEIR_ARGUMENT
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        name = node.func.attr
        if name in _ARRAY_KEEPING_METHODS or name in _DRAWS:
            return _is_array(module, node.func.value, depth)
        return name in _ARRAY_METHODS
    return False


_WITHOUT_GRADIENTS = """
@fluid.dygraph.no_grad
def doubled(value):
    return value * 2

with fluid.dygraph.no_grad():
    tripled = x * 3
doubled(x) * x + tripled + fluid.dygraph.no_grad(lambda: x * x)()
"""


@mapping("dygraph.no_grad", eager(_WITHOUT_GRADIENTS), as_decorator="paddle.no_grad()")
def no_grad(call: Call) -> str:
    """`paddle.no_grad()`, with its parentheses also as a decorator."""
    if isinstance(call["func"], ast.Lambda):
        return "paddle.no_grad()(func)"
    return "paddle.no_grad() if func is None else paddle.no_grad()(func)"


api(
    "dygraph.base._switch_tracer_mode_guard_(is_train=True)",
    "paddle.set_grad_enabled(is_train)",
    eager("with fluid.dygraph.base._switch_tracer_mode_guard_(is_train=False):\n    tripled = x * 3\ntripled * x"),
)
api(
    "dygraph.grad",
    "paddle.grad(outputs, inputs, grad_outputs=grad_outputs, retain_graph=retain_graph, create_graph=create_graph,"
    " only_inputs=only_inputs, allow_unused=allow_unused, no_grad_vars=no_grad_vars)",
    eager("fluid.dygraph.grad(x * x * y, [x, y], create_graph=True)"),
    eager("fluid.dygraph.grad([x * x], [x, y], [y], allow_unused=True, backward_strategy=None)", gradients=False),
    drop="backward_strategy",
)
api(
    "dygraph.BackwardStrategy()",
    "types.SimpleNamespace()",
    eager("strategy = fluid.dygraph.BackwardStrategy()\nstrategy.sort_sum_gradient = True\nstrategy.sort_sum_gradient"),
    note="it only chose the order in which gradients were summed, and nothing reads it now. It can go.",
)

_IN_PARALLEL = """
strategy = fluid.dygraph.parallel.prepare_context()
net = fluid.dygraph.parallel.DataParallel(fluid.dygraph.Linear(6, 2), strategy)
[net(x), list(net.state_dict())]
"""
api(
    "dygraph.ParallelEnv",
    "paddle.distributed.ParallelEnv",
    Example("env = fluid.dygraph.parallel.Env()\n[env.nranks, env.local_rank]"),
)


@syntax("device-id", [ast.Attribute], lambda node: node.attr == "dev_id", "fluid.dygraph.ParallelEnv().dev_id")
def device_id(site: Site) -> str | None:
    """Reads the launcher's variable where the code may run on a CPU build, whose `ParallelEnv` has no `dev_id`."""
    module, node = site.module, site.node
    assert isinstance(node, ast.Attribute)
    user = module.parent(node)
    if isinstance(user, ast.Call) and qualified_name(module, user.func) == "fluid.CUDAPlace":
        return None
    if isinstance(node.ctx, ast.Load) and makers(module, node.value) == {"fluid.dygraph.ParallelEnv"}:
        return "int(os.getenv('FLAGS_selected_gpus', '0'))"
    return None


api("dygraph.prepare_context", "paddle.distributed.init_parallel_env()", eager(_IN_PARALLEL))
api(
    "dygraph.DataParallel",
    "paddle.DataParallel(layers)",
    eager(_IN_PARALLEL),
    drop="strategy",
    as_class="paddle.DataParallel",
    note="`backward()` now averages the gradients, so `scale_loss` and `apply_collective_grads` do nothing and can go.",
)
manual(
    "dygraph.parallel.ParallelStrategy",
    "the launcher now describes the processes. Call `paddle.distributed.init_parallel_env()`, and start the script "
    "with `python -m paddle.distributed.launch`.",
)

api(
    "dygraph_utils._append_activation_in_dygraph(input, act=None, use_cudnn=None, use_mkldnn=None)",
    "helpers.activate_by_name(input, act)",
    eager("fluid.dygraph_utils._append_activation_in_dygraph(x, 'leaky_relu')"),
    drop="use_cudnn use_mkldnn",
)
api(
    "dygraph_utils._append_bias_in_dygraph(input, bias=None, axis=1)",
    "input if bias is None else input + bias.reshape(bias.shape + [1] * (input.ndim - axis - bias.ndim))",
    eager("fluid.dygraph_utils._append_bias_in_dygraph(seq, v[:5], 1)"),
)
api(
    "dygraph.declarative",
    "paddle.jit.to_static",
    Script("""
        @fluid.dygraph.declarative
        def halved_if_large(value):
            if layers.reduce_mean(value) > 2:
                value = value * 0.5
            return value + 1

        with fluid.dygraph.guard(fluid.CPUPlace()):
            tensors = [fluid.dygraph.to_variable(np.full(3, size, "float32")) for size in (1, 6)]
            result = [halved_if_large(tensor).numpy() for tensor in tensors]
    """),
    note="its arguments must now be tensors, where 1.8.5 also took arrays.",
)
manual("dygraph.dygraph_to_static_func", "decorate with `paddle.jit.to_static`, and call the function in dygraph mode.")
manual(
    "dygraph.ProgramTranslator dygraph.dygraph_to_static",
    "the converter was rewritten. Use `paddle.jit.to_static`, `paddle.jit.enable_to_static` and `paddle.jit.save`.",
)
manual(
    "dygraph.TracedLayer",
    "tracing is gone. Export with `paddle.jit.save(layer, path, input_spec=[...])`, and load with `paddle.jit.load`.",
)
manual("dygraph.StaticModelRunner", "use `paddle.jit.load`, which gives a Layer that runs a saved inference model.")
manual("dygraph.profiler", "use `paddle.profiler.Profiler`.")
manual(
    "dygraph.layer_object_helper",
    "it is an internal of `Layer`. Use `self.create_parameter`, and the functions of `paddle.nn.functional`.",
)
