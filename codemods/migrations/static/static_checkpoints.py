"""Saving and loading static graphs, and the inference API."""

from ..engine import Call, Decline, Script, api, manual, mapping
from .example_model import PLAIN_INPUTS, with_model
from .receivers import same_arguments

_TRAINED = "step()\nstep()\n"
_RESUMED = "result = [stored('fc_0.w_0'), step(), step(), stored('fc_1.b_0')]\n"
_CHOSEN = "predicate=lambda var: var.name.startswith('fc_0') and var.name.endswith(('w_0', 'b_0'))"


def _resumes(save: str, load: str) -> Script:
    """Real 1.8.5 saves, and the target goes on from there."""
    return with_model(f"{load}\n{_RESUMED}", after=_TRAINED + save)


def _round_trip(save: str, load: str) -> Script:
    return with_model(f"{_TRAINED}{save}\nstep()\nexe.run(startup)\n{load}\n{_RESUMED}")


for _kind, _predicate in {"params": "is_parameter", "persistables": "is_persistable"}.items():
    _save, _load = f"fluid.io.save_{_kind}(exe, 'a/b'", f"fluid.io.load_{_kind}(exe, 'a/b'"
    _arguments = (
        f"executor, dirname, main_program=main_program, predicate=paddle.framework.{_predicate}, filename=filename"
    )
    api(
        f"io.save_{_kind}",
        f"paddle.static.save_vars({_arguments})",
        _round_trip(f"{_save})", f"{_load}, main_program=startup)"),
        _round_trip(f"{_save}, main, filename='all')", f"{_load}, main, 'all')"),
        on3=f"support.save_{_kind}",
    )
    api(
        f"io.load_{_kind}",
        f"paddle.static.load_vars({_arguments})" if _kind == "params" else "helpers.load_training_state",
        _resumes(f"{_save})", f"{_load})"),
        _resumes(f"{_save}, filename='all')", f"{_load}, main_program=main, filename='all')"),
        on3=f"support.load_{_kind}",
    )

api(
    "io.save_vars",
    "paddle.static.save_vars",
    _round_trip(
        "fluid.io.save_vars(exe, 'a', vars=main.all_parameters()[:2], filename='some')",
        f"fluid.io.load_vars(exe, 'a', main, {_CHOSEN}, filename='some')",
    ),
    on3="support.save_vars",
)
api(
    "io.load_vars",
    "helpers.load_chosen_vars",
    _resumes(
        f"fluid.io.save_vars(exe, 'a', {_CHOSEN})",
        "import os\nfluid.io.load_vars(exe, 'a', predicate=lambda var: os.path.exists('a/' + var.name))",
    ),
    on3="support.load_vars",
    note="a load that selects no variable now raises an error.",
)
api(
    "io.save",
    "paddle.static.save",
    _round_trip("fluid.save(main, 'a/model')", "fluid.load(main, 'a/model.pdparams')"),
    with_model(
        """
        total = layers.create_global_var([1], 0.0, "float32", persistable=True, name="total")
        layers.increment(total)
        average = fluid.optimizer.ExponentialMovingAverage(0.5)
        average.update()
        exe.run(startup)
        step()
        fluid.save(main, "model")
        exe.run(startup)
        fluid.load(main, "model")
        result = [stored("total"), stored("fc_0.w_0_ema_0"), sorted(fluid.io.load_program_state("model"))]
        """
    ),
    with_model(_TRAINED + "import os\nfluid.save(main, 'a/model')\nresult = sorted(os.listdir('a'))"),
    on3="support.save",
)
api(
    "io.load",
    "helpers.load_static_checkpoint",
    _resumes("fluid.save(main, 'a/model')", "fluid.load(main, 'a/model', exe)"),
    _resumes("fluid.io.save_params(exe, 'a')", "fluid.load(main, 'a', exe, var_list=main.all_parameters()[:1])"),
    _resumes(
        "fluid.io.save_params(exe, 'a', filename='all')",
        "fluid.load(main, 'a/all', executor=exe, var_list=fluid.io.get_program_parameter(main))",
    ),
    on3="support.load",
)
_SET_STATE = "fluid.io.set_program_state(main, fluid.io.load_program_state({}))"
api(
    "io.load_program_state",
    "helpers.read_program_state",
    _resumes("fluid.save(main, 'model')", _SET_STATE.format("'model'")),
    _resumes(
        "fluid.io.save_persistables(exe, 'a', filename='all')",
        _SET_STATE.format("'a/all', fluid.io.get_program_persistable_vars(main)"),
    ),
    on3="support.load_program_state",
)
api(
    "io.set_program_state",
    "helpers.apply_program_state",
    _resumes("fluid.io.save_persistables(exe, 'a')", _SET_STATE.format("'a'")),
    on3="support.set_program_state",
)

_KINDS = with_model("""
    tests = fluid.io.is_parameter, fluid.io.is_persistable
    listings = [filter(is_kind, program.list_vars()) for is_kind in tests for program in (main, startup)]
    result = [sorted(var.name for var in listed) for listed in listings]
""")
_LISTINGS = with_model("""
    listings = fluid.io.get_program_parameter(main), fluid.io.get_program_persistable_vars(main)
    result = [sorted(var.name for var in listed) for listed in listings]
""")
api("io.is_parameter", "paddle.framework.is_parameter", _KINDS, on3="support.is_parameter")
api("io.is_persistable", "paddle.framework.is_persistable", _KINDS, on3="support.is_persistable")
api("io.get_program_parameter", "program.all_parameters()", _LISTINGS, on3="support.all_parameters(program)")
api(
    "io.get_program_persistable_vars",
    "list(filter(paddle.framework.is_persistable, program.list_vars()))",
    _LISTINGS,
    on3="support.persistables(program)",
)
manual(
    "layers.load",
    "no operation loads a file into a graph now. Read it with `paddle.load(path, return_numpy=True)`, and feed or "
    "assign the array.",
)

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
    """For 2.6, a helper that writes the same files. For Paddle 3, `model.json` and `model.pdiparams` in the folder."""
    if call.literal("export_for_deployment") is False:
        raise Decline("it saved the whole training program. Use `paddle.static.save(program, path)` for that.")
    call.ignore("export_for_deployment")
    if call.target == "2.6":
        return f"helpers.export_inference_model({same_arguments(call, without=('export_for_deployment',))})"
    call.ignore("params_filename", "program_only")
    call.note("Paddle 3 writes a `.json` and a `.pdiparams` file, named after `model_filename` or else `model`.")
    left_out = ("params_filename", "export_for_deployment", "program_only")
    return f"support.save_inference_model({same_arguments(call, without=left_out)})"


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
config.switch_use_feed_fetch_ops(False)
predictor = fluid.core.create_paddle_predictor(config)
predictor.get_input_tensor(predictor.get_input_names()[0]).copy_from_cpu(batch["x"])
predictor.zero_copy_run()
result = predictor.get_output_tensor(predictor.get_output_names()[0]).copy_to_cpu()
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
    on3="support.Predictor",
)
for _name, _example in {
    "PaddleTensor": "fluid.core.PaddleTensor(np.ones((2, 3), 'float32')).as_ndarray()",
    "PaddleBuf": "fluid.core.PaddleBuf([1.0, 2.0]).float_data()",
    "PaddleDType": "int(fluid.core.PaddleDType.INT64)",
}.items():
    api(f"core.{_name}", f"paddle.base.core.{_name}", _example)
