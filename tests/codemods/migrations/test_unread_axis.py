"""A result of shape `[1]` keeps that axis only where something in the project may read it."""

import textwrap

import pytest

from kit.modules import write_files
from kit.snippets import HEADER, migrated
from unfluid.api import Outcome, VerifyOptions, migrate
from unfluid.codemods.migrations import migrate_text

STEP = """
def step(x):
    loss = fluid.layers.mean(fluid.dygraph.to_variable(np.ones(3, 'float32')) * x)
    loss.backward()
    {}
"""


@pytest.mark.parametrize("reader", ["print(float(loss))", "print(loss.numpy()[0])", "(loss * 2).backward()"])
def test_a_loss_whose_axis_is_not_read_is_not_reshaped(reader):
    text = migrated(STEP.format(reader))
    assert "reshape" not in text and ".numpy()[0]" not in text


@pytest.mark.parametrize(
    "reader",
    [
        "return loss",
        "print(loss.shape)",
        "log(loss)",
        "open(path).write(str(loss.numpy()))",
        "n = loss.numpy()[0]; n.astype(int)",
    ],
)
def test_a_loss_keeps_its_axis_for_a_reader_that_may_need_it(reader):
    text = migrated(STEP.format(reader))
    assert ".reshape([1])" in text and ".item()" not in text


@pytest.mark.parametrize(
    ("reader", "is_reshaped"),
    [("", True), ("print(float(loss))", False), ("print(float(loss))\nkept = []\nkept.append(loss)", True)],
)
def test_a_global_loss_that_the_script_never_shows_keeps_its_axis(reader, is_reshaped):
    text = migrated(f"loss = fluid.layers.mean(fluid.layers.ones([2], 'float32'))\nsgd.minimize(loss)\n{reader}\n")
    assert (".reshape([1])" in text) == is_reshaped


RETURNING = """
class Net(fluid.dygraph.Layer):
    def forward(self, x):
        return fluid.layers.mean(x), x
def penalty(x):
    return fluid.layers.reduce_sum(x)
with fluid.dygraph.guard():
    net = Net()
    loss, _ = net(fluid.dygraph.to_variable(np.ones(3)))
    print(float(loss + penalty(_)))
    {}
"""


@pytest.mark.parametrize(
    ("other_use", "reshapes"),
    [
        ("", 0),
        ("print(loss.shape)", 1),
        ("train(net)", 1),
        ("print(net.forward(1)[0].shape)", 1),
        ("list(map(penalty, []))", 1),
    ],
)
def test_a_returned_loss_needs_no_axis_if_all_its_callers_are_seen_not_to_read_it(other_use, reshapes):
    assert migrated(RETURNING.format(other_use)).count(".reshape([1])") == reshapes


FLAGGED = """
def net(x, is_prediction=False):
    scores = fluid.layers.fc(x, 2)
    {}
    return fluid.layers.mean(scores), scores
def build(x, is_prediction):
    if not is_prediction:
        return net(x, is_prediction=is_prediction)[0]
    return net(x, is_prediction)
def main(x):
    loss = build(x, False)
    fluid.optimizer.SGD(0.1).minimize(loss)
    print(float(loss))
    fluid.io.save_inference_model('out', ['x'], [{}], fluid.Executor())
"""
LEAVES_EARLY = "if is_prediction: return scores"


@pytest.mark.parametrize(
    ("branch", "exported", "is_kept"),
    [
        (LEAVES_EARLY, "build(x, is_prediction=True)", False),
        (LEAVES_EARLY, "net(x, True)", False),
        (LEAVES_EARLY, "net(x)", True),
        (LEAVES_EARLY, "build(x, 0)", True),
        (LEAVES_EARLY, "build(x, args.predicts)", True),
        (LEAVES_EARLY, "net(x, **options)", True),
        ("if is_prediction: print(x)", "net(x, True)", True),
        (f"is_prediction = not x\n    {LEAVES_EARLY}", "net(x, True)", True),
        (f"for _ in x:\n        {LEAVES_EARLY}", "net(x, True)", True),
    ],
)
def test_a_loss_does_not_reach_a_caller_whose_flag_chooses_another_return(branch, exported, is_kept):
    assert (".reshape([1])" in migrated(FLAGGED.format(branch, exported))) == is_kept


