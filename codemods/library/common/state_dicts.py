"""Saving and loading in dygraph mode."""

from __future__ import annotations

import os
from typing import Any

import paddle


def save_state(state: dict[str, Any], prefix: str) -> None:
    """Save a layer's state as `prefix.pdparams`, or an optimizer's as `prefix.pdopt`."""
    if not state:
        raise ValueError(f"there is no state to save at {prefix}")
    is_layer = isinstance(next(iter(state.values())), paddle.base.framework.EagerParamBase)
    paddle.save(state, prefix + (".pdparams" if is_layer else ".pdopt"))


def with_modern_schedule_keys(state: dict[str, Any]) -> dict[str, Any]:
    """An optimizer's state, with what Paddle 1.x stored of its schedule moved to where schedules now look for it."""
    if "global_step" in state:
        state.setdefault("LR_Scheduler", {})["step_num"] = state.pop("global_step").item()
    schedule = state.get("LR_Scheduler", {})
    if "epoch_num" in schedule:
        renamed = {"epoch_num": "last_epoch", "learning_rate": "last_lr", "best_loss": "best"}
        state["LR_Scheduler"] = {renamed.get(key, key): value for key, value in schedule.items()}
    return state


def load_states(prefix: str, keep_name_table: bool = False) -> tuple[Any, Any]:
    """The arrays in `prefix.pdparams`, and those in `prefix.pdopt` or None. Reads Paddle 1.x files too."""
    if prefix.endswith((".pdparams", ".pdopt")):
        prefix = prefix.rpartition(".")[0]
    if not os.path.exists(prefix + ".pdparams"):
        raise RuntimeError(f"{prefix}.pdparams does not exist")
    weights = paddle.load(prefix + ".pdparams", return_numpy=True, keep_name_table=keep_name_table)
    if not os.path.exists(prefix + ".pdopt"):
        return weights, None
    return weights, with_modern_schedule_keys(paddle.load(prefix + ".pdopt", return_numpy=True))


def restore_state(target: Any, state: dict[str, Any], use_structured_name: bool = True) -> None:
    """`set_state_dict`, which fails where Paddle would only warn: on a missing parameter or a wrong shape."""
    if not isinstance(target, paddle.nn.Layer):
        target.set_state_dict(state)
        return
    for key, parameter in target.state_dict().items():
        name = key if use_structured_name else parameter.name
        if name not in state:
            raise RuntimeError(f"the state has no parameter {name}")
        if list(state[name].shape) != list(parameter.shape):
            raise ValueError(f"{name} has the shape {list(parameter.shape)}, and its state {list(state[name].shape)}")
    target.set_state_dict(state, use_structured_name=use_structured_name)
