"""What `paddle.fluid` 1.8.5 holds: one name for each object, its signature, and each module's exports."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from .signatures import Signature, parse_signature

INPUTS = frozenset({"fluid.data", "fluid.layers.data"})
"""The APIs that declare an input of a graph."""


@cache
def _catalogue() -> dict[str, Any]:
    catalogue: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return catalogue


def is_fluid(name: str) -> bool:
    """Whether a canonical name lies in fluid."""
    return name == "fluid" or name.startswith("fluid.")


def is_paddle(name: str) -> bool:
    """Whether a canonical name lies in Paddle, fluid included."""
    return name.partition(".")[0] in ("fluid", "paddle")


def is_module(name: str) -> bool:
    return name in _catalogue()["modules"]


def member(owner: str, attribute: str) -> str:
    """The canonical name of an attribute of something that has a canonical name."""
    name = f"{owner}.{attribute}"
    return "fluid" if name == "paddle.fluid" else str(_catalogue()["aliases"].get(name, name))


@cache
def canonical(dotted: str) -> str:
    """The one name of an object: `paddle.fluid.layers.nn.fc` gives `fluid.layers.fc`."""
    name, *attributes = dotted.split(".")
    for attribute in attributes:
        name = member(name, attribute)
    return name


@cache
def star_exports(module: str) -> frozenset[str]:
    return frozenset(_catalogue()["modules"].get(module, "").split())


@cache
def signature(name: str) -> Signature | None:
    """The signature of a function, a class or a method, without `self`."""
    text = _catalogue()["signatures"].get(name)
    return None if text is None else parse_signature(text)


def public_names() -> list[str]:
    """Every function, class and object that some fluid module lists in `__all__`."""
    return list(_catalogue()["public"])
