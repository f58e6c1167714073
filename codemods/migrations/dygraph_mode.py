from .engine import api

api("dygraph.guard", "paddle.base.dygraph.guard")
api("dygraph.Layer", "paddle.nn.Layer")
api("dygraph.to_variable", "paddle.to_tensor(value)")
api("dygraph.Linear", "paddle.nn.Linear(input_dim, output_dim, weight_attr=param_attr, bias_attr=bias_attr)")
