"""What `paddle.fluid` holds: one name for each object, its signature, and each module's exports.

An object of 1.8.5 has the name and signature that it had there. Those that other releases added are known too.
"""

import builtins
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from . import releases
from .signatures import Signature, parse_signature

INPUTS = frozenset({"fluid.data", "fluid.layers.data"})
"""The APIs that declare an input of a graph."""
TEMPORARY = re.compile(r"(?:[\w./@]+\.)?tmp_\d+")
"""The name that fluid gave a layer's result, such as `fc_0.tmp_1`."""


@cache
def _catalogue() -> dict[str, Any]:
    catalogue: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    catalogue["aliases"] = releases.recorded()["aliases"] | catalogue["aliases"]
    for module, exports in releases.recorded()["modules"].items():
        catalogue["modules"].setdefault(module, exports)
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
    return frozenset(_catalogue()["modules"].get(module, "").split() + _later_exports(module))


def _later_exports(module: str) -> list[str]:
    """Those that 2.x added to a star import, but for Python's own names, which they would hide in 1.x code."""
    return [name for name in releases.recorded()["modules"].get(module, "").split() if not hasattr(builtins, name)]


@cache
def signature(name: str) -> Signature | None:
    """The signature of a function, a class or a method, without `self`."""
    texts = (releases.changed_signature(release, name) for release in ("2.4.2", "2.2.2", "2.0.2", "2.5.2"))
    text = _catalogue()["signatures"].get(name, next((text for text in texts if text is not None), None))
    return None if text is None else parse_signature(text)


def is_in_reference(name: str) -> bool:
    """Whether 1.8.5 has this function or class."""
    return name in _catalogue()["signatures"]


def releases_that_added(name: str) -> frozenset[str]:
    """The 2.x releases that have this function or class, if 1.8.5 lacks it."""
    later = (release for release in releases.RECORDED if release.startswith("2.") and not is_in_reference(name))
    return frozenset(release for release in later if releases.changed_signature(release, name) is not None)


def public_names() -> list[str]:
    """Every function, class and object that some fluid module lists in `__all__`."""
    return list(_catalogue()["public"])
