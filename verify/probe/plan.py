"""What one run of the probe is asked to do."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Plan:
    script: str
    #: The folder that receives the journal.
    journal: str
    #: The run may write below `scratch`; `mirror` is its private view of the file system.
    scratch: str
    mirror: str
    arguments: list[str] = field(default_factory=list)
    #: An expression over the script's names that gives the callable to train, for code with no script.
    callable: str | None = None
    #: Name, dtype and shape.
    inputs: list[tuple[str, str, list[int]]] = field(default_factory=list)
    steps: int = 3
    #: The real paths of the files that differ in the mirror.
    rewritten: list[str] = field(default_factory=list)
    #: Keep the values of gradients and parameters, and replay the last batch in evaluation mode.
    compare: bool = False
    #: Replace random operators by a formula that every Paddle version computes alike.
    fix_chance: bool = False
    #: Keep the graph that each backward pass starts from.
    inspect: bool = False
    #: Keep the graph and a sketch of every value in it, up to the observation with this index.
    trace_until: int | None = None
    #: The journal of another run, whose parameters this one starts each step from.
    leader: str | None = None
    borrow_batches: bool = False
    #: The leader's name for some of this run's parameters, where creation order misleads.
    pairs: dict[str, str] = field(default_factory=dict)
    #: Relative noise put on the leader's parameters, to measure how far rounding alone carries.
    jitter: float = 0.0
    seed: int = 0
    pretend_cuda: bool = False
