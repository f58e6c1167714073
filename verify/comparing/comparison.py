"""A comparison in the making, which a retry may replace by a better one."""

from dataclasses import dataclass, field

from ..running.trial_runner import TrialRunner
from ..running.trials import Pair, Trial
from .measuring import measure
from .observations import LocatedMeasurement
from .omissions import Omissions


@dataclass
class Comparison:
    runner: TrialRunner
    trials: Pair
    measurements: list[LocatedMeasurement] = field(init=False)
    omissions: Omissions = field(default_factory=Omissions)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _control: Trial | None = None

    def __post_init__(self) -> None:
        self.measurements = measure(self.trials, self.omissions)

    @property
    def wrong(self) -> list[LocatedMeasurement]:
        return [each for each in self.measurements if not each.agrees]

    def control(self) -> Trial:
        """A second run of the original, which shows what differs from run to run."""
        if self._control is None:
            self.runner.progress("Running the original again, to see what differs from run to run")
            self._control = self.runner.run_on_another_day(self.trials.original)
        return self._control

    def retry(self, how: str, **plan_fields: object) -> bool:
        """Runs the new program again with these changes, and takes that trial if it is better."""
        self.runner.progress(f"Running the new program again, {how}")
        original, new = self.trials
        return self.adopt_if_better(Pair(original, self.runner.start_again(new, original, **plan_fields).wait()))

    def adopt_if_better(self, trials: Pair) -> bool:
        """Better trials agree for longer."""
        omissions = Omissions()
        measurements = measure(trials, omissions)
        if _agreeing_start(measurements) <= _agreeing_start(self.measurements):
            return False
        if trials.original is not self.trials.original:
            self._control = None
        self.trials, self.measurements, self.omissions = trials, measurements, omissions
        return True


def _agreeing_start(measurements: list[LocatedMeasurement]) -> tuple[int, int]:
    """Of the values that are computed, and then of all: one that is printed may differ from run to run."""
    computed = [each for each in measurements if not each.stacks and not each.may_be_noise]
    first, second = (
        next((at for at, each in enumerate(kind) if not each.agrees), len(kind)) for kind in (computed, measurements)
    )
    return first, second
