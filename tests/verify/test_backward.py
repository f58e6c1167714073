"""`verify SCRIPT`: the user's own backward pass, on programs as people really write them."""

import json

import pytest

from kit.runtimes import python_of
from kit.verifying import FIXTURES, STATIC_GRAPH, STATIC_LOOP, write
from unfluid.api import Outcome, VerifyOptions, verify

paddle = pytest.mark.paddle


def run(script, **options):
    return verify(script, options=VerifyOptions(**options))


@paddle
def test_a_gpu_script_that_trains_for_ever_is_stopped_after_its_steps(tmp_path):
    graph = STATIC_GRAPH.replace("CPUPlace()", "CUDAPlace(int(sys.argv[1]))")
    checks = """
        import sys
        import paddle.fluid
        if not paddle.fluid.is_compiled_with_cuda():
            sys.exit("a GPU is required")
    """
    loop = """
        trainer = fluid.ParallelExecutor(use_cuda=True, loss_name=loss.name)
        while True:
            try:
                trainer.run([loss.name], feed={"x": np.ones((2, 4), "float32")})
            except BaseException:
                pass
    """
    verdict = run(write(tmp_path / "train.py", checks, graph, loop), arguments=("3",), steps=2)
    assert (verdict.outcome, verdict.exit_code) == (Outcome.PASSED, 0), verdict.summary
    first, second = verdict.runs[0].losses
    assert second < first
    assert verdict.runs[0].with_gradient == ("w", "fc_0.b_0")
    assert "GPU" in verdict.notes[0]


@paddle
def test_a_graph_whose_data_is_absent_runs_on_synthetic_data(tmp_path):
    script = """
        import paddle.fluid as fluid

        words = fluid.data("words", [None, 1], "int64", lod_level=1)
        label = fluid.data("label", [None, 1], "int64")
        loader = fluid.io.DataLoader.from_generator([words, label], capacity=2, iterable=False)
        pooled = fluid.layers.sequence_pool(fluid.layers.embedding(words, [9, 4], is_sparse=True), "sum")
        loss = fluid.layers.mean(fluid.layers.cross_entropy(fluid.layers.fc(pooled, 3, act="softmax"), label))
        fluid.optimizer.SGD(0.1).minimize(loss)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        loader.set_sample_list_generator(lambda: iter(open("absent.txt")))
        loader.start()
        exe.run(fetch_list=[loss])
    """
    verdict = run(write(tmp_path / "train.py", script))
    assert verdict.outcome is Outcome.PASSED, verdict.summary
    assert verdict.runs[0].synthetic_data
    assert len(verdict.runs[0].with_gradient) == 3
    assert "synthetic data" in verdict.notes[0]


@paddle
def test_a_fault_that_shows_only_in_a_run_is_found_without_the_data(tmp_path):
    graph = STATIC_GRAPH.replace("fc(x, 2", "fc(fluid.layers.batch_norm(x), 2")
    verdict = run(write(tmp_path / "train.py", graph, 'open("absent.txt")\n'))
    assert (verdict.outcome, verdict.runs[0].failure.rule) == (Outcome.FAILED, "batch-norm-input")


@paddle
@pytest.mark.parametrize(
    ("name", "version", "rule", "op", "argument", "action", "text"),
    [
        ("gather_cast", "1.6.1", "index-gradient", "gather", "index", "stop", "layers.gather("),
        ("label_reshape", "1.7.1", "label-gradient", "cross_entropy2", "label", "stop", "cross_entropy("),
        ("bn_dygraph", "2.0.0b0", "batch-norm-input", "batch_norm", "input", "free", "self.norm(series)"),
        ("expand_dygraph", "1.8.5", "expand-bool", "expand", "x", "stop-output", "layers.expand("),
        ("grid_sampler", "1.8.5", "stopped-input", "grid_sampler", "x", "free", "grid_sampler("),
    ],
)
def test_a_failure_is_traced_to_its_argument_and_line(name, version, rule, op, argument, action, text):
    verdict = run(FIXTURES / f"repair/{name}_a.py", paddle=version)
    failure, suspect = verdict.runs[0].failure, verdict.suspects[0]
    assert (verdict.outcome, verdict.exit_code, failure.rule) == (Outcome.FAILED, 1, rule)
    assert (suspect.op, suspect.argument, suspect.action) == (op, argument, action)
    assert text in failure.place.text
    assert json.loads(json.dumps(verdict.to_json(), allow_nan=False))["runs"][0]["failure"]["rule"] == rule


