"""Inference models: written as Paddle 3 writes them, and read in that form or in Paddle 1.x's."""

from __future__ import annotations

import os
from typing import Any

import paddle

from .lod_levels import declare_lod_level, declared_lod_level
from .operations import inner_ops, is_in_place, overwritten_value, values_read_by
from .programs import clone, lookup, name_of, program_or_default


def prune_to(program: Any, targets: Any) -> None:
    """Keep only what the targets need. Paddle's own pruning also drops the writes in place that they need."""
    needed = {value.id for value in targets}
    for op in program.global_block().ops[::-1]:
        written = [overwritten_value(inner) for inner in (op, *inner_ops(op)) if is_in_place(inner)]
        if any(value.initialized() and value.id in needed for value in [*op.results(), *written]):
            needed.update(value.id for value in values_read_by(op))
        else:
            op.erase()


def pruned(program: Any, targets: Any) -> Any:
    """A clone that holds only what these variables need."""
    if not isinstance(program, paddle.pir.Program):  # An inference model that Paddle 1.x saved.
        return program._prune(targets)
    copied = clone(program)
    twins = [
        (original.id, own.id)
        for ops in zip(program.global_block().ops, copied.global_block().ops)
        for original, own in zip(*(op.results() for op in ops))
        if original.initialized()
    ]
    prune_to(copied, [lookup(copied, target) for target in paddle.utils.flatten(targets)])
    kept = {value.id for op in copied.global_block().ops for value in op.results() if value.initialized()}
    copied.erased_values.update(original for original, own in twins if own not in kept)
    copied.adopted_ops = copied.num_ops()
    vars(copied).pop("lr_scheduler", None)
    return copied


def inference_prefix(dirname: str, model_filename: str | None = None) -> str:
    """Where `save_inference_model` puts its `.json` and `.pdiparams` files, without the suffix."""
    return os.path.join(dirname, os.path.basename(model_filename or "model"))


def save_inference_model(
    dirname: str,
    feeded_var_names: Any,
    target_vars: Any,
    executor: Any,
    main_program: Any = None,
    model_filename: str | None = None,
) -> list[str]:
    """Save the part of a program that computes the targets, in evaluation mode."""
    program = clone(program_or_default(main_program), for_test=True)
    names = [feeded_var_names] if isinstance(feeded_var_names, str) else list(feeded_var_names)
    originals = [lookup(program, name) for name in names]
    with paddle.static.program_guard(program):
        # Copies, as Paddle takes a target such as `x + 1` for a mere alias of `x`.
        targets = [paddle.assign(lookup(program, var)) for var in paddle.utils.flatten(target_vars)]
        # New inputs, so that they keep the given order and can stand for intermediate values.
        feeds = [paddle.static.data(name, var.shape, var.dtype) for name, var in zip(names, originals)]
    for original, feed in zip(originals, feeds):
        original.replace_all_uses_with(feed)
        if declared_lod_level(original):
            declare_lod_level(feed, declared_lod_level(original))
    prune_to(program, [*feeds, *targets])
    prefix = inference_prefix(dirname, model_filename)
    paddle.static.save_inference_model(prefix, feeds, targets, executor, program=program, skip_prune_program=True)
    return [name_of(var) for var in paddle.utils.flatten(target_vars)]


def is_saved_by_paddle_3(prefix: str, old_model: str) -> bool:
    """Whether a folder's model is the one that `save_inference_model` wrote. Of two, the later one counts."""
    if not os.path.exists(prefix + ".json"):
        return False
    return not os.path.exists(old_model) or os.path.getmtime(prefix + ".json") >= os.path.getmtime(old_model)


def load_inference_model(
    dirname: str, executor: Any, model_filename: str | None = None, params_filename: str | None = None
) -> list[Any]:
    """The program, the names of its inputs, and its targets. A 1.x model can be run, but not built upon."""
    prefix = inference_prefix(dirname, model_filename)
    old_name = os.path.basename(model_filename or "__model__")
    if not is_saved_by_paddle_3(prefix, os.path.join(dirname, old_name)):
        files = {"model_filename": old_name, "params_filename": params_filename and os.path.basename(params_filename)}
        with paddle.pir_utils.OldIrGuard():
            return list(paddle.static.load_inference_model(dirname, executor, **files))
    program, names, targets = paddle.static.load_inference_model(prefix, executor)
    for op in program.global_block().ops:
        if op.name() == "pd_op.fetch":  # Each would be returned whether or not it is asked for.
            op.erase()
        elif op.name() == "builtin.parameter":  # An optimizer must leave loaded weights alone.
            op.result(0).stop_gradient = True
    return [program, [name for name in names if not lookup(program, name).persistable], targets]
