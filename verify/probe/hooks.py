"""Installs every hook, once the program has imported Paddle."""

from __future__ import annotations

from typing import Any

from .batches import Batches
from .dygraph.forward import ForwardObserver
from .dygraph.replay import DygraphReplay
from .dygraph.tracing import Tracer
from .dygraph.training import TrainingObserver
from .isolation.files import NativeFiles
from .isolation.readers import read_in_order
from .isolation.surroundings import (
    guard_native_files,
    hide_installation_check,
    keep_on_cpu,
    refuse_needless_downloads,
    run_declarative_code_eagerly,
)
from .mending import mend_reductions
from .parameters import Parameters
from .patching import Nesting, find, wrap, wrap_everywhere
from .random_ops import Chance
from .rehearsal.exports import watch_exports
from .rehearsal.loops import Loops
from .rehearsal.schedules import Schedules
from .rehearsal.tensor_text import print_tensors_as_arrays
from .session import Session
from .static.backward import BackwardObserver
from .static.caching import reuse_copies_of_programs
from .static.executors import ExecutorObserver
from .static.replay import StaticReplay
from .versions import IS_FLUID, base, framework, in_dygraph, paddle, storage


def install_hooks(session: Session, files: NativeFiles, loops: Loops) -> None:
    parameters, batches, initialising = Parameters(session), Batches(session), Nesting()
    session.parameters, schedules = parameters, Schedules(session, loops)
    keep_on_cpu(session)
    run_declarative_code_eagerly()
    hide_installation_check()
    guard_native_files(files)
    refuse_needless_downloads(session)
    _watch_parameters(parameters, initialising)
    _watch_clipping(session)
    _observe_static_graphs(session, batches, files, schedules)
    _observe_dygraph(session, batches, initialising, schedules)
    if session.plan.compare and session.plan.rehearse:
        print_tensors_as_arrays()
        watch_exports(session, files)
        session.finishers.insert(0, schedules.record)  # before a replay can move a step counter
    if session.plan.compare:
        read_in_order()
    if session.plan.fix_chance:
        mend_reductions(session)
    # Last, so that the tracer sees the operators that stand in for a random one, and not the discarded draw.
    Chance(session, initialising).install()


def _observe_static_graphs(session: Session, batches: Batches, files: NativeFiles, schedules: Schedules) -> None:
    if session.plan.compare:
        StaticReplay(session, session.parameters).install()
    reuse_copies_of_programs()
    backward = BackwardObserver(session, session.parameters)
    backward.install()
    ExecutorObserver(session, batches, files, backward.optimizers, schedules).install()


def _observe_dygraph(session: Session, batches: Batches, initialising: Nesting, schedules: Schedules) -> None:
    tracer = Tracer(session, initialising)
    if session.plan.trace_until is not None or (session.plan.inspect and IS_FLUID):
        tracer.install()
    replay = DygraphReplay(session, tracer)
    ForwardObserver(session, session.parameters, batches, tracer, replay).install()
    TrainingObserver(session, tracer, replay, schedules).install()


def _watch_clipping(session: Session) -> None:
    def construct(original: Any, *args: Any, **kwargs: Any) -> Any:
        session.write("global clipping")
        return original(*args, **kwargs)

    if IS_FLUID:
        wrap(base.clip.GradientClipByGlobalNorm, "__init__", construct)


def _watch_parameters(parameters: Parameters, initialising: Nesting) -> None:
    def create_parameter(original: Any, *args: Any, **kwargs: Any) -> Any:
        with initialising:
            created = original(*args, **kwargs)
        if in_dygraph():
            parameters.initialised(parameters.declare_dygraph(created, kwargs.get("initializer")), storage(created))
        else:
            parameters.declare_static(created, kwargs.get("initializer"))
        return created

    def construct_embedding(original: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
        """Zeroing the padding row, which fluid did not do, is a part of initialisation."""
        original(layer, *args, **kwargs)
        parameter = parameters.of_tensor(layer.weight)
        if parameter is not None and parameter.partner is not None:
            parameters.initialised(parameter, storage(layer.weight))

    wrap(framework.Block, "create_parameter", create_parameter)
    if not IS_FLUID:
        wrap_everywhere((find(paddle, "pir.core.create_parameter"), create_parameter))
        wrap(paddle.nn.Embedding, "__init__", construct_embedding)
