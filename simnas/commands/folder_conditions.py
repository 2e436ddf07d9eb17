"""What the trials in a command's folder must share, for their results to be comparable."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simnas.support.compatibility import CONDITIONS
from simnas.support.documents import Migration, load, save
from simnas.support.errors import InputError

Conditions = dict[str, Any]
"""Plain values by name. The space and the limits are not among them, as a journal follows those."""


class FolderConditions:
    """The folder's `conditions.json`. Each command has `migrations` for its earlier versions."""

    def __init__(self, folder: Path, migrations: Mapping[int, Migration[Conditions]]) -> None:
        self._folder, self._path = folder, folder / "conditions.json"
        self.stored: Conditions = {}
        if self._path.exists():
            self.stored = load(self._path, CONDITIONS, dict, migrations)

    def check(self, ours: Conditions, wording: Mapping[str, Any], other_mend: str = "") -> None:
        """Refuse conditions that differ from the stored ones, if there are any.

        Args:
            wording: The words for stored values, by name. By default they are `name = value`.
            other_mend: What else the user may do.
        """
        for name, value in ours.items() if self.stored else ():
            if (theirs := self.stored.get(name)) != value:
                described = wording.get(name, f"{name} = {theirs}")
                raise InputError(
                    f"{self._folder} holds a search with {described}. Give that again, or another "
                    f"--out{other_mend and f'; or {other_mend}'}"
                )

    def save(self, ours: Conditions) -> None:
        save(self._path, CONDITIONS, ours)
