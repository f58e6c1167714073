"""The most used tensor operations."""

from .engine import api

api("layers.reshape", "paddle.reshape(x, shape, name=name)", "layers.reshape(x, [-1, 3])", drop="inplace")
api("layers.concat", "paddle.concat(input, axis=axis, name=name)", "layers.concat([x, y], 1)")
api("layers.cast", "paddle.cast", "layers.cast(a, 'float32')")
api("layers.transpose", "paddle.transpose", "layers.transpose(x, [1, 0])")
api("layers.mean", "paddle.mean(x, name=name).reshape([1])", "layers.mean(x)")
for _name in ("sum", "mean"):
    api(
        f"layers.reduce_{_name}",
        f"paddle.{_name}(input).reshape([1]) if dim is None else paddle.{_name}(input, axis=dim, keepdim=keep_dim)",
        f"layers.reduce_{_name}(x)",
    )
api("layers.assign", "paddle.assign(input, output=output)", "layers.assign(x)")
api("layers.fill_constant", "paddle.full(shape, value, dtype)", "layers.fill_constant([2], 'int64', 1)")
api("layers.softmax", "F.softmax(input, axis=axis, name=name)", "layers.softmax(x)", drop="use_cudnn")
api("layers.matmul", "paddle.matmul(x, y, transpose_x=transpose_x, transpose_y=transpose_y)", "layers.matmul(x, w)")
api("layers.elementwise_add", "paddle.add(x, y)", "layers.elementwise_add(x, y)")
api("layers.elementwise_mul", "paddle.multiply(x, y)", "layers.elementwise_mul(x, y)")
api("layers.less_than", "paddle.less_than(x, y) if cond is None else paddle.assign(x < y, cond)", "layers.less_than(x, y)")
api("layers.square_error_cost", "F.square_error_cost", "layers.square_error_cost(x, y)")
api("layers.square", "paddle.square", "layers.square(x)")
api("layers.tanh", "paddle.tanh", "layers.tanh(x)")
api("layers.sigmoid", "F.sigmoid", "layers.sigmoid(x)")
api(
    "layers.cross_entropy",
    "F.cross_entropy(input, label, soft_label=soft_label, ignore_index=ignore_index, reduction='none', use_softmax=False)",
    "layers.cross_entropy(prob, label)",
)
api("layers.softmax_with_cross_entropy", "F.softmax_with_cross_entropy", "layers.softmax_with_cross_entropy(x, label)")
api("layers.accuracy", "paddle.metric.accuracy(input, label, k=k).reshape([1])", "layers.accuracy(x, label)")
