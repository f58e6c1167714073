"""Installs every hook, once the program has imported Paddle."""

from __future__ import annotations

from typing import Any

from .batches import Batches
from .chance import Chance
from .dygraph.forward import ForwardObserver
from .dygraph.replay import DygraphReplay
from .dygraph.tracing import Tracer
from .dygraph.training import TrainingObserver
from .isolation.guard import WriteGuard
from .isolation.surroundings import (
    guard_native_files,
    keep_on_cpu,
    refuse_needless_downloads,
    run_declarative_code_eagerly,
)
from .parameters import Parameters
from .patching import Nesting, find, wrap, wrap_everywhere
from .session import Session
from .static.backward import BackwardObserver
from .static.executors import ExecutorObserver
from .static.replay import StaticReplay
from .versions import IS_FLUID, base, framework, in_dygraph, paddle, storage


def install_hooks(session: Session, guard: WriteGuard) -> Parameters:
    parameters, batches, initialising = Parameters(session), Batches(session), Nesting()
    keep_on_cpu(session)
    run_declarative_code_eagerly()
    guard_native_files(guard)
    refuse_needless_downloads(session)
    _watch_parameters(parameters, initialising)
    _watch_clipping(session)
    _observe_static_graphs(session, parameters, batches, guard)
    _observe_dygraph(session, parameters, batches, initialising)
    # Last, so that the tracer sees the operators that stand in for a random one, and not the discarded draw.
    Chance(session, initialising).install()
    return parameters


def _observe_static_graphs(session: Session, parameters: Parameters, batches: Batches, guard: WriteGuard) -> None:
    if session.plan.compare:
        StaticReplay(session, parameters).install()
    backward = BackwardObserver(session, parameters)
    backward.install()
    ExecutorObserver(session, parameters, batches, guard, backward.optimizers).install()


def _observe_dygraph(session: Session, parameters: Parameters, batches: Batches, initialising: Nesting) -> None:
    tracer = Tracer(parameters, initialising, with_values=session.tracing)
    if session.tracing or (session.plan.inspect and IS_FLUID):
        tracer.install()
    replay = DygraphReplay(session, tracer)
    ForwardObserver(session, parameters, batches, tracer, replay).install()
    TrainingObserver(session, parameters, tracer, replay).install()


def _watch_clipping(session: Session) -> None:
    def construct(original: Any, *args: Any, **kwargs: Any) -> Any:
        session.journal.write("global clipping")
        return original(*args, **kwargs)

    if IS_FLUID:
        wrap(base.clip.GradientClipByGlobalNorm, "__init__", construct)


def _watch_parameters(parameters: Parameters, initialising: Nesting) -> None:
    def create_parameter(original: Any, *args: Any, **kwargs: Any) -> Any:
        with initialising:
            created = original(*args, **kwargs)
        if in_dygraph():
            parameters.initialised(parameters.declare_dygraph(created), storage(created))
        else:
            parameters.declare_static(created)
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
