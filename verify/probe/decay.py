"""The weight decay that an optimizer declares. A small one moves a weight by less than float32 shows in one step."""

from __future__ import annotations

from typing import Any

from .events import DecayEvent
from .session import Session


def record_decay(session: Session, optimizer: Any, parameters: dict[str, Any]) -> None:
    has_groups = any(isinstance(group, dict) for group in getattr(optimizer, "_param_groups", None) or ())
    if session.plan.compare and not has_groups:
        session.write(DecayEvent({label: _decay(optimizer, each) for label, each in parameters.items()}))


def _decay(optimizer: Any, parameter: Any) -> tuple[str, float] | None:
    regularizer = getattr(parameter, "regularizer", None) or getattr(optimizer, "regularization", None)
    kind = "L1" if "L1" in type(regularizer).__name__ else "L2"
    if regularizer is None:  # Momentum keeps an L2 coefficient itself
        found = [getattr(optimizer, "_regularization_coeff", None)]
    else:
        found = [getattr(regularizer, name, None) for name in ("_coeff", "_regularization_coeff")]
    coefficient = next((each for each in found if isinstance(each, (int, float)) and each), None)
    return None if coefficient is None else (kind, float(coefficient))
