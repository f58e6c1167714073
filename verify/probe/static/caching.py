"""fluid copies a program in Python at each run, to add the feeds and fetches. That takes longer than a small step."""

from __future__ import annotations

import hashlib
from typing import Any

from ..paddle_names import IS_FLUID, base
from ..patching import wrap

_MAX_COPIES = 16


def reuse_copies_of_programs() -> None:
    """Unlike `use_program_cache`, this notices a changed program and keeps no variables from run to run."""
    copies: dict[tuple[Any, ...], Any] = {}

    def add_feeds_and_fetches(
        original: Any, executor: Any, program: Any, feed: Any, fetch_list: Any, **names: Any
    ) -> Any:
        fetches = tuple(getattr(each, "name", each) for each in fetch_list)
        key = (hashlib.sha1(program.desc.serialize_to_string()).digest(), tuple(feed), fetches, *names.values())
        if key not in copies:
            if len(copies) >= _MAX_COPIES:
                copies.clear()
            copies[key] = original(executor, program, feed, fetch_list, **names)
        return copies[key]

    if IS_FLUID:
        wrap(base.Executor, "_add_feed_fetch_ops", add_feeds_and_fetches)
