from collections.abc import Iterator

from ....analysis.flow.graph import are_compatible, call_stack, entry_call
from ....analysis.program.scopes import position
from ....analysis.usage.startup_runs import statement_to_follow
from ..faults import Action, Repair
from ..rule import PassFacts, RuleExample, Symptom, repair

_LOADED = """
    loss = layers.mean(layers.fc(fluid.data("x", [None, 4]), 1))
    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    fluid.io.load_params(exe, "pretrained")
    fluid.optimizer.Adam(0.1).minimize(loss)
    exe.run(feed=batch)
    """
_EXAMPLES = [
    RuleExample(
        "the optimizer comes too late.",
        """
        loss = layers.mean(layers.fc(fluid.data("x", [None, 4]), 1))
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        fluid.optimizer.Adam(0.1).minimize(loss)
        exe.run(feed=batch)
        """,
        """
        loss = layers.mean(layers.fc(fluid.data("x", [None, 4]), 1))
        exe = fluid.Executor(fluid.CPUPlace())
        fluid.optimizer.Adam(0.1).minimize(loss)
        exe.run(fluid.default_startup_program())
        exe.run(feed=batch)
        """,
    ),
    RuleExample("a later run would overwrite the loaded parameters.", _LOADED, _LOADED),
    RuleExample(
        "the optimizer has a startup program of its own.",
        """
        loss = layers.mean(layers.fc(fluid.data("x", [None, 4]), 1))
        exe, later = fluid.Executor(fluid.CPUPlace()), fluid.Program()
        exe.run(fluid.default_startup_program())
        with fluid.program_guard(fluid.default_main_program(), later):
            fluid.optimizer.Adam(0.1).minimize(loss)
        exe.run(later)
        """,
    ),
]


@repair("startup-order", examples=_EXAMPLES)
def startup_order(facts: PassFacts) -> Iterator[Symptom]:
    """The startup program runs before `minimize`, which adds the optimizer's state to it.

    The learning rate and the moments are then never initialised. The repair moves the run below `minimize`, unless the
    code between them uses the executor, or loads or reads parameters.
    """
    start = facts.start
    if start.api != "minimize" or start.startup is None:
        return
    if not any(op.mode == "static" for op in facts.backward.reached):
        return
    runs = [run for run in facts.trace.startup_runs if are_compatible(run.guard, start.guard)]
    if any(run.time > start.time and run.program in (start.startup, None) for run in runs):
        return
    earlier = [run for run in runs if run.program is start.startup and run.time < start.time]
    # Entries are examined one after the other, which says nothing of the order in which they are called.
    entry = entry_call(start.activation)
    run = next((run for run in reversed(earlier) if entry_call(run.activation) is entry), None)
    if not run:
        return
    sites = filter(None, (start.site, *(activation.site for activation in call_stack(start.activation))))
    last = statement_to_follow(*run.site, (site.node for site in sites if site.module is run.site.module))
    yield Symptom(
        facts.stand_in("run", run.site, run.activation),
        None,
        "the startup program runs before `minimize` has added the optimizer's state to it",
        "Tensor not initialized yet, or Input(LearningRate) is not initialized",
        (Repair(Action.MOVE_BELOW, place=position(last)),) if last else (),
        "Call `minimize` first, then run the startup program, and load parameters last.",
    )
