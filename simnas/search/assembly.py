"""Putting a search together from what its user gave, and from the events that it has so far."""

import logging
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from simnas.algorithms.catalogue import names_of_those_that
from simnas.algorithms.criteria import Criteria
from simnas.algorithms.goal import Hint
from simnas.search.dispatcher import Dispatcher
from simnas.search.results.reading import UNNAMED
from simnas.search.scheduling.algorithm_choice import AlgorithmChoice
from simnas.search.scheduling.scheduler import Scheduler
from simnas.search.scheduling.stopping import Stopping
from simnas.search.state.events import Event, Header
from simnas.search.state.history import History
from simnas.search.storage.changed_space import added_defaults, events_in_space
from simnas.search.storage.conditions import ConditionsGuard, Wording
from simnas.search.storage.deaths_file import claims_in
from simnas.search.storage.journal import Journal
from simnas.search.storage.opening import changed_limits, new_header, resumed_criteria
from simnas.search.storage.storage import Storage
from simnas.search.transfer.hints import make_hints
from simnas.spaces.base import Cell, Space

_log = logging.getLogger("simnas")


class Parts(NamedTuple):
    """The arguments of a `Search`, once they have been checked."""

    space: Space
    criteria: Criteria
    steps: int | None
    final: str
    choice: AlgorithmChoice
    stopping: Stopping
    screen: Callable[[Cell], bool] | None
    was_given_direction: bool
    accepts_changes: bool
    wording: Wording
    hints: tuple[Hint, ...] = ()

    def with_direction(self, direction: str) -> "Parts":
        return self.with_objectives(dict.fromkeys(self.criteria.objectives, direction))

    def with_objectives(self, objectives: dict[str, str]) -> "Parts":
        criteria = Criteria(objectives, self.criteria.limits, self.criteria.known)
        return self._replace(criteria=criteria)

    def with_hints(self, given: Any) -> "Parts":
        """Add the hints if the algorithm takes them. Refuse one that cannot take the objectives."""
        hints = make_hints(given, self.space, self.criteria) if given else ()
        algorithm = self.choice.make(self.criteria.narrowed(self.space), self.criteria.goal())
        if hints and not algorithm.takes_hints:
            label, able = self.choice.method.label, names_of_those_that("takes_hints")
            _log.warning("%s ignores the hints. Use %s to have them count", label, able)
            return self
        return self._replace(hints=hints)


def assemble(parts: Parts, journal: Journal | None, may_begin: bool) -> Dispatcher:
    """Return the dispatcher of the journal's search, or of a new one.

    An empty journal is left out unless the search `may_begin` it.
    """
    search_id = uuid.uuid4().hex
    events = journal.read_new() if journal else []
    while journal and may_begin and not journal.header:
        if not journal.append(new_header(search_id, parts.criteria, parts.space.identity)):
            events = journal.read_new()  # Another worker was quicker.
    if journal and journal.header:
        return _resume(parts, journal, journal.header, events)
    return _dispatcher(parts, search_id, [])


def restore(parts: Parts, search_id: str, events: list[Event]) -> Dispatcher:
    """Return the dispatcher of a pickled search, whose stopper has heard the events already."""
    dispatcher = _dispatcher(parts._replace(stopping=Stopping(None, None)), search_id, events)
    dispatcher.storage.events, dispatcher.scheduler.stopping = events, parts.stopping
    return dispatcher


def _resume(parts: Parts, journal: Journal, header: Header, events: list[Event]) -> Dispatcher:
    """Refuse a journal of another search before anything is written, and else go on with it."""
    path = journal.path
    respelling = added_defaults(events, parts.space)
    events = [*events, respelling] if respelling else events
    stored = History.of_journal(header, events, path)
    if not parts.was_given_direction:
        parts = parts.with_objectives(stored.objectives)
    parts = parts._replace(criteria=resumed_criteria(header, parts.criteria, path))
    guard = ConditionsGuard(path, parts.accepts_changes, parts.wording)
    for event in events:
        guard.hear(event)
    events = events_in_space(header, events, parts.space, path)
    if parts.steps:  # A search without steps may have been made only to look at the trials.
        guard.conditions_to_record(parts.steps, parts.final)
    parts.choice.adapt_to(events)
    dispatcher = _dispatcher(parts, header.id, events, journal, guard)
    storage, history = dispatcher.storage, dispatcher.history
    if respelling:
        storage.record(respelling)
    if limits := changed_limits(stored, history):
        storage.record(limits)
    if (deaths_file := Path(f"{path}.deaths")).exists():
        for claim in claims_in(deaths_file, history):
            storage.record(claim)
        deaths_file.unlink(missing_ok=True)
    journal.lease.tidy({trial.owner for trial in stored.pending.values()})
    return dispatcher


def _dispatcher(
    parts: Parts,
    search_id: str,
    events: Sequence[Event],
    journal: Journal | None = None,
    guard: ConditionsGuard | None = None,
) -> Dispatcher:
    path = journal.path if journal else None
    history = History(search_id, parts.criteria, parts.steps, path, parts.final)
    scheduler = Scheduler(
        history, parts.space, parts.choice, parts.stopping, parts.hints, parts.screen
    )
    storage = Storage(history, parts.space, scheduler.hear, journal, guard)
    with scheduler.replaying(events):
        for event in filter(history.allows, events):
            storage.take_in(event)
    is_default = not parts.was_given_direction and history.objectives == {UNNAMED: "maximize"}
    return Dispatcher(storage, scheduler, assumes_score=is_default)