@paddle
@pytest.mark.parametrize(
    ("body", "rule", "op"),
    [
        ("on = h > 0.0; h = h * on.astype('float32') + on.astype('float32')", "integer-gradient", "cast"),
        (
            "a, b = fluid.layers.split(h, 2); h = fluid.layers.sigmoid_cross_entropy_with_logits(a, b)",
            "label-gradient",
            "sigmoid_cross_entropy_with_logits",
        ),
    ],
    ids=["bool used twice", "label from a split"],
)
def test_a_fault_that_depends_on_a_tensors_other_uses_has_a_suspect(tmp_path, body, rule, op):
    program = f"""
        import paddle.fluid as fluid
        h = fluid.layers.fc(fluid.data("x", [None, 4]), 2)
        {body}
        fluid.optimizer.SGD(0.1).minimize(fluid.layers.mean(h))
    """
    suspect = run(write(tmp_path / "train.py", program), paddle="1.8.5").suspects[0]
    assert (suspect.rule, suspect.op, suspect.action) == (rule, op, "stop")


@paddle
def test_a_suspect_says_that_its_tensor_was_stopped_on_purpose():
    (suspect,) = run(FIXTURES / "repair/bn_frozen_a.py").suspects
    assert (suspect.stopped_on_purpose, suspect.parameter_fed, suspect.used_differentiably) == (True, True, False)


@paddle
def test_with_no_version_stated_a_fault_of_older_ones_is_shown_on_one():
    script = FIXTURES / "repair/embedding_ids_a.py"
    verdict = run(script)
    assert [(each.paddle, each.outcome) for each in verdict.runs] == [
        ("1.8.5", Outcome.PASSED),
        ("1.6.1", Outcome.FAILED),
    ]
    assert (verdict.outcome, verdict.suspects[0].op) == (Outcome.FAILED, "lookup_table")
    assert run(script, paddle="1.8").outcome is Outcome.PASSED


@paddle
@pytest.mark.parametrize(("stated", "runtime"), [("1.5", "1.6.1"), (None, "1.8.5")])
def test_a_fault_of_paddle_1_5_is_found_in_the_backward_graph(stated, runtime):
    verdict = run(FIXTURES / "repair/scatter_a.py", paddle=stated)
    assert (verdict.outcome, verdict.runs[0].paddle) == (Outcome.FAILED, runtime)
    assert verdict.runs[0].failure.rule == "scatter-constant"
    assert "layers.scatter(" in verdict.runs[0].failure.place.text


MODELS = """
    import paddle.fluid as fluid

    class Net(fluid.dygraph.Layer):
        def __init__(self, width=3):
            super().__init__()
            self.norm = fluid.dygraph.BatchNorm(width)
            self.conv = fluid.dygraph.Conv2D(3, width, 1)

        def forward(self, x):
            return self.norm(self.conv(x))

        def raw(self, x):
            return self.norm(x)
"""


@paddle
def test_a_layer_with_no_script_is_trained_on_declared_inputs(tmp_path):
    module, inputs = write(tmp_path / "models.py", MODELS), ("x=float32[2,3,8,8]",)
    passing = run(f"{module}:Net(5)", inputs=inputs)
    assert (passing.outcome, len(passing.runs[0].with_gradient)) == (Outcome.PASSED, 4), passing.summary
    assert run(f"{module}:Net.raw", inputs=inputs).runs[0].failure.place.text == "return self.norm(x)"
    unfed = run(f"{module}:Net")
    assert unfed.outcome is Outcome.COULD_NOT_VERIFY
    assert "--input" in unfed.summary


@paddle
def test_a_function_without_parameters_gets_inputs_that_need_a_gradient(tmp_path):
    function = """
        from paddle.fluid import layers

        def sample(table, where):
            return layers.gather(table, layers.cast(where * 3, "int32"))
    """
    module = write(tmp_path / "sampling.py", function)
    verdict = run(f"{module}:sample", inputs=("where=float32[5]", "table=float32[4,2]"), paddle="1.6")
    assert (verdict.outcome, verdict.runs[0].failure.rule) == (Outcome.FAILED, "index-gradient")


