"""The program's parameters in creation order, each paired with one of the leader's and given its values."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .frames import user_stack
from .journal import load_array
from .session import Session
from .versions import overwrite, read

if TYPE_CHECKING:
    from .journal import Array, Event, Stack

_AUTOMATIC_NAME = re.compile(r"_\d+\.[wb]_\d+$|_\d+$")


@dataclass
class Parameter:
    #: Unique in the run, although two dygraph guards can each have a `linear_0.w_0`.
    label: str
    stack: Stack
    trainable: bool
    #: The dygraph tensor. A static parameter lives in a scope, under its label.
    tensor: Any = None
    partner: Event | None = None
    announced: bool = False
    initial: str | None = None


class Parameters:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.by_label: dict[str, Parameter] = {}
        self._by_tensor: dict[int, Parameter] = {}
        self._unclaimed: list[Event] | None = None
        self._noise = np.random.RandomState(0)

    def declare_static(self, variable: Any) -> None:
        if variable.name not in self.by_label:
            self.by_label[variable.name] = Parameter(variable.name, user_stack(), variable.trainable)

    def declare_dygraph(self, tensor: Any) -> Parameter:
        label, copies = tensor.name, 1
        while label in self.by_label:
            copies += 1
            label = f"{tensor.name} ({copies})"
        parameter = Parameter(label, user_stack(), getattr(tensor, "trainable", True), tensor)
        self.by_label[label] = self._by_tensor[id(tensor)] = parameter
        return parameter

    def of_tensor(self, tensor: Any) -> Parameter | None:
        return self._by_tensor.get(id(tensor))

    def initialised(self, parameter: Parameter, stored: Any) -> None:
        """Takes over right after the initializer, so that loading a checkpoint later has its real effect."""
        journal, own = self._session.journal, read(stored)
        if own is None:
            return
        if not parameter.announced:
            parameter.announced = True
            parameter.partner = self._claim(parameter.label, own)
            parameter.initial = journal.save(own, parameter.label) if self._session.plan.compare else None
            journal.write(
                "parameter",
                label=parameter.label,
                shape=list(own.shape),
                stack=parameter.stack,
                trainable=bool(parameter.trainable),
                partner=parameter.partner and parameter.partner["label"],
                initial=parameter.initial,
            )
        if parameter.partner:
            self._adopt(stored, parameter.partner["initial"])
        elif parameter.initial:
            # Initialised a second time: a follower will get the first values again.
            overwrite(stored, load_array(self._session.plan.journal, parameter.initial))

    def follow(self, parameter: Parameter, stored: Any) -> None:
        """Continues from the leader's update, so that rounding differences do not grow from step to step."""
        step = self._session.leader_step()
        if step and parameter.partner and parameter.partner["label"] in step["after"]:
            self._adopt(stored, step["after"][parameter.partner["label"]])

    def save(self, stored: dict[str, Any]) -> dict[str, str]:
        """Stores the present value of each of these parameters, and returns its key."""
        values = {label: read(tensor) for label, tensor in stored.items()}
        return {label: self._session.journal.save(value, label) for label, value in values.items() if value is not None}

    def _adopt(self, stored: Any, key: str) -> None:
        assert self._session.leader is not None
        value = self._session.leader.array(key)
        if self._session.plan.jitter and value.dtype.kind == "f":
            value = value * (1 + self._session.plan.jitter * self._noise.uniform(-1, 1, value.shape))
        if np.array(stored).size == value.size:
            overwrite(stored, value)

    def _claim(self, label: str, own: Array) -> Event | None:
        """The leader's parameter of this name, else its next of this shape, else its next of this size."""
        if self._session.leader is None:
            return None
        if self._unclaimed is None:
            self._unclaimed = self._session.leader.all("parameter")
        pairs = self._session.plan.pairs
        fitting = [other for other in self._unclaimed if np.prod(other["shape"]) == own.size]
        named = [other for other in fitting if other["label"] == pairs.get(label, label)]
        if label not in pairs and _AUTOMATIC_NAME.search(label):
            named = []
        free = [other for other in fitting if other["label"] not in pairs.values()]
        shaped = [other for other in free if _squeezed(other["shape"]) == _squeezed(own.shape)]
        partner = next(iter(named + shaped + free), None)
        if partner is not None:
            self._unclaimed.remove(partner)
        return partner


def _squeezed(shape: Any) -> list[int]:
    return [size for size in shape if size != 1]
