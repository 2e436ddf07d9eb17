"""What whole trainings have shown of how a script prints its results.

JSON wins over text, and may come in a script's very last line. So no number from free text is
reported while a training runs, until a whole one has shown that no JSON follows for that name.
"""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import msgspec

from simnas.support.files import replacing


class Layout(msgspec.Struct, frozen=True):
    """Where in its free text a script has its results."""

    names: tuple[str, ...] = ()
    """The metrics that it prints as text, and not as JSON."""
    curve: tuple[str, str] | None = None
    """The source of the learning curve, and the name of its counter."""
    revises_points: bool = False
    """Whether a step gets several values, so that its last is known only once the next begins."""


class KnownLayout:
    """The layout is kept in a file, so that a resumed command can stop its first trials too."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.layout = Layout()
        self.json_names: set[str] = set()
        """The metrics that a whole training of this command has printed as JSON."""
        self.is_shown = False
        """Whether the user has seen the lines from which a result was read."""

    def refresh(self) -> None:
        """Take up what other commands have learnt. Without the file, it is only learnt again."""
        with suppress(OSError, msgspec.DecodeError):
            self.layout = msgspec.json.decode(self._path.read_bytes(), type=Layout)

    def learn(self, layout: Layout, json_names: Collection[str]) -> None:
        self.json_names.update(json_names)
        if layout != self.layout:
            self.layout = layout
            with suppress(OSError), replacing(self._path) as temporary:
                temporary.write_bytes(msgspec.json.encode(layout))
