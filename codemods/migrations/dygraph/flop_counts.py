"""`paddle.flops` keeps its name, and fails beside the NumPy that the targets install."""

from ..engine import DYGRAPH, Script, api, in_second_series

_COUNTING = """
def count_tanh(layer, inputs, output):
    layer.total_ops += 7
nn = paddle.nn
net = nn.Sequential(nn.Conv2D(1, 2, 3), nn.BatchNorm2D(2), nn.Tanh(), nn.Flatten(), nn.Linear(8, 3))
result = [paddle.flops(net, [1, 1, 4, 4]), paddle.flops(net, [2, 1, 4, 4], custom_ops={nn.Tanh: count_tanh})]
result.append(len(net.state_dict()))
"""

api(
    "paddle.flops(net, input_size, custom_ops=None, print_detail=False)",
    "support.count_flops",
    Script(_COUNTING, reference="2.4.2"),
    when=in_second_series,
    modes=DYGRAPH,
)
