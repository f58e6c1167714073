"""Inference models under the paths that Paddle 1.x and 2.x gave them."""

from __future__ import annotations

import os
import re
from typing import Any

import paddle

from .checkpoints import save_persistables
from .inference import inference_prefix, is_saved_by_paddle_3, load_inference_model, pruned, save_inference_model
from .programs import clone, name_of, program_or_default


def save_inference_folder(
    dirname: str,
    feeded_var_names: Any,
    target_vars: Any,
    executor: Any,
    main_program: Any = None,
    model_filename: str | None = None,
    params_filename: str | None = None,
) -> list[str]:
    """Save an inference model, and its weights once more in the files in which `load_params` looks for them."""
    program = pruned(clone(program_or_default(main_program), for_test=True), target_vars)
    save_persistables(executor, dirname, program, params_filename and os.path.basename(params_filename))
    return save_inference_model(dirname, feeded_var_names, target_vars, executor, main_program, model_filename)


def save_at_prefix(path_prefix: str, feed_vars: Any, fetch_vars: Any, executor: Any, program: Any = None) -> None:
    """`paddle.static.save_inference_model`, in evaluation mode, and also for variables that a clone inherited."""
    folder, name = os.path.split(os.path.abspath(path_prefix))
    names = [name_of(var) for var in paddle.utils.flatten(feed_vars)]
    save_inference_model(folder, names, fetch_vars, executor, program, name)


def load_from_prefix(
    path_prefix: str, executor: Any, model_filename: str | None = None, params_filename: str | None = None
) -> list[Any]:
    """`paddle.static.load_inference_model`, also for a model that Paddle 2.x saved."""
    folder = os.path.abspath(path_prefix)
    if model_filename is None and params_filename is None:
        folder, name = os.path.split(folder)
        model_filename, params_filename = f"{name}.pdmodel", f"{name}.pdiparams"
    stem = re.sub(r"\.pdmodel$", "", model_filename or "")
    if stem and is_saved_by_paddle_3(inference_prefix(folder, stem), os.path.join(folder, f"{stem}.pdmodel")):
        model_filename = stem
    return load_inference_model(folder, executor, model_filename, params_filename)
