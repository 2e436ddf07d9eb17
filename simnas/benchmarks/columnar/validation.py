"""Refuses what would pass for data: rows of totals or units, stray words and mixed spellings."""

import re
import unicodedata
from collections.abc import Collection

import numpy as np

from simnas.support.errors import InputError, excerpt
from simnas.tables.numerals import SPREADSHEET_ERROR, is_missing, is_numeral
from simnas.tables.sheet import Column, Sheet

_TOTALS = {"total", "totals", "grand total", "subtotal"}
_SUMMARIES = {"sum", "mean", "average", "avg", "median", "min", "max", "std", "count", "overall"}
_STRAY_SHARE = 0.01  # Words in so few rows of a column of numbers are slips, and not options.
_FEWEST_ROWS = 6  # In a shorter column, one word is no rarity.
# These are a terminal's colour codes, NULs, characters of no width, and a final full stop.
_LITTER = re.compile(r"\x1b\[[0-9;]*m|[\x00\u200b\ufeff]|(?<=\w)\.$")


def refuse_totals(sheet: Sheet, texts: Collection[str]) -> None:
    """Refuse a row that sums others up. `texts` names the columns that are not all numbers.

    "mean" may also be an option, so it counts only beside a blank that no other row has.
    """
    for column in (sheet.columns[name] for name in texts):
        for code, text in enumerate(column.texts):
            word = text.lower().rstrip(":")
            if word not in _TOTALS and word not in _SUMMARIES:
                continue
            rows = np.flatnonzero(column.codes == code)
            if len(rows) == 1 and (word in _TOTALS or _has_rare_blank(sheet, rows[0])):
                raise InputError(
                    f"line {column.first_line(code)} is a row of totals ({excerpt(text)}), and no "
                    "training; delete it"
                )


def _has_rare_blank(sheet: Sheet, row: int) -> bool:
    """Say whether the row has a blank in a column that is filled in all rows above it."""
    return row > 0 and any(
        not column.texts[column.codes[row]] and column.codes[row] not in column.codes[:row]
        for column in sheet.columns.values()
    )


def refuse_stray_words(column: Column) -> None:
    """Refuse a column of numbers in which a few rows hold something else, such as a unit."""
    is_number = np.array(list(map(is_numeral, column.texts)))
    is_word = ~is_number & ~np.array(list(map(is_missing, column.texts)))
    numbers, words = is_number[column.codes].sum(), is_word[column.codes].sum()
    if numbers >= _FEWEST_ROWS and 0 < words <= max(1, _STRAY_SHARE * numbers):
        column.refuse_any(
            is_word[column.codes],
            ", among numbers. Write a number or leave it blank, and delete a row of units. If it "
            "is an option, name the choices with --choices (choices= in Python)",
        )


def refuse_failed_formulas(choice: Column) -> None:
    """Refuse a spreadsheet's error, which would make the choice inactive. #N/A does mean that."""
    for code, text in enumerate(choice.texts):
        if SPREADSHEET_ERROR.fullmatch(text) and text.upper() != "#N/A":
            mend = "; mend the formula, or leave it blank if the choice is inactive"
            raise choice.refusal(code, mend)


def refuse_mixed_spellings(column: Column) -> None:
    """Refuse labels that differ only in case, spacing or litter: they may or may not be one."""
    first_code: dict[str, int] = {}
    for code, text in enumerate(column.texts):
        loose = " ".join(unicodedata.normalize("NFKC", _LITTER.sub("", text)).casefold().split())
        first = first_code.setdefault(loose, code)
        other = column.texts[first]
        if unicodedata.normalize("NFC", other) != unicodedata.normalize("NFC", text):
            raise column.refusal(
                code,
                f", and on line {column.first_line(first)} it is {excerpt(other)}; spell them "
                "alike, or give them clearly different names",
            )
