from .engine import api

api("dygraph.guard", "paddle.base.dygraph.guard")
api("dygraph.Layer", "paddle.nn.Layer")
api("dygraph.to_variable", "paddle.to_tensor(value)")
api("dygraph.Linear", "paddle.nn.Linear(input_dim, output_dim, weight_attr=param_attr, bias_attr=bias_attr)")
_C = "parameters=parameter_list, weight_decay=regularization, grad_clip=grad_clip, name=name"
api("optimizer.SGD", f"paddle.optimizer.SGD(learning_rate=learning_rate, {_C})")
api(
    "optimizer.Momentum",
    f"paddle.optimizer.Momentum(learning_rate=learning_rate, momentum=momentum, use_nesterov=use_nesterov, {_C})",
)
api(
    "optimizer.Adam",
    f"paddle.optimizer.Adam(learning_rate=learning_rate, beta1=beta1, beta2=beta2, epsilon=epsilon, {_C})",
)
