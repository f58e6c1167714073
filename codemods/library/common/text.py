"""Between bytes and text, also in collections."""

from __future__ import annotations

from typing import Any


def decoded(value: Any, encoding: str = "utf-8") -> Any:
    """Bytes as text, also inside a list, a set or a dict; anything else as it is."""
    if isinstance(value, dict):
        return {decoded(key, encoding): decoded(item, encoding) for key, item in value.items()}
    if isinstance(value, (list, set)):
        return type(value)(decoded(item, encoding) for item in value)
    if isinstance(value, bytes):
        return value.decode(encoding)
    return value


def encoded(value: Any, encoding: str = "utf-8") -> Any:
    """Text as bytes, also inside a list or a set; anything else as it is."""
    if isinstance(value, (list, set)):
        return type(value)(encoded(item, encoding) for item in value)
    return value.encode(encoding) if isinstance(value, str) else value
