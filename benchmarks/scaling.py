"""How time and memory grow with the number of files, and with the length of one. It can be run alone."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from corpus import copy_python_files
from long_files import SHAPES
from measuring import UNFLUID, Cost, measure
from tables import print_head, print_row

SCALE = 10
LARGEST_RATIO = 12
MOST_MEGABYTES = 500


def measure_scaling(work: Path, package: Path | None = None) -> Iterator[str]:
    """Prints the table, and yields each bound that is broken."""
    print(f"\n## Scaling\n\nThe bounds are a ratio of {LARGEST_RATIO} and {MOST_MEGABYTES} MB.")
    print_head(f"input, {SCALE}x", "command", "CPU s, 1x", f"CPU s, {SCALE}x", "ratio", f"peak MB, {SCALE}x")
    if package:
        small, large = (_copies(package, work / f"copies-{scale}", scale) for scale in (1, SCALE))
        for command in ("check", "migrate"):
            yield from _compare(f"copies of {package.name}", command, small, large)
    for name, make in SHAPES.items():
        small, large = (_long_file(make(scale), work / f"{make.__name__}-{scale}") for scale in (1, SCALE))
        lines = large.read_bytes().count(b"\n")
        for command in ("check", "fix", "migrate"):
            yield from _compare(f"{name}: {lines:,} lines, {large.stat().st_size // 1024:,} KiB", command, small, large)


def _copies(package: Path, folder: Path, count: int) -> Path:
    for number in range(count):
        copy_python_files(package, folder / f"copy{number}" / package.name)
    return folder


def _long_file(text: str, folder: Path) -> Path:
    """In a folder of its own, because analysis also reads a file's neighbours."""
    folder.mkdir()
    (folder / "long.py").write_text(text, encoding="utf-8")
    return folder / "long.py"


def _compare(name: str, command: str, small_input: Path, large_input: Path) -> Iterator[str]:
    small, large = measure(*UNFLUID, command, small_input), measure(*UNFLUID, command, large_input)
    ratio = large.cpu / small.cpu
    print_row(name, command, f"{small.cpu:.1f}", f"{large.cpu:.1f}", f"{ratio:.1f}", f"{large.megabytes:.0f}")
    if _was_refused(small) or _was_refused(large):
        yield f"{command} could not process {name}"
    if ratio > LARGEST_RATIO or large.megabytes > MOST_MEGABYTES:
        yield f"{command} is out of bounds on {name}"


def _was_refused(cost: Cost) -> bool:
    """Giving up on a file is quick, and must not pass for scaling well."""
    return cost.exit_code not in (0, 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit("\n".join(measure_scaling(Path(scratch))) or None)
