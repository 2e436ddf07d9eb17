"""Looking at a journal without its space, and without disturbing a search that is under way."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from simnas.search.state.events import Header
from simnas.search.state.history import History
from simnas.search.storage.journal_format import parse
from simnas.search.views.viewable import Viewable
from simnas.support.errors import InputError
from simnas.support.files import expanded

if TYPE_CHECKING:
    from simnas.search.views.snapshot import Snapshot


class JournalView(Viewable):
    """A search as its journal held it when it was read. Each trial's `cell` is the cell's text."""

    def __init__(self, path: Path, header: Header, history: History) -> None:
        self.path = path
        self.space_identity: str = header.space
        """The `identity` of the space with which the journal was begun."""
        self._stored = history

    @property
    def _history(self) -> History:
        return self._stored

    def snapshot(self) -> "Snapshot":
        from simnas.search.views.snapshot import Snapshot  # It imports pandas, which is slow.

        return Snapshot.of(self._history, self.space_identity)


def journal_path(path: str | PathLike[str]) -> Path:
    """Return the path of a journal, given that or its folder."""
    path = expanded(path)
    return path / "journal.jsonl" if path.is_dir() else path


def read_journal(path: str | PathLike[str]) -> JournalView:
    """Read a search's journal, or the journal.jsonl in a folder.

    This does not lock the journal and writes nothing, so the search may run on.
    """
    path = journal_path(path)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the journal: {error}. Check its path") from None
    events, _ = parse(content, path)
    if not (events and isinstance(header := events[0], Header)):
        raise InputError(f"{path} holds no search yet; start one on it, or choose another file")
    return JournalView(path, header, History.of_journal(header, events[1:], path))
