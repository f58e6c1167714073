"""Which lines of the rewritten files ran."""

from __future__ import annotations

import os
import sys
import threading
from types import FrameType
from typing import Any


class Coverage:
    def __init__(self, files: list[str]) -> None:
        self._lines: dict[str, set[int]] = {file: set() for file in files}
        self._tracers: dict[str, Any] = {}

    def start(self) -> None:
        if self._lines:
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)

    def stop(self) -> None:
        sys.settrace(None)

    def reached(self) -> dict[str, list[int]]:
        return {file: sorted(lines.copy()) for file, lines in self._lines.items()}

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        try:
            return self._tracers[frame.f_code.co_filename]
        except KeyError:
            file = frame.f_code.co_filename
            self._tracers[file] = self._tracer_for(file)
            return self._tracers[file]

    def _tracer_for(self, file: str) -> Any:
        lines = self._lines.get(os.path.abspath(file))
        if lines is None:
            return None

        def on_line(frame: FrameType, event: str, argument: Any) -> Any:
            if event == "line":
                lines.add(frame.f_lineno)
            return on_line

        return on_line
