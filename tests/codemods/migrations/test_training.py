"""What training code becomes, where the text matters as much as the numbers."""

import textwrap

import pytest

from kit.modules import load
from unfluid.codemods.migrations import EXAMPLE_IMPORTS, migrate_module, migrate_text


def migrate(code, target="2.6"):
    return migrate_text(EXAMPLE_IMPORTS + textwrap.dedent(code), target)


def loop(*body):
    opening = [
        "net, other = fluid.dygraph.Linear(2, 2), fluid.dygraph.Linear(2, 2)",
        "optimizer = fluid.optimizer.SGD(0.1, net.parameters())",
        "for loss in losses:",
    ]
    return "\n".join([*opening, *(f"    {line}" for line in body)]) + "\n"


@pytest.mark.parametrize(
    "body",
    [
        ["loss.backward()", "optimizer.minimize(loss)", "net.clear_gradients()"],
        ["optimizer.clear_gradients()", "loss.backward()", "optimizer.minimize(loss)"],
        ["if scaled:", "    (loss * 2).backward()", "else:", "    loss.backward()", "net.clear_gradients()"],
        ["if parallel:", "    net = wrap(net)", "loss.backward()", "net.clear_gradients()"],
    ],
)
def test_a_loop_that_clears_its_gradients_stays_plain(body):
    assert "parameters=net.parameters()" in migrate(loop(*body)).text


@pytest.mark.parametrize(
    "body",
    [
        ["loss.backward()", "optimizer.minimize(loss)"],
        ["loss.backward()", "optimizer.minimize(loss)", "other.clear_gradients()"],
        ["loss.backward()", "extra.backward()", "optimizer.minimize(loss)", "net.clear_gradients()"],
        ["loss.backward()", "if due:", "    optimizer.minimize(loss)", "    net.clear_gradients()"],
        ["loss.backward()", "if skip:", "    continue", "net.clear_gradients()"],
        ["net.clear_gradients()", "loss.backward()", "extra.backward()", "net.clear_gradients()"],
        ["for part in loss:", "    part.backward()", "net.clear_gradients()"],
        ["step(optimizer, loss)"],
    ],
)
def test_gradients_that_may_add_up_are_overwritten(body):
    assert "parameters=_overwrite_gradients(net.parameters())" in migrate(loop(*body)).text


def test_a_pass_inside_a_called_function_spoils_an_earlier_clearing():
    functions = textwrap.dedent("""
        def warm_up():
            net.clear_gradients()
            extra.backward()

        def prepare():
            warm_up()
    """)
    code = functions + loop("net.clear_gradients()", "prepare()", "loss.backward()", "optimizer.minimize(loss)")
    assert "parameters=_overwrite_gradients(net.parameters())" in migrate(code).text
    assert "parameters=net.parameters()" in migrate(code.replace("    prepare()\n", "")).text


@pytest.mark.parametrize(
    ("value", "is_array"),
    [
        ("np.ones(3).astype('float32')[1:]", True),
        ("given.numpy() * scale", True),
        ("np.random.RandomState(1).normal(size=3)", True),
        ("given", False),
        ("given.astype('float32')", False),
        ("given * 2", False),
    ],
)
def test_only_a_certain_array_is_converted_unchecked(value, is_array):
    text = migrate(f"def convert(given, scale):\n    return fluid.dygraph.to_variable({value})\n").text
    assert f"return {'paddle.to_tensor' if is_array else '_ensure_tensor'}({value})" in text


def test_a_tensor_that_follows_its_array_is_left():
    code = "buffer = np.zeros(3)\ntensor = fluid.dygraph.to_variable(buffer)\nbuffer[0] = 1\n"
    assert not migrate(code).findings
    [finding] = migrate(code + "print(tensor)\n").findings
    assert "shared the memory of `buffer`" in finding.message


@pytest.mark.parametrize("rate", ["0.1", "args.lr * 2", "float(text)"])
def test_a_plain_rate_needs_no_helper(rate):
    assert f"paddle.optimizer.SGD(learning_rate={rate})" in migrate(f"fluid.optimizer.SGD({rate})\n").text


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_the_projects_own_methods_are_not_taken_for_fluids(target):
    own_code = textwrap.dedent("""
        class Own:
            def minimize(self, loss, parameter_list): pass
            def load_dict(self, path): pass
            def set_dict(self, table): pass
            def epoch(self): pass

        scheduler = Own()
        scheduler.minimize(loss, parameter_list=names)
        scheduler.load_dict(path)
        scheduler.set_dict(table)
        scheduler.epoch()
    """)
    assert migrate("fluid.CPUPlace()" + own_code, target).text.endswith(own_code)


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("fluid.dygraph.Conv2D(self.full_name(), 8, 3)", "Paddle 1.6"),
        ("fluid.clip.GradientClipByNorm(1.0, need_clip=is_weight)", "need_clip=False"),
        ("optimizer.minimize(loss, grad_clip=fluid.clip.GradientClipByNorm(1.0))", "where the optimizer is made"),
        ("getattr(fluid.optimizer, name, None)", "`dict(SGD=fluid.optimizer.SGD)`"),
        ("fluid.initializer.Uniform(diag_num=3, diag_step=3)", "numpy"),
        ("fluid.core.ops.pool2d(x, 'ksize', [2, 2])", "pass the attributes as keywords"),
        ("fluid.core.ops.relu({'X': [x]})", "pass the attributes as keywords"),
        ("fluid.dygraph.dygraph_utils._append_bias_in_dygraph(x, b)", "`from paddle.fluid import dygraph_utils`"),
    ],
)
def test_what_has_no_equal_form_says_what_to_do(code, advice):
    [finding] = migrate(code + "\n").findings
    assert advice in finding.message


