"""Gradients in dygraph mode: 1.8.5 overwrote those that a `backward()` reached, and modern Paddle adds to them."""

import ast
from bisect import bisect_left
from collections import defaultdict

from ....analysis.origins import makers
from ....analysis.program.module import Module, per_module
from ....analysis.program.outline import reachable_outlines
from ....analysis.program.reaching import reaching_bindings
from ....analysis.program.scopes import Scope, position
from ..engine import Call, Decline, method
from ..training.examples import dygraph_run
from ..training.gradient_clearing import CLEARING_METHODS
from ..training.modes import training_mode
from ..training.receivers import (
    is_optimizer,
    is_tensor_backward,
    method_calls,
    method_owner,
    receiver_of,
    tensor_backward_calls,
)
from .examples import eager

_WITHOUT_CLEARING = """
net = fluid.dygraph.Linear(6, 2)
table = fluid.dygraph.Embedding([10, 6], is_sparse=True)
optimizer = fluid.optimizer.SGD(0.1, net.parameters() + table.parameters())
for _ in range(3):
    loss = layers.reduce_mean(net(x) * net(y)) + layers.reduce_mean(net(table(ids)))
    loss.backward()
    optimizer.minimize(loss)
net.weight.gradient()
"""
_ADVERSARIES = """
maker, critic = fluid.dygraph.Linear(6, 6), fluid.dygraph.Linear(6, 1)
maker_optimizer = fluid.optimizer.SGD(0.1, maker.parameters())
critic_optimizer = fluid.optimizer.SGD(0.1, critic.parameters())
for _ in range(3):
    layers.reduce_mean(critic(y)).backward()
    loss = layers.reduce_mean(critic(maker(x)))
    loss.backward()
    critic_optimizer.minimize(loss)
    critic.clear_gradients()
    loss = layers.reduce_mean(critic(maker(x))) * -1.0
    loss.backward()
    maker_optimizer.minimize(loss)
    maker.clear_gradients()
critic.weight.gradient()
"""
_INPUT_GRADIENTS = """
net, seen = fluid.dygraph.Linear(6, 2), []
for scale in (2.0, 3.0):
    hidden = net(x)
    layers.reduce_sum(hidden * hidden * scale).backward()
    seen += [x.gradient(), hidden.gradient()]
seen
"""
_BY_HAND = """
net = fluid.dygraph.Linear(6, 2)
for _ in range(2):
    layers.reduce_sum(net(x)).backward()
    for weight in net.parameters():
        weight.set_value(weight.numpy() - 0.1 * weight.gradient())
net.weight.numpy()
"""
_WITH_STRATEGY = """
strategy = fluid.dygraph.BackwardStrategy()
strategy.sort_sum_gradient = True
net = fluid.dygraph.Linear(6, 2)
layers.reduce_sum(net(x)).backward(strategy, True)
net.weight.gradient()
"""


@method(
    "dygraph.VarBase.backward(backward_strategy=None, retain_graph=False)",
    eager(_WITHOUT_CLEARING, gradients=False),
    eager(_ADVERSARIES, gradients=False),
    eager(_INPUT_GRADIENTS, gradients=False),
    eager(_BY_HAND, gradients=False, left_on=("2.6", "3")),
    eager(_WITH_STRATEGY, gradients=False),
    dygraph_run("optimizer = fluid.optimizer.Momentum(0.1, 0.9, weights)", "optimizer.clear_gradients()"),
)
def backward(call: Call) -> str | None:
    """Drops the `BackwardStrategy`, and makes tensors whose `.gradient()` is read hold that of this pass alone.

    Parameters are seen to where their optimizer is made: unless the code plainly clears their gradients around every
    pass, a helper makes each pass overwrite them.
    """
    module, node = call.module, call.node
    if not is_tensor_backward(module, node) or training_mode(call) == "static":
        return None
    if method_owner(module, node) == "project" or is_optimizer(module, receiver_of(node)):
        return None
    _keep_read_gradients(call)
    strategy = call["backward_strategy"]
    if not strategy or not _is_strategy(call, strategy):
        return None
    call.ignore("backward_strategy")
    return "self.backward()" if call.is_default("retain_graph") else "self.backward(retain_graph=retain_graph)"


def _is_strategy(call: Call, node: ast.expr) -> bool:
    is_named = isinstance(call.module.parent(node), ast.keyword) or "strategy" in ast.unparse(node).lower()
    return is_named or "fluid.dygraph.BackwardStrategy" in makers(call.module, node)


def _keep_read_gradients(call: Call) -> None:
    """Before the pass, reset each tensor whose gradient is read after it."""
    module = call.module
    tensors = _tensors_read_after_each_pass(module).get(call.node, {})
    if not _read_names(module).issubset(tensors) and _may_add_up_unseen(module):
        raise Decline(
            "1.8.5 overwrote gradients, and modern Paddle adds to them. This code reads them and has no optimizer: "
            "call `clear_gradients()` on the model before this line."
        )
    # An earlier migration left its resets right before the pass.
    standing = [ast.unparse(line) for line in _statements_before(module, call.node, len(tensors))]
    for index, tensor in enumerate(tensors.values()):
        if not any(line.endswith(f"fresh_gradient({tensor.id})") for line in standing):
            call.bind(**{f"read_{index}": tensor})
            call.before(f"support.fresh_gradient(read_{index})")


def _statements_before(module: Module, node: ast.AST, count: int) -> list[ast.stmt]:
    statement = module.statement(node)
    block = module.block(statement)
    place = bisect_left(block, position(statement), key=position)
    return block[max(place - count, 0) : place]


def _read_tensors(module: Module) -> list[ast.expr]:
    """The `x` of each `x.gradient()`."""
    return [receiver_of(read) for read in method_calls(module, "gradient") if not read.args]


@per_module
def _read_names(module: Module) -> set[str]:
    return {ast.unparse(tensor) for tensor in _read_tensors(module)}


@per_module
def _tensors_read_after_each_pass(module: Module) -> dict[ast.AST, dict[str, ast.Name]]:
    """For each pass, by name, the variables that exist before it and whose gradient is read before the next."""
    passes = set(tensor_backward_calls(module))
    latest: dict[Scope, ast.expr] = {}
    tensors: dict[ast.AST, dict[str, ast.Name]] = defaultdict(dict)
    for node in sorted([*passes, *_read_tensors(module)], key=position):
        scope = module.scope(node)
        if node in passes:
            latest[scope] = node
        elif isinstance(node, ast.Name) and scope in latest:
            start = position(module.statement(latest[scope]))
            if all(position(binding) < start for binding in reaching_bindings(module, node)):
                tensors[latest[scope]][node.id] = node
    return tensors


@per_module
def _may_add_up_unseen(module: Module) -> bool:
    """Whether passes may repeat while nothing clears the gradients, and no optimizer is there to overwrite them."""
    first, *others = tensor_backward_calls(module)
    may_repeat = others or any(isinstance(ancestor, ast.For | ast.While) for ancestor in module.ancestors(first))
    if not may_repeat or method_calls(module, "minimize", "clear_gradient", *CLEARING_METHODS):
        return False
    used = (name for outline in reachable_outlines(module) for name in outline.fluid_names)
    return not any(name.startswith("fluid.optimizer.") for name in used)
