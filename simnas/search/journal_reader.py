"""Looking at a journal without its space, and without disturbing a search that is under way."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from simnas.search.events import Header
from simnas.search.history import History
from simnas.search.journal import parse
from simnas.search.trials import Trial
from simnas.search.viewing import Viewable
from simnas.support.aims import Limit
from simnas.support.errors import InputError

if TYPE_CHECKING:
    from simnas.search.snapshot import Snapshot


class JournalView(Viewable):
    """A search as its journal held it when it was read. Each trial's `cell` is the cell's text."""

    def __init__(self, path: Path, header: Header, history: History) -> None:
        self.path = path
        self.space_identity: str = header.space
        """The `identity` of the space with which the journal was begun."""
        self.objectives: dict[str, str] = history.objectives
        """Each objective's direction, by its name."""
        self.objective_name: str = history.objective_name
        """The name of the metric that a trial's `value` is, or "value" if it has none."""
        self.direction: str = history.direction
        self.trials: list[Trial] = history.finished
        """The trials that have ended, in the order in which they were asked for."""
        self.pending: list[Trial] = list(history.pending.values())
        self.earlier: list[Trial] = history.earlier
        """The results that were given to `add`."""
        self.best: Trial | None = history.best
        """The best complete trial within the limits, by the first objective."""
        self.front: list[Trial] = history.front
        """The complete trials within the limits that no other beats in every objective."""
        self.limits: dict[str, Limit] = history.criteria.limits
        """The (least, most) of each limited metric, as the latest search had them."""
        self._history = history

    def is_within_limits(self, trial: Trial) -> bool:
        """Say whether a trial is known to meet every limit."""
        return self._history.is_within(trial)

    def merit(self, trial: Trial) -> float:
        """Return a trial's value with the sign that makes higher better, or NaN if it has none."""
        return self._history.merit(trial)

    def snapshot(self) -> "Snapshot":
        from simnas.search.snapshot import Snapshot  # It imports pandas, which is slow.

        return Snapshot.of(self._history, self.space_identity)


def read_journal(path: str | PathLike[str]) -> JournalView:
    """Read a search's journal. This takes no lock and writes nothing, so the search may run on."""
    path = Path(path).expanduser()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the journal: {error}. Check its path") from None
    events, _ = parse(content, path)
    if not (events and isinstance(header := events[0], Header)):
        raise InputError(f"{path} holds no search yet; start one on it, or choose another file")
    return JournalView(path, header, History.of_journal(header, events[1:], path))
