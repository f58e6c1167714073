"""Running the `unfluid` command, in this process or in one of its own."""

import json
import sys

from click.testing import CliRunner

from unfluid.cli.main import unfluid

COMMAND = (sys.executable, "-c", "from unfluid.cli.main import main; main()")


def run(*arguments, stdin=None):
    """The result has `exit_code`, `stdout`, `stdout_bytes` and `stderr`."""
    return CliRunner().invoke(unfluid, [str(argument) for argument in arguments], input=stdin, catch_exceptions=False)


def run_json(*arguments, stdin=None):
    result = run(*arguments, "--format", "json", stdin=stdin)
    assert result.stdout, result.stderr
    document = json.loads(result.stdout)
    assert document["exit_code"] == result.exit_code
    return document
