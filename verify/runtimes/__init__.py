"""Real Paddle: the releases that can be installed, and a virtual environment for each."""

from .environments import (
    CACHE_VARIABLE,
    Runtime,
    ensure_runtime,
    installed_runtimes,
    own_runtime,
    remove_runtime,
    runtimes_folder,
)
from .installing import Progress, quiet

__all__ = [
    "CACHE_VARIABLE",
    "Progress",
    "Runtime",
    "ensure_runtime",
    "installed_runtimes",
    "own_runtime",
    "quiet",
    "remove_runtime",
    "runtimes_folder",
]
