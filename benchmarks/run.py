"""Measure unfluid beside paddle_upgrade_tool and libcst on real code, and print Markdown tables. Linux only.

The exit code is 1 if a check of the output fails or a bound on speed or scaling is broken.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
from corpus import copy_python_files, download_packages
from count_fluid import count_fluid
from measuring import UNFLUID, Cost, measure
from output_checks import contents, names_missing_from_paddle, undefined_names
from scaling import measure_scaling
from tables import print_head, print_row

from unfluid.analysis.dialects.versions import REFERENCE
from unfluid.verify.runtimes import ensure_runtime
from unfluid.verify.runtimes.releases import TARGETS

PARSE_AND_PRINT = Path(__file__).with_name("parse_and_print.py")
PEER_PIN = "paddle_upgrade_tool==0.0.27"
MIGRATE, CHECK = "unfluid migrate --target", "unfluid check"
PEER, LIBCST = "paddle_upgrade_tool", "libcst parse and print"
SPEED_BOUNDS = [*((f"{MIGRATE} {target}", PEER, 1 / 4) for target in TARGETS), (CHECK, LIBCST, 2)]


def install_peer(cache: Path) -> Path:
    home, uv = cache / "peer", [sys.executable, "-m", "uv", "--quiet"]
    if not (home / "bin" / "paddle_upgrade_tool").exists():
        # The runtime of fluid has the Python 3.8 that the tool needs.
        subprocess.run([*uv, "venv", "--clear", "--python", ensure_runtime(REFERENCE).python, home], check=True)
        subprocess.run([*uv, "pip", "install", "--python", home / "bin" / "python", PEER_PIN, "setuptools"], check=True)
    return home / "bin" / "paddle_upgrade_tool"


def migrate(tree: Path, target: str) -> Cost:
    return measure(*UNFLUID, "migrate", "--target", target, "--write", tree)


def run_tools(original: Path, work: Path, peer: Path) -> Iterator[tuple[str, Cost, Path | None]]:
    """Each tool's name, cost and output. unfluid's output stays in a folder of `work` for each target."""
    for target in TARGETS:
        copy = copy_python_files(original, work / target)
        yield f"{MIGRATE} {target}", migrate(copy, target), copy
    copy = copy_python_files(original, work / "peer")
    with tempfile.TemporaryDirectory() as backup:
        yield (
            PEER,
            measure(peer, "--inpath", copy, "--write", "--no-confirm", "--no-log-file", "--backup", backup),
            copy,
        )
    yield CHECK, measure(*UNFLUID, "check", original), None
    yield LIBCST, measure(sys.executable, PARSE_AND_PRINT, original), None


def compare_tools(name: str, original: Path, work: Path, peer: Path, repeats: int) -> Iterator[str]:
    """Prints the table, and yields each bound on speed that is broken."""
    # The tools take turns, so that a slow spell of the machine does not fall on one of them alone.
    rounds = [list(run_tools(original, work, peer)) for _ in range(repeats)]
    quickest = [min(runs, key=lambda run: run[1].cpu) for runs in zip(*rounds, strict=True)]
    before = count_fluid(original)
    print(f"\n## {name}: {len(contents(original))} files, {before.uses} fluid uses in {before.files} files")
    print_head("tool", "wall s", "CPU s", "peak MB", "uses removed", "files freed")
    for tool, cost, output in quickest:
        shares = ["", ""]
        if output:
            after = count_fluid(output)
            shares = [f"{1 - after.uses / before.uses:.1%}", f"{1 - after.files / before.files:.1%}"]
        print_row(tool, f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{cost.megabytes:.0f}", *shares)
    cpu = {tool: cost.cpu for tool, cost, _ in quickest}
    for tool, rival, largest_share in SPEED_BOUNDS:
        if cpu[tool] > largest_share * cpu[rival]:
            yield f"{name}: {tool} takes more than {largest_share:.2g} times the CPU time of {rival}"


def check_outputs(original: Path, work: Path) -> Iterator[str]:
    """Prints the table, and yields each thing that a migration broke."""
    print_head("target", "newly invalid", "new undefined names", "new names Paddle lacks", "changed by a second run")
    for target, version in TARGETS.items():
        output = work / target
        invalid = count_fluid(output).invalid - count_fluid(original).invalid
        undefined = undefined_names(output) - undefined_names(original)
        lacking = names_missing_from_paddle(output, version) - names_missing_from_paddle(original, version)
        first = contents(output)
        migrate(output, target)
        changed = [path for path, text in contents(output).items() if first.get(path) != text]
        print_row(target, len(invalid), len(undefined), len(lacking), len(changed))
        yield from (f"{target}: {path} is no longer valid" for path in sorted(invalid))
        yield from (f"{target}: {path}: {name}" for path, name in sorted(undefined | lacking))
        yield from (f"{target}: a second run changes {path}" for path in changed)


def compare_cores(tree: Path) -> Iterator[str]:
    """Prints the table, and yields each command whose output depends on the number of processes."""
    print_head("command", "same output on one core and on all")
    for command in (["fix"], ["migrate", "--target", "3"]):
        run = [*UNFLUID, *command, "--format", "json", tree]
        one, every = (subprocess.run([*run, *jobs], capture_output=True).stdout for jobs in (["--jobs", "1"], []))
        is_same = bool(one) and one == every
        print_row(" ".join(command), "yes" if is_same else "no")
        if not is_same:
            yield f"{' '.join(command)} gives another output on all cores than on one"


@click.command(help=__doc__)
@click.argument("trees", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cache", type=click.Path(path_type=Path), default=Path(tempfile.gettempdir(), "unfluid-benchmark"))
@click.option("--repeats", type=click.IntRange(min=1), default=3, help="Runs of each tool; the quickest counts.")
def main(trees: tuple[Path, ...], cache: Path, repeats: int) -> None:
    packages, peer = download_packages(cache), install_peer(cache)
    problems: list[str] = []
    for tree in (packages, *trees):
        with tempfile.TemporaryDirectory() as work:
            original = copy_python_files(tree, Path(work, "original"))
            problems += compare_tools(tree.name, original, Path(work), peer, repeats)
            problems += check_outputs(original, Path(work))
            if tree == packages:
                problems += compare_cores(original)
    with tempfile.TemporaryDirectory() as work:
        problems += measure_scaling(Path(work), packages / "paddlex")
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
