"""What is wrong with a tree, to be compared before and after a migration."""

import json
import subprocess
import sys
from pathlib import Path

from unfluid.verify.runtimes import ensure_runtime

CHECK_NAMES = Path(__file__).parents[1] / "tools" / "check_paddle_names.py"


def undefined_names(tree: Path) -> set[tuple[Path, str]]:
    ruff = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache"]
    done = subprocess.run([*ruff, "--select", "F821", "--output-format", "json", tree], capture_output=True, text=True)
    return {(Path(item["filename"]).relative_to(tree), item["message"]) for item in json.loads(done.stdout)}


def names_missing_from_paddle(tree: Path, version: str) -> set[tuple[Path, str]]:
    done = subprocess.run(
        [ensure_runtime(version).python, CHECK_NAMES, tree], capture_output=True, text=True, check=True
    )
    rows = (line.split("\t") for line in done.stdout.splitlines())
    return {(Path(path).relative_to(tree), name) for path, _, name in rows}


def contents(tree: Path) -> dict[Path, bytes]:
    return {path.relative_to(tree): path.read_bytes() for path in tree.rglob("*.py")}
