"""Inference models: saving them, loading them, and the predictor that runs them."""

from ..engine import Call, Decline, Script, api, mapping
from .example_model import PLAIN_INPUTS, with_model

_TRAINED = "step()\nstep()\n"
_INFER = """
with fluid.scope_guard(fluid.Scope()):
    program, names, targets = fluid.io.load_inference_model("model", exe{})
    result = [names, exe.run(program, feed={{name: batch[name] for name in names}}, fetch_list=targets)]
"""
_FILES = ", model_filename='graph', params_filename='weights'"
_EXPORT = _TRAINED + "fluid.io.save_inference_model('model', ['y', 'x'], [prediction, prediction - y, y + 1], exe{})\n"


@mapping(
    "io.save_inference_model",
    with_model(_EXPORT.format("") + _INFER.format("") + "result.append(step())"),
    with_model(_EXPORT.format(", main" + _FILES) + _INFER.format(_FILES)),
    with_model("""
        fluid.io.save_inference_model("split", ["x"], [prediction], exe)
        fluid.io.save_inference_model("joined", ["x"], [prediction], exe, params_filename="weights")
        result = [step(), step()]
        fluid.io.load_params(exe, "split")
        result += [stored("fc_0.w_0"), step()]
        fluid.io.load_persistables(exe, "joined", test, "weights")
        result.append(stored("fc_0.w_0"))
    """),
    with_model("""
        fluid.io.save_inference_model("model", hidden.name, prediction, exe, main_program=test)
        program, (name,), targets = fluid.io.load_inference_model("model", exe)
        result = exe.run(program, feed={name: np.ones((2, 4), "float32")}, fetch_list=targets)
    """),
    with_model(
        "fluid.io.save_inference_model('model', [x.name], [prediction], exe)" + _INFER.format(""),
        inputs=PLAIN_INPUTS + "loader = fluid.io.DataLoader.from_generator([x, y], capacity=2, iterable=False)",
    ),
)
def save_inference_model(call: Call) -> str:
    """For 2.6, a helper that writes the same files. For Paddle 3, `model.json` and `model.pdiparams` in the folder,
    beside the old files of the weights.
    """
    if call.literal("export_for_deployment") is False:
        raise Decline("it saved the whole training program. Use `paddle.static.save(program, path)` for that.")
    call.ignore("export_for_deployment")
    if call.target == "2.6":
        return f"support.export_inference_model({call.same_arguments(without=('export_for_deployment',))})"
    call.ignore("program_only")
    call.note(
        "Paddle 3 writes a `.json` and a `.pdiparams` file, named after `model_filename` or else `model`. "
        "The weights are also kept in their old files, for `load_params`."
    )
    left_out = ("export_for_deployment", "program_only")
    return f"support.save_inference_folder({call.same_arguments(without=left_out)})"


api(
    "io.load_inference_model",
    "paddle.static.load_inference_model(dirname, executor, model_filename=model_filename or '__model__', "
    "params_filename=params_filename)",
    with_model(_INFER.format("") + "result.append(step())", after=_EXPORT.format("")),
    with_model(_INFER.format(_FILES), after=_EXPORT.format(_FILES)),
    with_model("""
        fluid.io.save_inference_model("model", ["x"], [prediction], exe)
        program, _, (features,) = fluid.io.load_inference_model("model", exe)
        with fluid.program_guard(program, fluid.Program()):
            head = layers.fc(features, 1, name="new_head", param_attr=fluid.initializer.Constant(0.5))
            error = layers.mean(layers.square(head - 1))
            fluid.optimizer.SGD(0.1).minimize(error)
            exe.run(fluid.default_startup_program())
        result = [exe.run(program, feed={"x": batch["x"]}, fetch_list=[features]) for _ in range(3)]
    """),
    on3="support.load_inference_model(dirname, executor, model_filename=model_filename, "
    "params_filename=params_filename)",
)

_SAVE_PREDICTION = _TRAINED + "fluid.io.save_inference_model('model', ['x'], [prediction], exe{})\n"
_PREDICT = """
config = fluid.core.AnalysisConfig({})
config.disable_gpu()
predictor = fluid.core.create_paddle_predictor(config)
result = predictor.run([fluid.core.PaddleTensor(batch["x"], "x")])[0].as_ndarray()
"""
_PREDICT_WITHOUT_COPIES = """
config = fluid.core.AnalysisConfig("model/graph", "model/weights")
config.enable_memory_optim()
config.switch_use_feed_fetch_ops(False)
predictor = fluid.core.create_paddle_predictor(config)
predictor.get_input_tensor(predictor.get_input_names()[0]).copy_from_cpu(batch["x"])
predictor.zero_copy_run()
result = predictor.get_output_tensor(predictor.get_output_names()[0]).copy_to_cpu()
"""
_SAVE_SEQUENCE_MODEL = """
words = fluid.data("words", [None, 2], lod_level=1)
rows = layers.sequence_conv(words, 3, param_attr=fluid.initializer.Constant(0.5))
exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
fluid.io.save_inference_model("model", ["words"], [rows], exe)
"""
_PREDICT_SEQUENCES = """
tensor = fluid.core.PaddleTensor(np.arange(10, dtype="float32").reshape(5, 2), "words", [[0, 2, 5]])
(answer,) = fluid.core.create_paddle_predictor(fluid.core.AnalysisConfig("model")).run([tensor])
result = [answer.as_ndarray(), answer.lod]
"""
api(
    "core.AnalysisConfig",
    "paddle.inference.Config",
    with_model(_PREDICT.format("'model'"), after=_SAVE_PREDICTION.format("")),
    with_model(_PREDICT_WITHOUT_COPIES, after=_SAVE_PREDICTION.format(_FILES)),
    on3="support.AnalysisConfig",
)
api(
    "core.create_paddle_predictor",
    "paddle.base.core.create_paddle_predictor",
    with_model(_SAVE_PREDICTION.format("") + _PREDICT.format("'model'")),
    with_model(_SAVE_PREDICTION.format(_FILES) + _PREDICT_WITHOUT_COPIES),
    Script(_SAVE_SEQUENCE_MODEL + _PREDICT_SEQUENCES),
    Script(_PREDICT_SEQUENCES, prepare=_SAVE_SEQUENCE_MODEL),
    on3="support.Predictor",
)
for _name, _example in {
    "PaddleTensor": "fluid.core.PaddleTensor(np.ones((2, 3), 'float32')).as_ndarray()",
    "PaddleBuf": "fluid.core.PaddleBuf([1.0, 2.0]).float_data()",
    "PaddleDType": "int(fluid.core.PaddleDType.INT64)",
}.items():
    api(f"core.{_name}", f"paddle.base.core.{_name}", _example)
