"""Resuming a search: the events of its journal rebuild its history and its algorithm."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from simnas.algorithms.base import Algorithm, Exhausted, Waiting
from simnas.search.events import Add, Ask, Header, Start, Tell, TrialEvent
from simnas.search.history import History
from simnas.search.journal import Journal
from simnas.spaces.base import Cell, Space
from simnas.support.errors import InputError


def check_same_search(header: Header, path: Path, space: Space, direction: str) -> None:
    """Refuse a journal whose results would mean something else in this search."""
    for what, stored, wanted in (
        ("space", header.space, space.identity),
        ("direction", header.direction, direction),
    ):
        if stored != wanted:
            raise InputError(f"{path} is a journal of another {what}, {stored}; use another file")


def replay(
    journal: Journal,
    space: Space,
    history: History,
    start: Start,
    new_algorithm: Callable[[], Algorithm],
) -> Algorithm | None:
    """Apply the journal's events to `history`, and return the algorithm as it was at their end.

    An algorithm's state is never stored. If the journal's last start equals `start`, an algorithm
    is made at that point and led through the later events, which brings it to the same state. If
    the start differs, or the algorithm now asks for other cells, None is returned: the results
    are all kept, and the caller starts a new algorithm from them.
    """
    starts = (event for event in reversed(journal.events) if isinstance(event, Start))
    last_start = next(starts, None)
    algorithm = None
    for event in journal.events:
        if isinstance(event, Start):
            if event is last_start and event == start:
                algorithm = new_algorithm()
            continue
        if not (isinstance(event, Ask | Tell | Add) and history.allows(event)):
            raise InputError(f"{event} is out of place in {journal.path}; delete its line")
        trial = history.apply(_with_parsed_cell(event, space))
        if algorithm is None:
            continue
        if not isinstance(event, Ask):
            algorithm.learn(trial.cell, history.result(trial.value, trial.seconds))
        elif not _proposes(algorithm, trial.cell):
            algorithm = None
    return algorithm


def _with_parsed_cell(event: TrialEvent, space: Space) -> TrialEvent:
    if isinstance(event, Tell):
        return event
    return replace(event, cell=space.cell(event.cell))


def _proposes(algorithm: Algorithm, cell: Cell) -> bool:
    """Have the algorithm propose its next cell, and say whether that is `cell`."""
    try:
        return algorithm.propose() == cell
    except (Waiting, Exhausted):
        return False
