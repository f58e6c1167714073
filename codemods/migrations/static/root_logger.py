"""Importing Paddle now gives the root logger a handler, after which `logging.basicConfig` does nothing."""

import ast

from ....analysis.program.calls import called_name, callee_of
from ....analysis.usage.logging_setup import is_only_setup, may_configure_logging, runs_before_paddle
from ...editing.editor import Code
from ..engine import Script, Site, syntax


def _may_be_unforced_setup(call: ast.Call) -> bool:
    may_be_setup = isinstance(call.func, ast.Name) or called_name(call) == "basicConfig"
    return may_be_setup and all(word.arg != "force" for word in call.keywords)


@syntax(
    "logging-setup",
    [ast.Call],
    _may_be_unforced_setup,
    Script("""
        import io, logging
        log = io.StringIO()
        logging.basicConfig(level=logging.INFO, format="%(message)s!", stream=log)
        logging.getLogger("trainer").info("step")
        result = log.getvalue()
    """),
    in_files=may_configure_logging,
)
def logging_setup(site: Site) -> str | None:
    """`force=True` for a project's only `logging.basicConfig`. Of several, a helper still lets the first one win."""
    module, call = site.module, site.node
    assert isinstance(call, ast.Call)
    if callee_of(module, call) != "logging.basicConfig" or runs_before_paddle(module, call):
        return None
    given = {word.arg: word.value for word in call.keywords if word.arg}
    if len(given) == len(call.keywords) and not call.args and is_only_setup(module, call):
        site.bind(function=call.func, **given)
        return f"function({''.join(f'{name}={name}, ' for name in given)}force=True)"
    site.editor.replace(call.func, Code(site.namespace.helper_name("configure_logging")))
    site.bind(call=call)
    return "call"
