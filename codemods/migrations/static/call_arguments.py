"""Passing a call's arguments on as they are written."""

from ..engine import Call


def same_arguments(call: Call, without: tuple[str, ...] = ()) -> str:
    """The template of a call's arguments, for a successor that has the same parameters but for those left out."""
    by_position = getattr(call.node, "args", ())
    arguments: list[str] = []
    needs_keywords = False
    for name in call.supplied:
        if name == "self":
            continue
        if name in without or call[name] not in by_position:
            needs_keywords = True
        if name not in without:
            arguments.append(f"{name}={name}" if needs_keywords else name)
    return ", ".join(arguments)
