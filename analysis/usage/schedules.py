"""Which of Paddle's APIs make a learning-rate schedule."""

import re

_SCHEDULE = re.compile(r"_decay|Decay|warmup|Warmup|Plateau|optimizer\.lr")
_DECAYS_OF_WEIGHTS = ("fluid.regularizer.", "paddle.regularizer.")


def is_schedule(api: str) -> bool:
    """By its name, which errs towards yes."""
    return bool(_SCHEDULE.search(api)) and not api.startswith(_DECAYS_OF_WEIGHTS)