ALTERNATING = """
class Log:
    pass
def either(step, first, second):
    if step % 2:
        return first
    return second
def main():
    history, log, table = [], Log(), {{}}
    for step in range(4):
        x = fluid.dygraph.to_variable(np.arange(3, dtype='float32') + step)
        first, second = fluid.layers.reduce_mean(x), fluid.layers.reduce_sum(x)
        print(second.shape)
        {}
    print(np.mean(history))
with fluid.dygraph.guard():
    main()
"""
IN_TURN = [
    "history.append((first if step % 2 else second).numpy())",
    "loss = first\n        if step % 2: loss = second\n        history.append(loss.numpy())",
    "log.loss = first\n        if step % 2: log.loss = second\n        history.append(log.loss.numpy())",
    "table['k'] = first\n        if step % 2: table['k'] = second\n        history.append(table['k'].numpy())",
    "history.append(either(step, first, second).numpy())",
]


@pytest.mark.parametrize("filling", [*IN_TURN, "history.append(first.numpy())"])
def test_losses_that_take_turns_in_a_list_have_the_same_rank(filling):
    assert migrated(ALTERNATING.format(filling)).count(".reshape([1])") == 1 + (filling in IN_TURN)


@pytest.mark.paddle
def test_numpy_can_average_losses_that_take_turns_in_a_list(tmp_path):
    write_files(tmp_path, {"train.py": HEADER + ALTERNATING.format(IN_TURN[1])})
    verdict = migrate(tmp_path / "train.py", verify=True).verdict
    assert verdict.outcome is Outcome.PASSED and "printed numbers" in verdict.summary, verdict.summary


def test_a_loss_keeps_its_axis_for_a_minimize_of_the_projects_own():
    own = "class Logged:\n    def minimize(self, loss):\n        print(loss.shape)\n"
    assert ".reshape([1])" in migrated(own + STEP.format("optimizers[name].minimize(loss)"))


def test_an_array_that_is_only_printed_loses_its_brackets_with_a_note():
    result = migrate_text(HEADER + STEP.format("print('loss {}'.format(loss.numpy()))"), "2.6")
    assert "reshape" not in result.text
    assert [note.line for note in result.notes if "without brackets" in note.message] == [5]


