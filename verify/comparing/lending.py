"""Gives the new program what chance decided for the original, where seeding did not make the two agree.

Each step first shows that chance is the cause. What the program itself does to its data and weights stays compared.
"""

from ..probe.events import ParameterEvent, SeedEvent, ShuffledEvent
from ..running.trials import Trial
from .comparison import Comparison
from .initializers import is_constant, unequal_starts
from .observations import load
from .samples import first_other_batch, has_other_samples
from .tolerances import relative_error


def lend_seeds(comparison: Comparison) -> None:
    """A seed that comes from the process number or the like."""
    seeds, new_seeds = (trial.recording.seeds for trial in comparison.trials)
    if all(new_seeds.get(position, seed) == seed for position, seed in seeds.items()):
        return
    again = comparison.control().recording.seeds
    unsteady = {position: seed for position, seed in seeds.items() if again.get(position, seed) != seed}
    if unsteady and comparison.retry("with the original's seeds", borrow_seeds=unsteady):
        original = comparison.trials.original
        place = next(
            original.place(each.stack) for each in original.recording.all(SeedEvent) if each.position in unsteady
        )
        comparison.warnings.append(f"{place}: this seed differs from run to run, so both were given the original's.")


def lend_initial_values(comparison: Comparison) -> None:
    """Values that are drawn with numpy, or by an initializer of the user's own: they change with the seed."""
    original, new = comparison.trials
    pairs = [pair for pair in unequal_starts(comparison.trials) if not any(map(is_constant, (original, new), pair))]
    if not pairs:
        return
    comparison.runner.progress("Running both with another seed, to see which initial values chance decides")
    fields = {"seed": 1, "rehearse": False, "steps": 1}
    reseeded = [comparison.runner.start_again(trial, None, **fields) for trial in (original, new)]
    random, new_random = (
        _changed_by_seed(trial, again.wait()) for trial, again in zip((original, new), reseeded, strict=True)
    )
    if labels := [theirs.label for theirs, own in pairs if theirs.label in random and own.label in new_random]:
        comparison.retry("from the original's random initial values", borrow_values=labels)


def lend_order(comparison: Comparison) -> None:
    """Where the two programs shuffle with different functions."""
    original, new = comparison.trials
    if not (original.recording.last(ShuffledEvent) and new.recording.last(ShuffledEvent)) or _have_other_seeds(
        comparison
    ):
        return
    difference = first_other_batch(original, new)
    if difference and difference[0].generator_state == difference[1].generator_state:
        return
    if difference or any(each.quantity == "loss" for each in comparison.wrong):
        comparison.runner.progress("Running both again, with one order for each shuffle")
        kept = {name: getattr(new.plan, name) for name in ("fix_random_ops", "inspect")}
        if comparison.adopt_if_better(comparison.runner.run_pair(original.side, new.side, fix_order=True, **kept)):
            comparison.notes.append("The programs shuffle in different ways, so both were given the same order.")


def lend_batches(comparison: Comparison) -> None:
    """The last resort, for workers that deliver in any order, or a shuffle that cannot be replaced."""
    original, new = comparison.trials
    difference = first_other_batch(original, new)
    if difference is None or difference[0].after_steps > comparison.wrong[0].after_steps:
        return
    place = new.place(difference[1].stack)
    is_chance = _is_another_draw(comparison, drew_alike=difference[0].generator_state == difference[1].generator_state)
    if is_chance and comparison.retry("on the original's batches", borrow_batches=True):
        comparison.warnings.append(
            f"{place}: with the same seeds the programs do not read the same batches, so both were given the "
            "original's. The samples look alike, but how the new program reads its data is not proved."
        )
    else:
        comparison.notes.append(f"{place}: the new program is given other data here.")


def _is_another_draw(comparison: Comparison, drew_alike: bool) -> bool:
    """Whether the batches of both are random, and the new program's could be the original's after another draw."""
    (original, new), runner = comparison.trials, comparison.runner
    if first_other_batch(original, comparison.control()):
        return not has_other_samples(original, comparison.control(), new)
    if drew_alike or _have_other_seeds(comparison):
        return False
    reseeded, new_reseeded = (runner.start_again(trial, original, seed=1) for trial in (original, new))
    are_random = all(
        first_other_batch(trial, again.wait()) for trial, again in ((original, reseeded), (new, new_reseeded))
    )
    new_reseeded.stop()
    return are_random and not has_other_samples(original, reseeded, new)


def _have_other_seeds(comparison: Comparison) -> bool:
    """A seed that the program states is its own work."""
    original, new = comparison.trials
    seeds, new_seeds = original.recording.seeds, new.recording.seeds | new.plan.borrow_seeds
    return len(seeds) == len(new_seeds) and seeds != new_seeds


def _changed_by_seed(trial: Trial, reseeded: Trial) -> set[str]:
    again = {each.label: each.initial for each in reseeded.recording.all(ParameterEvent)}
    return {
        each.label
        for each in trial.recording.all(ParameterEvent)
        if each.is_random
        or (each.label in again and relative_error(load(trial, each.initial), load(reseeded, again[each.label])))
    }
