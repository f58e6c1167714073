"""Dropout. In dygraph mode 1.8.5 ignored `is_test`: the function obeyed one global switch, and the Layer its own."""

import ast

from ....analysis.program.outline import outline_of
from ....analysis.usage.train_mode import layer_with_same_flag
from ..engine import DYGRAPH, STATIC, Call, Example, Script, mapping


@mapping(
    "layers.dropout",
    Example(
        """
        with fluid.dygraph.no_grad():
            inside = bool((layers.dropout(paddle.ones([20, 20]), 0.5).numpy() == 0).any())
            paddle.nn.Identity().eval()
        after = bool((layers.dropout(paddle.ones([20, 20]), 0.5).numpy() == 0).any())
        forced = bool((layers.dropout(paddle.ones([20, 20]), 0.5, is_test=False).numpy() == 0).any())
        paddle.nn.Identity().train()
        [inside, after, forced]
        """,
        modes=("dygraph",),
        reference="2.4.2",
    ),
    Example("layers.dropout(img * 0 + 1, 0.3)", is_random=True),
    Example("layers.dropout(img * 0 + 1, 0.6, seed=3, dropout_implementation='upscale_in_train')", is_random=True),
    Example("layers.dropout(img * 0 + 1, 0.5, is_test=True)", is_random=True, modes=DYGRAPH),
    Example("layers.dropout(layers.fc(x, 3), 0.3, True)", modes=STATIC, gradients=False),
    Example(
        "layers.dropout(x, 0.3, is_test=True, dropout_implementation='upscale_in_train')", modes=STATIC, gradients=False
    ),
    Script("""
        out = layers.dropout(fluid.data("x", [None, 3]), 0.25)
        test = fluid.default_main_program().clone(for_test=True)
        result = fluid.Executor(fluid.CPUPlace()).run(test, {"x": np.ones((9, 3), "float32")}, [out])
    """),
    Script("""
        def drop(x):
            return layers.dropout(x, 0.5, is_test=True)

        class Net(fluid.dygraph.Layer):
            def forward(self, x):
                return layers.dropout(x, 0.5, is_test=True), drop(x)

        @fluid.dygraph.no_grad
        def without_gradients(x):
            return net(x)

        with fluid.dygraph.guard(fluid.CPUPlace()):
            net, ones = Net(), fluid.dygraph.to_variable(np.ones([2, 100], "float32"))
            outputs = [*net(ones), *without_gradients(ones)]
            net.eval()
            outputs += net(ones)
            net.train()
            outputs += net(ones)
            result = [np.unique(out.numpy()) for out in outputs]
    """),
    Script("""
        class Block(fluid.dygraph.Layer):
            def forward(self, x):
                return layers.dropout(x, 0.5)

        class Stack(fluid.dygraph.Layer):
            def __init__(self, make_block):
                super().__init__()
                self.blocks = [make_block()]

            def forward(self, x):
                return self.blocks[0](x)

        result = []
        for _ in range(2):
            with fluid.dygraph.guard(fluid.CPUPlace()):
                net, other, ones = Stack(Block), Block(), fluid.dygraph.to_variable(np.ones([2, 100], "float32"))
                result.append(np.unique(net(ones).numpy()))
                for switch in (net.eval, other.train, other.eval):
                    switch()
                    result.append(np.unique(net(ones).numpy()))
    """),
    Script("""
        class Block(fluid.dygraph.Layer):
            def forward(self, x):
                return layers.dropout(x, 0.5, is_test=True)

        class Stack(fluid.dygraph.Layer):
            def __init__(self):
                super().__init__()
                self.first = fluid.dygraph.Sequential(Block())
                self.others = [self.add_sublayer("second", Block())]

            def forward(self, x):
                return self.others[0](self.first(x))

        result = []
        with fluid.dygraph.guard(fluid.CPUPlace()):
            ones = fluid.dygraph.to_variable(np.ones([2, 200], "float32"))
            net = Stack()
            result.append(np.unique(net(ones).numpy()))
            net.eval()
            result.append(np.unique(net(ones).numpy()))
            net.train()
            result.append(np.unique(net(ones).numpy()))
    """),
    Example("layers.dropout(x, 0.3, is_test=True).numpy()", modes=DYGRAPH, reference="1.6.1"),
    drop="name seed",
)
def dropout(call: Call) -> str:
    """`F.dropout` in fluid's mode, `downscale_in_infer`. A static graph obeys `is_test`. Dygraph code ignores it, as
    1.8.5 did, and follows the last `train()` or `eval()` of any Layer, and `no_grad`: by `self.training` where the
    whole script shows that to be equal, and else by a helper. From 2.0 on `is_test` counts where it is given, and
    `no_grad` does not."""
    _note_a_seed(call)
    if "fluid.dygraph.declarative" in outline_of(call.module).fluid_names:
        call.note("under `declarative`, 1.8.5 went on dropping after `eval()`; `paddle.jit.to_static` stops.")
    is_static = call.mode == "static" and isinstance(call.node, ast.Call)
    if is_static:
        training = "not is_test"
    elif not (call.dialect.has_newer_dygraph or call.is_default("is_test")):
        training = "not is_test and support.dropout_is_on()"  # 1.6 obeyed it in dygraph mode too.
    elif call.mode == "dygraph" and (layer := layer_with_same_flag(call.module, call.node)) and _ignores_is_test(call):
        call.ignore("is_test")
        call.bind_variable("layer", layer)
        training = "layer.training"
    elif call.depends_on(lambda dialect: dialect.no_grad_switches_dropout, "dropout was off inside `no_grad`"):
        training = "support.dropout_is_on(is_test=is_test)"
    else:
        training = "support.dropout_is_training() if is_test is None else not is_test"
    return f"F.dropout(x, dropout_prob, training={training}, mode={_mode(call)})"


@mapping(
    "dygraph.Dropout",
    Example("fluid.dygraph.Dropout(0.3, is_test=True)(img * 0 + 1)", modes=DYGRAPH, is_random=True),
    Example("layer = fluid.dygraph.Dropout(0.3)\nlayer.eval()\nlayer(x).numpy()", modes=DYGRAPH),
    Example("layer = fluid.dygraph.Dropout(0.3, 1, 'upscale_in_train')\nlayer.eval()\nlayer(x).numpy()", modes=DYGRAPH),
    as_class="paddle.nn.Dropout",
    drop="seed",
)
def dropout_layer(call: Call) -> str:
    """`nn.Dropout` in fluid's mode, `downscale_in_infer`. In dygraph mode 1.8.5 ignored `is_test`."""
    _note_a_seed(call)
    if call.mode == "dygraph" and call.dialect.no_grad_switches_dropout:
        call.ignore("is_test")
    return f"paddle.nn.Dropout(p, mode={_mode(call)})"


def _ignores_is_test(call: Call) -> bool:
    if "is_test" not in call.supplied:
        return True
    return call.depends_on(lambda dialect: dialect.no_grad_switches_dropout, "dygraph's dropout ignored `is_test`")


def _note_a_seed(call: Call) -> None:
    if call.constant("seed") is not None:
        call.note(
            "a `seed` made 1.8.5 drop the same elements at every step. Now they vary; `paddle.seed` repeats runs."
        )


def _mode(call: Call) -> str:
    written = call.literal("dropout_implementation")
    if isinstance(written, str):
        return repr(written.replace("downgrade", "downscale"))
    return "dropout_implementation.replace('downgrade', 'downscale')"
