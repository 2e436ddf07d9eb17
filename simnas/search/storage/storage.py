"""The one way in which an event reaches a history: first stored, then applied, then passed on."""

import os
import socket
import uuid
from collections import deque
from collections.abc import Callable
from threading import RLock

from msgspec.structs import replace

from simnas.search.state.events import Add, Ask, Discard, Event, SetAside
from simnas.search.state.history import History
from simnas.search.state.trial import Trial
from simnas.search.storage.conditions import ConditionsGuard
from simnas.search.storage.journal import Journal
from simnas.spaces.base import Space
from simnas.spaces.parameters.defaults import cell_with_defaults
from simnas.support.errors import InputError

Listener = Callable[[Event, Trial | None], None]
"""Hears each event, with the trial that it has made or changed."""


class Storage:
    """One worker's events, which are kept in memory unless there is a journal."""

    def __init__(
        self,
        history: History,
        space: Space,
        listener: Listener,
        journal: Journal | None = None,
        guard: ConditionsGuard | None = None,
    ) -> None:
        self.history, self.journal, self.guard = history, journal, guard
        self._space, self._listener = space, listener
        self.lock = RLock()
        """Whoever reads or changes the history holds it, since threads may share a search."""
        self.events: list[Event] = []
        """They are kept here only if there is no journal."""
        self.is_shared = bool(journal and journal.is_shared)
        self.owner = journal.lease.name if journal else uuid.uuid4().hex[:16]
        """This worker's name as the owner of trials."""
        self.worker = f"{socket.gethostname()}:{os.getpid()}" if self.is_shared else None
        """Its name for people, if there are others."""
        self._unread: deque[Event] = deque()  # An interrupt leaves the rest here.

    def record(self, event: Event) -> bool:
        """Store and apply an event, or return False if the history does not allow it any more.

        A failed write leaves the trials unchanged.
        """
        while self.history.allows(event):
            if self.journal is None:
                self.events.append(event)
            elif not self.journal.append(self._with_cell_as_text(event)):
                self.catch_up()
                continue
            if self.guard:
                self.guard.hear(event)
            self.take_in(event)
            return True
        return False

    def take_in(self, event: Event) -> None:
        """Apply an event that has been stored."""
        self._listener(event, self.history.apply(event))

    def catch_up(self) -> None:
        """Take in what the other workers have stored."""
        if not (self.journal and self.is_shared and self.journal.is_open):
            return
        self._unread.extend(self.journal.read_new())
        while self._unread:
            if self.guard:
                self.guard.hear(self._unread[0])
            if self.history.allows(event := self._with_cell(self._unread[0])):
                self.take_in(event)
            self._unread.popleft()

    def is_with_another(self, trial: Trial) -> bool:
        """Say whether another living worker has the trial."""
        owner = trial.owner
        if not (self.journal and self.is_shared and owner and owner != self.owner):
            return False
        return self.journal.lease.is_alive(owner)

    def deaths_of(self, trial: Trial) -> int:
        """Return the deaths of a trial that nobody has, with that of its owner if it was one."""
        if self.journal and trial.owner and trial.owner != self.owner:
            return trial.deaths + self.journal.lease.has_died(trial.owner)
        return trial.deaths

    def _with_cell(self, event: Event) -> Event:
        if not isinstance(event, Ask | Add | Discard):
            return event
        try:
            return replace(event, cell=cell_with_defaults(event.cell, self._space))
        except InputError:  # The other worker has another space.
            return SetAside(event.trial, event.queued) if isinstance(event, Ask) else SetAside(None)

    def _with_cell_as_text(self, event: Event) -> Event:
        if not isinstance(event, Ask | Add | Discard):
            return event
        text = str(event.cell)
        if isinstance(event, Ask) and self._space.cell(text) != event.cell:
            raise InputError(
                f"a journal needs `parse(str(cell)) == cell`, which fails for {event.cell!r}"
            )
        return replace(event, cell=text)
