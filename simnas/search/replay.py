"""Resuming a search: its events rebuild its history and its algorithm."""

from collections.abc import Callable, Sequence

from simnas.algorithms.base import Algorithm, Exhausted, Waiting
from simnas.search.scheduling.stopping import Stopping
from simnas.search.state.events import Add, Ask, Claim, Event, Report, Retry, SetAside, Start, Tell
from simnas.search.state.history import History
from simnas.search.state.trial import Trial
from simnas.spaces.base import Cell


def last_start(events: Sequence[Event]) -> Start | None:
    """Return the event at which the latest algorithm started, if any has."""
    return next((event for event in reversed(events) if isinstance(event, Start)), None)


def replay(
    events: Sequence[Event],
    history: History,
    stopping: Stopping,
    start: Start,
    new_algorithm: Callable[[], Algorithm],
) -> Algorithm | None:
    """Apply the events to `history` and `stopping`, and return the algorithm at their end.

    An algorithm's state is never stored. If the last start equals `start`, an algorithm is made at
    that point and led through the later events, which brings it to the same state. If the start
    differs, or the algorithm now asks for other cells, None is returned: the results are all kept,
    and the caller starts a new algorithm from them.
    """
    last, pending = last_start(events), _pending_after(events)
    algorithm = None
    for event in events:
        match event:
            case Report():
                # Whether the trial was stopped is in the events, so the answer is not needed.
                is_settled = event.trial not in pending
                stopping.hear(event, history.apply(event), history, is_settled)
            case Start() if event is last and event == start:
                algorithm = new_algorithm()
            case SetAside():
                history.reserve(event.trial)
                algorithm = None
            case Retry() | Claim():
                history.apply(event)
            case Ask():
                history.apply(event)
                if not history.criteria.admits(event.cell):
                    algorithm = None
                if algorithm is not None and not _proposes(algorithm, event.cell):
                    algorithm = None
            case Tell() | Add():
                trial = history.apply(event)
                stopping.hear(event, trial, history)
                algorithm = taught(algorithm, trial, history)
    return algorithm


def taught(algorithm: Algorithm | None, trial: Trial, history: History) -> Algorithm | None:
    """Give a trial's result to the algorithm and return it, or None if it has to start anew.

    No algorithm can unlearn a failure, so it starts anew if a retried trial succeeds. It never
    hears of a cell outside its space, and one that cannot be judged has to leave that space.
    """
    if algorithm is None or history.cannot_be_judged(trial):
        return None
    if not history.criteria.admits(trial.cell):
        return algorithm
    if trial.retries and trial.cell not in algorithm.pending:
        return algorithm if trial.state == "failed" else None
    algorithm.learn(trial.cell, history.result_of(trial))
    return algorithm


def _pending_after(events: Sequence[Event]) -> set[int]:
    """Return the numbers of the trials that have not ended by the last event."""
    pending = set()
    for event in events:
        if isinstance(event, (Ask, Retry)):
            pending.add(event.trial)
        elif isinstance(event, Tell):
            pending.discard(event.trial)
    return pending


def _proposes(algorithm: Algorithm, cell: Cell) -> bool:
    """Have the algorithm propose its next cell, and say whether that is `cell`."""
    if not algorithm.needs_replay:
        algorithm.pending.add(cell)
        return True
    try:
        return algorithm.propose() == cell
    except (Waiting, Exhausted):
        return False
