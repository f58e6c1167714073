"""What one run of the probe is asked to do."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Plan:
    #: The folder that receives the journal.
    journal: str
    #: The run may write below `scratch`. `mirror` is its private view of the file system; empty under an overlay.
    scratch: str
    mirror: str
    #: Stands for `python` in a launch script and in `sys.executable`, so that child processes run under the probe too.
    interpreter: str | None = None
    #: Nothing but the probe guards the user's files, so no other program may be started.
    refuse_commands: bool = False
    #: An expression over the script's names that gives the callable to train, for code with no script.
    callable: str | None = None
    #: For a library: the modules to import in place of running anything, and the folder that holds each top package.
    modules: list[str] = field(default_factory=list)
    packages: dict[str, str] = field(default_factory=dict)
    seconds_to_import: float = 0.0
    #: Name, dtype and shape.
    inputs: list[tuple[str, str, list[int]]] = field(default_factory=list)
    steps: int = 3
    #: Go on after the first steps, to the program's end.
    rehearse: bool = False
    timeout: float = 600.0
    #: For each rewritten file, by real path: the statements to watch, by their position in the file, counted from 1.
    rewritten: dict[str, list[int]] = field(default_factory=dict)
    #: For a migration by hand in a folder of its own: the top of the original's tree, and of this one.
    trees: tuple[str, str] | None = None
    #: Keep the values of gradients and parameters, and replay the last batch in evaluation mode.
    compare: bool = False
    #: Replace random operators by a formula that every Paddle version computes alike.
    fix_random_ops: bool = False
    #: Replace each shuffle by one that depends only on the number of items.
    fix_order: bool = False
    #: Keep the graph that each backward pass starts from.
    inspect: bool = False
    #: Go on with that after the first steps.
    inspect_later: bool = True
    #: The lines of a stack. What is taken out of Paddle there becomes NaN, to show whether it comes back into the loss.
    poison: list[int] = field(default_factory=list)
    #: Keep the graph and a sketch of every value in it for the observation with this index, after so many steps.
    trace_until: int | None = None
    trace_after_steps: int = 0
    #: The journal of another run, whose parameters this one starts each step from, and whose loops it cuts alike.
    leader: str | None = None
    borrow_batches: bool = False
    #: The leader's parameters that chance initialises, although no random initializer shows it.
    borrow_values: list[str] = field(default_factory=list)
    #: By their position among the seeds that the program sets: the leader's, for those that differ from run to run.
    borrow_seeds: dict[str, int] = field(default_factory=dict)
    #: The leader's name for some of this run's parameters, where creation order misleads.
    pairs: dict[str, str] = field(default_factory=dict)
    #: Relative noise put on the leader's parameters, to measure how far rounding alone carries.
    jitter: float = 0.0
    seed: int = 0
    #: Decides the order of a set of strings, which also differs between versions of Python.
    hash_seed: int = 0
    #: The time that the program's clock starts at, and the seconds by which each reading moves it.
    clock: tuple[float, float] = (0.0, 0.01)
    pretend_cuda: bool = False
