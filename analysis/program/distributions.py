"""The code that is installed, and so has users whom no run sees."""

import re
from pathlib import Path

from ...sources.glances import text_of
from ...sources.installations import installation_folder, package_holding

_DECLARES_DISTRIBUTION = re.compile(r"setup\(|^\[(metadata|project|build-system|tool\.poetry)\]", re.MULTILINE)


def packaging_text(folder: Path) -> str:
    """What declares the code in this folder to be something that is installed."""
    top = folder.parent if folder.name in ("src", "lib", "python") else folder
    names = ("setup.py", "setup.cfg", "pyproject.toml")
    texts = (text_of(place / name) for place in {folder, top} for name in names)
    return "\n".join(text for text in texts if _DECLARES_DISTRIBUTION.search(text))


def is_distribution(folder: Path) -> bool:
    return bool(packaging_text(folder))


def is_distributed(file: Path) -> bool:
    """Whether the file is part of a distribution's source, of a wheel, or of an installation."""
    base = (package_holding(file) or file).parent
    return bool(is_distribution(base) or installation_folder(file) or any(base.glob("*.*-info")))
