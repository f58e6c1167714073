"""The code that the benchmarks run on: fluid-era packages from PyPI, downloaded on first use."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

PINS = Path(__file__).with_name("corpus.txt")
WHEEL_FOR_OLD_PYTHON = ["--only-binary", ":all:", "--python-version", "3.7", "--platform", "manylinux1_x86_64"]


def download_wheel(pin: str, cache: Path) -> Path:
    wheels, pattern = cache / "wheels", f"{pin.replace('==', '-')}-*.whl"
    if not any(wheels.glob(pattern)):
        pip = [sys.executable, "-m", "uv", "tool", "run", "--quiet", "pip"]
        subprocess.run([*pip, "download", "-q", "--no-deps", *WHEEL_FOR_OLD_PYTHON, "-d", wheels, pin], check=True)
    return next(wheels.glob(pattern))


def download_packages(cache: Path) -> Path:
    """A folder with the Python files of every pinned package."""
    tree = cache / "packages"
    if not tree.is_dir():
        unpacked = cache / "unpacking"
        for pin in PINS.read_text(encoding="utf-8").split():
            with zipfile.ZipFile(download_wheel(pin, cache)) as archive:
                names = [name for name in archive.namelist() if name.endswith(".py")]
                archive.extractall(unpacked / pin.partition("==")[0], names)
        unpacked.rename(tree)
    return tree


def copy_python_files(tree: Path, copy: Path) -> Path:
    """A fresh copy with LF line ends, since paddle_upgrade_tool stops at the first CRLF."""
    shutil.rmtree(copy, ignore_errors=True)
    for path in tree.rglob("*.py"):
        target = copy / path.relative_to(tree)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(path.read_bytes().replace(b"\r\n", b"\n"))
    return copy
