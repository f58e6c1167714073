"""Migrations from fluid to Paddle 2.6 and 3: a module for each API family, and the engine that applies them."""

import pkgutil
import textwrap
from collections.abc import Set
from functools import cache
from importlib import import_module
from pathlib import Path

from ...analysis.dialects.context import TARGETS, Target
from ...analysis.dialects.versions import REFERENCE
from ...analysis.program.module import Module
from ...analysis.program.project import Project
from ...analysis.program.source_version import stated_version
from ...sources.lines import normalize
from ...sources.source import Source
from .engine.declarations import REGISTRY, Registry
from .engine.describing import describe, find_declaration
from .engine.helper_uses import helpers_named_in
from .engine.leftovers import todos_without_code
from .engine.results import MANUAL_RULE, NOTE_RULE, SOURCE_VERSION_RULE, Guard, Migration, UseOutcome
from .engine.rewriter import Skip, rewrite
from .engine.support.homes import SupportHome
from .engine.support.module_text import SupportNeeds, render_support_module, retitled
from .engine.support.plan import SupportPlan, is_listed_by_module

__all__ = [
    "MANUAL_RULE",
    "NOTE_RULE",
    "SOURCE_VERSION_RULE",
    "Guard",
    "Migration",
    "SupportHome",
    "SupportNeeds",
    "SupportPlan",
    "Target",
    "UseOutcome",
    "explain_api",
    "is_listed_by_module",
    "migrate_module",
    "registry",
    "render_support_module",
    "retitled",
]

EXAMPLE_IMPORTS = "import numpy as np\nimport paddle\nimport paddle.fluid as fluid\nfrom paddle.fluid import layers\n"


@cache
def registry() -> Registry:
    """Every declaration. Importing a family is what declares its mappings."""
    for family in pkgutil.walk_packages(__path__, f"{__name__}."):
        import_module(family.name)
    return REGISTRY


def migrate_module(
    module: Module,
    target: Target,
    home: SupportHome | None = None,
    skip: Skip = lambda line, rule: False,
    paddle: str | None = None,
    needless: Set[Guard] = frozenset(),
) -> Migration:
    """Without a home the file stands alone. Without `paddle`, its version is that of its pin, or else inferred.

    `needless` are guards of an earlier migration of this file, which now give way to their plain forms.
    """
    registry()
    module.project.helpers_named_in = helpers_named_in
    home = home or SupportHome.alone(module.path)
    migration = rewrite(module, target, stated_version(paddle), home, skip, needless)
    migration.findings += todos_without_code(module)
    return migration


def migrate_text(
    text: str, target: Target, path: Path = Path("example.py"), paddle: str | None = REFERENCE
) -> Migration:
    """Migrate code that stands alone."""
    module = Project().add(Source(path.absolute(), normalize(text)))
    return migrate_module(module, target, paddle=paddle)


def explain_api(name: str) -> str | None:
    """The replacement of a fluid API, what differs, and an example; None for a name that has no declaration."""
    registry()
    declaration = find_declaration(name)
    if not declaration:
        return None
    examples = {}
    for case in declaration.examples[:1]:
        code = examples["Example"] = textwrap.dedent(case if isinstance(case, str) else case.code).strip()
        paddle = getattr(case, "reference", REFERENCE)
        for target in TARGETS:
            lines = migrate_text(f"{EXAMPLE_IMPORTS}{code}\n", target, paddle=paddle).text.split("\n")
            after = "\n".join(line for line in lines if not line.startswith("import ")).strip()
            if after not in examples.values():
                examples[f"becomes, for --target {target}"] = after
    return describe(declaration, examples)
