"""Runs each inference model that a program exports, since equal weights do not show that it computes the same."""

from __future__ import annotations

import contextlib
import itertools
from typing import Any

import numpy as np

from ..events import ExportedEvent
from ..frames import user_stack
from ..isolation.files import NativeFiles
from ..paddle_names import IS_FLUID, base, core, is_pir, paddle, read
from ..patching import UNOBSERVED, argument, find, wrap, wrap_everywhere
from ..session import Session
from ..static.block_programs import BlockProgram, DeclaredInput
from ..static.programs import lod_tensor, view
from ..synthetic import batch_for


def watch_exports(session: Session, files: NativeFiles) -> None:
    positions = itertools.count()

    def record(program: Any, targets: list[Any], scope: Any) -> None:
        position, inputs = next(positions), sorted(program.inputs())
        feed = _leaders_feed(session, position, inputs) or _own_feed(session, inputs)
        results = base.Executor(core.CPUPlace()).run(program.program, feed, targets, scope=scope, return_numpy=False)
        found = {f"output {number}": read(result) for number, result in enumerate(results, 1)}
        save = session.journal.save
        arrays = {name: save(array) for name, array in found.items() if array is not None}
        fed = [(save(np.array(value)), value.lod() if hasattr(value, "lod") else None) for value in feed.values()]
        session.write(ExportedEvent(user_stack(), position, fed, arrays))

    def prepare(original: Any, *args: Any, **kwargs: Any) -> Any:
        """The last step before a program of blocks is written."""
        result = original(*args, **kwargs)
        program = args[0] if IS_FLUID else result
        if not is_pir(program):
            with UNOBSERVED, contextlib.suppress(Exception):  # it may not suit the batch
                record(*BlockProgram(program).without_feeds_and_fetches(), base.global_scope())
        return result

    def save(original: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        prefix, scope = argument(args, kwargs, 0, "path_prefix"), core.Scope()
        if is_pir(paddle.static.default_main_program()):
            with contextlib.suppress(Exception), base.scope_guard(scope), base.unique_name.guard(), UNOBSERVED:
                loaded = paddle.static.load_inference_model(
                    files.for_reading(f"{prefix}.json")[: -len(".json")], base.Executor()
                )
                record(view(loaded[0]), loaded[2], scope)
        return result

    if IS_FLUID:
        wrap_everywhere((find(base, "io.append_fetch_ops"), prepare))
        if "__dir__" in vars(base.dygraph.Layer):
            # It lists a `forward` that `to_static` has set twice, so that `jit.save` would export twice.
            wrap(base.dygraph.Layer, "__dir__", lambda original, layer: list(dict.fromkeys(original(layer))))
    else:
        wrap_everywhere((paddle.static.normalize_program, prepare), (paddle.static.save_inference_model, save))


def _leaders_feed(session: Session, position: int, inputs: list[DeclaredInput]) -> dict[str, Any] | None:
    """The two may name their inputs differently, and declare other sizes for them."""
    leader = session.leader
    for event in leader.all(ExportedEvent) if leader else ():
        if leader and event.position == position and len(event.inputs) == len(inputs):
            return {each.name: lod_tensor(leader.array(key), lod) for each, (key, lod) in zip(inputs, event.inputs)}
    return None


def _own_feed(session: Session, inputs: list[DeclaredInput]) -> dict[str, Any]:
    known = {name: value for each in session.passes if each.latest for name, value in each.latest[1].items()}
    has_batch = all(each.name in known for each in inputs)
    return {each.name: known[each.name] for each in inputs} if has_batch else batch_for(session, inputs, 0)
