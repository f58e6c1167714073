"""Static layers with parameters: fully connected layers, embeddings and PReLU."""

from ..engine import STATIC, Call, Example, Script, api, mapping

_ACTIVATIONS = (
    "relu relu6 leaky_relu elu selu gelu swish hard_swish hard_sigmoid sigmoid tanh softmax softplus softsign"
)
_RARE_ACTIVATIONS = "brelu soft_relu stanh logsigmoid tanh_shrink hard_shrink thresholded_relu abs square exp"

api(
    "layers.fc",
    "paddle.static.nn.fc(input, size=size, num_flatten_dims=num_flatten_dims, weight_attr=param_attr,"
    " bias_attr=bias_attr, activation=act, name=name)",
    "layers.fc(img, 5)",
    "layers.fc(seq, 3, 2, 'weight', False, 'tanh')",
    "layers.fc(input=[x, seq], size=4, act='softmax', name='both')",
    "layers.fc([x, y], 4, param_attr=['left', 'right'], bias_attr='shift', num_flatten_dims=-1)",
    "layers.fc(layers.fc(x, 6, param_attr='tied'), 6, param_attr='tied')",
    Example("layers.fc(double, 3)", inputs={"double": "float64[N,6]"}),
    *(
        f"[layers.fc(x * 5, 3, param_attr='w', bias_attr='b', act=act) for act in {names.split()}]"
        for names in (_ACTIVATIONS, _RARE_ACTIVATIONS)
    ),
    Script("""
        def attr(name, **options):
            return fluid.ParamAttr(name, fluid.initializer.Constant(0.3), **options)

        x = fluid.data("x", [None, 3])
        h = layers.fc(x, 3, param_attr=attr("frozen", trainable=False), bias_attr=attr("slow", learning_rate=0.1))
        for _ in range(2):
            h = layers.fc(h, 3, param_attr=attr("tied", regularizer=fluid.regularizer.L2Decay(0.5)), act="tanh")
        fluid.optimizer.Momentum(0.1, 0.9).minimize(layers.reduce_mean(h))
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        for _ in range(3):
            exe.run(feed={"x": np.eye(3, dtype="float32")})
        names = ["frozen", "slow", "tied", "fc_2.b_0"]
        result = [np.array(fluid.global_scope().find_var(name).get_tensor()) for name in names]
    """),
    on3="support.fc",
    modes=STATIC,
)


def _embedding(call: Call, ids: str) -> str:
    shared = "padding_idx=padding_idx, param_attr=param_attr, dtype=dtype"
    if call.target == "2.6":
        flags = "is_sparse=is_sparse, is_distributed=is_distributed"
        return f"paddle.static.nn.embedding({ids}, size=size, {flags}, {shared})"
    call.ignore("is_distributed")  # Only a parameter-server transpiler read it.
    if not call.is_default("is_sparse"):
        call.note(
            "the table's gradient is dense on Paddle 3, which costs time and memory. Momentum and RMSProp now update "
            "the rows that 1.8.5 wrongly skipped on the CPU when a batch's ids were distinct and unsorted."
        )
    return f"support.embedding({ids}, size=size, is_sparse=is_sparse, {shared})"


@mapping(
    "embedding",
    "fluid.embedding(ids, [10, 8])",
    "fluid.embedding(label, (6, 3), padding_idx=-1, param_attr='table', dtype='float64')",
    Example("fluid.embedding(ids, [10, 4], is_sparse=True, padding_idx=0)", gradients=False),
    Script("""
        result, decay = [], fluid.regularizer.L2Decay(0.1)
        lazy = lambda rate: fluid.optimizer.Adam(rate, lazy_mode=True)
        optimizers = fluid.optimizer.SGD, fluid.optimizer.Adam, fluid.optimizer.Adagrad, lazy
        for optimizer, regularizer in zip(optimizers * 2, [None] * 4 + [decay] * 3):
            with fluid.program_guard(fluid.Program(), fluid.Program()), fluid.scope_guard(fluid.Scope()):
                attr = fluid.ParamAttr("table", fluid.initializer.Constant(0.5), regularizer=regularizer)
                ids = fluid.data("ids", [None, 2], "int64")
                rows = [fluid.embedding(ids, [5, 2], is_sparse=True, padding_idx=0, param_attr=attr) for _ in "ab"]
                optimizer(0.1).minimize(layers.reduce_sum(rows[0] * rows[1]))
                exe = fluid.Executor(fluid.CPUPlace())
                exe.run(fluid.default_startup_program())
                for batch in ([[1, 1], [0, 2]], [[2, 3]], [[1, 3]]):
                    exe.run(feed={"ids": np.array(batch, "int64")})
                result.append(np.array(fluid.global_scope().find_var("table").get_tensor()))
    """),
    Script("""
        attr = fluid.ParamAttr("table", fluid.initializer.Constant(0.5))
        rows = fluid.embedding(fluid.data("ids", [None], "int64"), [5, 2], is_sparse=True, param_attr=attr)
        decay = fluid.regularizer.L2Decay(0.1)
        fluid.optimizer.Momentum(0.1, 0.9, regularization=decay).minimize(layers.reduce_sum(rows))
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        exe.run(feed={"ids": np.array([4, 3, 1], "int64")})
        result = np.array(fluid.global_scope().find_var("table").get_tensor())
    """),
    modes=STATIC,
)
def embedding(call: Call) -> str:
    """`paddle.static.nn.embedding`; on Paddle 3, the support module's `embedding`."""
    return _embedding(call, "input")


@mapping(
    "layers.embedding",
    "layers.embedding(label, [6, 8])",
    Example("layers.embedding(tokens, [9, 3], False, False, 2, 'table')", inputs={"tokens": "int64[N,5,1] in 0..9"}),
    modes=STATIC,
)
def embedding_of_column(call: Call) -> str:
    """As `fluid.embedding`, on the ids without their last axis, which is of size 1."""
    return _embedding(call, "paddle.squeeze(input, axis=-1)")


api(
    "layers.prelu",
    "paddle.static.nn.prelu(x, mode, param_attr=param_attr, name=name)",
    "layers.prelu(x, 'all')",
    "layers.prelu(x, 'channel')",
    "layers.prelu(img, 'channel', 'slope')",
    "layers.prelu(img, mode='element', name='each')",
    on3="support.prelu",
    modes=STATIC,
)
api(
    "layers.prelu",
    "paddle.static.nn.prelu(x, mode, param_attr=param_attr, data_format=data_format, name=name)",
    Example("layers.prelu(img, 'channel', None, 'NCHW')", reference="2.4.2"),
    on3="support.prelu(x, mode, param_attr=param_attr, name=name)",
    modes=STATIC,
    when=lambda dialect: dialect.is_within(">=2.1"),
)
api(
    "layers.bilinear_tensor_product",
    "paddle.static.nn.bilinear_tensor_product",
    "layers.bilinear_tensor_product(x, y, 3)",
    "layers.bilinear_tensor_product(x, y, 2, 'tanh', 'form', bias_attr=False)",
    on3="support.bilinear_tensor_product",
    modes=STATIC,
)
