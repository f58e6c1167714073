"""The work that migrating takes, counted in function calls, which no other load disturbs."""

import cProfile
import pstats

from unfluid.codemods.migrations import EXAMPLE_IMPORTS, migrate_text


def calls_to_migrate(part, copies, opening=""):
    """For a file of so many copies of `part`, each with its own `{i}`."""
    text = EXAMPLE_IMPORTS + opening + "".join(part.format(i=i) for i in range(copies))
    profile = cProfile.Profile()
    profile.runcall(migrate_text, text, "2.6")
    return pstats.Stats(profile).total_calls
