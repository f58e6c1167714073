"""Migrating a program whose backward pass fails on fluid, so that there is no original to compare with."""

from dataclasses import replace

from ..codemods.migrations import NOTE_RULE
from ..codemods.repairs import RULES
from ..verify.options import VerifyOptions
from ..verify.verdict import Outcome, Verdict
from .batch import Batch
from .delivering import may_write
from .earlier_changes import counted_from_before
from .fixing import fix_batch
from .locations import in_reading_order
from .results import FixResult, MigrateResult


def repairs_to_try(batch: Batch, options: VerifyOptions, verdict: Verdict) -> FixResult | None:
    """The safe repairs, if a fault of the original may be why its migration was not proved."""
    if verdict.kind == "imports":  # No backward pass ran.
        return None
    original = verdict.runs[0] if verdict.runs else None
    if original and original.failure and verdict.outcome is Outcome.COULD_NOT_VERIFY:
        batch.on_message("The original fails; looking for backward faults to repair in memory")
        fixed = fix_batch(batch, original.paddle, frozenset(RULES), options, write=False)
    elif verdict.outcome is Outcome.FAILED:  # The fault of an older Paddle leaves its mark in the graph of this one.
        fixed = fix_batch(batch, None, frozenset(RULES), None, write=False)
    else:
        return None
    return fixed if any(finding.fixable for finding in fixed.findings) and may_write(fixed) else None


def from_the_original(migrated: MigrateResult, fixed: FixResult) -> MigrateResult:
    """The result of migrating the repaired files, with its changes and places counted from the files as they are."""
    result = counted_from_before(migrated, fixed.changes)
    told = [
        replace(each, rule=NOTE_RULE, message=f"{each.rule}: {each.message}. It is repaired too.", fixable=False)
        for each in fixed.findings
        if each.fixable
    ]
    return replace(
        result,
        findings=in_reading_order([*result.findings, *fixed.left]),
        notes=in_reading_order([*result.notes, *told]),
    )