NETS = f"""{HEADER}
class Base(object):
    def outputs(self):
        return {{"loss": self.cost, "scores": self.scores}}

class Net(Base):
    def build(self):
        x = fluid.data("x", [None, 3])
        self.scores = fluid.layers.fc(x, 1)
        self.cost = fluid.layers.square(self.scores - 1)
        self.cost = fluid.layers.reduce_mean(self.cost) * 0.5
"""
TRAIN = (
    HEADER
    + """
import logging
from models import nets

def report(value):
    print("%.5f" % value)

def main():
    net = getattr(nets, "N" + "et")()
    net.build()
    outputs = net.outputs()
    loss = outputs["loss"]
    fluid.optimizer.SGD(0.1).minimize(loss)
    exe, history, total = fluid.Executor(fluid.CPUPlace()), [], 0.0
    exe.run(fluid.default_startup_program())
    wanted = [loss.name, outputs["scores"].name]
    for step in range(4):
        value, scores = fetched = exe.run(feed={{"x": np.eye(3, dtype="float32")}}, fetch_list=wanted)
        print(scores[0])
        {}
    {}

if __name__ == "__main__":
    main()
"""
)
NOT_READING = [
    ("report(value)", ""),
    ("print(np.mean(np.array(fetched[0])), np.exp(value).sum(), value.astype('float64').item())", ""),
    ("history.append(value)", "print(np.mean(history), np.array(history).max(), float(sum(history) / len(history)))"),
    ("print('%.3f %.3f' % (min(value, 100), np.exp([min(value, 3)])))", ""),
    ("pass", "fluid.gradients(fluid.default_main_program().global_block().var(loss.name), outputs['scores'])"),
    ("pass", "seed = eval(str(3)); print(seed == 3)"),
    ("total += value * 2", "print('%d %f' % (step, total))"),
    ("print('loss: {} {}'.format(value, str(value)), f'{value}', value > 0.1)", ""),
    ("pass", "for name, member in sorted(vars(net).items()): logging.debug('%s: %s' % (name, member))"),
    ("for name, each in zip('ab', fetched[:1]): print(name, np.sum(each))", ""),
]
READING = [
    ("print(value[0])", ""),
    ("print('{0[0]}'.format(value))", ""),
    ("print(len(value))", ""),
    ("print(fetched[-2].shape)", ""),
    ("history.extend(value)", ""),
    ("history.append(value)", "print(np.array(history)[0, 0])"),
    ("history.append(value); history.append(scores[0])", "print(np.mean(history))"),
    ("history.append(value)", "print(np.concatenate(history))"),
    ("for each in fetched: history.append(each[:1] if each is scores else each)", "print(np.sum(history))"),
    ("history.append(value); history += [scores[0]]", "print(np.mean(history))"),
    ("print(np.sum([each * 2 for each in exe.run(fetch_list=[loss, unseen])]))", ""),
    ("value += scores[0]", ""),
    ("fetched.reverse()", ""),
    ("elsewhere.send(value)", ""),
    ("", "fluid.io.save_inference_model('out', ['x'], [loss], exe)"),
    ("", "print([each.shape for each in outputs.values()])"),
    ("", "print(getattr(net, input()).shape)"),
    ("", "keep(vars(net))"),
    ("", "keep(locals())"),
    ("", "found = eval(str(input())); print(found.shape)"),
    ("", "print(fluid.layers.concat([net.cost, net.cost]))"),
]


def project(in_loop="report(value)", after=""):
    return {"models/__init__.py": "", "models/nets.py": NETS, "train.py": TRAIN.format(in_loop, after)}


def is_reshaped(folder, files):
    write_files(folder, files)
    assert not migrate(folder, write=True).errors
    return ".reshape([1])" in (folder / "models/nets.py").read_text()


@pytest.mark.parametrize("lines", NOT_READING + READING)
def test_a_loss_is_followed_through_attributes_containers_and_fetches_into_other_files(tmp_path, lines):
    assert is_reshaped(tmp_path, project(*lines)) == (lines in READING)


@pytest.mark.parametrize(
    "files",
    [
        {"setup.py": "from setuptools import setup\nsetup(name='models')\n"},
        {"models-1.0.dist-info/METADATA": ""},
        {"other.py": "from models.nets import *\nprint(Net().cost[0])\n"},
        {"train.py": ""},
    ],
    ids=["library", "wheel", "second script", "no script"],
)
def test_a_loss_keeps_its_axis_for_users_beside_the_script(tmp_path, files):
    assert is_reshaped(tmp_path, project() | files)


@pytest.mark.parametrize(("reader", "is_kept"), [("print(float(value))", False), ("print(value[0])", True)])
@pytest.mark.parametrize("importing", ["import cost", "from losses import cost", "from losses.cost import cost"])
def test_a_loss_is_followed_into_a_script_that_finds_it_through_sys_path(tmp_path, importing, reader, is_kept):
    call = "cost(x)" if ".cost" in importing else "cost.cost(x)"
    script = f"import sys\nsys.path.append('../../common')\n{importing}\nvalue = {call}.numpy()\n{reader}\n"
    loss = HEADER + "def cost(x):\n    return fluid.layers.mean(x)\n"
    write_files(tmp_path, {"common/losses/cost.py": loss, "tasks/text/train.py": script})
    [change] = (each for each in migrate(tmp_path).changes if each.path.name == "cost.py")
    assert (b".reshape([1])" in change.after) == is_kept


