"""A table's columns as numbers, truth values or labels, alike from a file and a DataFrame."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from simnas.spaces.options import find_ignoring_case
from simnas.spaces.tabular.axis import Option, find_option, no_row_has
from simnas.support.arrays import Flags, Floats, Ints
from simnas.support.errors import InputError
from simnas.tables import vocabulary
from simnas.tables.numerals import is_missing, is_numeric, read_numbers
from simnas.tables.sheet import Column, Sheet

_WORDS_OF_OPTIONS = {"none", "null", "-"}  # Among labels, these are options and not blanks.
_TRUTHS = {"true": True, "false": False}
_THOUSANDS = re.compile(r"\d{1,2},\d{3}")
_LARGEST_EXACT = 2**53  # Floats hold every whole number up to this.
_LARGEST_KEY = 2**62


class Field(NamedTuple):
    """A column whose texts have been understood. Equal values share a code, however spelled."""

    column: Column
    values: Floats | list[Option]
    """The distinct values in order. A blank comes last, as NaN or None."""
    codes: Ints
    """For each row, the index of its value."""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.values, np.ndarray)

    @property
    def numbers(self) -> Floats:
        """Each row's number."""
        return np.asarray(self.values, np.float64)[self.codes]

    @property
    def blanks(self) -> Flags:
        """Whether each row is blank."""
        last = self.values[-1]
        has_blank = last is None or (isinstance(last, float) and np.isnan(last))
        return (self.codes == len(self.values) - 1) & has_blank

    def options(self) -> list[Option]:
        """Return the values as plain objects. Numbers are integers if all of them are whole."""
        if not isinstance(self.values, np.ndarray):
            return self.values
        numbers = self.values[~np.isnan(self.values)]
        if (np.abs(numbers) <= _LARGEST_EXACT).all() and (numbers == numbers.round()).all():
            numbers = numbers.astype(np.int64)
        return numbers.tolist() + [None] * (len(self.values) - len(numbers))


def column_named(sheet: Sheet, name: str) -> str:
    """Return the table's spelling of a name. Letter case counts only where it tells two apart."""
    return find_ignoring_case("column", str(name).strip(), sheet.columns)


def rows_where(sheet: Sheet, where: Mapping[str, Any]) -> Sheet:
    """Return the rows that have those values, which may be given as text."""
    for name, wanted in where.items():
        field = read_fields(sheet._replace(columns={name: sheet.columns[name]}))[name]
        options = field.options()
        code = find_option({option: code for code, option in enumerate(options)}, wanted)
        if code is None:
            raise no_row_has(name, wanted, options)
        sheet = sheet.select(field.codes == code)
    return sheet


def read_fields(sheet: Sheet, below_thousand: Collection[str] = ()) -> dict[str, Field]:
    """Return every column as a field. In those of `below_thousand`, any mark is a decimal mark."""
    columns = {name: _in_seconds(column) for name, column in sheet.columns.items()}
    numeric = [name for name, column in columns.items() if _holds_numbers(name, column, sheet)]
    numbers = read_numbers(sheet._replace(columns=columns), numeric, below_thousand)
    return {
        name: _of_numbers(column, numbers[name]) if name in numbers else _of_labels(column)
        for name, column in columns.items()
    }


def require_numbers(sheet: Sheet, field: Field) -> None:
    """Refuse a field that holds labels, at the line of the first text that is no number."""
    if not field.is_numeric:
        read_numbers(sheet._replace(columns={field.name: field.column}), [field.name])
        raise InputError(f"{field.name} must hold numbers; name another column")


def _in_seconds(column: Column) -> Column:
    """Return a column of durations, as pandas writes them, in seconds. Leave any other as it is."""
    if " days " in max(column.texts[:2], key=len):
        import pandas as pd

        with suppress(ValueError):
            seconds = pd.to_timedelta(list(column.texts)).total_seconds()
            return column._replace(texts=[f"{value:.6f}" for value in seconds])
    return column


def _holds_numbers(name: str, column: Column, sheet: Sheet) -> bool:
    if not is_numeric(column):
        return False
    if vocabulary.is_metric(name):
        return True
    # Where commas separate fields, a choice like "64,64" is a list, but "1,024" is a number.
    with_commas = [text for text in column.texts if "," in text]
    if sheet.separator == "," and not all(map(_THOUSANDS.fullmatch, with_commas)):
        return not any("." in other.texts[0] for other in sheet.columns.values())
    return not all(map(is_missing, column.texts)) or column.texts == [""]


def _of_numbers(column: Column, numbers: Floats) -> Field:
    of_texts = np.empty(len(column.texts))
    of_texts[column.codes] = numbers + 0.0  # This turns -0.0 into 0.0.
    values, codes = np.unique(of_texts, return_inverse=True)
    return Field(column, values, codes[column.codes])


def _of_labels(column: Column) -> Field:
    labels = list(map(_label, column.texts))
    filled: set[Any] = set(labels) - {None}
    read: list[Option] = list(labels)
    if all(label.lower() in _TRUTHS for label in filled):
        read = [None if label is None else _TRUTHS[label.lower()] for label in labels]
        filled = set(read) - {None}
    values = sorted(filled) + [None] * (None in read)
    code_of = {value: code for code, value in enumerate(values)}
    return Field(column, values, np.array([code_of[value] for value in read])[column.codes])


def _label(text: str) -> str | None:
    if is_missing(text) and text.lower() not in _WORDS_OF_OPTIONS:
        return None
    return unicodedata.normalize("NFC", text)


def combined(fields: Collection[Field], start: Ints) -> Ints:
    """Return a key for each row, which orders the rows by `start` and then by the fields."""
    keys, limit = start, int(start.max()) + 1
    for field in fields:
        if limit * len(field.values) > _LARGEST_KEY:
            distinct, keys = np.unique(keys, return_inverse=True)
            limit = len(distinct)
        keys, limit = keys * len(field.values) + field.codes, limit * len(field.values)
    return keys


def count_combinations(fields: Collection[Field]) -> int:
    """Return how many distinct combinations of values the rows have in those fields."""
    if not fields:
        return 1
    first, *others = fields
    return 1 + int(np.count_nonzero(np.diff(np.sort(combined(others, first.codes)))))
