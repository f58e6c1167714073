"""The four things that can be verified, each with its choice of code and runtimes."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from ...analysis.dialects.versions import has_fluid
from ..comparing.known import check_accepted
from ..running.code import Code
from ..running.entries import entry_of, parse_entry
from ..running.trial_runner import Laboratory
from ..running.trials import Side
from ..runtimes import own_runtime
from ..verdict import Verdict
from .backward import verify_backward
from .choosing import (
    fluid_version,
    managed_runtime,
    original_version,
    sole_runtime,
    stated_version,
    substitution_note,
    target_version,
    uses_fluid,
)
from .migration import compare_programs
from .repair import verify_repaired

_NO_FLUID = re.compile(r"No module named 'paddle\.fluid|'paddle' has no attribute 'fluid'|name 'fluid' from 'paddle'")


def of_script(lab: Laboratory, script: str | Path) -> Verdict:
    return _alone(lab, Code(parse_entry(script, lab.options.arguments)))


def of_pair(lab: Laboratory, original: str | Path, new: str | Path) -> Verdict:
    before = Code(parse_entry(original, lab.options.arguments))
    after = Code(parse_entry(new, lab.options.arguments), base=before)
    return _compare(lab, before, after)


def of_repair(lab: Laboratory, changes: Mapping[Path, bytes], rules: Collection[str]) -> Verdict:
    before = Code(entry_of(changes, lab.options))
    return verify_repaired(lab, before, Code(before.entry, changes, before), rules) if changes else _alone(lab, before)


def of_migration(lab: Laboratory, changes: Mapping[Path, bytes]) -> Verdict:
    before = Code(entry_of(changes, lab.options))
    return _compare(lab, before, Code(before.entry, changes, before)) if changes else _alone(lab, before)


def _alone(lab: Laboratory, code: Code) -> Verdict:
    code.check_entry()
    if not uses_fluid(code):
        side = Side("script", code, sole_runtime(lab, target_version(lab.options)))
        verdict = verify_backward(lab, side, None)
        failure = verdict.runs[0].failure
        # An import that its name does not reveal may still lead to fluid.
        if lab.options.python or not (failure and _NO_FLUID.search(failure.error)):
            return verdict
    side = Side("script", code, sole_runtime(lab, fluid_version(code, lab.options)))
    return verify_backward(lab, side, stated_version(code, lab.options))


def _compare(lab: Laboratory, before: Code, after: Code) -> Verdict:
    options = lab.options
    check_accepted(options.accept)
    before.check_entry()
    after.check_entry()
    own = own_runtime(options.python) if options.python else None
    old, new = (own, None) if own and has_fluid(own.version) else (None, own)
    old = old or managed_runtime(lab, original_version(before, options))
    new = new or managed_runtime(lab, target_version(options))
    verdict = compare_programs(lab, Side("original", before, old), Side("new", after, new))
    return replace(verdict, notes=(*substitution_note(stated_version(before, options), old), *verdict.notes))
