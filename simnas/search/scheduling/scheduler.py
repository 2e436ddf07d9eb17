"""The scheduler: an algorithm that says what to train, and a stopper that says for how long."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple, Protocol

from simnas.algorithms.base import Algorithm, Exhausted, Waiting
from simnas.algorithms.goal import Goal, Hint
from simnas.algorithms.result import FAILED, Result
from simnas.search.results.outcome import Outcome
from simnas.search.scheduling.algorithm_choice import last_start
from simnas.search.scheduling.queue import completions
from simnas.search.scheduling.stopping import Stopping
from simnas.search.state.events import (
    Add,
    Ask,
    Discard,
    Event,
    Report,
    Retry,
    SetAside,
    Start,
    Tell,
)
from simnas.search.state.history import History
from simnas.search.state.trial import Trial
from simnas.spaces.base import Cell, Space

MOST_REFUSALS = 200
"""A search ends once its screen has refused this many proposals in a row."""
_MOST_COMPLETIONS, _BEST_COMPLETED = 200, 10


class AlgorithmMaker(Protocol):
    start: Start

    def make(self, space: Space, goal: Goal) -> Algorithm: ...


class _Replay(NamedTuple):
    """What a replay knows of the events that are still to come."""

    last_start: Start | None
    pending_at_end: set[int]


class Scheduler:
    """Hears every event of a history, and decides from them alone. It touches no process or file.

    An algorithm's state is never stored. One can always be made anew from the history, so having
    none is a safe state.

    Args:
        screen: A test of a cell that is too slow for all that an algorithm weighs, such as a
            measurement. Only proposals are put to it, and a refused one is learnt as a failure.
    """

    def __init__(
        self,
        history: History,
        space: Space,
        maker: AlgorithmMaker,
        stopping: Stopping,
        hints: Sequence[Hint] = (),
        screen: Callable[[Cell], bool] | None = None,
    ) -> None:
        self._history, self._hints, self._screen = history, hints, screen
        self.maker, self.stopping = maker, stopping
        self.space = history.criteria.narrowed(space)
        """The cells within the limits that are known without training."""
        self.algorithm: Algorithm | None = None
        self._foreign: set[Cell] = set()  # These pending cells are not the algorithm's choices.
        self._hopeless: set[int] = set()
        self._unusable: set[int] = set()  # These places in the queue have no new cell.
        self._impasse: Exhausted | Waiting | None = None  # It lasts until a trial changes.
        self._replay: _Replay | None = None

    def admits(self, cell: Cell) -> bool:
        """Say whether a cell meets the limits that need no training. Every start must."""
        return self._history.criteria.admits(cell) and (not self._screen or self._screen(cell))

    def propose(self) -> Cell:
        """Return the cell of a new trial, or raise `Waiting` or `Exhausted`."""
        assert self.algorithm is not None
        if self._impasse:
            raise self._impasse.with_traceback(None)
        try:
            return self._screened_proposal(self.algorithm)
        except (Waiting, Exhausted) as impasse:
            self._impasse = impasse
            raise
        except BaseException:
            self.algorithm = None  # It has stopped halfway.
            raise

    def next_in_queue(self) -> tuple[int, Cell] | None:
        """Return the place of the first enqueued cell that can be trained, and that cell, whole."""
        assert self.algorithm is not None
        queue = self._history.queue
        for place in sorted(
            queue.keys() - self._unusable, key=lambda at: (not queue[at].is_default, at)
        ):
            new = (c for c in self.completions(queue[place].cell) if c not in self._history.by_cell)
            cells = list(islice(new, _MOST_COMPLETIONS))
            for _ in range(len(cells)):
                if self.admits(cell := self.algorithm.choose_among(cells)):
                    return place, cell
                cells.remove(cell)
            self._unusable.add(place)
        return None

    def completions(self, text: str) -> Iterator[Cell]:
        """Yield the cells within the known limits that have the values of an enqueued text."""
        best = self.algorithm.best_cells(_BEST_COMPLETED) if self.algorithm else []
        return completions(text, self.space, best, self.maker.start.seed)

    def verdict(self, trial: Trial) -> Outcome | None:
        """Return the end of a trial that should stop at its latest report, or None to go on."""
        is_hopeless = trial.number in self._hopeless
        return self.stopping.ending(trial, self._history) if is_hopeless else None

    def restart(self) -> None:
        """Make a new algorithm the one at work."""
        self.algorithm, self._impasse = self.new_algorithm(), None
        self._foreign.clear()

    def new_algorithm(self) -> Algorithm:
        """Make an algorithm that knows every result so far, and which cells are pending."""
        history = self._history
        space, admits = self.space, history.criteria.admits
        trials = [trial for trial in history.earlier + history.finished if admits(trial.cell)]
        if unjudged := {trial.cell for trial in trials if history.cannot_be_judged(trial)}:
            space = space.where(lambda cell: cell not in unjudged)
        hints = [
            hint._replace(favourites=[cell for cell in hint.favourites if cell not in unjudged])
            for hint in self._hints
        ]
        algorithm = self.maker.make(space, history.criteria.goal(hints))
        for trial in trials:
            if trial.cell not in unjudged:
                algorithm.learn(trial.cell, history.result_of(trial))
        algorithm.pending.update(
            trial.cell
            for trial in history.pending.values()
            if not trial.repeat and admits(trial.cell)
        )
        return algorithm

    @contextmanager
    def replaying(self, events: Sequence[Event]) -> Iterator[None]:
        """Hear these stored events within the block.

        If their last algorithm is the chosen one, it is made at its start and led through the
        later events, which brings it to the same state. If it now asks for other cells, it is
        dropped: all results are kept, and a new one starts from them.
        """
        pending = set()
        for event in events:
            if isinstance(event, Ask | Retry):
                pending.add(event.trial)
            elif isinstance(event, Tell):
                pending.discard(event.trial)
        self._replay = _Replay(last_start(events), pending)
        try:
            yield
        finally:
            self._replay = None

    def hear(self, event: Event, trial: Trial | None) -> None:
        """Take in an event that the history has applied."""
        if trial and trial.repeat:
            return
        if trial and isinstance(event, Report):
            self._hear_report(event, trial)
            return
        if trial:
            self._impasse = None
            self._hopeless.discard(trial.number)
            self.stopping.hear(event, trial, self._history)
        # If this is interrupted, the algorithm starts anew.
        algorithm, self.algorithm = self.algorithm, None
        if self._replay and event is self._replay.last_start and event == self.maker.start:
            self.restart()
        elif isinstance(event, Discard) or (self._replay and isinstance(event, SetAside)):
            return  # No algorithm can unlearn a result.
        elif algorithm and trial and isinstance(event, Ask):
            self.algorithm = algorithm if self._follows_ask(algorithm, trial) else None
        elif algorithm and trial and isinstance(event, Tell | Add):
            self.algorithm = algorithm if self._learns(algorithm, trial) else None
        else:
            self.algorithm = algorithm

    def _hear_report(self, event: Report, trial: Trial) -> None:
        is_settled = self._replay is not None and event.trial not in self._replay.pending_at_end
        if self.stopping.hear(event, trial, self._history, is_settled):
            self._hopeless.add(event.trial)
        else:
            self._hopeless.discard(event.trial)

    def _screened_proposal(self, algorithm: Algorithm) -> Cell:
        for _ in range(MOST_REFUSALS):
            cell = algorithm.propose()
            if not self._screen or self._screen(cell):
                return cell
            algorithm.learn(cell, Result(FAILED))
        raise Exhausted(f"{MOST_REFUSALS} proposals in a row were refused")

    def _follows_ask(self, algorithm: Algorithm, trial: Trial) -> bool:
        """Have the algorithm know that a cell is pending, and say whether it can go on."""
        cell = trial.cell
        if cell in algorithm.pending:  # It has just proposed the cell.
            return True
        if not self._history.criteria.admits(cell):
            return not self._replay
        if self._replay and algorithm.needs_replay and not trial.is_queued:
            try:
                return self._screened_proposal(algorithm) == cell
            except (Waiting, Exhausted):
                return False
        algorithm.pending.add(cell)
        if algorithm.needs_replay:
            self._foreign.add(cell)
        return True

    def _learns(self, algorithm: Algorithm, trial: Trial) -> bool:
        """Give a result to the algorithm, and say whether it can go on.

        No algorithm can unlearn a failure, so it starts anew if a retried trial succeeds. It never
        hears of a cell outside its space, and one that cannot be judged has to leave that space.
        """
        history, cell = self._history, trial.cell
        if history.cannot_be_judged(trial):
            return False
        if not history.criteria.admits(cell):
            return True
        if trial.retries and cell not in algorithm.pending:
            return trial.state == "failed"
        if cell in self._foreign:  # This makes the result a warm start.
            self._foreign.remove(cell)
            algorithm.pending.discard(cell)
        algorithm.learn(cell, history.result_of(trial))
        return True
