"""The `_pb2.py` files of an old protoc. Paddle 1.x held protobuf back, and modern Paddle installs the newest."""

import ast
from collections.abc import Iterator

from ...analysis.program.calls import callee_of
from ...analysis.program.module import Module
from .mending import Outdated

_REFUSED = frozenset(f"google.protobuf.descriptor.{kind}Descriptor" for kind in ("", "Enum", "Field", "Service"))
_ADVICE = (
    "protobuf 4 refuses what protoc wrote before 3.19, so this file fails on import. Generate it again from its "
    "`.proto`, or require `protobuf==3.20.3`, which Paddle accepts."
)


def old_generated_messages(module: Module) -> Iterator[Outdated]:
    """Once for each file."""
    calls = module.nodes(ast.Call) if "protobuf" in module.words else ()
    if first := next((call for call in calls if callee_of(module, call) in _REFUSED), None):
        yield Outdated(first.func, _ADVICE)