@pytest.mark.parametrize(("is_package", "lines"), [(True, [13]), (False, [])])
def test_a_package_whose_loss_loses_its_axis_says_so_for_users_out_of_sight(tmp_path, is_package, lines):
    write_files(tmp_path, {name: text for name, text in project().items() if is_package or text})
    assert [note.line for note in migrate(tmp_path).notes if "No code in sight" in note.message] == lines


@pytest.mark.parametrize("first", ["models", "train.py"])
@pytest.mark.parametrize("target", ["2.6", "3"])
def test_two_runs_drop_the_axis_as_one_does(tmp_path, first, target):
    write_files(tmp_path, project())
    for path in (tmp_path / first, tmp_path):
        migrate(path, target=target, write=True)
    assert "paddle.mean(self.cost) * 0.5" in (tmp_path / "models/nets.py").read_text()


@pytest.mark.paddle
@pytest.mark.parametrize("target", ["2.6", "3"])
def test_every_reader_that_needs_no_axis_gets_the_numbers_of_the_original(tmp_path, monkeypatch, target):
    in_loop, after = zip(*NOT_READING, strict=True)
    write_files(tmp_path, project("\n        ".join(in_loop), "\n    ".join(after)))
    monkeypatch.chdir(tmp_path)
    verdict = migrate(".", target=target, write=True, verify=VerifyOptions(entry="train.py")).verdict
    assert verdict.outcome is Outcome.PASSED and "printed numbers" in verdict.summary, verdict.summary
    assert "reshape" not in (tmp_path / "models/nets.py").read_text()


ON_ALL_DEVICES = "exe.run(fluid.CompiledProgram(fluid.default_main_program()).with_data_parallel(loss.name), feed="
READS_AXIS = "history.extend(value); print(value[0], len(value))"


def parallel_project(after=""):
    files = project(READS_AXIS, after)
    return files | {"train.py": files["train.py"].replace("exe.run(feed=", ON_ALL_DEVICES)}


@pytest.mark.parametrize(
    ("after", "is_kept"),
    [
        ("", False),
        ("import paddle; paddle.static.Executor().run(fetch_list=[loss])[0][0]", True),
        ("kind = fluid.Executor", True),
        ("fluid.io.save_inference_model('out', ['x'], [loss], exe)", True),
    ],
)
def test_a_loss_needs_no_axis_if_every_executor_that_fetches_it_gives_that_back(tmp_path, after, is_kept):
    assert is_reshaped(tmp_path, parallel_project(after)) == is_kept


