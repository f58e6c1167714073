"""Installs every hook, once the program has imported Paddle."""

from __future__ import annotations

from typing import Any

from .batches import Batches
from .dygraph.forward import ForwardObserver
from .dygraph.omissions import Omissions
from .dygraph.replay import DygraphReplay
from .dygraph.tracing import Tracer
from .dygraph.training import TrainingObserver
from .events import GlobalClippingEvent
from .isolation.cpu_only import keep_on_cpu
from .isolation.files import NativeFiles
from .isolation.native_io import guard_native_files
from .isolation.readers import read_in_order
from .operands import watch_operands
from .paddle_names import IS_FLUID, IS_OLD_FLUID, base, framework, in_dygraph, paddle, storage
from .parameters import Parameters
from .patching import UNOBSERVED, Nesting, find, wrap, wrap_everywhere
from .random_ops import RandomOps
from .rehearsal.exports import watch_exports
from .rehearsal.loops import Loops
from .rehearsal.schedules import Schedules
from .rehearsal.tensor_text import print_tensors_as_arrays
from .session import Session
from .static.backward import BackwardObserver
from .static.caching import reuse_copies_of_programs
from .static.executors import ExecutorObserver
from .static.replay import StaticReplay
from .stops import Stops
from .synthetic import refuse_needless_downloads
from .wide_reductions import mend_reductions


def install_hooks(session: Session, files: NativeFiles, loops: Loops) -> None:
    parameters, batches, initialising = Parameters(session), Batches(session), Nesting()
    session.parameters, schedules = parameters, Schedules(session, loops)
    keep_on_cpu(session)
    _run_declarative_code_eagerly()
    _hide_installation_check()
    guard_native_files(files)
    refuse_needless_downloads(session)
    _watch_parameters(parameters, initialising, is_leader=session.plan.leader is None)
    _watch_clipping(session)
    stops = Stops()
    if session.plan.inspect:
        stops.install()
        Omissions(session).install()
    _observe_static_graphs(session, batches, files, schedules, stops)
    _observe_dygraph(session, batches, initialising, schedules, stops)
    if session.plan.compare and session.plan.rehearse:
        print_tensors_as_arrays()
        watch_exports(session, files)
        session.finishers.insert(0, schedules.record)  # before a replay can move a step counter
    if session.plan.compare:
        read_in_order()
    if session.plan.fix_random_ops:
        mend_reductions(session)
    if session.plan.fix_random_ops and session.plan.leader is None and IS_OLD_FLUID:
        watch_operands(session)
    # Last, so that the tracer sees the operators that stand in for a random one, and not the discarded draw.
    RandomOps(session, initialising).install()


def _observe_static_graphs(
    session: Session, batches: Batches, files: NativeFiles, schedules: Schedules, stops: Stops
) -> None:
    if session.plan.compare:
        StaticReplay(session).install()
    reuse_copies_of_programs()
    backward = BackwardObserver(session, stops)
    backward.install()
    ExecutorObserver(session, batches, files, backward.optimizers, schedules).install()


def _observe_dygraph(
    session: Session, batches: Batches, initialising: Nesting, schedules: Schedules, stops: Stops
) -> None:
    tracer = Tracer(session, initialising, stops)
    if session.plan.trace_until is not None or session.plan.inspect:
        tracer.install()
    replay = DygraphReplay(session, tracer)
    ForwardObserver(session, batches, tracer, replay).install()
    TrainingObserver(session, tracer, replay, schedules).install()


def _run_declarative_code_eagerly() -> None:
    """Inside a program that `to_static` compiles, nothing can be observed. Only an export needs one."""

    def export(original: Any, *args: Any, **kwargs: Any) -> Any:
        enable(True)
        try:
            return original(*args, **kwargs)
        finally:
            enable(False)

    if IS_FLUID and not find(base.dygraph, "ProgramTranslator.enable"):
        return
    enable = base.dygraph.ProgramTranslator().enable if IS_FLUID else paddle.jit.enable_to_static
    enable(False)
    if not IS_OLD_FLUID:
        wrap_everywhere((paddle.jit.save, export))


def _hide_installation_check() -> None:
    """`run_check` trains a model of its own, which is another one in each version."""

    def check(original: Any, *args: Any, **kwargs: Any) -> Any:
        with UNOBSERVED:
            return original(*args, **kwargs)

    wrap_everywhere((find(base, "install_check.run_check"), check), (find(paddle, "utils.run_check"), check))


def _watch_clipping(session: Session) -> None:
    def construct(original: Any, *args: Any, **kwargs: Any) -> Any:
        session.write(GlobalClippingEvent())
        return original(*args, **kwargs)

    if IS_FLUID:
        wrap(base.clip.GradientClipByGlobalNorm, "__init__", construct)


def _watch_parameters(parameters: Parameters, initialising: Nesting, is_leader: bool) -> None:
    in_embedding = Nesting()

    def create_parameter(original: Any, *args: Any, **kwargs: Any) -> Any:
        with initialising:
            created = original(*args, **kwargs)
        if in_dygraph():
            parameter = parameters.declare_dygraph(created, kwargs.get("initializer"))
            if not (in_embedding and parameter.is_random and is_leader):
                parameters.initialised(parameter, storage(created))
        else:
            parameters.declare_static(created, kwargs.get("initializer"))
        return created

    def construct_embedding(original: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
        """Zeroing the padding row, which fluid did not do, is a part of initialisation."""
        with in_embedding:
            original(layer, *args, **kwargs)
        parameter = parameters.of_tensor(layer.weight)
        if parameter is not None and (parameter.partner is not None or not parameter.announced):
            parameters.initialised(parameter, storage(layer.weight))

    wrap(framework.Block, "create_parameter", create_parameter)
    if not IS_FLUID:
        wrap_everywhere((find(paddle, "pir.core.create_parameter"), create_parameter))
    if not IS_OLD_FLUID:
        wrap(paddle.nn.Embedding, "__init__", construct_embedding)
