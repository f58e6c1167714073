"""Gradients in dygraph mode: 1.8.5 overwrote those that a `backward()` reached, and modern Paddle adds to them."""

import ast

from ....analysis.program.calls import is_tensor_backward
from ....analysis.program.uses import statements_around
from ....analysis.usage.gradient_reads import may_read_sums, tensors_read_after
from ....analysis.usage.methods import method_owner
from ....analysis.values import Kind
from ..engine import Call, Decline, method
from ..training.examples import dygraph_run
from ..training.optimizer_forms import overwrites_gradients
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
    if not is_tensor_backward(module, node) or call.mode == "static":
        return None
    if method_owner(module, node) == "project" or call.value("self").likely.is_a(Kind.OPTIMIZER):
        return None
    reads_gradients = bool(tensors_read_after(module, node)) or may_read_sums(module, node)
    if reads_gradients and overwrites_gradients(call):
        _keep_read_gradients(call)
    strategy = call["backward_strategy"]
    is_by_keyword = isinstance(module.parent(strategy or node), ast.keyword)
    if not strategy or not (is_by_keyword or call.value("backward_strategy").seems(Kind.STRATEGY)):
        return None
    call.ignore("backward_strategy")
    return "self.backward()" if call.is_default("retain_graph") else "self.backward(retain_graph=retain_graph)"


def _keep_read_gradients(call: Call) -> None:
    """Before the pass, reset each tensor whose gradient is read after it."""
    module = call.module
    tensors = tensors_read_after(module, call.node)
    if may_read_sums(module, call.node):
        raise Decline(
            "1.8.5 overwrote gradients, and modern Paddle adds to them. This code reads them and has no optimizer: "
            "call `clear_gradients()` on the model before this line."
        )
    # An earlier migration left its resets right before the pass.
    before = statements_around(module, module.statement(call.node), range(-len(tensors), 0))
    resets = (line.value for line in before if isinstance(line, ast.Expr) and isinstance(line.value, ast.Call))
    standing = [ast.unparse(reset.args[0]) for reset in resets if call.is_helper_call(reset, "fresh_gradient")]
    for index, tensor in enumerate(tensors):
        if tensor.id not in standing:
            call.bind(**{f"read_{index}": tensor})
            call.before(f"support.fresh_gradient(read_{index})")
