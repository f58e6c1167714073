"""The program's parameters in creation order, each paired with one of the leader's, whose random values it takes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable

import numpy as np

from .events import ParameterEvent
from .frames import user_stack
from .journal import Recording
from .paddle_names import overwrite, read
from .session import Session

if TYPE_CHECKING:
    from .journal import Array, Stack

_AUTOMATIC_NAME = re.compile(r"_\d+\.[wb]_\d+$|_\d+$")
_RANDOM_INITIALIZER = re.compile("Uniform|Normal|Xavier|MSRA|Kaiming|Orthogonal")
_GIVEN_INITIALIZER = re.compile("Constant|NumpyArray|Bilinear|Dirac")


@dataclass
class TrackedParameter:
    #: Unique in the run, although two dygraph guards can each have a `linear_0.w_0`.
    label: str
    stack: Stack
    trainable: bool
    #: Whether chance decides its initial value; None where its initializer is not one of Paddle's.
    is_random: bool | None
    #: The dygraph tensor. A static parameter lives in a scope, under its label.
    tensor: Any = None
    partner: ParameterEvent | None = None
    announced: bool = False
    initial: str = ""
    #: The keys of its own value and of the leader's after the last step.
    followed: tuple[str, str] | None = None


class Parameters:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.by_label: dict[str, TrackedParameter] = {}
        self._by_tensor: dict[int, TrackedParameter] = {}
        self._claimed: set[int] = set()
        self._noise = np.random.RandomState(0)

    def declare_static(self, variable: Any, initializer: Any) -> None:
        self._session.take_the_lead()
        known = self.by_label.get(variable.name)
        if known is None:
            known = self.by_label[variable.name] = TrackedParameter(
                variable.name, user_stack(), variable.trainable, None
            )
        if known.is_random is None:  # it is declared in both the startup and the main program
            known.is_random = _is_random(initializer)

    def declare_dygraph(self, tensor: Any, initializer: Any = None) -> TrackedParameter:
        self._session.take_the_lead()
        label, copies = tensor.name, 1
        while label in self.by_label:
            copies += 1
            label = f"{tensor.name} ({copies})"
        parameter = TrackedParameter(
            label, user_stack(), getattr(tensor, "trainable", True), _is_random(initializer), tensor
        )
        self.by_label[label] = self._by_tensor[id(tensor)] = parameter
        return parameter

    def of_tensor(self, tensor: Any) -> TrackedParameter | None:
        return self._by_tensor.get(id(tensor))

    def initialised(self, parameter: TrackedParameter, stored: Any) -> None:
        """Takes over right after the initializer, so that loading a checkpoint later has its real effect."""
        session, own = self._session, read(stored)
        if own is None:
            return
        is_again = parameter.announced
        if not is_again:
            self._announce(parameter, own)
        if parameter.partner and self._borrows(parameter):
            self._adopt(stored, parameter.partner.initial)
        elif parameter.initial and is_again and parameter.is_random is not False and not parameter.partner:
            # A follower will get the first values again.
            overwrite(stored, Recording(session.plan.journal).array(parameter.initial))

    def follow(self, parameter: TrackedParameter, stored: Any, own: str) -> None:
        """Continues from the leader's update, once both are recorded, so that rounding differences do not pile up."""
        step, partner = self._session.leader_step(), parameter.partner
        if step and partner and partner.label in step.after:
            now = (own, step.after[partner.label])
            if now != (parameter.followed or (parameter.initial, partner.initial)):  # a frozen one is left alone
                self._adopt(stored, now[1])
            parameter.followed = now

    def _announce(self, parameter: TrackedParameter, own: Array) -> None:
        session = self._session
        position = self._claim(parameter.label, own)
        if session.leader and position is not None:
            self._claimed.add(position)
            parameter.partner = session.leader.all(ParameterEvent)[position]
        parameter.announced = True
        parameter.initial = session.journal.save(own) if session.plan.compare else ""
        session.write(
            ParameterEvent(
                label=parameter.label,
                shape=list(own.shape),
                stack=parameter.stack,
                trainable=bool(parameter.trainable),
                is_random=parameter.is_random,
                partner=parameter.partner.label if parameter.partner else None,
                partner_position=position,
                borrowed=self._borrows(parameter),
                initial=parameter.initial,
            )
        )

    def _borrows(self, parameter: TrackedParameter) -> bool:
        """Only what chance decides on both sides. Given weights and constants are the program's own work."""
        partner = parameter.partner
        if partner is None:
            return False
        both_random = parameter.is_random and partner.is_random
        return bool(both_random or partner.label in self._session.plan.borrow_values)

    def save(self, stored: dict[str, Any]) -> dict[str, str]:
        """Stores the present value of each of these parameters, and returns its key."""
        values = {label: read(tensor) for label, tensor in stored.items()}
        return {label: self._session.journal.save(value) for label, value in values.items() if value is not None}

    def keep(self, find: Callable[[TrackedParameter], Any]) -> Callable[[], None]:
        """Returns a function that puts the present values back. An optimizer may move them, so `find` is asked anew."""
        keys = self.save({label: find(parameter) for label, parameter in self.by_label.items()})

        def put_back() -> None:
            recording = Recording(self._session.plan.journal)
            for label, key in keys.items():
                stored, value = find(self.by_label[label]), recording.array(key)
                if stored is not None and np.prod(stored.shape()) == value.size:
                    overwrite(stored, value)

        return put_back

    def _adopt(self, stored: Any, key: str) -> None:
        assert self._session.leader is not None
        value = self._session.leader.array(key)
        if self._session.plan.jitter and value.dtype.kind == "f":
            value = value * (1 + self._session.plan.jitter * self._noise.uniform(-1, 1, value.shape))
        if np.prod(stored.shape()) == value.size:
            overwrite(stored, value)

    def _claim(self, label: str, own: Array) -> int | None:
        """The position of the leader's parameter of this name, else of its next of this shape, else of this size."""
        session = self._session
        if session.leader is None:
            return None
        pairs, taken = session.plan.pairs, self._claimed | session.claimed_elsewhere
        others = {at: other for at, other in enumerate(session.leader.all(ParameterEvent)) if at not in taken}
        fitting = [at for at, other in others.items() if np.prod(other.shape) == own.size]
        named = [at for at in fitting if others[at].label == pairs.get(label, label)]
        if label not in pairs and _AUTOMATIC_NAME.search(label):
            named = []
        free = [at for at in fitting if others[at].label not in pairs.values()]
        shaped = [at for at in free if _squeezed(others[at].shape) == _squeezed(own.shape)]
        return next(iter(named + shaped + free), None)


def _is_random(initializer: Any) -> bool | None:
    kinds = [kind.__name__ for kind in type(initializer).__mro__ if kind.__module__.startswith("paddle.")]
    if any(map(_RANDOM_INITIALIZER.search, kinds)):
        return True
    return False if any(map(_GIVEN_INITIALIZER.search, kinds)) else None


def _squeezed(shape: Any) -> list[int]:
    return [size for size in shape if size != 1]