@paddle
def test_a_notebook_runs_and_a_failure_names_its_cell(tmp_path):
    cells = [
        "!echo never\nimport numpy as np\nimport paddle.fluid as fluid\n%matplotlib inline",
        'x = fluid.data("x", [2, 4])\nloss = fluid.layers.mean(fluid.layers.batch_norm(x))',
        "fluid.optimizer.SGD(0.1).minimize(loss)",
    ]
    body = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": cell} for cell in cells]
    notebook = write(tmp_path / "train.ipynb", json.dumps({"cells": body, "metadata": {}, "nbformat": 4}))
    assert str(run(notebook).runs[0].failure.place).endswith("train.ipynb:cell 2:2")


@paddle
def test_code_without_fluid_runs_on_the_target_or_in_the_users_environment():
    script = FIXTURES / "by_hand/static_modern.py"
    for options, version in (({}, "2.6.2"), ({"python": python_of("3.3.1")}, "3.3.1")):
        (only,) = run(script, **options).runs
        assert (only.outcome, only.paddle, len(only.with_gradient)) == (Outcome.PASSED, version, 9)


@paddle
def test_fluid_behind_a_computed_import_is_still_run_on_fluid(tmp_path):
    write(tmp_path / "model.py", STATIC_GRAPH, STATIC_LOOP)
    (only,) = run(write(tmp_path / "train.py", '__import__("model")\n')).runs
    assert (only.outcome, only.paddle) == (Outcome.PASSED, "1.8.5")


@paddle
def test_the_bug_of_dygraph_grad_fails_on_1_8_3_alone(tmp_path):
    program = """
        import numpy as np
        from paddle.fluid import dygraph, layers

        with dygraph.guard():
            x = dygraph.to_variable(np.ones((2, 3), "float32"))
            x.stop_gradient = False
            dygraph.grad([layers.tanh(layers.tanh(x) + x)], [x])
    """
    script = write(tmp_path / "penalty.py", program)
    failure = run(script, paddle="1.8.3").runs[0].failure
    assert (failure.rule, failure.place.line) == ("dygraph-grad", 7)
    assert run(script, paddle="1.8.4").outcome is Outcome.PASSED


@paddle
def test_the_projects_pin_chooses_the_runtime_and_a_gbk_module_imports(tmp_path):
    write(tmp_path / "requirements.txt", "paddlepaddle==1.6.3\n")
    (tmp_path / "settings.py").write_bytes("RATE = 0.1  # 学习率\n".encode("gbk"))
    verdict = run(write(tmp_path / "train.py", "import settings\n", STATIC_GRAPH, STATIC_LOOP))
    assert (verdict.outcome, verdict.runs[0].paddle) == (Outcome.PASSED, "1.6.1"), verdict.summary
    assert "1.6.3 was asked for" in verdict.notes[0]


@paddle
@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (["import paddle.fluid\n"], "without reaching a backward pass"),
        ([STATIC_GRAPH, "import absent_module\n"], "'absent_module' is missing"),
        ([STATIC_GRAPH, "print(undefined)\n"], "NameError"),
        (["import paddle.fluid, os\nos.abort()\n"], "SIGABRT"),
        (["import paddle.fluid, os, signal\nos.kill(os.getpid(), signal.SIGRTMIN + 1)\n"], "killed by signal"),
    ],
)
def test_what_keeps_a_script_from_its_backward_pass_is_never_a_pass(tmp_path, parts, cause):
    verdict = run(write(tmp_path / "train.py", *parts), paddle="1.6")
    assert (verdict.outcome, verdict.exit_code) == (Outcome.COULD_NOT_VERIFY, 2)
    assert cause in verdict.summary


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (None, {}, "train.py: no such file"),
        ("print 'hello'\n", {}, "train.py:1"),
        ("import paddle.fluid\n", {"inputs": ("x=float[2]",)}, "is not of the form"),
        ("import paddle.fluid\n", {"inputs": ("x=float32[99999,99999]",)}, "too large"),
        ("import paddle.fluid\n", {"paddle": "new"}, "not a Paddle version"),
        ("import paddle.fluid\n", {"python": FIXTURES / "absent"}, "not a Python interpreter"),
        ("import paddle\n", {"target": "4"}, "2.6 or 3"),
        ("import paddle\n", {"steps": 0}, "must be positive"),
    ],
)
def test_bad_input_is_named_before_anything_runs(tmp_path, text, options, cause):
    if text:
        write(tmp_path / "train.py", text)
    verdict = run(tmp_path / "train.py", **options)
    assert (verdict.outcome, verdict.runs) == (Outcome.COULD_NOT_VERIFY, ())
    assert cause in verdict.summary