@pytest.mark.paddle
@pytest.mark.parametrize("devices", ["1", "3"])
def test_the_executor_of_several_devices_gives_a_loss_the_axis_that_its_reader_needs(tmp_path, monkeypatch, devices):
    tensors = (
        "print(np.array(exe.run(feed={'x': np.eye(3, dtype='float32')}, fetch_list=[loss], return_numpy=False)[0])[0])"
    )
    files = parallel_project(tensors)
    files["train.py"] = f"import os\nos.environ['CPU_NUM'] = '{devices}'\n{files['train.py']}"
    write_files(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    verdict = migrate(".", write=True, verify=VerifyOptions(entry="train.py")).verdict
    assert verdict.outcome is Outcome.PASSED and "printed numbers" in verdict.summary, verdict.summary
    assert "reshape" not in (tmp_path / "models/nets.py").read_text()


FORMULAS = """
def losses(x, y, flag):
    first = fluid.layers.mean(x)
    second = fluid.layers.reduce_sum(y)
    {}
    return total
x = fluid.data("x", [None, 3])
x.stop_gradient = False
for flag in (True, False):
    total = losses(x, fluid.layers.square(x), flag)
    fetched = [fluid.layers.concat([total, total]), *fluid.gradients(total, x)]
    print(fluid.Executor(fluid.CPUPlace()).run(feed={{"x": np.eye(3, dtype="float32")}}, fetch_list=fetched))
"""
RESHAPES_BY_FORMULA = {
    "total = first / (second + 1e-5)": 1,
    "total = fluid.layers.elementwise_add(fluid.layers.sqrt(second), -first * 2)": 1,
    "total = first * 2; total += second; total = total - fluid.layers.mse_loss(x, y)": 1,
    "total = first * fluid.layers.ones([1], 'float32') + second * fluid.layers.ones([1], 'float32')": 0,
    "total = fluid.layers.sum([first, second])": 2,
    "total = first + second if flag else first": 2,
    "total = first * (second if flag else 2)": 2,
}


@pytest.mark.parametrize(("formula", "reshapes"), RESHAPES_BY_FORMULA.items())
def test_the_last_term_of_a_formula_gives_it_the_axis_for_all(formula, reshapes):
    assert migrated(FORMULAS.format(formula)).count(".reshape([1])") == reshapes


@pytest.mark.paddle
@pytest.mark.parametrize("target", ["2.6", "3"])
def test_formulas_with_fewer_reshapes_give_the_numbers_of_the_original(tmp_path, target):
    parts = (FORMULAS.format(each).replace("losses", f"losses_{n}") for n, each in enumerate(RESHAPES_BY_FORMULA))
    blocks = (f"with fluid.program_guard(fluid.Program()):{textwrap.indent(part, '    ')}" for part in parts)
    write_files(tmp_path, {"train.py": HEADER + "".join(blocks)})
    verdict = migrate(tmp_path / "train.py", target=target, verify=True).verdict
    assert verdict.outcome is Outcome.PASSED and "printed numbers" in verdict.summary, verdict.summary


FETCHING = """
def main():
    loss = fluid.layers.mean(fluid.data("x", [None, 3]))
    [value] = exe.run({}, fetch_list=[loss.name], return_numpy=True)
    {}
main()
"""


@pytest.mark.parametrize(
    ("program", "reader", "is_item"),
    [
        ("program", "print(value[0])", True),
        ("program", "print('%.2f' % np.array(value)[0])", True),
        ("program", "history.append(value[0])", False),
        ("fluid.CompiledProgram(program).with_data_parallel()", "print(value[0])", False),
    ],
)
def test_the_number_in_a_fetched_array_is_read_as_an_item(program, reader, is_item):
    text = migrated(FETCHING.format(program, reader))
    assert (".item()" in text, ".reshape([1])" in text) == (is_item, not is_item)


@pytest.mark.parametrize(
    ("script", "reader"),
    [
        (STEP.format("show(loss)"), "loss.numpy()[0]"),
        (FETCHING.format("program", "show(value)"), "loss[0]"),
    ],
)
@pytest.mark.parametrize(("imports", "is_item"), [("", False), (HEADER, True)])
def test_a_reader_in_a_file_that_is_never_changed_keeps_the_axis(tmp_path, script, reader, imports, is_item):
    helper = f"{imports}def show(loss):\n    print({reader})\n"
    write_files(tmp_path, {"train.py": f"{HEADER}from report import show\n{script}", "report.py": helper})
    migrate(tmp_path, write=True)
    train, report = ((tmp_path / name).read_text() for name in ("train.py", "report.py"))
    assert (".item()" in report, ".reshape([1])" in train) == (is_item, not is_item)


@pytest.mark.parametrize(("name", "is_kept"), [("_cost", False), ("cost", True), ("__call__", True)])
def test_a_library_keeps_the_axis_only_of_what_is_public(tmp_path, name, is_kept):
    model = f"""{HEADER}
class Net:
    def {name}(self, x):
        return fluid.layers.mean(x)
    def fit(self, x):
        self.{name}(x).backward()
"""
    write_files(tmp_path, {"setup.py": "setup()", "kit/__init__.py": "", "kit/net.py": model})
    migrate(tmp_path, write=True)
    assert (".reshape([1])" in (tmp_path / "kit/net.py").read_text()) == is_kept


@pytest.mark.parametrize(
    ("other_use", "reshapes"),
    [("len(net.sublayers())", 0), ("net._sub_layers['a'].set_dict(state)", 0), ("net.sublayers()[0](1)[0].shape", 1)],
)
def test_counting_sublayers_calls_none(other_use, reshapes):
    assert migrated(RETURNING.format(other_use)).count(".reshape([1])") == reshapes
