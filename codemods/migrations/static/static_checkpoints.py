"""Saving and loading the variables of static graphs."""

from ..engine import Script, api, manual
from .example_model import with_model

_TRAINED = "step()\nstep()\n"
_RESUMED = "result = [stored('fc_0.w_0'), step(), step(), stored('fc_1.b_0')]\n"
_CHOSEN = "predicate=lambda var: var.name.startswith('fc_0') and var.name.endswith(('w_0', 'b_0'))"


def _resumes(save: str, load: str) -> Script:
    """Real 1.8.5 saves, and the target goes on from there."""
    return with_model(f"{load}\n{_RESUMED}", after=_TRAINED + save)


def _round_trip(save: str, load: str) -> Script:
    """The same Paddle saves, starts afresh and loads."""
    return with_model(f"{_TRAINED}{save}\nstep()\nexe.run(startup)\n{load}\n{_RESUMED}")


def _with_predicate(function: str, predicate: str) -> str:
    arguments = f"main_program=main_program, predicate=paddle.framework.{predicate}, filename=filename"
    return f"paddle.static.{function}(executor, dirname, {arguments})"


def _save_and_load(kind: str, save_form: str, load_form: str) -> None:
    """Declare `io.save_<kind>` and `io.load_<kind>`, with a file for each variable and with one for all."""
    save, load = f"fluid.io.save_{kind}", f"fluid.io.load_{kind}"
    api(
        f"io.save_{kind}",
        save_form,
        _round_trip(f"{save}(exe, 'a/b')", f"{load}(exe, 'a/b', main_program=startup)"),
        _round_trip(f"{save}(exe, 'a/b', main, filename='all')", f"{load}(exe, 'a/b', main, 'all')"),
        on3=f"support.save_{kind}",
    )
    api(
        f"io.load_{kind}",
        load_form,
        _resumes(f"{save}(exe, 'a/b')", f"{load}(exe, 'a/b')"),
        _resumes(f"{save}(exe, 'a/b', filename='all')", f"{load}(exe, 'a/b', main_program=main, filename='all')"),
        on3=f"support.load_{kind}",
    )


_save_and_load("params", _with_predicate("save_vars", "is_parameter"), _with_predicate("load_vars", "is_parameter"))
_save_and_load("persistables", _with_predicate("save_vars", "is_persistable"), "support.load_training_state")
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
    "support.load_chosen_vars",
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
    "support.load_static_checkpoint",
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
    "support.read_program_state",
    _resumes("fluid.save(main, 'model')", _SET_STATE.format("'model'")),
    _resumes(
        "fluid.io.save_persistables(exe, 'a', filename='all')",
        _SET_STATE.format("'a/all', fluid.io.get_program_persistable_vars(main)"),
    ),
    on3="support.load_program_state",
)
api(
    "io.set_program_state",
    "support.apply_program_state",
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
