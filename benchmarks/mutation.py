"""How many wrong migrations verification catches. Full runs of the original and of each mutant are the truth.

Usage: python benchmarks/mutation.py [--seed N] [--per-program N] [--jobs N] [PROGRAM...]
"""

import argparse
import math
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mutants import Mutant, mutants_of
from tables import print_head, print_row

from unfluid.analysis.dialects.versions import REFERENCE
from unfluid.api import Outcome, VerifyOptions, migrate, verify
from unfluid.verify.runtimes import ensure_runtime
from unfluid.verify.runtimes.releases import TARGETS

FIXTURES = Path(__file__).parents[1] / "fixtures"
#: Short enough to run in full, and long enough to be cut short in a rehearsal.
ARGUMENTS = {"dygraph_epochs": ("8", "100"), "static_started_loader": ("900", "100")}
PROGRAMS = [*sorted(FIXTURES.glob("migrate/*.py")), *sorted(FIXTURES.glob("long/*.py"))]
CRASHES, DIFFERS, SLIGHT, NOTHING = (
    "crashes or hangs",
    "gives other numbers",
    "changes too little to show",
    "changes nothing",
)
LEAST_CHANGING, LEAST_CAUGHT = 200, 0.98
_SECONDS = 40
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf)(?![\w.]| s\b)")


@dataclass(frozen=True)
class Output:
    """What a user has after a full run: the numbers that were printed, and those in the files."""

    numbers: tuple[float, ...]
    #: Of the files that only Paddle reads, and of the final weights.
    digest: tuple[object, ...]


@dataclass(frozen=True)
class Subject:
    """A program and its correct migration."""

    program: Path
    target: str
    files: dict[str, str]
    original: Output
    migrated: Output


@dataclass(frozen=True)
class Judged:
    subject: str
    mutant: Mutant
    truth: str
    outcome: Outcome
    summary: str

    @property
    def is_misjudged(self) -> bool:
        if self.truth in (CRASHES, DIFFERS):
            return self.outcome is not Outcome.FAILED
        return self.truth == NOTHING and self.outcome is not Outcome.PASSED


def prepare(program: Path, target: str) -> Subject:
    with tempfile.TemporaryDirectory() as folder:
        migrate(shutil.copy(program, Path(folder, "train.py")), target=target, write=True)
        files = {path.name: path.read_text(encoding="utf-8") for path in Path(folder).glob("*.py")}
    original = full_run(program, REFERENCE, {"train.py": program.read_text(encoding="utf-8")})
    migrated = full_run(program, TARGETS[target], files)
    if not (original and migrated and _agree(original, migrated)):
        raise SystemExit(f"{program}: the migration for {target} does not give the original's numbers")
    return Subject(program, target, files, original, migrated)


def full_run(program: Path, version: str, files: dict[str, str]) -> Output | None:
    runner = [] if version == REFERENCE else [Path(__file__).with_name("full_run.py")]
    command = [ensure_runtime(version).python, *runner, "train.py"]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as temporary:
        _write(Path(folder), files)
        environment = os.environ | {"TMPDIR": temporary, "OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        try:
            command += ARGUMENTS.get(program.stem, ())
            done = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            return None
        printed, _, learned = done.stdout.partition("LEARNED")
        saved = sorted(path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".py")
        printed += " ".join(path.read_text() for path in saved if path.name == "result.json")
        numbers = [float(each) for each in _NUMBER.findall(printed)]
        numbers += [float(each) for path in saved if path.suffix == ".npy" for each in np.load(path).ravel()]
        weights = [path.read_bytes() for path in saved if path.suffix not in (".pdmodel", ".json")]
        return None if done.returncode else Output(tuple(numbers), (learned, *weights))


def choose(subject: Subject, count: int, seed: int) -> list[Mutant]:
    return mutants_of(subject.files["train.py"], random.Random(f"{seed} {subject.program.stem}"))[:count]


def judge(subject: Subject, mutant: Mutant, even_a_crash: bool = True) -> Judged | None:
    files = subject.files | {"train.py": mutant.text}
    output = full_run(subject.program, TARGETS[subject.target], files)
    if output is None and not even_a_crash:
        return None
    if output is None or not _agree(subject.original, output):
        truth = DIFFERS if output else CRASHES
    else:
        truth = NOTHING if output == subject.migrated else SLIGHT
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder, "new"), files)
        _write(Path(folder, "old"), {"train.py": subject.program.read_text(encoding="utf-8")})
        options = VerifyOptions(target=subject.target, arguments=ARGUMENTS.get(subject.program.stem, ()), timeout=120)
        verdict = verify(Path(folder, "new/train.py"), against=Path(folder, "old/train.py"), options=options)
    return Judged(f"{subject.program.stem} on {subject.target}", mutant, truth, verdict.outcome, verdict.summary)


def _agree(first: Output, second: Output) -> bool:
    pairs = zip(first.numbers, second.numbers, strict=False)
    are_close = all(math.isclose(a, b, rel_tol=1e-3, abs_tol=2e-5) for a, b in pairs)
    return len(first.numbers) == len(second.numbers) and are_close


def _write(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def _judge_all(programs: list[Path], count: int, seed: int, jobs: int) -> Iterator[Judged]:
    targets = [list(TARGETS)[(position + seed) % 2] for position in range(len(programs))]
    with ProcessPoolExecutor(jobs) as pool:
        subjects = pool.map(prepare, programs, targets)
        # Most edits only crash, which is easy to catch, so three in four of those are passed over.
        cases = [
            (subject, mutant, position % 4 == 0)
            for subject in subjects
            for position, mutant in enumerate(choose(subject, count, seed))
        ]
        yield from filter(None, pool.map(judge, *zip(*cases, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, default=PROGRAMS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--per-program", type=int, default=32)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    counts: Counter[tuple[str, Outcome]] = Counter()
    for each in _judge_all(arguments.programs, arguments.per_program, arguments.seed, arguments.jobs):
        counts[each.truth, each.outcome] += 1
        print("." if not each.is_misjudged else "", end="", file=sys.stderr, flush=True)
        if each.is_misjudged:
            print(f"\n{each.subject}, line {each.mutant.line}, {each.truth}: {each.mutant.change}")
            print(f"  {each.outcome.value}: {each.summary}", flush=True)
    print()
    outcomes = (Outcome.FAILED, Outcome.KNOWN_DIFFERENCE, Outcome.COULD_NOT_VERIFY, Outcome.PASSED)
    print_head("the mutant's full run", *(outcome.value for outcome in outcomes))
    for truth in (CRASHES, DIFFERS, SLIGHT, NOTHING):
        print_row(truth, *(str(counts[truth, outcome]) for outcome in outcomes))
    changing = sum(count for (truth, _), count in counts.items() if truth in (CRASHES, DIFFERS))
    caught = counts[CRASHES, Outcome.FAILED] + counts[DIFFERS, Outcome.FAILED]
    blamed = counts[NOTHING, Outcome.FAILED]
    print(f"\nOf {changing} mutants that change the output, {caught} fail. Of those that change nothing, {blamed} do.")
    sys.exit(changing < LEAST_CHANGING or caught < LEAST_CAUGHT * changing or blamed > 0)


if __name__ == "__main__":
    main()
