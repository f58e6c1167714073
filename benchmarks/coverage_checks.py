"""Checks a migrated tree against its original: what is left of fluid, and whether anything broke."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from count_fluid import scan_folder

from unfluid.verify.runtimes import ensure_runtime

CHECK_NAMES = Path(__file__).parents[1] / "tools" / "check_paddle_names.py"


def count_fluid(tree: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for _, scan in scan_folder(tree):
        counts["uses"] += len(scan.uses)
        counts["files"] += bool(scan.uses or scan.fluid_imports)
        counts["invalid"] += scan.tree is None
    return counts


def undefined_names(tree: Path) -> set[tuple[Path, str]]:
    command = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--no-cache",
        "--select",
        "F821",
        "--output-format",
        "json",
    ]
    findings = json.loads(subprocess.run([*command, tree], capture_output=True, text=True).stdout)
    return {(Path(item["filename"]).relative_to(tree), item["message"]) for item in findings}


def names_missing_from_paddle(tree: Path, version: str) -> set[tuple[Path, str]]:
    done = subprocess.run(
        [ensure_runtime(version).python, CHECK_NAMES, tree], capture_output=True, text=True, check=True
    )
    rows = (line.split("\t") for line in done.stdout.splitlines())
    return {(Path(path).relative_to(tree), name) for path, _, name in rows}


def contents(tree: Path) -> dict[Path, bytes]:
    return {path.relative_to(tree): path.read_bytes() for path in tree.rglob("*.py")}
