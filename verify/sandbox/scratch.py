"""Removes a scratch folder, even where an overlay or the program left folders that their owner cannot enter."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path


def remove_folder(folder: Path) -> None:
    for above, folders, _ in os.walk(folder):
        for inner in (os.path.join(above, name) for name in folders):
            if not os.path.islink(inner):
                with suppress(OSError):
                    os.chmod(inner, stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)
