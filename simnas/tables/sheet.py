"""A table as columns of text, in which each row remembers its line in the file."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simnas.support.arrays import Flags, Ints
from simnas.support.errors import InputError, excerpt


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

    def refusal(self, code: int, problem: str) -> InputError:
        """Return the error for `texts[code]`, which names its line and goes on with `problem`."""
        shown = excerpt(self.texts[code]) if self.texts[code] else "empty"
        return InputError(f"line {self.first_line(code)}: {self.name} is {shown}{problem}")

    def refuse_any(self, is_wrong: Flags, problem: str) -> None:
        """Refuse the first of the flagged rows, if there is one."""
        if is_wrong.any():
            wrong = self.select(is_wrong)
            raise wrong.refusal(wrong.codes[0], problem)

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
