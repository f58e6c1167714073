"""Static graphs that 2.x code spelled `paddle.static`. The engine gives most such names their fluid twin's form."""

from ..engine import STATIC, Call, Script, api, in_second_series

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
    when=in_second_series,
    modes=STATIC,
)

_EXPORT = """
paddle.enable_static()
x, y = paddle.static.data("x", [None, 3]), paddle.static.data("y", [None, 2])
hidden = paddle.static.nn.fc(x, 2, weight_attr=paddle.ParamAttr("w", paddle.nn.initializer.Constant(0.1)))
out = paddle.static.nn.batch_norm(hidden)
test = paddle.static.default_main_program().clone(for_test=True)
paddle.optimizer.SGD(0.5).minimize(paddle.mean((out - y) * (out - y)))
exe = paddle.static.Executor(paddle.CPUPlace())
exe.run(paddle.static.default_startup_program())
rows = np.sin(np.arange(12, dtype="float32")).reshape(4, 3)
exe.run(feed={"x": rows, "y": rows[:, :2].copy()})
paddle.static.save_inference_model("out/whole", [x], [out], exe)
paddle.static.save_inference_model("out/test", x, [out, hidden], exe, program=test)
"""
_IMPORT = """
paddle.enable_static()
exe, result = paddle.static.Executor(paddle.CPUPlace()), []
for program, names, targets in (
    paddle.static.load_inference_model("out/whole", exe),
    paddle.static.load_inference_model("out", exe, model_filename="test.pdmodel", params_filename="test.pdiparams"),
):
    result += [names, exe.run(program, {"x": np.eye(3, dtype="float32")}, targets)]
"""


def _save_on_3(call: Call) -> str:
    """A helper that saves in evaluation mode, and finds a clone's variables."""
    call.note("Paddle 3 writes a `.json` file in place of the `.pdmodel`.")
    return "support.save_at_prefix(path_prefix, feed_vars, fetch_vars, executor, program=program)"


api(
    "paddle.static.save_inference_model(path_prefix, feed_vars, fetch_vars, executor, program=None, clip_extra=True)",
    "paddle.static.save_inference_model",
    Script(_EXPORT + _IMPORT, reference="2.4.2"),
    on3=_save_on_3,
    drop="clip_extra",
    when=in_second_series,
)
api(
    "paddle.static.load_inference_model(path_prefix, executor, model_filename=None, params_filename=None)",
    "paddle.static.load_inference_model",
    Script(_IMPORT, prepare=_EXPORT, reference="2.4.2"),
    on3="support.load_from_prefix",
    when=in_second_series,
)
