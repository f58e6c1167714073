"""Real Paddle for tests, from the product's own runtimes."""

from functools import cache
from pathlib import Path

from unfluid.verify.runtimes import ensure_runtime


@cache
def python_of(version: str) -> Path:
    """The interpreter of a runtime, which is built on first use. Fails, and never skips, when it cannot be."""
    return ensure_runtime(version).python
