"""`runtimes`. Nothing heavy is imported before a command runs."""

import click

from ..verify.errors import CannotVerify
from .terminal import err, out, print_progress


@click.group("runtimes", invoke_without_command=True, short_help="List, install and remove Paddle runtimes.")
@click.pass_context
def runtimes_command(context: click.Context) -> None:
    """List, install and remove the Paddle runtimes that verification uses. UNFLUID_CACHE_DIR moves them."""
    if context.invoked_subcommand is None:
        context.invoke(_list_runtimes)


@runtimes_command.command("list")
def _list_runtimes() -> None:
    """Show each runtime, and its interpreter if it is installed."""
    from ..verify.runtimes import installed_runtimes
    from ..verify.runtimes.releases import RELEASES

    installed = installed_runtimes()
    for version in RELEASES:
        pythons = [str(runtime.python) for runtime in installed if runtime.version == version]
        for python in pythons or ["not installed"]:
            out(f"{version:<9}{python}")


@runtimes_command.command("install")
@click.argument("versions", nargs=-1, required=True, metavar="VERSION...")
def _install_runtimes(versions: tuple[str, ...]) -> None:
    """Install runtimes now, and print their interpreters."""
    from ..verify.runtimes import ensure_runtime

    for version in versions:
        runtime = ensure_runtime(version, progress=print_progress)
        out(f"{runtime.version:<9}{runtime.python}")


@runtimes_command.command("remove")
@click.argument("versions", nargs=-1, required=True, metavar="VERSION...")
def _remove_runtimes(versions: tuple[str, ...]) -> None:
    """Remove runtimes, with their variants that have added packages."""
    from ..verify.runtimes import remove_runtime
    from ..verify.runtimes.releases import TARGETS

    for version in versions:
        removed = remove_runtime(TARGETS.get(version, version))
        if not removed:
            raise CannotVerify(f"no runtime {version} is installed; `unfluid runtimes` lists them")
        for folder in removed:
            err(f"Removed {folder}")