def test_an_optimizer_whose_rate_may_be_a_variable_spells_out_no_defaults():
    text = migrate("def make(rate):\n    return fluid.optimizer.Adam(rate, beta1=0.5)\n").text
    assert text.endswith("_make_optimizer(paddle.optimizer.Adam, learning_rate=rate, beta1=0.5)\n")


@pytest.mark.parametrize(
    ("call", "ending"),
    [
        ("Adam(rate, epsilon=1e-3)", "(_PlainEpsilonAdam, learning_rate=rate, epsilon=1e-3)"),
        ("Adam(0.1, epsilon=1e-3)", "_PlainEpsilonAdam(learning_rate=0.1, epsilon=1e-3)"),
        ("Momentum(rate, 0.5)", "(_DenseDecayMomentum, learning_rate=rate, momentum=0.5)"),
    ],
)
def test_a_helper_class_spells_out_no_defaults_of_its_base(call, ending):
    assert migrate(f"def make(rate):\n    return fluid.optimizer.{call}\n").text.endswith(ending + "\n")


def test_momentum_is_ready_for_a_sparse_embedding_that_its_file_does_not_show():
    code = "def make():\n    return fluid.optimizer.Momentum(0.1, 0.9)\n"
    assert "return _DenseDecayMomentum(" in migrate(code).text
    assert "return paddle.optimizer.Momentum(" in migrate(code, "3").text


WHOLE_SCRIPT = """
import paddle.fluid as fluid
hidden = fluid.data("x", [None, 3])
{}
fluid.optimizer.Momentum(0.1, 0.9).minimize(fluid.layers.mean(fluid.layers.fc(hidden, 1)))
fluid.Executor(fluid.CPUPlace()).run(fluid.default_startup_program())
"""


@pytest.mark.parametrize(
    ("line", "others", "is_plain"),
    [
        ("import os, numpy", {}, True),
        ("hidden = fluid.embedding(hidden, [4, 4], flag)", {}, False),
        ("import paddlehub", {}, False),
        ("import nets", {"nets.py": "import paddle.fluid as fluid\n"}, True),
        ("import nets", {"nets.py": "import paddle.fluid as fluid\ntable = fluid.embedding\n"}, False),
        ("import nets", {"nets.py": "import paddlehub\n"}, False),
        ("", {"other.py": "import main\n"}, False),
    ],
)
def test_momentum_is_plain_only_in_a_program_that_shows_its_whole_dense_graph(tmp_path, line, others, is_plain):
    module = load(tmp_path, WHOLE_SCRIPT.format(line), others)
    text = migrate_module(module, "2.6").text
    assert ("_DenseDecayMomentum" not in text) == is_plain


def test_an_optimizer_with_unseen_arguments_gets_the_form_of_each_mode():
    code = """
        with fluid.program_guard(main):
            fluid.optimizer.SGD(**options)
        with fluid.dygraph.guard():
            fluid.optimizer.SGD(**options)
    """
    text = migrate(code).text
    assert "_make_optimizer(" in text
    assert "parameters=_overwrite_gradients(parameter_list)" in text


def test_the_advised_dict_of_optimizers_migrates():
    assert not migrate("kinds = dict(SGD=fluid.optimizer.SGD)\n").findings


def test_an_optimizer_chosen_by_name_may_serve_dygraph_in_a_file_of_static_ones():
    code = """
        def plain():
            return fluid.optimizer.SGD(0.1)

        def configured(name, weights):
            return getattr(fluid.optimizer, name)(0.1, parameter_list=weights)
    """
    assert "_overwrite_gradients(parameter_list)" in migrate(code).text


def test_static_leftovers_in_a_file_of_dygraph_optimizers_do_not_freeze_its_schedules():
    code = """
        def warm_up():
            return layers.Switch()

        def make(weights):
            return fluid.optimizer.SGD(layers.cosine_decay(0.1, 2, 5), parameter_list=weights)
    """
    assert "_CosineSchedule" in migrate(code).text
