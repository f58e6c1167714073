"""Verifying a migration, and migrating again with what the run has shown."""

from dataclasses import replace

from ..analysis.dialects.versions import REFERENCE
from ..verify.options import VerifyOptions
from ..verify.verdict import Outcome, Verdict
from .batch import Batch
from .delivering import with_default_entry
from .drafting import Draft, draft_of
from .file_migration import Goal
from .plain_forms import PlacedGuard, plainest, that_ran, why_no_evidence
from .python2_files import Conversions, changes_of, mends_to_try
from .repairing_first import from_the_original, repairs_to_try
from .results import MigrateResult
from .verifying import verify_migration


def proved(
    draft: Draft, batch: Batch, goal: Goal, conversions: Conversions, options: VerifyOptions, *, plain: bool
) -> Draft:
    """The best draft that the runs lead to, with its verdict."""
    options = replace(with_default_entry(options, batch), target=goal.target)
    options = replace(options, paddle=goal.paddle or _version_to_run(draft.result))
    converted, tell = changes_of(conversions), batch.on_message
    verdict = verify_migration(draft.result.changes, options, tell, repairs=converted, are_conversions=True)
    informed = replace(batch, observed=verdict.observed)
    if verdict.observed and not converted and _texts(second := draft_of(informed, goal, {})) != _texts(draft):
        tell("The run shows operators that need a rewrite; making those and verifying again")
        draft, verdict = second, verify_migration(second.result.changes, options, tell)
    is_as_written = not converted
    if goal.modernize and (mended := mends_to_try(batch, conversions, verdict)):
        first, is_as_written = changes_of(mended), False
        draft = draft_of(replace(batch, repairs=first), goal, mended)
        verdict = verify_migration(draft.result.changes, options, tell, repairs=first, are_conversions=True)
    elif not converted and (fixed := repairs_to_try(batch, options, verdict)):
        repaired = draft_of(replace(batch, repairs=fixed.changes), goal, {})
        repaired = repaired._replace(result=from_the_original(repaired.result, fixed))
        again = verify_migration(repaired.result.changes, options, tell, repairs=fixed.changes)
        if verdict.outcome is not Outcome.FAILED or again.outcome is Outcome.PASSED:
            draft, verdict, is_as_written = repaired, again, False
    if plain:
        obstacle = why_no_evidence(verdict) if is_as_written else "the original had to be changed before it ran"
        if obstacle:
            verdict = replace(verdict, notes=(*verdict.notes, f"--plain dropped no helper, because {obstacle}."))
        else:
            draft, verdict = _without_needless_guards(draft, verdict, informed, goal, options)
    return draft._replace(result=replace(draft.result, verdict=verdict))


def _without_needless_guards(
    draft: Draft, verdict: Verdict, batch: Batch, goal: Goal, options: VerifyOptions
) -> tuple[Draft, Verdict]:
    def without(guards: list[PlacedGuard]) -> tuple[Draft, Verdict]:
        batch.on_message(f"Verifying again, with plain forms in {len(guards)} of {len(candidates)} places")
        plainer = draft_of(batch, goal._replace(needless=frozenset(guards)), {})
        return plainer, verify_migration(plainer.result.changes, options, batch.on_message)

    candidates = that_ran(draft.guards, draft.result.changes, verdict)
    return plainest(candidates, verdict, without) or (draft, verdict)


def _texts(draft: Draft) -> list[bytes]:
    return [change.after for change in draft.result.changes]


def _version_to_run(result: MigrateResult) -> str | None:
    """None for the usual one, which leaves the choice to the pin and to the beta's names."""
    return next((each.paddle for each in result.source_versions[:1] if each.paddle != REFERENCE), None)
