"""What a user can choose about a verification."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class VerifyOptions:
    #: The Paddle that the fluid code runs on; by default the project's pin, else 1.8.5.
    paddle: str | None = None
    #: The Paddle that code without fluid runs on: "2.6" or "3".
    target: str = "2.6"
    #: An environment of the user's own. In a comparison it runs the side that its Paddle fits.
    python: Path | None = None
    #: What to run for a rewrite: a script, a notebook, `module.py:callable`, or a command such as
    #: `python -m pkg.train` or `bash run.sh`. Or a library's folder. By default the one file rewritten.
    entry: str | None = None
    #: Without an `entry`: the files of a library, each of which is imported. `migrate` fills it in.
    modules: tuple[Path, ...] = ()
    #: The script's command-line arguments.
    arguments: tuple[str, ...] = ()
    #: The callable's inputs, or the shapes of synthetic data, each as `x=float32[2,3,8,8]`.
    inputs: tuple[str, ...] = ()
    #: The number of updates that are compared in depth.
    steps: int = 3
    #: Seconds allowed to each run.
    timeout: float = 600.0
    with_packages: tuple[str, ...] = ()
    requirements: tuple[Path, ...] = ()
    #: Names of known reasons for a difference that should not fail the verification.
    accept: tuple[str, ...] = ()
    #: Stop after `steps`, instead of rehearsing the whole program.
    quick: bool = False
    #: Where the system can isolate nothing, let the program start shell commands all the same.
    no_isolation: bool = False
