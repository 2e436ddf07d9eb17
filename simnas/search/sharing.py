"""What a `Search` does to share its journal: it keeps up with the others, and takes over orphans.

Like `one_run`, this is a part of `Search`, and so it uses that class's private members.
"""

import os
import socket
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from simnas.search.replay import taught
from simnas.search.shared_journal import SharedJournal
from simnas.search.state.events import Add, Ask, Claim, Event, Report, Retry, Tell, now
from simnas.search.state.trial import Trial
from simnas.search.storage import leases as presence
from simnas.search.storage.deaths_file import MOST_CUT_OFF
from simnas.spaces.base import Cell
from simnas.support.errors import InputError

if TYPE_CHECKING:
    from simnas.search.ask_tell import Search

SECONDS_BETWEEN_LOOKS = 0.1
"""How often a run that waits for other processes reads the journal."""


class OthersAtWork(Exception):
    """A run can start no trial now, but it may when another process's trial ends or is orphaned."""


class Sharing:
    """One process's part in a shared search. All but `turn` must be called during a turn."""

    def __init__(self, search: "Search", journal: SharedJournal) -> None:
        self._search = search
        self._journal = journal
        self.presence = journal.presence
        self.worker = f"{socket.gethostname()}:{os.getpid()}"
        self.asks_for_run = False
        """Whether the ask under way is that of a run, whose trials other runs wait for."""
        self._has_turn = False
        self._unread: deque[Event] = deque()  # An interrupt leaves the rest here for the next turn.

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keep the other processes waiting, and first take in what they have done."""
        with self._search._lock:
            if self._has_turn:
                yield
                return
            with self._journal.turn() as events:
                try:
                    self._has_turn = True
                    self._unread.extend(events)
                    while self._unread:
                        self._take_in(self._unread[0])
                        self._unread.popleft()
                    yield
                finally:
                    self._has_turn = False

    def ask_event(self, number: int, cell: Cell) -> Ask[Cell]:
        return Ask(number, cell, now(), self.worker, self.presence.name, self.asks_for_run)

    def claims_of_others(self) -> list[Claim]:
        """Return the claims of the pending trials that other live processes are training."""
        claims = self._search._history.claims.values()
        others = self._living() - {self.presence.name}
        return [claim for claim in claims if claim.owner in others]

    def killers(self) -> list[int]:
        """Return the numbers of the orphans whose process has died time and again."""
        return [claim.trial for claim in self._orphans() if claim.deaths >= MOST_CUT_OFF]

    def take_over(self) -> Trial | None:
        """Claim the first pending trial that nobody is training, if there is one."""
        if not (orphans := self._orphans()):
            return None
        claim = replace(orphans[0], owner=self.presence.name, in_run=self.asks_for_run)
        trial = self._search._record(claim)
        trial.started, trial.worker = now(), self.worker
        self._search._restarted.add(claim.trial)
        return trial

    def release(self, number: int, is_death: bool) -> None:
        """Let any process take over a trial that this one has stopped training."""
        claim = self._search._history.claims.get(number)
        if claim and claim.owner == self.presence.name:
            self._search._record(Claim(number, deaths=claim.deaths + int(is_death)))

    def tidy(self) -> None:
        """Delete the files of dead sharers, once no trial is theirs any more."""
        folder = self.presence.folder
        owners = {claim.owner for claim in self._search._history.claims.values()}
        for name in presence.joined(folder):
            if name not in owners and not presence.is_alive(folder, name):
                presence.remove(folder, name)

    def _living(self) -> set[str]:
        owners = {claim.owner for claim in self._search._history.claims.values()}
        folder = self.presence.folder
        return {name for name in owners if name and presence.is_alive(folder, name)}

    def _orphans(self) -> list[Claim]:
        """Return the claims that no live process holds, with its death counted if it was one."""
        living, folder = self._living(), self.presence.folder
        return [
            replace(claim, deaths=claim.deaths + int(presence.has_died(folder, claim.owner or "")))
            for _, claim in sorted(self._search._history.claims.items())
            if claim.owner not in living
        ]

    def _take_in(self, event: Event) -> None:
        """Apply another process's event, unless it is about a cell that this space lacks."""
        search, history = self._search, self._search._history
        assert search._experiment is not None
        search._experiment.hear(event)
        if isinstance(event, Ask | Add):
            try:
                event = replace(event, cell=search.space.cell(event.cell))
            except InputError:
                history.reserve(event.trial if isinstance(event, Ask) else None)
                return
        if not isinstance(event, Ask | Add | Claim | Report | Tell | Retry):
            return
        if not history.allows(event):
            return
        # If this is interrupted, the algorithm starts anew from the history.
        algorithm, search._algorithm = search._algorithm, None
        trial = history.apply(event)
        search._stopping.hear(event, trial, history)
        if algorithm and isinstance(event, Ask) and history.criteria.admits(trial.cell):
            algorithm.pending.add(trial.cell)
        elif algorithm and isinstance(event, Tell | Add):
            if algorithm.needs_replay and not trial.retries:
                algorithm.pending.discard(trial.cell)  # This makes the result a warm start.
            algorithm = taught(algorithm, trial, history)
        search._algorithm = algorithm
