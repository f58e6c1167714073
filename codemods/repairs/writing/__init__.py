"""Writing repairs into a file with libcst, which takes long to import: only a file with faults needs this."""

from collections.abc import Iterable

from libcst.metadata import MetadataWrapper

from ....analysis.program.module import Module
from ....sources.source_map import Rendering
from ..faults import Fault
from .parsing import parse_for_repair
from .printing import print_changes
from .rewrites import plan_repairs
from .transformer import RepairTransformer


def render_repairs(module: Module, faults: Iterable[Fault]) -> Rendering:
    """The file's text with these merged faults repaired, and a TODO comment at each that cannot be."""
    plan = plan_repairs(module, faults)
    tree = parse_for_repair(module, plan.lines())
    old_lines = tree.code.split("\n")
    transformer = RepairTransformer(plan, tree, old_lines)
    repaired = MetadataWrapper(tree, unsafe_skip_copy=True).visit(transformer)
    return print_changes(module, old_lines, repaired.code.split("\n"), transformer.changes)
