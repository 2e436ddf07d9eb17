"""A table as columns of text, in which each row remembers its line in the file."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simnas.support.arrays import Flags, Ints


class Column(NamedTuple):
    """A column keeps each distinct text once, so that each needs converting only once."""

    name: str
    """The name as the header spells it."""
    texts: Sequence[str]
    """These have no spaces around them."""
    codes: Ints
    """For each row, the index of its text in `texts`."""
    lines: Ints
    """For each row, the number of its line in the file."""

    def first_line(self, code: int) -> int:
        """Return the first line on which `texts[code]` stands."""
        return int(self.lines[np.argmax(self.codes == code)])

    def select(self, rows: Flags) -> "Column":
        """Return the column of the flagged rows, with only the texts that those have."""
        kept, codes = np.unique(self.codes[rows], return_inverse=True)
        return Column(self.name, [self.texts[code] for code in kept], codes, self.lines[rows])


class Sheet(NamedTuple):
    """The columns that were read from a file. They have one row or more."""

    columns: dict[str, Column]
    separator: str
    remarks: list[str]
    """Clauses for the user about lines that look like rows but were skipped."""

    def select(self, rows: Flags) -> "Sheet":
        """Return the sheet of the flagged rows."""
        selected = {name: column.select(rows) for name, column in self.columns.items()}
        return self._replace(columns=selected)


def name_lines(lines: Sequence[int]) -> str:
    """Return words for a message, like "line 7" or "line 7 and 2 more"."""
    more = f" and {len(lines) - 1:,} more" if len(lines) > 1 else ""
    return f"line {lines[0]}{more}"
