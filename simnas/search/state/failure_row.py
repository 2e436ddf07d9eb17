"""Telling an objective that is broken from cells that fail.

A typo or a lost GPU fails every cell, and says nothing about any of them. It shows as a row of
failures that is longer than the search has met so far.
"""

from simnas.search.state.trial import Trial

LONG_ROW = 40
"""A first row of this many stops a run. If 80% of all cells fail, 1 search in 7,500 starts so."""
# A shorter row is in doubt from these lengths on: after a result, and before the first.
_DOUBTFUL_ROW, _DOUBTFUL_FIRST_ROW = 5, 3


def describe_row(trials: list[Trial]) -> str:
    """Return the part of a message that says how a row of trials failed, and what to do."""
    which = f"the last {len(trials)} trials" if len(trials) > 1 else "the last trial"
    return (
        f"{which} failed, most recently with {trials[-1].error}. Mend the cause and run it again: "
        "the finished trials are kept, and the failed ones of this row are tried again"
    )


class FailureRow:
    """The trials that have failed in `Search.run` since the last result."""

    def __init__(self) -> None:
        self.trials: list[Trial] = []
        self._trials_before = 0
        self._longest_before = 0

    def end(self) -> None:
        """Take note of a result. It shows that the failures before it were their cells'."""
        self._trials_before += len(self.trials) + 1
        self._longest_before = max(self._longest_before, len(self.trials))
        self.trials.clear()

    @property
    def is_long(self) -> bool:
        """Whether a run should stop. Retried trials do not count, so the next run gets further.

        The trials before the row raise the bar, as a search leaves a failing region to the last.
        """
        return sum(not trial.retries for trial in self.trials) >= LONG_ROW + self._trials_before

    @property
    def is_doubtful(self) -> bool:
        """Whether the objective is more likely to blame than the cells."""
        enough = _DOUBTFUL_ROW if self._trials_before else _DOUBTFUL_FIRST_ROW
        return len(self.trials) >= max(enough, self._longest_before + 1)

    @property
    def is_all_there_is(self) -> bool:
        """Whether there are failures, and no trial ever had a result."""
        return bool(self.trials) and not self._trials_before
