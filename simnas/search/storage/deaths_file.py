"""Counting how often a pending trial was offered again, only for its process to die.

A process that is killed can write nothing. So a death is stored before the training starts, and is
taken back if the trial ends or the process stops in good order, as on Ctrl-C. The counts are no
results: they lie in a file beside the journal, which exists only while there are any.
"""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from simnas.support.compatibility import DEATHS
from simnas.support.documents import load, save

MOST_CUT_OFF = 3
_MOST_DEATHS = MOST_CUT_OFF - 1  # The end of the first training is not stored.
KILLED = "its training was cut off three times, as when the system kills it for lack of memory"


@dataclass
class _Stored:
    search_id: str
    counts: dict[int, int]


class Deaths:
    """The deaths of each pending trial, by its number. Only the journal's holder may write them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._process = os.getpid()
        self._search_id = ""
        self._counts: Counter[int] = Counter()
        self._at_risk: set[int] = set()

    def resume(self, search_id: str, pending: set[int]) -> None:
        """Read the stored counts, unless they are left over from another journal."""
        self._search_id = search_id
        if self._path.exists():
            stored = load(self._path, DEATHS, _Stored)
            if stored.search_id == search_id:
                self._counts.update({at: stored.counts[at] for at in pending & set(stored.counts)})

    @property
    def fatal(self) -> list[int]:
        """The numbers of the trials that should not be offered again."""
        return [number for number, count in self._counts.items() if count >= _MOST_DEATHS]

    def risk(self, number: int) -> None:
        """Store a death for a trial that is about to be trained again."""
        self._at_risk.add(number)
        self._store()

    def confirm(self, number: int) -> None:
        """Keep that death, although the process may yet stop in good order."""
        if number in self._at_risk:
            self._at_risk.remove(number)
            self._counts[number] += 1

    def take_back(self, number: int) -> None:
        """Withdraw that death, as the training was stopped from outside."""
        if number in self._at_risk:
            self._at_risk.remove(number)
            self._store()

    def forget(self, number: int) -> None:
        """Drop all deaths of a trial that has ended."""
        if number in self._at_risk or number in self._counts:
            self._at_risk.discard(number)
            del self._counts[number]
            self._store()

    def close(self) -> None:
        """Withdraw the deaths of all trials under way. A forked child's end says nothing."""
        if self._at_risk and os.getpid() == self._process and self._path.exists():
            self._at_risk.clear()
            with suppress(OSError):
                self._store()

    def _store(self) -> None:
        if counts := self._counts + Counter(self._at_risk):
            save(self._path, DEATHS, _Stored(self._search_id, dict(counts)))
        else:
            self._path.unlink(missing_ok=True)
