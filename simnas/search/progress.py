"""Showing how far a run has got, and its best result so far."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from tqdm import TqdmWarning

from simnas.search.driver import Budget
from simnas.search.history import History

_SECONDS_BETWEEN_DRAWINGS = 0.25
_LAYOUT = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"


def is_watched() -> bool:
    """Say whether standard error is a terminal or a notebook's cell."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return True
    return bool(sys.stderr and sys.stderr.isatty())


class Progress:
    """A bar for the share of the budget that is spent. Log messages appear above it."""

    def __init__(self, history: History, budget: Budget, share: float) -> None:
        self._history = history
        self._budget = budget
        self._last_drawn = monotonic()
        with warnings.catch_warnings():  # A notebook without widgets gets a bar of text.
            warnings.simplefilter("ignore", TqdmWarning)
            from tqdm.auto import tqdm

        self._bar = tqdm(
            desc=self._summary(running=0),
            total=1,
            initial=min(share, 1),
            bar_format=_LAYOUT,
            dynamic_ncols=True,
        )

    @contextmanager
    def shown(self) -> Iterator[None]:
        log = logging.getLogger("simnas")
        log.addFilter(self._make_room)
        try:
            yield
        finally:
            log.removeFilter(self._make_room)
            self._bar.close()

    @property
    def is_stale(self) -> bool:
        return monotonic() - self._last_drawn > _SECONDS_BETWEEN_DRAWINGS

    def draw(self, share: float, running: int) -> None:
        self._bar.n = min(share, 1)
        self._bar.set_description_str(self._summary(running))
        self._last_drawn = monotonic()

    def _summary(self, running: int) -> str:
        history, queries = self._history, self._budget.queries
        trials, best = history.finished, history.best
        parts = [f"{len(trials)} trials" if queries is None else f"{len(trials)}/{queries} trials"]
        if best is not None:
            parts.append(f"best {best.value:.6g}")
        states = [trial.state for trial in trials]
        counts = {"running": running} | {name: states.count(name) for name in ("stopped", "failed")}
        return ", ".join(parts + [f"{count} {name}" for name, count in counts.items() if count])

    def _make_room(self, _: logging.LogRecord) -> bool:
        """Wipe the bar before a message is written. The user's handlers stay as they are."""
        self._bar.clear()
        return True
