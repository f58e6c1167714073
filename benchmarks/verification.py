"""The CPU time of a rehearsal, over that of stopping after three steps.

Usage: python benchmarks/verification.py [--target 2.6|3] [--repeats N] [--baseline COMMAND] [PROGRAM...]
"""

import argparse
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import UNFLUID, measure
from tables import print_head, print_row

from unfluid.verify.runtimes.releases import TARGETS

PROGRAMS = Path(__file__).parents[1] / "fixtures" / "migrate"
LIMIT = 2


def ratio(program: Path, target: str, repeats: int, baseline: str | None) -> float:
    """Each time is the least of the repeats, which take turns."""
    with tempfile.TemporaryDirectory() as folder:
        original, migrated = (Path(shutil.copy(program, Path(folder, name))) for name in ("original.py", "new.py"))
        subprocess.run([*UNFLUID, "migrate", "--write", "--target", target, migrated], check=True, capture_output=True)
        arguments = ("verify", migrated, "--against", original, "--target", target)
        quick = (*shlex.split(baseline), *arguments) if baseline else (*UNFLUID, *arguments, "--quick")
        rounds = [(measure(*quick), measure(*UNFLUID, *arguments)) for _ in range(repeats)]
    if any(cost.exit_code for costs in rounds for cost in costs):
        sys.exit(f"{program} does not pass")
    three_steps, rehearsal = (min(cost.cpu for cost in costs) for costs in zip(*rounds, strict=True))
    print_row(program.stem, f"{three_steps:.1f}", f"{rehearsal:.1f}", f"{rehearsal / three_steps:.2f}")
    return rehearsal / three_steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, default=sorted(PROGRAMS.glob("*.py")))
    parser.add_argument("--target", choices=TARGETS, default="2.6")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--baseline", help="an unfluid that stops after three steps, in place of this one's --quick")
    given = parser.parse_args()
    print_head("program", "three steps, CPU s", "rehearsal", "ratio")
    ratios = [ratio(each, given.target, given.repeats, given.baseline) for each in given.programs]
    print(f"\nThe ratio is {min(ratios):.2f} to {max(ratios):.2f}. The limit is {LIMIT}.")
    sys.exit(max(ratios) > LIMIT)


if __name__ == "__main__":
    main()
