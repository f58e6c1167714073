"""The cost of `verify --against`, over that of running the original and the migrated program one after the other.

Usage: python benchmarks/verification.py [--target 2.6|3] [--repeats N] [PROGRAM...]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import UNFLUID, measure
from tables import print_head, print_row

from unfluid.verify.runtimes import ensure_runtime
from unfluid.verify.runtimes.releases import REFERENCE, TARGETS

PROGRAMS = Path(__file__).parents[1] / "fixtures" / "migrate"
LIMIT = 1.5


def ratios(program: Path, target: str, repeats: int) -> tuple[float, float]:
    """Of wall time and of CPU time, each from the quickest of the repeats."""
    old, new = ensure_runtime(REFERENCE).python, ensure_runtime(TARGETS[target]).python
    with tempfile.TemporaryDirectory() as folder:
        original, migrated = (Path(shutil.copy(program, Path(folder, name))) for name in ("original.py", "new.py"))
        subprocess.run([*UNFLUID, "migrate", "--write", "--target", target, migrated], check=True, capture_output=True)
        verify = (*UNFLUID, "verify", migrated, "--against", original, "--target", target)
        subprocess.run(verify, check=True, capture_output=True)
        rounds = [(measure(old, original), measure(new, migrated), measure(*verify)) for _ in range(repeats)]
    row, found = [program.stem], []
    for kind in ("wall", "cpu"):
        first, second, verifying = (min(getattr(cost, kind) for cost in costs) for costs in zip(*rounds, strict=True))
        found.append(verifying / (first + second))
        row += [f"{first + second:.1f}", f"{verifying:.1f}", f"{found[-1]:.2f}"]
    print_row(*row)
    return found[0], found[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, default=sorted(PROGRAMS.glob("*.py")))
    parser.add_argument("--target", choices=TARGETS, default="2.6")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print_head("program", "both, wall s", "verify", "ratio", "both, CPU s", "verify", "ratio")
    walls, cpus = zip(*(ratios(each, arguments.target, arguments.repeats) for each in arguments.programs), strict=True)
    print(f"\nLargest ratio: {max(walls):.2f} in wall time, {max(cpus):.2f} in CPU time. The limit is {LIMIT}.")
    sys.exit(max(*walls, *cpus) > LIMIT)


if __name__ == "__main__":
    main()
