"""Reads one number as programs print it, and refuses one that could mean something else."""

import re
from math import isfinite

_NUMBER = re.compile(
    r"""\s*["']?
    (?:(?:[\w.]*(?:[Tt]ensor|[Aa]rray|float\d*|int\d*)|Decimal)\(["']?)?  # As in tensor(0.31).
    \[*\s*
    (?P<digits> [-+\u2212]? (?:
        (?:\d+(?:,\d+)*(?:\.\d+|\.(?![\w.]))? | \.\d+) (?:[eE][-+]?\d+)?
        | (?i:nan|infinity|inf)\b
    ))
    (?P<percent>[ ]?%)?""",
    re.VERBOSE,
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
# These follow the digits of a file's name, a version, a formula or a progress bar's share.
_NO_METRIC = re.compile(r"\.\w|[-_][A-Za-z]|\s*\*|(?<=%)\|")
_UNIT = re.compile(r"[^\W\d]|[ ](?:[kKMGTB]|[kKMGT]i?B|[mnuµ]?s|sec|seconds|min|h)\b(?!\s*[:=])")
_SECOND_NUMBER = re.compile(
    r"[:,]\d|\s*(?:/|-+>|→)\s*[-+.]?\d|(?:,?\s+|\s*\()[-+]?\d*\.\d+(?!\d*[A-Za-df-z%])"
)
_FURTHER_ITEM = re.compile(r"\.?[,\s]+[-+.]?\d")


class Unclear(Exception):
    """A number could be misread. The message says why, as the end of a sentence."""


def number_at(text: str, start: int) -> re.Match[str] | None:
    """Find the number that begins there, perhaps in quotes or in a wrapper like `tensor(…)`."""
    number = _NUMBER.match(text, start)
    return None if not number or _NO_METRIC.match(text, number.end()) else number


def value_of(number: re.Match[str]) -> float | None:
    """Return a number that `number_at` found, or None if it is not finite. 93.5% is 93.5."""
    text, end = number.string, number.end()
    if _UNIT.match(text, end):
        raise Unclear("its number has a unit, which may change")
    if _SECOND_NUMBER.match(text, end) or ("[" in number[0] and _FURTHER_ITEM.match(text, end)):
        raise Unclear("it is followed by several numbers")
    value = float(_without_commas(number["digits"].replace("\u2212", "-")))
    return value if isfinite(value) else None


def _without_commas(digits: str) -> str:
    if "," not in digits:
        return digits
    may_group, may_be_decimal = _THOUSANDS.fullmatch(digits), _DECIMAL_COMMA.fullmatch(digits)
    if may_group and may_be_decimal:
        raise Unclear(f"the comma in {digits} may mark thousands or decimals")
    if not (may_group or may_be_decimal):
        raise Unclear("it is followed by several numbers")
    return digits.replace(",", "" if may_group else ".")
