"""Finds out how much isolation this system allows, by trying."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from ..errors import CannotVerify
from ..verdict import Isolation
from .orders import Order, Supervised

#: Names the strongest level to try, for a program that the stronger ones disturb.
LEVEL_VARIABLE = "UNFLUID_ISOLATION"
_SECONDS_TO_TRY = 30


@dataclass(frozen=True)
class Protection:
    isolation: Isolation
    can_cut_network: bool


def find_protection(folder: Path) -> Protection:
    """`folder` takes the scratch folders of the attempts."""
    levels: tuple[Isolation, ...] = get_args(Isolation)
    strongest = os.environ.get(LEVEL_VARIABLE) or levels[0]
    if strongest not in levels:
        raise CannotVerify(f"{LEVEL_VARIABLE} must be one of {', '.join(levels)}, not {strongest!r}")
    for level in levels[levels.index(strongest) :] if sys.platform == "linux" else ():
        scratch = folder / level
        scratch.mkdir()
        attempt = Supervised(Order(["/bin/sh", "-c", ":"], os.getcwd(), {}, level, str(scratch), str(scratch)))
        attempt.has_ended(within=_SECONDS_TO_TRY)
        if (report := attempt.stop()).exit_status == 0 and not report.trouble:
            return Protection(level, report.can_cut_network)
    return Protection("none", can_cut_network=False)
