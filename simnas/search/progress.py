"""Showing how far a run has got, and its best result so far."""

import logging
import sys
import warnings
from collections.abc import Callable
from time import monotonic

from tqdm import TqdmWarning

from simnas.search.budget import Budget
from simnas.search.storage.storage import Storage

_log = logging.getLogger("simnas")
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

    def __init__(self, storage: Storage, budget: Budget, share_spent: Callable[[], float]) -> None:
        self._storage = storage
        self._budget = budget
        self._share_spent = share_spent
        self._next_drawing = 0.0
        with warnings.catch_warnings():  # A notebook without widgets gets a bar of text.
            warnings.simplefilter("ignore", TqdmWarning)
            from tqdm.auto import tqdm

        self._bar = tqdm(
            desc=self._summary(running=0),
            total=1,
            initial=min(share_spent(), 1),
            bar_format=_LAYOUT,
            dynamic_ncols=True,
        )
        _log.addFilter(self._make_room)

    def update(self, running: int) -> None:
        """Draw the bar, unless that was done only a moment ago."""
        if monotonic() >= self._next_drawing:
            self._draw(running)

    def close(self) -> None:
        _log.removeFilter(self._make_room)
        self._draw(running=0)
        self._bar.close()

    def _draw(self, running: int) -> None:
        self._bar.n = min(self._share_spent(), 1)
        self._bar.set_description_str(self._summary(running))
        self._next_drawing = monotonic() + _SECONDS_BETWEEN_DRAWINGS

    def _summary(self, running: int) -> str:
        history, queries = self._storage.history, self._budget.queries
        with self._storage.lock:
            trials, best = history.finished, history.best
            front = history.front if len(history.objectives) > 1 else None
        parts = [f"{len(trials)} trials" if queries is None else f"{len(trials)}/{queries} trials"]
        if best is not None:
            parts.append(f"best {best.value:.6g}")
            if front:
                parts.append(f"{len(front)} on the front")
        elif any(trial.state == "complete" for trial in trials):
            parts.append("none within the limits")
        states = [trial.state for trial in trials]
        counts = {"running": running} | {name: states.count(name) for name in ("stopped", "failed")}
        return ", ".join(parts + [f"{count} {name}" for name, count in counts.items() if count])

    def _make_room(self, _: logging.LogRecord) -> bool:
        """Wipe the bar before a message is written. The user's handlers stay as they are."""
        self._bar.clear()
        self._next_drawing = 0.0
        return True
