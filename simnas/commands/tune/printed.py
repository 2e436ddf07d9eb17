"""Finds the JSON objects among all that a script prints."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

_LONGEST_LINE = 2**20  # In bytes. A longer line is no result, and is not held in memory.
_LINE_END = re.compile(rb"(\r\n|\r|\n)")
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
# This is how C's printf, Python's f-strings, R and Julia spell a number that has diverged.
_NOT_FINITE = re.compile(r'(?<=":)\s*[-+]?(nan|inf|infinity)(?=\s*[,}])', re.IGNORECASE)


def objects_in(chunks: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """Yield each JSON object that has a line to itself, or that follows a progress bar."""
    for line, is_redrawn in _lines(chunks):
        if b"{" not in line:
            continue
        text = _TERMINAL_CODE.sub("", line.decode("utf-8-sig", errors="replace")).strip()
        # A progress bar leaves its line open, so whatever is printed next stands behind it.
        start = text.find('{"') if is_redrawn and not text.startswith("{") else 0
        if not text.startswith("{", start):
            continue
        try:
            yield json.loads(_NOT_FINITE.sub("NaN", text[start:]))
        except (ValueError, RecursionError):
            continue


def visible_lines(output: bytes) -> list[str]:
    """Return the lines that a terminal would be left with, without any control characters."""
    text = _TERMINAL_CODE.sub("", output.decode(errors="replace")).expandtabs()
    drawn_last = (line.rstrip().rpartition("\r")[2] for line in text.split("\n"))
    return ["".join(filter(str.isprintable, line)) for line in drawn_last if line]


def _lines(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Yield each line, and whether it began at a carriage return."""
    unfinished, is_redrawn = b"", False
    for chunk in chunks:
        *ended, rest = _LINE_END.split(chunk)
        for line, ending in zip(ended[::2], ended[1::2], strict=True):
            if len(unfinished) <= _LONGEST_LINE:
                yield unfinished + line, is_redrawn
            unfinished, is_redrawn = b"", ending == b"\r"
        if len(unfinished) <= _LONGEST_LINE:
            unfinished += rest
    if len(unfinished) <= _LONGEST_LINE:
        yield unfinished, is_redrawn
