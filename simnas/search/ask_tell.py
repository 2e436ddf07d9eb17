"""Ask and tell: any algorithm, on any space, with your own training function."""

import logging
import uuid
from collections.abc import Callable, Mapping
from dataclasses import asdict
from math import inf, nan
from numbers import Integral, Real
from os import PathLike
from threading import RLock
from time import perf_counter
from typing import Any, Self

from simnas.algorithms.base import Algorithm, Exhausted, Waiting
from simnas.algorithms.catalogue import (
    DEFAULT_ALGORITHM,
    choose_settings,
    for_budget,
    make_algorithm,
)
from simnas.algorithms.settings import Settings
from simnas.search.journal import Add, Ask, Event, Header, Journal, Start, Tell
from simnas.search.trials import Trial, checked_seconds, checked_value
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.support.compatibility import JOURNAL
from simnas.support.errors import InputError, unknown

_log = logging.getLogger("simnas")
_SIGNS = {"maximize": 1, "minimize": -1}
_NOT_FINITE = "its value was not finite"


class Search:
    """Chooses which cell to train next. No cell is asked for twice.

    `settings` is "paper" for the settings of the figures, or a dict of changes to the defaults,
    which do not depend on the objective's scale. Keywords change either. With a `journal`, every
    ask and tell is stored, and a new `Search` on that file goes on where the last one stopped.
    """

    def __init__(
        self,
        space: Space | str,
        algorithm: str = DEFAULT_ALGORITHM,
        *,
        seed: int = 0,
        direction: str = "maximize",
        settings: str | Mapping[str, Any] | None = None,
        journal: str | PathLike[str] | None = None,
        **changes: Any,
    ) -> None:
        self.space, self.direction = get_space(space), str(direction).replace("ise", "ize")
        if self.direction not in _SIGNS:
            raise unknown("direction", direction, _SIGNS)
        if not (isinstance(seed, Integral) and seed >= 0):
            raise InputError(f"the seed must be a whole number from 0, not {seed!r}")
        self.settings: Settings = choose_settings(algorithm, self.space, settings, changes)
        self.earlier: list[Trial] = []
        """The results given to `add`."""
        self._start: Start = Start(algorithm, int(seed), asdict(self.settings))
        self._id: str = uuid.uuid4().hex
        self._lock: RLock = RLock()
        self._asked: dict[int, Trial] = {}
        self._pending: dict[int, Trial] = {}
        self._abandoned: dict[int, Trial] = {}  # pending, but nobody is training them
        self._by_cell: dict[Cell, Trial] = {}
        self._algorithm: Algorithm | None = None
        self._journal: Journal | None = None if journal is None else Journal(journal)
        try:
            self._resume()
        except BaseException:
            self.close()
            raise

    @property
    def trials(self) -> list[Trial]:
        """The complete and the failed trials, in the order in which they were asked for."""
        with self._lock:
            return [trial for number, trial in self._asked.items() if number not in self._pending]

    @property
    def pending(self) -> list[Trial]:
        with self._lock:
            return list(self._pending.values())

    @property
    def best(self) -> Trial | None:
        """Of the trials and the earlier results; None until one is complete."""
        complete = (trial for trial in self.earlier + self.trials if trial.value is not None)
        return max(complete, key=self.merit, default=None)

    @property
    def algorithm(self) -> Algorithm:
        """The algorithm at work. Its values are merits."""
        with self._lock:
            if self._algorithm is None:
                self._write(self._start)
                self._algorithm = self._new_algorithm()
            return self._algorithm

    def merit(self, trial: Trial) -> float:
        """Its value, with the sign that makes higher better; NaN if it has none."""
        return nan if trial.value is None else _SIGNS[self.direction] * trial.value

    def ask(self) -> Trial:
        """The next trial. After a resume, those that were never told come first.

        Raises `Waiting` if the algorithm needs a pending result, `Exhausted` if no cell is left.
        """
        with self._lock:
            if self._abandoned:
                return self._abandoned.pop(min(self._abandoned))
            try:
                cell, number = self.algorithm.propose(), next(reversed(self._asked), -1) + 1
                if self._journal:
                    self._write(Ask(number, self._storable(cell)))
                return self._note_ask(number, cell)
            except (Waiting, Exhausted):
                raise
            except BaseException:
                self._algorithm = None  # it stopped halfway, so start anew from the results
                raise

    def tell(self, trial: Trial, value: float, seconds: float | None = None) -> None:
        """Give a pending trial its value. NaN or an infinity marks it as failed."""
        number = checked_value(value)
        self._finish(trial, number, seconds, _NOT_FINITE if number is None else None)

    def fail(self, trial: Trial, error: object = "failed", seconds: float | None = None) -> None:
        """Mark a pending trial as failed. It counts as a query, and is not asked for again."""
        reason = repr(error) if isinstance(error, BaseException) else str(error)
        self._finish(trial, None, seconds, reason.encode(errors="replace").decode() or "failed")

    def add(self, cell: Cell | str, value: float, seconds: float | None = None) -> None:
        """Warm start: a result from earlier work. Adding the same one again does nothing."""
        cell, number = self.space.cell(cell), checked_value(value)
        event = Add(str(cell), number, checked_seconds(seconds))
        with self._lock:
            if known := self._by_cell.get(cell):
                if known.state == "pending" or known.value != number:
                    raise InputError(
                        f"the search already has {cell} ({known.state}, value {known.value}); "
                        "tell a pending trial, and average repeats before you add them"
                    )
                return
            algorithm = self.algorithm
            self._write(event)
            self._note_add(event, cell, algorithm)

    def run(
        self,
        objective: Callable[[Cell], Any],
        queries: int | None = None,
        seconds: float | None = None,
    ) -> Trial | None:
        """Train cells until there are `queries` trials, or they took `seconds`. Return the best.

        Both limits are totals: trials before this call count, and so do failed ones. `objective`
        takes a cell and returns its value, a (value, seconds) pair or a benchmark's `Score`.
        If it raises, the trial has failed and the run goes on.
        """
        limits = [limit for limit in (queries, seconds) if limit is not None]
        if not (
            callable(objective) and limits and all(isinstance(x, Real) and x >= 0 for x in limits)
        ):
            raise InputError("give a function of a cell, and queries or seconds of 0 or more")
        most_queries, most_seconds = (
            inf if limit is None else limit for limit in (queries, seconds)
        )
        settings = for_budget(self._start.algorithm, self.settings, seconds is not None)
        if settings != self.settings:
            self.settings, self._algorithm = settings, None
            self._start = Start(self._start.algorithm, self._start.seed, asdict(settings))
        spent = sum(trial.seconds or 0 for trial in self.trials)
        while len(self._asked) - len(self._pending) < most_queries and spent < most_seconds:
            try:
                trial = self.ask()
            except Exhausted:
                break
            try:
                self._train(trial, objective)
            finally:
                if trial.number in self._pending:  # after Ctrl-C, say: offer it again
                    self._abandoned[trial.number] = trial
            spent += trial.seconds or 0
        return self.best

    def close(self) -> None:
        """Let another process open the journal. Ending the process does so too."""
        if self._journal:
            self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _train(self, trial: Trial, objective: Callable[[Cell], Any]) -> None:
        start = perf_counter()
        try:
            result = objective(trial.cell)
        except Exception as error:
            self.fail(trial, error, perf_counter() - start)
        else:
            value, seconds = result, None
            if hasattr(result, "valid"):
                value, seconds = result.valid, result.seconds
            elif isinstance(result, tuple) and len(result) == 2:
                value, seconds = result
            self.tell(trial, value, perf_counter() - start if seconds is None else seconds)
        if trial.error:
            _log.warning(
                "Trial %s failed: %s. Its cell is %s", trial.number, trial.error, trial.cell
            )

    def _finish(self, trial: Trial, value: float | None, seconds: Any, error: str | None) -> None:
        with self._lock:
            # By number, not by object: a trial may come back from another process as a copy.
            number = (
                trial.number if isinstance(trial, Trial) and trial.search_id == self._id else None
            )
            if (
                number is None
                or number not in self._asked
                or self._asked[number].cell != trial.cell
            ):
                raise InputError("that is not a trial of this search; pass what its `ask` returned")
            if number not in self._pending:
                raise InputError(f"trial {number} has been told already; tell each trial once")
            event = Tell(number, value, checked_seconds(seconds), error)
            algorithm = self.algorithm
            self._write(event)
            self._note_tell(event, algorithm)
            trial.value, trial.seconds, trial.error = value, event.seconds, error

    def _note_ask(self, number: int, cell: Cell) -> Trial:
        trial = Trial(number, cell, search_id=self._id)
        self._asked[number] = self._pending[number] = self._by_cell[cell] = trial
        return trial

    def _note_tell(self, event: Tell, algorithm: Algorithm | None) -> None:
        trial = self._pending.pop(event.trial)
        self._abandoned.pop(event.trial, None)
        trial.value, trial.seconds = event.value, event.seconds
        trial.error = (event.error or "failed") if event.value is None else None
        if algorithm:
            algorithm.observe(trial.cell, self.merit(trial), trial.seconds)

    def _note_add(self, event: Add, cell: Cell, algorithm: Algorithm | None) -> None:
        error = _NOT_FINITE if event.value is None else None
        trial = self._by_cell[cell] = Trial(None, cell, event.value, event.seconds, error)
        self.earlier.append(trial)
        if algorithm:
            algorithm.observe(cell, self.merit(trial), trial.seconds)

    def _new_algorithm(self) -> Algorithm:
        algorithm = make_algorithm(
            self._start.algorithm, self.space, self._start.seed, self.settings
        )
        for trial in self.earlier + self.trials:
            algorithm.observe(trial.cell, self.merit(trial), trial.seconds)
        algorithm.pending.update(trial.cell for trial in self.pending)
        return algorithm

    def _storable(self, cell: Cell) -> str:
        if self.space.cell(str(cell)) != cell:
            raise InputError(
                f"a journal needs `parse(str(cell)) == cell`, which fails for {cell!r}"
            )
        return str(cell)

    def _write(self, event: Event) -> None:
        if self._journal:
            self._journal.append(event)

    def _resume(self) -> None:
        """Replay the journal. An algorithm that now asks otherwise starts anew from the results."""
        if not (self._journal and self._journal.events):
            self._write(Header(JOURNAL.version, self._id, self.space.identity, self.direction))
            return
        path, (header, *events) = self._journal.path, self._journal.events
        assert isinstance(header, Header)
        for what, theirs, ours in (
            ("space", header.space, self.space.identity),
            ("direction", header.direction, self.direction),
        ):
            if theirs != ours:
                raise InputError(
                    f"{path} is a journal of another {what}, {theirs}; use another file"
                )
        self._id = header.id
        last_start = max((at for at, e in enumerate(events) if isinstance(e, Start)), default=None)
        for at, event in enumerate(events):
            match event:
                case Start() if at == last_start and event == self._start:
                    self._algorithm = self._new_algorithm()
                case Ask(number, text) if number not in self._asked:
                    cell = self.space.cell(text)
                    if self._algorithm and not _proposes(self._algorithm, cell):
                        self._algorithm = None
                    self._note_ask(number, cell)
                case Tell(number) if number in self._pending:
                    self._note_tell(event, self._algorithm)
                case Add(text):
                    self._note_add(event, self.space.cell(text), self._algorithm)
                case Ask() | Tell() | Header():
                    raise InputError(f"{event} is out of place in {path}; delete its line")
        self._abandoned = dict(self._pending)


def _proposes(algorithm: Algorithm, cell: Cell) -> bool:
    try:
        return algorithm.propose() == cell
    except (Waiting, Exhausted):
        return False
