"""Telling an objective that is broken from cells that fail.

A typo or a lost GPU fails every cell, and says nothing about any of them. It shows as a row of
failures whose error is *unfamiliar*: no trial has ever been completed after an error of that kind.
"""

import re

from simnas.search.state.trial import Trial

LONG_ROW = 40
"""A run stops at a row of this many. If 80% of all cells fail, 1 search in 7,500 starts so."""
# A search that avoids a failing region leaves its cells to the last. So a row of familiar errors
# may be longer, by this many failures for each trial before it.
_FAMILIAR_PER_TRIAL = 4
# A shorter row is in doubt from these lengths on: after a complete trial, and before the first.
_DOUBTFUL_ROW, _DOUBTFUL_FIRST_ROW = 5, 3
_WORDS_OF_A_KIND = 3


def words_of(error: str | None) -> list[str]:
    """Return an error's words, without the numbers that vary from cell to cell."""
    return re.findall(r"[^\W\d]+", error or "")


def kind_of(error: str | None) -> tuple[str, ...]:
    """Return an error's type and first words."""
    return tuple(words_of(error)[:_WORDS_OF_A_KIND])


def describe_row(trials: list[Trial]) -> str:
    """Return the part of a message that says how a row of trials failed, and what to do."""
    which = f"the last {len(trials)} trials" if len(trials) > 1 else "the last trial"
    return (
        f"{which} failed, most recently with {trials[-1].error}. Mend the cause and run it again: "
        "the finished trials are kept, and the failed ones of this row are tried again"
    )


class FailureRow:
    """The trials that have failed in `Search.run` since the last complete one."""

    def __init__(self) -> None:
        self.trials: list[Trial] = []
        self._trials_before = 0
        self._familiar: set[tuple[str, ...]] = set()

    def end(self) -> None:
        """Take note of a complete trial. It shows that the failures before it were their cells'."""
        self._familiar.update(kind_of(trial.error) for trial in self.trials)
        self._trials_before += len(self.trials) + 1
        self.trials.clear()

    @property
    def is_long(self) -> bool:
        """Whether a run should stop. Retried trials do not count, so the next run gets further."""
        return self._is_long([trial for trial in self.trials if not trial.retries])

    @property
    def is_doubtful(self) -> bool:
        """Whether the objective is more likely to blame than the cells."""
        enough = _DOUBTFUL_ROW if self._trials_before else _DOUBTFUL_FIRST_ROW
        return self._count_unfamiliar(self.trials) >= enough or self._is_long(self.trials)

    @property
    def is_all_there_is(self) -> bool:
        """Whether there are failures, and no trial was ever complete."""
        return bool(self.trials) and not self._trials_before

    def _is_long(self, trials: list[Trial]) -> bool:
        if len(trials) >= LONG_ROW + _FAMILIAR_PER_TRIAL * self._trials_before:
            return True
        return len(trials) >= LONG_ROW and self._count_unfamiliar(trials) >= LONG_ROW

    def _count_unfamiliar(self, trials: list[Trial]) -> int:
        return sum(kind_of(trial.error) not in self._familiar for trial in trials)
