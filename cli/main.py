"""The `unfluid` command."""

import atexit
import gc
import os
import signal
import sys
from typing import Any, NoReturn

import click

from ..api.bugs import describe_bug
from ..sources.errors import SourceError
from ..verify.errors import CannotVerify
from .commands import check_command, fix_command, migrate_command
from .explain_command import explain_command
from .runtimes_command import runtimes_command
from .terminal import err, print_error
from .verify_command import verify_command

_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _Unfluid(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        """Whatever stops a command ends in a message, and in an exit code that cannot be taken for findings."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            err("\nInterrupted. Each file is either as it was or wholly rewritten.")
            raise SystemExit(_INTERRUPTED) from None
        except BrokenPipeError:
            _discard_output()
            raise SystemExit(_PIPE_CLOSED) from None
        except OSError as error:
            _discard_output()
            _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error))
        except (SourceError, CannotVerify) as error:
            _fail(str(error))
        except Exception as error:
            _fail(f"stopped by {describe_bug(error)}")


def _fail(message: str) -> NoReturn:
    print_error(message)
    raise SystemExit(2)


def _discard_output() -> None:
    """Python flushes standard output at exit, which would fail once more."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())


@click.group(
    "unfluid",
    cls=_Unfluid,
    commands=[check_command, fix_command, migrate_command, verify_command, explain_command, runtimes_command],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(None, "--version", "-V", package_name="unfluid", message="unfluid %(version)s")
def unfluid() -> None:
    """Repair and migrate paddle.fluid code, and prove each rewrite on real Paddle.

    \b
    Exit codes:
      0  nothing was found, the rewrite covers all of it, or verification passed
      1  something was found or is left for a person, or verification failed
      2  wrong usage, a file that could not be processed, or a verification that could not run
    """


def main() -> None:
    # A polite kill or a closed terminal cleans up as Ctrl-C does: child processes end and temporary files go.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, signal.default_int_handler)
    atexit.register(gc.freeze)  # Taking all syntax trees apart would only delay the exit.
    unfluid(prog_name="unfluid")
