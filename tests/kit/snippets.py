"""Migrating a few lines that use `np` and `fluid`."""

import textwrap

from unfluid.codemods.migrations import migrate_text

HEADER = "import numpy as np\nimport paddle.fluid as fluid\n"


def migrated(code, target="2.6"):
    return migrate_text(HEADER + textwrap.dedent(code), target).text
