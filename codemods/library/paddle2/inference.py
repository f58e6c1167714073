"""Saving an inference model on Paddle 2.6."""

from __future__ import annotations

import os
from typing import Any

import paddle


def export_inference_model(
    dirname: str,
    feeded_var_names: Any,
    target_vars: Any,
    executor: Any,
    main_program: Any = None,
    model_filename: str | None = None,
    params_filename: str | None = None,
    program_only: bool = False,
) -> list[str]:
    """Save the part of a program that computes the targets, with the file names of Paddle 1.x."""
    program = main_program or paddle.static.default_main_program()
    if isinstance(program, paddle.static.CompiledProgram):
        program = program._program
    program = program.clone()
    names = [feeded_var_names] if isinstance(feeded_var_names, str) else feeded_var_names
    feeds = [program.global_block().var(name) for name in names]
    targets = [program.global_block().var(var.name) for var in paddle.utils.flatten(target_vars)]
    program = paddle.static.normalize_program(program, feeds, targets)
    for var in program.list_vars():
        var.desc.clear_is_parameter()  # An optimizer must leave the weights alone once they are loaded again.
    os.makedirs(dirname, exist_ok=True)
    with open(os.path.join(dirname, os.path.basename(model_filename or "__model__")), "wb") as file:
        file.write(program.desc.serialize_to_string())
    if not program_only:
        filename = params_filename and os.path.basename(params_filename)
        paddle.static.save_vars(
            executor, dirname, program, predicate=paddle.framework.is_persistable, filename=filename
        )
    return list(program.desc.get_fetch_target_names())
