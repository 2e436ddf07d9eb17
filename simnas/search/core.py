"""The inner layer of `Search`: it keeps the history, the journal and the algorithm in step."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from threading import RLock
from typing import TYPE_CHECKING, Any, Self, cast

from msgspec.structs import replace

from simnas.algorithms.base import Algorithm
from simnas.algorithms.catalogue import (
    Method,
    MethodSpec,
    choose_settings,
    for_budget,
    lasting_name,
    make_algorithm,
    method,
    names_of_those_that,
)
from simnas.algorithms.criteria import Criteria
from simnas.algorithms.goal import Hint
from simnas.algorithms.settings import Settings
from simnas.search.direction import NO_DIRECTION, check_is_no_cost
from simnas.search.replay import last_start, replay, taught
from simnas.search.results.checking import Judge
from simnas.search.results.reading import UNNAMED
from simnas.search.scheduling.stopping import Stopping
from simnas.search.shared_journal import SharedJournal
from simnas.search.sharing import Sharing
from simnas.search.state.events import (
    Add,
    Ask,
    Event,
    Limits,
    Report,
    Start,
    Tell,
    TrialEvent,
    stored_settings,
)
from simnas.search.state.history import History
from simnas.search.state.trial import Trial
from simnas.search.storage.changed_space import events_in_space
from simnas.search.storage.conditions import Experiment, Wording
from simnas.search.storage.journal import Journal
from simnas.search.storage.opening import changed_limits, new_header, resumed_criteria
from simnas.search.transfer.hints import make_hints
from simnas.search.views.viewable import Viewable
from simnas.spaces.base import Cell, Space
from simnas.support.definitions import Definitions
from simnas.support.errors import InputError
from simnas.support.users_code import with_full_path

if TYPE_CHECKING:
    from simnas.search.ask_tell import Search
    from simnas.search.views.snapshot import Snapshot

_log = logging.getLogger("simnas")


class SearchCore(Viewable):
    """Stores each event, applies it and teaches it to the algorithm. It resumes from them too."""

    # These have defaults here, since a search that release 0.2.0 has pickled lacks them.
    _was_given_direction = True
    _has_direction = True
    """Until this is true, the history's direction is a placeholder, and no event is stored."""
    _accepts_changes = False
    _experiment: Experiment | None = None
    """Only a search with a journal has one."""
    _code: dict[str, str] | None = None
    """The digests of the objective's definitions, while `run` has one."""
    _wording = Wording()

    def __init__(
        self,
        space: Space,
        algorithm: MethodSpec,
        seed: int,
        settings: str | Mapping[str, Any] | None,
        changes: Mapping[str, Any],
        history: History,
        stopping: Stopping,
    ) -> None:
        self.space = space
        self._spec: MethodSpec = with_full_path(algorithm)
        # It is looked up once, so that an edit to a user's file cannot change a search under way.
        self._method: Method = method(algorithm)
        self.settings: Settings = choose_settings(self._method, self.space, settings, changes)
        # The kind of budget may change other settings, but never those that the user chose.
        given = settings if isinstance(settings, Mapping) else {}
        self._chosen: dict[str, Any] = {**given, **changes}
        self._start: Start = Start(lasting_name(algorithm), seed, stored_settings(self.settings))
        self.steps = history.steps
        self._history, self._stopping = history, stopping
        self._judge: Judge = Judge(history.criteria)
        self._open_space: Space = history.criteria.narrowed(space)
        self._hints: tuple[Hint, ...] = ()
        self._restarted: set[int] = set()  # These trials may go back to an earlier step, once.
        self._lock: RLock = RLock()
        # The algorithm can always be made anew from the history, so None is a safe state for it.
        self._algorithm: Algorithm | None = None
        # These trials are pending, but nobody is training them, so `ask` offers them again.
        self._abandoned: dict[int, Trial] = {}
        self._in_run: set[int] = set()  # These are the numbers of the trials that `run` trains.
        self._events: list[Event] = []  # They are kept here only if there is no journal.
        self._sharing: Sharing | None = None
        self._journal: Journal | None = None

    @property
    def direction(self) -> str:
        """Whether the first objective is to "maximize" or to "minimize"."""
        self._settle_direction()
        return super().direction

    @property
    def algorithm(self) -> Algorithm:
        """The algorithm at work, which starts when it is first needed. Its values are merits."""
        with self._turn():
            if self._algorithm is None:
                self._store(replace(self._start))  # A replay tells equal starts apart by identity.
                self._algorithm = self._new_algorithm()
            return self._algorithm

    def snapshot(self) -> "Snapshot":
        from simnas.search.views.snapshot import Snapshot  # It imports pandas, which is slow.

        with self._looking():
            return Snapshot.of(self._history, self.space.identity, self.space)

    def close(self) -> None:
        """Let another process open the journal. Ending the process does so too."""
        if self._journal:
            self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what cannot be pickled. The events bring it back, as those of a journal do."""
        if self._journal:
            raise InputError(
                f"a Search with a journal cannot be pickled; its journal {self._journal.path} "
                "holds all of it, so make a new Search on that file"
            )
        with self._lock:
            empty = History(self._history.search_id, self._history.criteria, self.steps)
            left_out: dict[str, Any] = {
                "_lock": None,
                "_method": None,
                "settings": vars(self.settings),
                "_algorithm": None,
                "_abandoned": {},
                "_in_run": set(),
            }
            return vars(self) | left_out | {"_history": empty, "_events": list(self._events)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._lock = RLock()
        self._method = method(self._spec)
        self.settings = self._method.settings.updated(state["settings"])
        self._replay(self._events, Stopping(None, None))  # The stopper came whole in the pickle.

    def _take_hints(self, given: Any) -> None:
        hints = make_hints(given, self.space, self._history.criteria)
        if self._new_algorithm().takes_hints:
            self._hints = hints
        else:
            able = names_of_those_that("takes_hints")
            _log.warning(
                "%s ignores the hints. Use %s to have them count", self._method.label, able
            )

    def _open(self, journal: str | PathLike[str] | None, shared: bool) -> None:
        if shared and journal is None:
            raise InputError("shared=True needs a journal, through which the processes share")
        if journal is not None:
            self._journal = SharedJournal(journal) if shared else Journal(journal)
            try:
                self._begin_or_resume(self._journal)
            except BaseException:
                self.close()
                raise

    def _begin_or_resume(self, journal: Journal) -> None:
        """Give a new journal its header, or take over the search that an older one holds."""
        header, path, criteria = journal.header, journal.path, self._history.criteria
        if header is None and not self._has_direction:
            if isinstance(journal, SharedJournal):
                journal.close()  # It holds the lock for which the other processes are waiting.
            return
        self._experiment = Experiment(path, journal.events, self._accepts_changes, self._wording)
        if header is None:
            journal.append(new_header(self._history, self.space.identity))
            limits = Limits(criteria.limits) if criteria.limits else None
        else:
            stored = History.of_journal(header, journal.events, path)
            if not self._was_given_direction:
                criteria = Criteria(stored.objectives, criteria.limits, criteria.known)
            criteria = resumed_criteria(header, criteria, path)
            self._judge, self._has_direction = Judge(criteria), True
            events = events_in_space(header, journal.events, self.space, path)
            if self.steps:  # A search without steps may have been made only to look at the trials.
                self._experiment.conditions_to_record(self.steps, code=None)
            for_seconds = self._settings_for_seconds()
            if last_start(events) == replace(self._start, settings=stored_settings(for_seconds)):
                self._use_settings(for_seconds)
            self._history = History(header.id, criteria, self.steps)
            self._replay(events, self._stopping)
            limits = changed_limits(stored, self._history)
        if limits:
            journal.append(limits)
        if isinstance(journal, SharedJournal):
            self._abandoned.clear()  # Other processes may well be training these trials.
            self._sharing = Sharing(cast("Search", self), journal)
            self._sharing.tidy()
            journal.end_opening()
        else:
            journal.deaths.resume(self._history.search_id, set(self._history.pending))

    def _settle_direction(self, stated: str | None = None) -> None:
        """Take the direction that an objective has `stated`, and refuse to go on without any."""
        with self._lock:
            has_begun = self._events or (self._journal and self._has_direction)
            if stated and not (self._was_given_direction or has_begun):
                old = self._history.criteria
                criteria = Criteria(dict.fromkeys(old.objectives, stated), old.limits, old.known)
                self._history = History(self._history.search_id, criteria, self.steps)
                self._judge, self._has_direction = Judge(criteria), True
                self._finish_opening()
            elif not self._has_direction:
                self._finish_opening()
            if not self._has_direction:
                raise InputError(NO_DIRECTION)
            if stated not in (None, self._history.direction) and not self._was_given_direction:
                raise InputError(
                    f"the objective is one to {stated}, but this search has begun to "
                    f'{self._history.direction}; start another with direction="{stated}"'
                )

    def _finish_opening(self) -> None:
        """Begin the journal that waited for a direction. Another sharer may have begun it since."""
        if isinstance(self._journal, SharedJournal):
            self._open(self._journal.path, shared=True)
        elif self._journal:
            self._begin_or_resume(self._journal)

    @contextmanager
    def _training_with(self, objective: Any) -> Iterator[None]:
        """Have the journal's conditions checked against this objective, now and at every ask."""
        self._code = Definitions(objective).digests if self._journal else None
        try:
            self._keep_conditions()
            yield
        finally:
            self._code = None

    def _keep_conditions(self) -> None:
        """Record the steps and the objective, or refuse them if the results are of others."""
        with self._turn():
            if self._experiment:
                is_training = self._in_run or (self._sharing and self._sharing.claims_of_others())
                code = self._current_code()
                event = self._experiment.conditions_to_record(self.steps, code, bool(is_training))
                if event:
                    self._store(event)

    def _current_code(self) -> dict[str, str] | None:
        return self._code

    def _turn(self) -> AbstractContextManager[Any]:
        """Keep other threads and processes out, and catch up with what they have done."""
        if not self._has_direction:
            self._settle_direction()
        return self._sharing.turn() if self._sharing else self._lock

    def _looking(self) -> AbstractContextManager[Any]:
        """Take a turn only to read, which a closed search can do too."""
        return self._turn() if self._sharing and self._sharing.presence.is_held else self._lock

    def _replay(self, events: list[Event], stopping: Stopping) -> None:
        self._algorithm = replay(events, self._history, stopping, self._start, self._new_algorithm)
        # A cell that a new limit rules out is not worth its training, and so it stays pending.
        pending, admits = self._history.pending.items(), self._history.criteria.admits
        self._abandoned = {number: trial for number, trial in pending if admits(trial.cell)}

    def _settings_for_seconds(self) -> Settings:
        adapted = for_budget(self._method, self.settings, in_seconds=True)
        return adapted.updated(self._chosen)

    def _new_algorithm(self) -> Algorithm:
        """Make an algorithm that knows every result so far, and which cells are pending."""
        history = self._history
        space, admits = self._open_space, history.criteria.admits
        trials = [trial for trial in history.earlier + history.finished if admits(trial.cell)]
        if unjudged := {trial.cell for trial in trials if history.cannot_be_judged(trial)}:
            space = space.where(lambda cell: cell not in unjudged)
        hints = [
            hint._replace(favourites=[cell for cell in hint.favourites if cell not in unjudged])
            for hint in self._hints
        ]
        goal = history.criteria.goal(hints)
        algorithm = make_algorithm(self._method, space, self._start.seed, self.settings, goal)
        for trial in trials:
            if trial.cell not in unjudged:
                algorithm.learn(trial.cell, history.result_of(trial))
        algorithm.pending.update(filter(admits, (trial.cell for trial in history.pending.values())))
        return algorithm

    def _use_settings(self, settings: Settings) -> None:
        """If these settings are new, have the algorithm start anew with them."""
        if settings != self.settings:
            self.settings = settings
            self._start = replace(self._start, settings=stored_settings(settings))
            self._algorithm = None

    def _record_result(self, event: Tell | Add[Cell]) -> None:
        # An algorithm that started after the event would learn its result twice. None is started
        # for a retried trial, whose success may well end it again.
        is_retry = isinstance(event, Tell) and self._history.asked[event.trial].retries
        algorithm = self._algorithm if is_retry else self.algorithm
        trial = self._record(event)
        self._algorithm = taught(algorithm, trial, self._history)
        self._stopping.hear(event, trial, self._history)

    def _record(self, event: TrialEvent) -> Trial:
        """Store an event and then apply it, so that a failed write leaves the trials unchanged."""
        if isinstance(event, Report | Tell | Add):
            self._check_default_direction(event.metrics)
        self._store(event)
        return self._history.apply(event)

    def _check_default_direction(self, metrics: Mapping[str, Any]) -> None:
        """Refuse a first result that shows the built-in spaces' direction to be wrong."""
        history = self._history
        if self._was_given_direction or history.objectives != {UNNAMED: "maximize"}:
            return
        if not any(trial.value is not None for trial in history.by_cell.values()):
            check_is_no_cost(metrics.keys() - history.criteria.known.keys())

    def _store(self, event: Event) -> None:
        if self._journal:
            self._journal.append(self._with_cell_as_text(event))
        else:
            self._events.append(event)
        if self._experiment:
            self._experiment.hear(event)

    def _with_cell_as_text(self, event: Event) -> Event:
        if not isinstance(event, Ask | Add):
            return event
        text = str(event.cell)
        if isinstance(event, Ask) and self.space.cell(text) != event.cell:
            raise InputError(
                f"a journal needs `parse(str(cell)) == cell`, which fails for {event.cell!r}"
            )
        return replace(event, cell=text)
