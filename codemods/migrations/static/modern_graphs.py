"""Static graphs that 2.x code spelled `paddle.static`. The engine gives most such names their fluid twin's form."""

from ..engine import STATIC, Script, api

_TIED_TRAINING = """
paddle.enable_static()
def attr(name):
    return paddle.ParamAttr(name, paddle.nn.initializer.Constant(0.1))

nn = paddle.static.nn
image, ids = paddle.static.data("image", [None, 1, 4, 4]), paddle.static.data("ids", [None], "int64")
h = nn.batch_norm(nn.conv2d(image, 2, 3, param_attr=attr("filter"), bias_attr=False), act="relu")
h = nn.fc(h, 3, weight_attr=attr("first")) + nn.embedding(ids, [4, 3], param_attr=attr("table"))
for _ in range(2):
    h = nn.fc(x=h, size=3, weight_attr=attr("tied"), activation="tanh")
loss = paddle.mean(h * h)
test = paddle.static.default_main_program().clone(for_test=True)
paddle.optimizer.SGD(0.5).minimize(loss)
exe = paddle.static.Executor(paddle.CPUPlace())
exe.run(paddle.static.default_startup_program())
feed = {"image": np.sin(np.arange(32, dtype="float32")).reshape(2, 1, 4, 4), "ids": np.int64([1, 3])}
result = [exe.run(feed=feed, fetch_list=[h.name]) for _ in range(3)] + exe.run(test, feed, [h])
"""

api(
    "paddle.static.nn.fc(x, size, num_flatten_dims=1, weight_attr=None, bias_attr=None, activation=None, name=None)",
    "paddle.static.nn.fc",
    Script(_TIED_TRAINING, reference="2.4.2"),
    on3="support.fc(x, size, num_flatten_dims=num_flatten_dims, param_attr=weight_attr, bias_attr=bias_attr,"
    " act=activation, name=name)",
    when=lambda dialect: dialect.has_modern_names,
    modes=STATIC,
)
