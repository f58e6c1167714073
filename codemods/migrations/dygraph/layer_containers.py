"""Layers that hold other layers, or parameters."""

from ..engine import api
from .examples import eager, layer_run

api(
    "dygraph.Sequential",
    "paddle.nn.Sequential",
    layer_run("Sequential(fluid.dygraph.Linear(6, 3, act='relu'), fluid.dygraph.Linear(3, 2))"),
    eager("fluid.dygraph.Sequential(('first', fluid.dygraph.Linear(6, 3)))['first'](x)"),
)
api("dygraph.LayerList", "paddle.nn.LayerList", eager("fluid.dygraph.LayerList([fluid.dygraph.Linear(6, 3)])[0](x)"))
api(
    "dygraph.ParameterList",
    "paddle.nn.ParameterList",
    eager("fluid.dygraph.ParameterList(fluid.dygraph.Linear(6, 3).parameters())[1] * 2"),
)
