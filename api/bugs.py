"""Telling the user of a bug in unfluid, without a traceback unless one is asked for."""

import os
import traceback
from pathlib import Path

_LONGEST_DETAIL = 300


def describe_bug(error: Exception) -> str:
    if os.environ.get("UNFLUID_TRACEBACK"):
        return "".join(traceback.format_exception(error))
    frame = traceback.extract_tb(error.__traceback__)[-1]
    detail = f"{type(error).__name__}: {error}"[:_LONGEST_DETAIL]
    return f"a bug in unfluid ({detail}, at {Path(frame.filename).name}:{frame.lineno}); UNFLUID_TRACEBACK=1 shows more"
