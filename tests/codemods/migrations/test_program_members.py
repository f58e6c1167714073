"""Rules for code that is not spelled `fluid` must tell programs and variables from look-alikes."""

import ast
import textwrap

import pytest

from kit.modules import write_files
from unfluid.analysis.dialects.signatures import BindingError, parse_signature
from unfluid.api import migrate
from unfluid.codemods.migrations import migrate_text

HEADER = (
    "import paddle.fluid as fluid\n\n\ndef run(exe, args, thing, scope, program):\n    x = fluid.data('x', [None])\n"
)


def migration_of(code, target="3"):
    return migrate_text(HEADER + textwrap.indent(textwrap.dedent(code).strip(), "    ") + "\n", target)


@pytest.mark.parametrize(
    "line",
    [
        "print(x.name, args.name, open('f').name)",
        "thing.name = 'a'",
        "scope.var('w').get_tensor()",
        "args.random_seed = 3",
        "print(thing.vars, thing.ops, thing.desc, thing.block(1))",
        "print('tmp_0')",
        "thing.run(1, 2)",
    ],
)
def test_look_alikes_stay(line):
    migration = migration_of(line)
    assert f"    {line}\n" in migration.text
    assert not migration.findings


def test_name_of_an_unknown_receiver_goes_through_the_support_module():
    assert "[paddle_support.name_of(thing[0])]" in migration_of("exe.run(fetch_list=[thing[0].name])").text


def test_names_stay_for_2_6():
    assert "[thing.name]" in migration_of("exe.run(fetch_list=[thing.name])", "2.6").text


def test_fetching_a_temporary_by_its_literal_name():
    code = "exe.run(fetch_list=['fc_0.tmp_1'])"
    (finding,) = migration_of(code).findings
    assert "--target 2.6" in finding.message
    assert not migration_of(code, "2.6").findings
    assert any("fc_0.tmp_1" in note.message for note in migration_of(code, "2.6").notes)


def test_seed_is_set_once_and_its_expression_evaluated_once():
    text = migration_of("program.random_seed = 1\nfluid.default_startup_program().random_seed = thing()").text
    assert text.count("paddle.seed(") == text.count("thing()") == 1


@pytest.mark.parametrize("target", ["2.6", "3"])
def test_settings_that_only_data_parallelism_read_go_with_it(target):
    code = """
        strategy = fluid.ExecutionStrategy()
        places = fluid.cpu_places(1)
        return fluid.CompiledProgram(program).with_data_parallel(exec_strategy=strategy, places=places)
    """
    names = {node.id for node in ast.walk(ast.parse(migration_of(code, target).text)) if isinstance(node, ast.Name)}
    assert not names & {"strategy", "places"}


def test_a_setting_stays_for_a_call_that_is_left():
    code = """
        strategy = fluid.ExecutionStrategy()
        print(f"{program.with_data_parallel(exec_strategy=strategy, places=args.places['#'])}"
              f'{thing}')
    """
    migration = migration_of(code)
    assert len(migration.findings) == 1
    assert "strategy = " in migration.text


def test_a_list_of_places_that_does_something_stays():
    assert "[thing()]" in migration_of("places = [thing()]\nprogram.with_data_parallel(places=places)").text


def test_feed_is_copied_only_when_several_programs_get_it():
    once = "feed = {'x': 1}\nexe.run(program, feed=feed)\n"
    assert "dict(feed)" not in migration_of(once * 2, "2.6").text
    assert migration_of(once + "exe.run(thing, feed=feed)", "2.6").text.count("feed=dict(feed)") == 2


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("framework.Parameter(thing, [1], 'float32', lod_level=0)", "`paddle.create_parameter`"),
        ("framework.Parameter(thing, **args)", "`paddle.create_parameter`"),
        ("Variable(thing, name='a', initializer=None)", "`paddle.static.data`"),
        ("framework.Block(program, 0)", "`while_loop`"),
        ("framework.Operator(thing, None)", "`paddle` calls"),
    ],
)
def test_making_a_part_of_a_graph_by_hand_gets_advice_whatever_its_arguments(call, advice):
    (finding,) = migration_of(f"fluid.{call}").findings
    assert advice in finding.message
    assert not migration_of(f"fluid.{call}", "2.6").findings


def test_keyword_that_fluid_took_through_kwargs_is_not_called_unknown():
    with pytest.raises(BindingError, match="`lod_level` is not one of its named arguments"):
        parse_signature("block, **kwargs").bind(["block"], [("lod_level", 0)])


@pytest.mark.parametrize(("variable", "is_noted"), [("x * 2", True), ("program.all_parameters()[0]", False)])
def test_computed_variable_that_is_sought_in_the_scope_gets_a_note(variable, is_noted):
    notes = migration_of(f"kept = {variable}\nfluid.global_scope().find_var(kept.name)").notes
    assert any("scope holds only" in note.message for note in notes) == is_noted


def test_a_name_that_is_called_is_no_variables():
    code = (
        "import paddle.fluid as fluid\ndef names(block):\n    fluid.Program()\n    return [v.name() for v in block]\n"
    )
    assert "v.name()" in migrate_text(code, "3").text


def test_a_file_for_2_that_only_inspects_a_program_is_static_code():
    code = "import paddle\ndef tensors(program):\n    return paddle.static.global_scope(), program.list_vars()\n"
    assert "list_vars(program)" in migrate_text(code, "3", paddle="2.2.2").text


@pytest.mark.parametrize(
    "sign", ["import paddle.fluid as fluid\nPLACE = fluid.CPUPlace()", "import paddle\npaddle.device\nfetch_list = []"]
)
def test_a_2x_file_that_only_serves_a_graph_names_its_values_on_3(tmp_path, sign):
    fetches = f"{sign}\ndef names(fetches):\n    return [each.name for each in fetches.values()]\n"
    script = "import paddle\nimport paddle.fluid as fluid\nimport fetches\npaddle.enable_static()\n"
    script += "fluid.Executor().run(fetch_list=fetches.names(build()))\n"
    write_files(tmp_path, {"fetches.py": fetches, "train.py": script})
    migrate(tmp_path, target="3", paddle="2.4.2", write=True)
    assert "name_of(each)" in (tmp_path / "fetches.py").read_text()


def test_so_does_one_whose_package_runs_the_graph(tmp_path):
    loss = "import paddle.fluid as fluid\ndef named(x):\n    return fluid.layers.relu(x).name\n"
    write_files(tmp_path / "kit", {"__init__.py": "", "loss.py": loss, "run.py": "exe.run(fetch_list=[])\n"})
    migrate(tmp_path, target="3", paddle="2.4.2", write=True)
    assert "name_of(" in (tmp_path / "kit/loss.py").read_text()
