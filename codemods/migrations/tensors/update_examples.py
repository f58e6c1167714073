"""Examples in which a value is kept while a parameter is updated."""

from ..engine import DYGRAPH, Example

_UPDATE = """
net = fluid.dygraph.Linear(6, 3)
{}
layers.mean(layers.square(net(x))).backward()
fluid.optimizer.SGD(0.5, parameter_list=net.parameters()).minimize(x)
kept, net.weight
"""


def across_update(setup: str, reference: str = "1.8.5") -> Example:
    """An example whose `setup` takes `kept` from the Linear `net`, which is then trained for a step."""
    return Example(_UPDATE.format(setup), modes=DYGRAPH, gradients=False, reference=reference)
