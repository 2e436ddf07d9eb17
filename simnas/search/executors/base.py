"""What a run asks of its workers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from simnas.search.results.outcome import Outcome
from simnas.search.state.trial import Trial

Report = Callable[[Trial, int, Any, float | None], bool]
"""Takes a trial and a `Step`'s fields, and says whether to stop, as `Search.report` does."""


class Step(NamedTuple):
    """What a generator has yielded, and when."""

    step: int
    result: Any
    seconds: float | None


class Ending(NamedTuple):
    """A training that is over."""

    trial: Trial
    outcome: Outcome
    late_steps: Sequence[Step] = ()
    """The steps that could not be reported while it ran."""


class Workers(Protocol):
    """Trains up to `size` trials at once."""

    size: int

    def start(self, trial: Trial) -> None:
        """Hand a trial to an idle worker, without waiting for it."""

    def collect(self, patience: float) -> Iterator[Ending]:
        """Yield the trainings that have ended. Wait up to that many seconds for any news."""

    def close(self) -> None:
        """End the trainings that are still under way, as far as that can be done."""
