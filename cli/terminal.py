"""Writing to standard output and error, whatever they are and whatever the locale."""

import codecs
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import TextIO

import click

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_UNDECODED_BYTES = re.compile(r"[\udc80-\udcff]+")
_SECONDS_BEFORE_BAR = 0.5


def out(text: str = "") -> None:
    _write_line(sys.stdout, text)


def err(text: str = "") -> None:
    _write_line(sys.stderr, text)


def print_error(message: str) -> None:
    err(f"{click.style('error:', fg='red', bold=True)} {printable(message)}")


def print_progress(message: str) -> None:
    err(printable(message))


def out_bytes(data: bytes) -> None:
    _write(sys.stdout, data)


def _uses_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def printable(text: str) -> str:
    """Users' text without what a terminal would take as a command. Columns stay as they were."""
    return _CONTROL_CHARACTER.sub(" ", with_real_names(text))


def with_real_names(text: str) -> str:
    """Under a locale that is not UTF-8, Python keeps the bytes of a UTF-8 file name as lone surrogates."""
    return _UNDECODED_BYTES.sub(
        lambda found: found[0].encode(errors="surrogateescape").decode(errors="backslashreplace"), text
    )


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


class ProgressBar(ExitStack):
    """Shown on a terminal, once a run has taken long enough to need it."""

    def __init__(self) -> None:
        super().__init__()
        self._started = time.monotonic()
        self._advance: Callable[[int], None] | None = None

    def count(self, done: int, total: int) -> None:
        if self._advance:
            self._advance(1)
        elif done < total and sys.stderr.isatty() and time.monotonic() - self._started > _SECONDS_BEFORE_BAR:
            bar = self.enter_context(click.progressbar(length=total, label="Files", show_pos=True, file=sys.stderr))
            bar.update(done)
            self._advance = bar.update
        if done == total:
            self.close()
            self._started, self._advance = time.monotonic(), None


def _write_line(stream: TextIO, text: str) -> None:
    text = (text if _uses_colour(stream) else click.unstyle(text)) + "\n"
    if stream.isatty() and sys.platform == "win32":
        click.echo(text, stream, nl=False)  # click speaks to the Windows console
        return
    # An ASCII locale is one that was never set, and its terminal shows UTF-8.
    encoding = "utf-8" if codecs.lookup(stream.encoding).name == "ascii" else stream.encoding
    _write(stream, with_real_names(text).encode(encoding, "backslashreplace"))


def _write(stream: TextIO, data: bytes) -> None:
    stream.flush()
    stream.buffer.write(data)
    stream.buffer.flush()
