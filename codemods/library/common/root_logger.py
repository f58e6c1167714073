"""Logging, as it was before importing Paddle configured it."""

import logging
from typing import Any


def configure_logging(**options: Any) -> None:
    """`logging.basicConfig`, which would do nothing because of the handler that importing Paddle adds."""
    paddle_format = "[%(asctime)-15s] [%(levelname)8s] %(filename)s:%(lineno)s - %(message)s"
    root = logging.getLogger()
    if [getattr(handler.formatter, "_fmt", None) for handler in root.handlers[:1]] == [paddle_format]:
        root.removeHandler(root.handlers[0])
        if not root.handlers:
            root.setLevel(logging.WARNING)
    logging.basicConfig(**options)
