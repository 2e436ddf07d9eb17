"""Reads columns of text as numbers, with the decimal mark that the file itself shows."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from math import nan

import numpy as np

from simnas.support.arrays import Floats
from simnas.tables.sheet import Column, Sheet

SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC|ERROR)!)", re.I)
_MISSING = {"", "na", "n/a", "<na>", "nan", "null", "none", "-"}
_INFINITE = re.compile(r"[+-]?inf(inity)?")
_OTHER_MARK = {".": ",", ",": "."}
_THOUSANDS_GAP = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1.204 may be about one or a thousand.


def _numeral(decimal: str) -> re.Pattern[str]:
    """Return the pattern of a number with this decimal mark, and the other between thousands."""
    whole = rf"\d*|[1-9]\d{{0,2}}([{_OTHER_MARK[decimal]}]\d{{3}})+"
    return re.compile(rf"[+-]?(?=\D?\d)({whole})([{decimal}]\d*)?(e[+-]?\d+)?")


_NUMERALS = {decimal: _numeral(decimal) for decimal in _OTHER_MARK}


def is_numeric(column: Column) -> bool:
    """Say whether each text of the column is a number, in any notation, or a missing value."""
    return _plain_floats(column) is not None or all(
        is_numeral(text) or is_missing(text) for text in column.texts
    )


def is_numeral(text: str) -> bool:
    """Say whether the text is a number, in any notation."""
    digits = _digits(text)
    return any(pattern.fullmatch(digits) for pattern in (*_NUMERALS.values(), _INFINITE))


def is_missing(text: str) -> bool:
    """Say whether the text stands for no number, as a blank, "NA" or "#DIV/0!" does."""
    return text.lower() in _MISSING or SPREADSHEET_ERROR.fullmatch(text) is not None


def read_numbers(
    sheet: Sheet, names: Iterable[str], below_thousand: Collection[str] = ()
) -> dict[str, Floats]:
    """Return the named columns as numbers, all read with one decimal mark.

    A value is as written, so 93% is 93. A missing one is NaN, and inf is infinite.
    The columns in `below_thousand` have no thousands, so any mark in them is a decimal mark.
    """
    columns = {name: sheet.columns[name] for name in names}
    decimal = _decimal_mark(columns, below_thousand, sheet.separator)
    return {
        name: _numbers(column, decimal, has_thousands=name not in below_thousand)
        for name, column in columns.items()
    }


def _decimal_mark(
    columns: Mapping[str, Column], below_thousand: Collection[str], separator: str
) -> str:
    """Return the mark that the first unmistakable number shows. Refuse a file of doubtful ones."""
    doubtful = None
    for name, column in columns.items():
        for code, digits in enumerate(map(_digits, column.texts)):
            if _EITHER_MARK.fullmatch(digits):
                mark = "." if "." in digits else ","
                if name in below_thousand:
                    return mark
                # A file with commas between its fields writes 1.204 for a number near one.
                if doubtful is None and not (mark == "." and separator == ","):
                    doubtful = column, code
                continue
            possible = [mark for mark, numeral in _NUMERALS.items() if numeral.fullmatch(digits)]
            if len(possible) == 1:
                return possible[0]
    if doubtful:
        column, code = doubtful
        raise column.refusal(
            code,
            ", and no other number shows whether that is a decimal mark or separates thousands; "
            "write thousands without a mark, or add a 0 to the decimals",
        )
    return "."


def _numbers(column: Column, decimal: str, has_thousands: bool) -> Floats:
    if decimal == "." and (plain := _plain_floats(column)) is not None:
        return plain[column.codes]
    thousands = _OTHER_MARK[decimal]
    values = np.full(len(column.texts), nan)
    first_code: dict[bool, int] = {}  # This holds the first text with a percent sign, and without.
    for code, text in enumerate(column.texts):
        digits = _digits(text)
        if is_missing(digits):
            continue
        is_number = _NUMERALS[decimal].fullmatch(digits) or _INFINITE.fullmatch(digits)
        if not is_number or (thousands in digits and not has_thousands):
            raise column.refusal(
                code,
                f"; write a number, with {decimal!r} as the decimal mark throughout the file",
            )
        values[code] = float(digits.replace(thousands, "").replace(",", "."))
        first_code.setdefault("%" in text, code)
    if len(first_code) > 1:
        raise column.refusal(
            first_code[False],
            f", but line {column.first_line(first_code[True])} has a percent sign; "
            "put one on every value of the column, or on none",
        )
    return values[column.codes]


def _plain_floats(column: Column) -> Floats | None:
    """Return the value of each distinct text if Python reads them all, which is quickest."""
    with suppress(ValueError):
        # Python would also read a label like 3_1, as 31.
        if "_" not in "".join(column.texts):
            return np.array([float(text or nan) for text in column.texts])
    return None


def _digits(text: str) -> str:
    """Return a number's text without its percent sign and the gaps between its thousands."""
    bare = text.strip().lower().replace("\N{MINUS SIGN}", "-")
    bare = bare.removesuffix("%") if bare.endswith("%") else bare.removeprefix("%")
    return _THOUSANDS_GAP.sub("", bare.strip())
