"""What the loop asks of an executor."""

import signal
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from simnas.search.results.outcome import Outcome
from simnas.search.state.trial import Trial

Reporter = Callable[[int, Any, float | None], bool]
"""Takes a step, its value or metrics, and the seconds so far. True says to halt the training."""


def is_of_sigterm(exit_code: int | None) -> bool:
    """Say whether a process has died of SIGTERM, or is a shell whose command has."""
    return exit_code in (-signal.SIGTERM, 128 + signal.SIGTERM)


class Ending(NamedTuple):
    """A training that is over, with all its processes. It can be sent to another process."""

    outcome: Outcome
    worker: str | None = None
    """Where it ran."""
    started: float | None = None
    """When it really began, in seconds since 1970."""
    got_sigterm: bool = False
    """Whether the training is known to have got a SIGTERM that the executor did not send."""
    hides_sigterm: bool = False
    """Whether it had processes that could have got one unseen, such as a script."""


class Executor(ABC):
    """Runs up to `size` trials at once. It changes no trial, and decides nothing."""

    size = 1
    trains_here = False
    """Whether the trainings run in the loop's own thread."""

    @abstractmethod
    def start(self, trial: Trial, report: Reporter) -> None:
        """Begin a training without waiting for it. Any thread may pass its steps to `report`."""

    @abstractmethod
    def collect(self, seconds: float) -> Iterable[tuple[Trial, Ending]]:
        """Give the trainings that have ended. Wait up to that many seconds for any news.

        One that was halted has neither a value nor an error.
        """

    def whereabouts(self, trial: Trial) -> tuple[float | None, str | None]:
        """Return when a running training began and where it runs, as far as that is known."""
        return None, None

    def close(self) -> None:  # noqa: B027 (an executor may have nothing to end)
        """End the trainings that are still under way."""
