"""Reading the file in which release 0.2.0 counted how often pending trials were cut off."""

from dataclasses import dataclass
from pathlib import Path

from simnas.search.state.events import Claim
from simnas.search.state.history import History
from simnas.support.compatibility import DEATHS
from simnas.support.documents import load


@dataclass
class _Stored:
    search_id: str
    counts: dict[int, int]


def claims_in(path: Path, history: History) -> list[Claim]:
    """Return the events that bring the file's counts into the journal."""
    stored = load(path, DEATHS, _Stored)
    if stored.search_id != history.search_id:  # It is left over from another journal.
        return []
    # The file does not count the end of a trial's first attempt.
    return [
        Claim(number, deaths=count + 1)
        for number, count in stored.counts.items()
        if number in history.pending
    ]
